"""How the kernels are compiled and run, and the processor instructions that Numba does not expose."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

kernel = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
# For the small functions of inner loops, where a call would cost more than the work.
inlined = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, forceinline=True)


def on_all_cores(work: Callable[[int, int], object], n_items: int, least: int) -> None:
    """Call `work(start, end)` on one share of the items per core, with at least `least` items in a share."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    n_shares = min(cores, n_items // least)
    if n_shares <= 1:
        work(0, n_items)
        return
    shares = pairwise(n_items * share // n_shares for share in range(n_shares + 1))
    with ThreadPoolExecutor(n_shares) as pool:
        list(pool.map(lambda share: work(*share), shares))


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


# `prefetch(array, position)` starts to load `array.flat[position]`, so that many loads can overlap.
prefetch: Any = _prefetch
count_ones: Any = _count_ones
