"""Co-Rating, by alternating least squares. It minimises

    sum_{rated} (s_ui - U_u . V_i)^2 + eta sum_{all} (n_ui - U_u . V_i)^2 + lambda (|U|^2 + |V|^2)

where s is the rating scaled to [0, 1], and n is 1 for the items of N(u) and 0 for the others.
"""

import numpy as np

from floorwalker.data.arrays import Sparse
from floorwalker.merr.algebra import add_scaled, kernel
from floorwalker.merr.factors import Factors
from floorwalker.merr.feedback import Histories
from floorwalker.merr.training import Job, Pass

ROWS_AT_ONCE = 1024  # Each needs a d x d matrix.


class CoRatingLearner:
    def __init__(self, job: Job, eta: float, penalty: float) -> None:
        self._eta, self._penalty = eta, penalty
        self.factors = Factors.random(job.histories, job.dimensions, job.rng, fading=None)
        self.factors.history_vectors[:] = 0

    def pass_over(self, histories: Histories) -> Pass:
        users, scaled = histories.users, (histories.stars - 1) / 4
        by_user = Sparse(histories.starts, histories.items, scaled)
        by_item = Sparse.group(histories.items, users, scaled, histories.n_items)

        def run() -> None:
            self._solve(self.factors.user_vectors, self.factors.item_vectors, by_user)
            self._solve(self.factors.item_vectors, self.factors.user_vectors, by_item)

        return run

    def _solve(self, vectors: np.ndarray, fixed: np.ndarray, rows: Sparse) -> None:
        """Set `vectors` (n, d) to their best values, given the other side's."""
        common = self._eta * fixed.T @ fixed + self._penalty * np.eye(fixed.shape[1], dtype=np.float32)
        for first in range(0, len(vectors), ROWS_AT_ONCE):
            starts = rows.starts[first : first + ROWS_AT_ONCE + 1]
            left, right = _normal_equations(fixed, starts, rows.columns, rows.weights, self._eta)
            vectors[first : first + ROWS_AT_ONCE] = np.linalg.solve(left + common, right[..., None])[..., 0]


@kernel
def _normal_equations(
    fixed: np.ndarray, starts: np.ndarray, columns: np.ndarray, scaled: np.ndarray, eta: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's own part of its equations: left (n, d, d) and right (n, d). `scaled` is NaN if unrated."""
    n, d = len(starts) - 1, fixed.shape[1]
    left, right = np.zeros((n, d, d), np.float32), np.zeros((n, d), np.float32)
    for row in range(n):
        for entry in range(starts[row], starts[row + 1]):
            other = fixed[columns[entry]]
            add_scaled(right[row], np.float32(eta), other)
            if not np.isnan(scaled[entry]):
                add_scaled(right[row], scaled[entry], other)
                for k in range(d):
                    add_scaled(left[row, k], other[k], other)
    return left, right
