"""Histories cut into examples: some items to predict, and the others that they are predicted from."""

import numpy as np

from floorwalker.merr.factors import RECALLED
from floorwalker.merr.feedback import Histories

MOST_CUTS = 50  # per user and pass: a longer history is predicted several items at a time
FOLDS = 3


def in_order(histories: Histories, rng: np.random.Generator) -> np.ndarray:
    """Examples that predict each item from those before it.

    A row is (user, begin, first, last, end). Entries `first:last` are its targets, and the others of
    `begin:end` its context.
    """
    lengths = np.diff(histories.starts)
    strides = np.maximum(1, -(-lengths // MOST_CUTS))
    offsets = rng.integers(strides)  # so that the cuts move from pass to pass
    users, cut = _count_off(np.maximum(lengths - 1 - offsets + strides - 1, 0) // strides)
    start, end = histories.starts[users], histories.starts[users + 1]
    first = start + 1 + offsets[users] + cut * strides[users]
    last = np.minimum(first + strides[users], end)
    return np.column_stack([users, np.maximum(start, first - RECALLED), first, last, last])


def in_folds(histories: Histories) -> np.ndarray:
    """Examples that predict each part of a history from its other parts. Rows are as for `in_order`."""
    lengths = np.diff(histories.starts)
    folds = np.where(lengths > 1, np.minimum(lengths, FOLDS), 0)
    users, fold = _count_off(folds)
    start, end = histories.starts[users], histories.starts[users + 1]
    first, last = (start + lengths[users] * edge // folds[users] for edge in (fold, fold + 1))
    return np.column_stack([users, start, first, last, end])


def _count_off(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair (u, k) with k below counts[u]."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
