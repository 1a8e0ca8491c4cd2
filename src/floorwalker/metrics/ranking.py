"""Scores for ranked lists. The last axis runs down a list, best first; any axes before it count lists."""

import numpy as np
from numpy.typing import ArrayLike


def dcg(gains: ArrayLike, k: int | None = None) -> np.ndarray:
    """Discounted cumulative gain of the first `k` places."""
    top = np.asarray(gains, float)[..., :k]
    return (top / np.log2(1 + _ranks(top))).sum(-1)


def ndcg(gains: ArrayLike, k: int | None = None, judged: ArrayLike | None = None) -> np.ndarray:
    """DCG over that of the best order, or 0 where nothing is relevant.

    If the list leaves relevant items out, give the gains of all of them, in any order, as `judged`.
    """
    ideal = dcg(-np.sort(-np.asarray(gains if judged is None else judged, float)), k)
    return dcg(gains, k) / np.where(ideal > 0, ideal, np.inf)


def stop_chance(grades: ArrayLike, top_grade: float) -> np.ndarray:
    """ERR's graded relevance: the chance that an item of this grade ends the reader's search."""
    return (np.exp2(grades) - 1) / 2**top_grade


def err(stop_chances: ArrayLike, k: int | None = None) -> np.ndarray:
    """Expected reciprocal rank of the place where a reader stops (Chapelle et al., 2009)."""
    stops = np.asarray(stop_chances, float)[..., :k]
    reached = np.ones_like(stops)
    reached[..., 1:] = np.cumprod(1 - stops[..., :-1], axis=-1)
    return (reached * stops / _ranks(stops)).sum(-1)


def mrr(gains: ArrayLike, k: int | None = None) -> float:
    """Mean over the lists of one over the first rank with a gain; a list with none counts 0."""
    return float(err(np.asarray(gains) > 0, k).mean())


def _ranks(lists: np.ndarray) -> np.ndarray:
    return np.arange(1, lists.shape[-1] + 1)
