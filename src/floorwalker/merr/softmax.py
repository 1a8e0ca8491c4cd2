"""The default objective: a smoothed reciprocal rank in the whole catalog, weighted by graded relevance.

    F = sum over examples, and over their targets i, of  r_i ln RR_i
    RR_i = 1 / (1 + sum_{j not in N(u)} exp(f_j - f_i))

Since exp(f_j - f_i) is at least 1 whenever j outranks i, RR_i is a lower bound on the reciprocal rank.
The examples of a batch share one sample of rivals j, which turns their sums into matrix products.
"""

from typing import NamedTuple

import numpy as np

from floorwalker.merr.adagrad import Table, step, step_rows
from floorwalker.merr.algebra import ONE, ZERO, add_rows, add_scaled, exp, kernel, multiply, transposed
from floorwalker.merr.examples import BEGIN, END, FIRST, LAST, USER, Entries, coefficients
from floorwalker.merr.factors import score_items

LEAST_MASS = np.float32(1e-20)  # for a user who has met every rival


class Weights(NamedTuple):
    """The model while it is trained."""

    users: Table  # U
    context: Table  # Y
    items: Table  # V
    biases: np.ndarray  # b (n_items,), which is not trained
    decay: np.float32  # the penalty on a vector of Y or V each time that it is context or target
    user_decay: np.float32  # the same for U_u, which could otherwise learn its user's targets by heart


@kernel
def climb(model: Weights, entries: Entries, batch: np.ndarray, rivals: np.ndarray, offsets: np.ndarray) -> None:
    """One step on F, for a batch (n, 5) of examples and its rivals (m,).

    `offsets` (n_items,) is each item's bias less the log of its chance of being a rival.
    """
    tastes = _tastes(model, entries, batch)
    rival_vectors = np.zeros((len(rivals), tastes.shape[1]), np.float32)
    rival_offsets = np.empty(len(rivals), np.float32)
    for j, rival in enumerate(rivals):
        add_scaled(rival_vectors[j], ONE, model.items.vectors[rival])
        rival_offsets[j] = offsets[rival]

    slopes = multiply(tastes, transposed(rival_vectors))  # (n, m): first f_j, then exp f_j, then dF/df_j
    _exponentiate(slopes, rival_offsets)
    _drop_own_items(slopes, entries, batch, rivals, len(offsets))
    from_targets = _raise_targets(model, entries, batch, tastes, slopes)

    rival_gradients = multiply(transposed(slopes), tastes)
    for j, rival in enumerate(rivals):
        step(model.items, np.int64(rival), rival_gradients[j], ZERO)
    _move_tastes(model, entries, batch, from_targets, multiply(slopes, rival_vectors))


@kernel
def log_rank_slope(score: np.float32, mass: np.float32) -> np.float32:
    """d ln RR_i / df_i = 1 - RR_i, where `mass` is the rivals' sum of exp f_j."""
    return mass / (mass + exp(score))


@kernel
def _tastes(model: Weights, entries: Entries, batch: np.ndarray) -> np.ndarray:
    """p (n, d) = U_u + sum_k c_k Y_k, over each example's context."""
    tastes = np.zeros((len(batch), model.users.vectors.shape[1]), np.float32)
    for e in range(len(batch)):
        context = entries.items[batch[e, BEGIN] : batch[e, END]]
        add_scaled(tastes[e], ONE, model.users.vectors[batch[e, USER]])
        add_rows(tastes[e], model.context.vectors, context, coefficients(entries, batch[e]))
    return tastes


@kernel
def _exponentiate(scores: np.ndarray, offsets: np.ndarray) -> None:
    for e in range(scores.shape[0]):
        for j in range(scores.shape[1]):
            scores[e, j] = exp(scores[e, j] + offsets[j])


@kernel
def _drop_own_items(terms: np.ndarray, entries: Entries, batch: np.ndarray, rivals: np.ndarray, n_items: int) -> None:
    """Zero the `terms` (n, m) of rivals that are in N(u)."""
    place = np.zeros(n_items, np.int16)  # among the rivals, counted from 1
    for j, rival in enumerate(rivals):
        place[rival] = j + 1
    for e in range(len(batch)):
        for entry in range(entries.starts[batch[e, USER]], entries.starts[batch[e, USER] + 1]):
            if place[entries.items[entry]]:
                terms[e, place[entries.items[entry]] - 1] = 0


@kernel
def _raise_targets(
    model: Weights, entries: Entries, batch: np.ndarray, tastes: np.ndarray, terms: np.ndarray
) -> np.ndarray:
    """Step the targets' V, and return their part (n, d) of dF/dp.

    The rivals give way by as much as the targets rise, so `terms` (n, m) are scaled from exp f_j to dF/df_j.
    """
    gradients = np.zeros(tastes.shape, np.float32)
    for e in range(len(batch)):
        targets = entries.items[batch[e, FIRST] : batch[e, LAST]]
        relevance = entries.relevance[batch[e, FIRST] : batch[e, LAST]]
        mass, rise = LEAST_MASS, ZERO
        for j in range(terms.shape[1]):
            mass += terms[e, j]
        slopes = score_items(tastes[e], model.items.vectors, model.biases, targets)
        for k in range(len(slopes)):
            slopes[k] = relevance[k] * log_rank_slope(slopes[k], mass)
            rise += slopes[k]
        add_rows(gradients[e], model.items.vectors, targets, slopes)
        step_rows(model.items, targets, slopes, tastes[e], model.decay, relevance)
        for j in range(terms.shape[1]):
            terms[e, j] *= -rise / mass
    return gradients


@kernel
def _move_tastes(
    model: Weights, entries: Entries, batch: np.ndarray, from_targets: np.ndarray, from_rivals: np.ndarray
) -> None:
    """Step each example's U_u and its context's Y, given the two parts (n, d) of dF/dp."""
    for e in range(len(batch)):
        gradient, c = from_targets[e], coefficients(entries, batch[e])
        add_scaled(gradient, ONE, from_rivals[e])
        step(model.users, batch[e, USER], gradient, model.user_decay)
        step_rows(model.context, entries.items[batch[e, BEGIN] : batch[e, END]], c, gradient, model.decay, c)
