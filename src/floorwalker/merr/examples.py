"""Histories cut into examples: some items to predict, and the others that they are predicted from.

An example is a row of five numbers. Entries `FIRST:LAST` are its targets, and the others of `BEGIN:END`
are its context. A target is never its own context, or the model would learn only to echo a history.
"""

from typing import NamedTuple

import numpy as np

from floorwalker.merr.algebra import kernel, normalize
from floorwalker.merr.factors import RECALLED, pulls_of
from floorwalker.merr.feedback import Histories
from floorwalker.metrics import stop_chance

USER, BEGIN, FIRST, LAST, END = range(5)

MOST_CUTS = 50  # per user and pass: a longer history is predicted several items at a time

# Tuned on random splits of MovieLens 1M.
FOLDS = 3
OWN_RATING_SHARE = 0.4
PRIOR_RATINGS = 30


class Entries(NamedTuple):
    """Histories, with how much each entry counts as context and as a target."""

    starts: np.ndarray
    items: np.ndarray
    pulls: np.ndarray
    relevance: np.ndarray
    fades: np.ndarray  # (RECALLED,) for the entries before a target, the nearest first

    @classmethod
    def of(cls, histories: Histories, fading: float) -> Entries:
        pulls = pulls_of(histories.stars, histories.weights)
        fades = np.arange(1, RECALLED + 1, dtype=np.float32) ** -fading
        return cls(histories.starts, histories.items.copy(), pulls, pulls * expected_relevance(histories), fades)


def expected_relevance(histories: Histories) -> np.ndarray:
    """ERR's relevance r for each entry, in multiples of the average rating's.

    One rating is a noisy grade, so it is blended with its item's mean. An unrated entry gets that mean.
    """
    rated = ~np.isnan(histories.stars)
    own = stop_chance(histories.stars[rated], top_grade=5)
    own /= own.mean() if rated.any() else 1
    totals, counts = (np.bincount(histories.items[rated], each, histories.n_items) for each in (own, None))
    relevance = ((totals + PRIOR_RATINGS) / (counts + PRIOR_RATINGS)).astype(np.float32)[histories.items]
    relevance[rated] += OWN_RATING_SHARE * (own - relevance[rated])
    return relevance


@kernel
def shuffle_moments(entries: Entries, moments: np.ndarray, draws: np.ndarray) -> None:
    """Fisher and Yates's shuffle of the entries of each moment, given uniform `draws` (n,) from [0, 1).

    Such entries, the items of one basket say, have no true order, and a fixed one would be learnt by heart.
    """
    _, items, pulls, relevance, _ = entries
    first = 0
    for a in range(len(items)):
        if moments[a] != moments[first]:
            first = a
        b = first + int(draws[a] * (a - first + 1))
        items[a], items[b] = items[b], items[a]
        pulls[a], pulls[b] = pulls[b], pulls[a]
        relevance[a], relevance[b] = relevance[b], relevance[a]


def in_order(entries: Entries, rng: np.random.Generator) -> np.ndarray:
    """Examples (n, 5) that predict each entry from those before it."""
    lengths = np.diff(entries.starts)
    strides = np.maximum(1, -(-lengths // MOST_CUTS))
    offsets = 1 + rng.integers(strides)  # so that the cuts move from pass to pass
    users, cut = _count_off(np.maximum(0, -((offsets - lengths) // strides)))
    start, end = entries.starts[users], entries.starts[users + 1]
    first = start + offsets[users] + cut * strides[users]
    last = np.minimum(first + strides[users], end)
    return np.column_stack([users, np.maximum(start, first - RECALLED), first, last, last])


def in_folds(entries: Entries) -> np.ndarray:
    """Examples (n, 5) that predict each part of a history from the others."""
    lengths = np.diff(entries.starts)
    folds = np.where(lengths > 1, np.minimum(lengths, FOLDS), 0)
    users, fold = _count_off(folds)
    start, end = entries.starts[users], entries.starts[users + 1]
    first, last = (start + lengths[users] * edge // folds[users] for edge in (fold, fold + 1))
    return np.column_stack([users, start, first, last, end])


@kernel
def coefficients(entries: Entries, example: np.ndarray) -> np.ndarray:
    """c_k for the entries `BEGIN:END`: 0 for the targets, and for the context what `Factors.taste` gives."""
    c = entries.pulls[example[BEGIN] : example[END]].copy()
    first, last = example[FIRST] - example[BEGIN], example[LAST] - example[BEGIN]
    for k in range(first, last):
        c[k] = 0
    for age in range(min(first, len(entries.fades))):
        c[first - 1 - age] *= entries.fades[age]
    return normalize(c)


def _count_off(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair (u, k) with k below counts[u]."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
