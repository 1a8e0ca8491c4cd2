"""What one shopper's history says about products. Search and recommendations both ask it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import njit

from floorwalker.data.history import DAY, STRENGTHS
from floorwalker.merr.algebra import dot
from floorwalker.rose.machine import prefetch
from floorwalker.search.kernels import dot_rows, spread, tally
from floorwalker.search.snapshot import Snapshot, Traits
from floorwalker.search.view import Shopper

RECENT_ACTIONS = 64  # the newest ones, from which similarity is measured
FADING = 0.7  # the k-th newest action counts k ** -FADING
AHEAD = 8  # vectors that are being fetched from memory while one is multiplied
_NEWNESS = np.arange(1, RECENT_ACTIONS + 1, dtype=np.float32) ** -FADING
_PURCHASE = STRENGTHS["purchase"]
_NO_TASTE = np.zeros(0, np.float32)


class Past(NamedTuple):
    """A history, as the kernels read it."""

    # By action, oldest first:
    products: np.ndarray
    likings: np.ndarray
    dislikes: np.ndarray
    purchases: np.ndarray
    ages: np.ndarray  # days
    # The products of the newest liked actions, newest first and with repeats, and weights that sum to 1:
    recent: np.ndarray
    recent_weights: np.ndarray
    # The products that other shoppers met along with those, with repeats:
    neighbours: np.ndarray
    neighbour_weights: np.ndarray
    taste: np.ndarray  # the MERR_SVD++ user vector, which follows from the history with no training


class Profile:
    def __init__(self, snapshot: Snapshot, shopper: Shopper) -> None:
        self.snapshot, self.shopper = snapshot, shopper
        self.is_empty = not len(shopper.history.products)

    @cached_property
    def past(self) -> Past:
        learned, (number, history, now) = self.snapshot.learned, self.shopper
        actions = history.products, history.strengths, history.ratings, history.times
        read = _read(*actions, now, learned.lowest_liked, self.snapshot.traits)
        if learned.factors is None or self.is_empty:
            return Past(history.products, *read, _NO_TASTE)
        rows = learned.factor_rows.take(history.products)
        return Past(history.products, *read, learned.factors.taste(rows, history.ratings, history.strengths, number))


@njit(cache=True)
def _read(
    products: np.ndarray, strengths: np.ndarray, ratings: np.ndarray, times: np.ndarray,
    now: int, lowest_liked: float, traits: Traits,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """From the arrays of a `History` to the fields of `Past`, but for the first and the last."""
    dislikes, purchases, ages = np.empty_like(strengths), np.empty_like(strengths), np.empty_like(strengths)
    for action in range(len(products)):
        dislikes[action] = ratings[action] < lowest_liked
        purchases[action] = strengths[action] == _PURCHASE and np.isnan(ratings[action])
        ages[action] = (now - times[action]) * (1 / DAY)
    likings = strengths.copy()
    if dislikes.any():  # a poor rating takes back the clicks and the purchase that led to it
        for action, disliked in enumerate(tally(products, products, dislikes)):
            likings[action] *= disliked == 0

    recent, weights, count = np.empty(RECENT_ACTIONS, np.int32), np.empty(RECENT_ACTIONS, np.float32), 0
    action = len(products)
    while action and count < RECENT_ACTIONS:
        action -= 1
        recent[count], weights[count] = products[action], likings[action] * _NEWNESS[count]
        count += likings[action] != 0
    recent, weights = recent[:count], weights[:count] / max(weights[:count].sum(), np.float32(1e-9))
    neighbours, cosines = spread(
        traits.similar_starts, traits.similar_products, traits.similar_cosines, recent, weights
    )
    return likings, dislikes, purchases, ages, recent, weights, neighbours, cosines


# Each of these gives a number for each of some `products` (n,).


@njit(cache=True)
def recent_share(past: Past, attribute: np.ndarray, products: np.ndarray) -> np.ndarray:
    """The share of recent actions that went to its value of an `attribute` (P,), such as its brand."""
    return tally(attribute[products], attribute[past.recent], past.recent_weights)


@njit(cache=True)
def similarity(past: Past, products: np.ndarray) -> np.ndarray:
    """How much other shoppers met it along with the recent ones, on a log scale."""
    return log_scale(tally(products, past.neighbours, past.neighbour_weights))


@njit(cache=True)
def likeness(past: Past, traits: Traits, products: np.ndarray) -> np.ndarray:
    """The mean cosine of its descriptors with those of the recent products."""
    return dot_rows(products, traits.descriptors, traits.descriptor_weights, *descriptors(past, traits))


@njit(cache=True)
def leaning(past: Past, traits: Traits, products: np.ndarray) -> np.ndarray:
    """Its score by MERR_SVD++, less what it has for everyone."""
    leanings = np.zeros(len(products), np.float32)
    rows = traits.factor_rows[products]
    for place, row in enumerate(rows):
        if place + AHEAD < len(rows) and rows[place + AHEAD] >= 0:
            for k in range(0, len(past.taste), 16):
                prefetch(traits.item_vectors[rows[place + AHEAD]], k)
        if row >= 0:
            leanings[place] = dot(past.taste, traits.item_vectors[row])
    return leanings


@njit(cache=True)
def descriptors(past: Past, traits: Traits) -> tuple[np.ndarray, np.ndarray]:
    """The telling terms of the recent products, with repeats, and their weights."""
    width = traits.descriptors.shape[1]
    terms, weights = np.empty(len(past.recent) * width, np.int32), np.empty(len(past.recent) * width, np.float32)
    for place, product in enumerate(past.recent):
        for k in range(width):
            terms[place * width + k] = traits.descriptors[product, k]
            weights[place * width + k] = traits.descriptor_weights[product, k] * past.recent_weights[place]
    return terms, weights


@njit(cache=True)
def log_scale(cosines: np.ndarray) -> np.ndarray:
    return np.log1p(np.float32(1000) * cosines)
