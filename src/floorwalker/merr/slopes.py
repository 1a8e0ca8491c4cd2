"""Objectives over one user's rated items. Each gives dL_u/df_ui (n,) for scores and stars of shape (n,)."""

import numpy as np

from floorwalker.merr.algebra import kernel
from floorwalker.metrics import dcg

USER_BIAS_PRIOR = 5  # SVD++ draws a user's bias towards 0 as this many more ratings would.


@kernel
def logistic(x: float) -> float:
    return 1 / (1 + np.exp(-x))


@kernel
def err_bound_slopes(scores: np.ndarray, relevance: np.ndarray) -> np.ndarray:
    """The slopes of the paper's L_u = sum_i r_i [ln g(f_i) + sum_{j != i} ln(1 - r_j G_ij)].

    With G_ij = g(f_j - f_i) and A_ij = r_i r_j G_ij (1 - G_ij) / (1 - r_j G_ij), they are
    delta_i = r_i g(-f_i) + sum_j A_ij - sum_j A_ji.

    A pair's two terms peak where f_i - f_j = ln(r_j / r_i), so they put the worse-rated item first.
    """
    slopes = np.zeros(len(scores))
    for i in range(len(scores)):
        slopes[i] += relevance[i] * logistic(-scores[i])
        for j in range(len(scores)):
            ahead = min(logistic(scores[j] - scores[i]), 1 - 1e-12)  # With r_j = 1, A_ij would be 0 / 0.
            a = relevance[i] * relevance[j] * ahead * (1 - ahead) / (1 - relevance[j] * ahead)
            slopes[i] += a
            slopes[j] -= a
    return slopes


@kernel
def rating_errors(scores: np.ndarray, centred_stars: np.ndarray) -> np.ndarray:
    """SVD++'s slopes: the errors that remain under the best user bias, which no ranking needs to keep."""
    errors = centred_stars - scores
    return errors - errors.sum() / (len(errors) + USER_BIAS_PRIOR)


def ndcg_bound_slopes(scores: np.ndarray, stars: np.ndarray) -> np.ndarray:
    """CofiRank's slopes, of minus the maximum over orders pi of 1 - NDCG(pi) + c . (f_pi - f)."""
    from scipy.optimize import linear_sum_assignment

    places = np.arange(1, len(scores) + 1)
    c, gains = places**-0.25, np.exp2(stars) - 1
    ideal = np.lexsort([-scores, -stars])
    ndcg_shares = np.outer(gains / dcg(gains[ideal]), 1 / np.log2(1 + places))  # (item, place)
    _, worst_places = linear_sum_assignment(np.outer(scores, c) - ndcg_shares, maximize=True)
    slopes = -c[worst_places]
    slopes[ideal] += c
    return slopes
