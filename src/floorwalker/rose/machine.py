"""How the kernels are compiled and run, and the processor instructions that Numba does not expose."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from floorwalker.data.cores import usable_cores

_njit: Any = numba.njit
_compile = partial(_njit, cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
# Only these may make or return arrays. The others skip reference counting, which threads would fight over.
allocating: Any = _compile(_nrt=True)
kernel: Any = _compile(_nrt=False)
# For the small functions of inner loops, where a call would cost more than the work.
inlined: Any = _compile(_nrt=False, forceinline=True)


def entry_point(function: Any, *examples: object) -> Any:
    """The kernel for arguments of just these types. Not checking them saves a microsecond on each call."""
    return function.compile(tuple(map(numba.typeof, examples)))


def on_all_cores(jobs: Sequence[Callable[[], object]], worthwhile: bool = True) -> None:
    """Run the jobs on one thread per core, if there are several and starting threads is worthwhile."""
    cores = usable_cores()
    waiting, n_others = iter(jobs), min(cores, len(jobs)) - 1

    def work() -> None:
        """One future for each job would take longer than many jobs do."""
        for job in waiting:
            job()

    if not worthwhile or n_others < 1:
        work()
        return
    with ThreadPoolExecutor(n_others) as pool:
        others = [pool.submit(work) for _ in range(n_others)]
        work()
        for other in others:
            other.result()


@intrinsic
def _prefetch(typing_context: Any, array: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(first, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, to_all_levels, as_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, for_reading, to_all_levels, as_data])

    return numba.void(array, numba.intp), emit


@intrinsic
def _count_ones(typing_context: Any, bits: Any) -> Any:
    return numba.int64(numba.int64), lambda context, builder, signature, given: builder.ctpop(given[0])


@intrinsic(prefer_literal=True)
def _on_stack(typing_context: Any, size: Any, dtype: Any) -> Any:
    kind = numba.types.Array(dtype.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element, length = context.get_data_type(kind.dtype), size.literal_value
        first, width = cgutils.alloca_once(builder, element, length), context.get_abi_sizeof(element)
        array = context.make_array(kind)(context, builder)
        shape, strides = [cgutils.intp_t(length)], [cgutils.intp_t(width)]
        return populate_array(array, first, shape, strides, width, meminfo=None)._getvalue()

    return kind(size, dtype), emit


# `prefetch(array, position)` starts to load `array.flat[position]`, so that many loads can overlap.
prefetch: Any = _prefetch
count_ones: Any = _count_ones
# `on_stack(constant_size, dtype)` is a free `np.empty`, for an array that does not outlive its kernel.
on_stack: Any = _on_stack


@inlined
def fill(array: np.ndarray, value: float) -> None:
    """`array[:] = value`, which would take far longer to compile."""
    for i in range(len(array)):
        array[i] = value
