"""The little linear algebra that the kernels need.

BLAS would start threads of its own inside ours, and at these sizes it is hardly faster.
"""

import numpy as np
from numba import njit

# Everything that lets loops vectorise, but not the assumption that there is no NaN: it marks "no rating".
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}

# Inlining lets Numba drop the reference counting of each row that is passed, which nearly halves a pass.
kernel = njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy", forceinline=True)

ZERO, ONE = np.float32(0), np.float32(1)  # A bare literal would widen the loop around it to 64 bits.


@kernel
def exp(x: np.float32) -> np.float32:
    """e^x as (e^(x/64))^64, with x held within 40 of 0. Unlike `np.exp`, a loop over this vectorises."""
    y = min(max(x, np.float32(-40)), np.float32(40)) / np.float32(64)
    y = ONE + y * (ONE + y * (np.float32(1 / 2) + y * (np.float32(1 / 6) + y * np.float32(1 / 24))))
    for _ in range(6):
        y *= y
    return y


@kernel
def dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = ZERO
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@kernel
def add_scaled(out: np.ndarray, scale: np.float32, vector: np.ndarray) -> None:
    for k in range(len(out)):
        out[k] += scale * vector[k]


@kernel
def add_rows(out: np.ndarray, table: np.ndarray, rows: np.ndarray, scales: np.ndarray) -> None:
    """out (d,) += scales (n,) @ table[rows] (n, d). A row whose scale is 0 is not read."""
    for k in range(len(rows)):
        if scales[k] != 0:
            add_scaled(out, scales[k], table[rows[k]])


@kernel
def normalize(vector: np.ndarray) -> np.ndarray:
    """The same vector, scaled in place to unit length unless it is zero."""
    length = np.sqrt(dot(vector, vector))
    if length > 0:
        for k in range(len(vector)):
            vector[k] /= length
    return vector


@kernel
def multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a (m, k) @ b (k, n), in blocks of 4 x 4 so that each load feeds four multiplications."""
    out = np.zeros((a.shape[0], b.shape[1]), np.float32)
    rows, inner = a.shape[0] // 4 * 4, a.shape[1] // 4 * 4
    for i in range(0, rows, 4):
        for k in range(0, inner, 4):
            w, x, y, z = _four(a, i, k), _four(a, i + 1, k), _four(a, i + 2, k), _four(a, i + 3, k)
            for j in range(b.shape[1]):
                p, q, r, s = b[k, j], b[k + 1, j], b[k + 2, j], b[k + 3, j]
                out[i, j] += w[0] * p + w[1] * q + w[2] * r + w[3] * s
                out[i + 1, j] += x[0] * p + x[1] * q + x[2] * r + x[3] * s
                out[i + 2, j] += y[0] * p + y[1] * q + y[2] * r + y[3] * s
                out[i + 3, j] += z[0] * p + z[1] * q + z[2] * r + z[3] * s
    for i in range(a.shape[0]):  # what the blocks left over
        for k in range(inner if i < rows else 0, a.shape[1]):
            add_scaled(out[i], a[i, k], b[k])
    return out


@kernel
def transposed(a: np.ndarray) -> np.ndarray:
    """A band of rows at a time: a whole column would not stay in the cache."""
    out = np.empty((a.shape[1], a.shape[0]), np.float32)
    for first in range(0, a.shape[0], 16):
        band = a[first : first + 16]
        for j in range(a.shape[1]):
            row = out[j, first:]
            for i in range(len(band)):
                row[i] = band[i, j]
    return out


@kernel
def _four(a: np.ndarray, i: int, k: int) -> tuple[float, float, float, float]:
    return a[i, k], a[i, k + 1], a[i, k + 2], a[i, k + 3]
