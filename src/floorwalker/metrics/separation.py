"""How well scores separate positive rows from negative ones."""

import numpy as np
from numpy.typing import ArrayLike


def auc(labels: ArrayLike, scores: ArrayLike) -> float:
    """The chance that a positive outscores a negative, ties counting half. NaN without both labels."""
    return gauc(labels, scores, np.zeros(np.shape(labels), np.int8))


def gauc(labels: ArrayLike, scores: ArrayLike, groups: ArrayLike) -> float:
    """Mean AUC of the groups that have both labels, weighted by their rows. NaN if there are none."""
    aucs, sizes = group_aucs(labels, scores, groups)
    return float(np.average(aucs, weights=sizes)) if len(sizes) else float("nan")


def group_aucs(labels: ArrayLike, scores: ArrayLike, groups: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The AUC of each group that has both labels, and its number of rows."""
    positive = np.asarray(labels) > 0
    _, group, sizes = np.unique(np.asarray(groups), return_inverse=True, return_counts=True)
    positives = np.bincount(group, positive)
    pairs = positives * (sizes - positives)
    mixed = pairs > 0
    rank_sums = np.bincount(group, positive * _ranks_within(group, sizes, np.asarray(scores)))
    pairs_won = rank_sums - positives * (positives + 1) / 2  # Mann and Whitney's U
    return pairs_won[mixed] / pairs[mixed], sizes[mixed]


def _ranks_within(group: np.ndarray, sizes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each row's rank in its group, 1 for the lowest score. Tied rows share their mean rank."""
    levels, level = np.unique(scores, return_inverse=True)
    _, tie, tie_sizes = np.unique(group * len(levels) + level, return_inverse=True, return_counts=True)
    overall = np.cumsum(tie_sizes) - (tie_sizes - 1) / 2
    return overall[tie] - (np.cumsum(sizes) - sizes)[group]
