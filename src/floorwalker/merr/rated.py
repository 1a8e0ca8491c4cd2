"""Gradient ascent on any objective that scores a user's rated items alone.

That covers the paper's own objective, xCLiMF, CLiMF, SVD++ and CofiRank. They differ in their slopes
delta_i = dL_u/df_ui, and in whether they have Y and item biases. The chain rule is the same for all:

    e_u = sum_i delta_i V_i;   dL_u/dU_u = e_u;   dL_u/dV_i = delta_i p_u;   dL_u/dY_k = |N(u)|^(-1/2) e_u
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from floorwalker.data.errors import InputError
from floorwalker.merr.adagrad import Table, step, step_rows
from floorwalker.merr.algebra import ZERO, add_rows, kernel, normalize
from floorwalker.merr.factors import Factors, score_items
from floorwalker.merr.feedback import Histories
from floorwalker.merr.training import Job, Pass

MOST_RATED = 100  # A longer profile is sampled anew in each pass: a listwise cost is quadratic or worse.
NO_ITEMS = np.empty(0, np.int32)


@dataclass(frozen=True)
class Objective:
    grades: Callable[[np.ndarray], np.ndarray]  # from everyone's stars to what `slopes` takes
    slopes: Callable[[np.ndarray, np.ndarray], np.ndarray]  # from one user's scores and grades
    uses_history: bool = False
    predicts_ratings: bool = False  # and so has item biases, and is linear in a profile's length


class RatedLearner:
    def __init__(self, job: Job, objective: Objective, rate: float, penalty: float) -> None:
        if np.isnan(job.histories.stars).all():
            raise InputError("This objective learns from ratings, and there are none.")
        self._job, self._objective, self._penalty = job, objective, penalty
        self.factors = factors = Factors.random(job.histories, job.dimensions, job.rng, fading=None)
        factors.history_vectors[:] = 0
        if not objective.predicts_ratings:
            # Unrated items are never pushed down. From a positive start, often rated ones at least rise.
            np.abs(factors.item_vectors, out=factors.item_vectors)
        u, y, v, b = factors.arrays
        self._tables = (
            Table.of(u, rate),
            Table.of(y, rate),
            Table.of(v, rate),
            Table.of(b[:, None], rate * objective.predicts_ratings),
        )

    def pass_over(self, histories: Histories) -> Pass:
        objective, rng = self._objective, self._job.rng
        rated = histories.where(~np.isnan(histories.stars))
        grades = objective.grades(rated.stars).astype(np.float32)

        def run() -> None:
            for user in rng.permutation(np.flatnonzero(np.diff(rated.starts))).tolist():
                own = np.arange(rated.starts[user], rated.starts[user + 1])
                if len(own) > MOST_RATED and not objective.predicts_ratings:
                    own = rng.choice(own, MOST_RATED, replace=False)
                history = histories.of_user(user)[0] if objective.uses_history else NO_ITEMS
                taste, scores = forward(*self.factors.arrays, user, history, rated.items[own])
                slopes = objective.slopes(scores, grades[own]).astype(np.float32)
                backward(*self._tables, user, history, rated.items[own], taste, slopes)
            for table in self._tables:
                table.shrink(self._penalty)

        return run


@kernel
def forward(
    u: np.ndarray,
    y: np.ndarray,
    v: np.ndarray,
    b: np.ndarray,
    user: int,
    history: np.ndarray,
    rated: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """p_u = U_u + |N(u)|^(-1/2) sum_k Y_k, and the scores f_ui of the rated items."""
    taste = u[user].copy()
    add_rows(taste, y, history, _shares(history))
    return taste, score_items(taste, v, b, rated)


@kernel
def backward(
    users: Table,
    context: Table,
    items: Table,
    biases: Table,
    user: int,
    history: np.ndarray,
    rated: np.ndarray,
    taste: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """One step on U_u, the history's Y, and the V and b of the rated items, whose `slopes` are given."""
    e, shares = np.zeros(len(taste), np.float32), _shares(history)
    add_rows(e, items.vectors, rated, slopes)
    step(users, user, e, ZERO)
    step_rows(context, history, shares, e, ZERO, shares)
    step_rows(items, rated, slopes, taste, ZERO, slopes)
    step_rows(biases, rated, slopes, np.ones(1, np.float32), ZERO, slopes)


@kernel
def _shares(history: np.ndarray) -> np.ndarray:
    """|N(u)|^(-1/2), once for each item."""
    return normalize(np.ones(len(history), np.float32))
