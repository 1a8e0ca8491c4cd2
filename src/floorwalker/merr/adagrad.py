"""Gradient ascent with one step size for each vector, so that rare items learn as fast as popular ones."""

from typing import NamedTuple

import numpy as np

from floorwalker.merr.algebra import ONE, dot, kernel

FIRST_SQUARES = 0.01  # Not 0, so that a tiny first gradient makes a small step.


class Table(NamedTuple):
    """Vectors and the state of their optimiser."""

    vectors: np.ndarray  # (n, d)
    squares: np.ndarray  # (n,) the sum of each vector's mean squared gradients so far
    rate: np.float32

    @classmethod
    def of(cls, vectors: np.ndarray, rate: float) -> Table:
        return cls(vectors, np.full(len(vectors), FIRST_SQUARES, np.float32), np.float32(rate))

    def shrink(self, penalty: float) -> None:
        """One implicit step on -(penalty / 2) |vectors|^2. Unlike a plain step, it cannot overshoot."""
        self.vectors[:] *= 1 / (1 + penalty * self.rate / np.sqrt(self.squares))[:, None]


@kernel
def step(table: Table, row: int | np.int64, direction: np.ndarray, penalty: np.float32) -> None:
    """Move one vector along its gradient, `direction` (d,), and shrink it under the penalty."""
    square = dot(direction, direction) / np.float32(len(direction))
    _move(table.vectors, table.squares, table.rate, row, ONE, direction, square, penalty)


@kernel
def step_rows(
    table: Table,
    rows: np.ndarray,
    scales: np.ndarray,
    direction: np.ndarray,
    penalty: np.float32,
    uses: np.ndarray,
) -> None:
    """`step` for rows (n,) with gradients `scales[k] * direction` and penalties `uses[k] * penalty`."""
    square = dot(direction, direction) / np.float32(len(direction))
    for k in range(len(rows)):
        if scales[k] != 0:
            _move(
                table.vectors,
                table.squares,
                table.rate,
                rows[k],
                scales[k],
                direction,
                square,
                uses[k] * penalty,
            )


@kernel
def _move(
    vectors: np.ndarray,
    squares: np.ndarray,
    rate: np.float32,
    row: int | np.int64,
    scale: np.float32,
    direction: np.ndarray,
    square: np.float32,
    penalty: np.float32,
) -> None:
    squares[row] += scale * scale * square
    size = rate / np.sqrt(squares[row])
    kept, stride = ONE / (ONE + size * penalty), size * scale
    for k in range(len(direction)):
        vectors[row, k] = kept * (vectors[row, k] + stride * direction[k])
