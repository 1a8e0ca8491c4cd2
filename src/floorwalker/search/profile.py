"""What one shopper's history says about products. Search and recommendations both ask it."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from floorwalker.data.history import DAY, STRENGTHS
from floorwalker.search.kernels import dot_rows, spread, tally
from floorwalker.search.snapshot import Snapshot
from floorwalker.search.view import Shopper

RECENT_ACTIONS = 64  # the newest ones, from which similarity is measured
FADING = 0.7  # the k-th newest action counts k ** -FADING
_NEWNESS = np.arange(1, RECENT_ACTIONS + 1, dtype=np.float32) ** -FADING


def log_scale(cosines: np.ndarray) -> np.ndarray:
    return np.log1p(1000 * cosines)


class Profile:
    def __init__(self, snapshot: Snapshot, shopper: Shopper) -> None:
        self.snapshot, self.shopper = snapshot, shopper
        self.products = shopper.history.products
        self.is_empty = not len(self.products)
        if self.is_empty:
            self.dislikes = self.likings = shopper.history.strengths
            return
        self.dislikes = (shopper.history.ratings < snapshot.learned.lowest_liked).astype(np.float32)
        # A poor rating takes back the clicks and the purchase that led to it.
        is_liked = tally(self.products, self.products, self.dislikes) == 0 if self.dislikes.any() else True
        self.likings = shopper.history.strengths * is_liked

    @cached_property
    def purchases(self) -> np.ndarray:
        history = self.shopper.history
        return ((history.strengths == STRENGTHS["purchase"]) & np.isnan(history.ratings)).astype(np.float32)

    @cached_property
    def recent(self) -> tuple[np.ndarray, np.ndarray]:
        """The products of the newest liked actions, newest first and with repeats, and weights that sum to 1."""
        places = self.likings.nonzero()[0][: -RECENT_ACTIONS - 1 : -1]
        weights = self.likings[places] * _NEWNESS[: len(places)]
        return self.products[places], weights / max(weights.sum(), np.float32(1e-9))

    @cached_property
    def taste(self) -> np.ndarray | None:
        """The MERR_SVD++ user vector, which follows from the history with no training."""
        factors, history = self.snapshot.learned.factors, self.shopper.history
        if factors is None:
            return None
        return factors.taste(history.products, history.ratings, history.strengths, self.shopper.number)

    @cached_property
    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """The products that other shoppers met along with the recent ones, with repeats, and their weights."""
        similar = self.snapshot.learned.similar
        return spread(similar.starts, similar.columns, similar.weights, *self.recent)

    @cached_property
    def descriptors(self) -> tuple[np.ndarray, np.ndarray]:
        """The telling terms of the recent products, with repeats, and their weights."""
        index, (products, weights) = self.snapshot.index, self.recent
        return index.descriptors[products].ravel(), (index.descriptor_weights[products] * weights[:, None]).ravel()

    def faded(self, half_life: float | np.ndarray) -> np.ndarray:
        """The liking of each action, halved for every `half_life` days since. A column of them gives a row each."""
        return self.likings * np.exp2(self._ages / -half_life)

    @cached_property
    def _ages(self) -> np.ndarray:
        return ((self.shopper.now - self.shopper.history.times) / DAY).astype(np.float32)

    def met(self, products: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each product, the sum of the `weights` of the actions on it."""
        return tally(products, self.products, weights)

    def met_alike(self, attribute: np.ndarray, products: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """As `met`, for everything with its value of an attribute, such as its brand."""
        return tally(attribute[products], attribute[self.products], weights)

    def recent_share(self, attribute: np.ndarray, products: np.ndarray) -> np.ndarray:
        """For each product, the share of recent actions that went to its value of an attribute."""
        return tally(attribute[products], attribute[self.recent[0]], self.recent[1])

    def likeness(self, products: np.ndarray) -> np.ndarray:
        """The mean cosine of each product's descriptors with those of the recent products."""
        index = self.snapshot.index
        return dot_rows(products, index.descriptors, index.descriptor_weights, *self.descriptors)

    def similarity(self, products: np.ndarray) -> np.ndarray:
        """How much other shoppers met each product along with the recent ones, on a log scale."""
        return log_scale(tally(products, *self.neighbours))

    def leaning(self, products: np.ndarray) -> np.ndarray:
        """The affinity, less what each product has for everyone."""
        factors = self.snapshot.learned.factors
        return self.affinity(products) - (factors.item_biases[products] if factors else 0)

    def affinity(self, products: np.ndarray) -> np.ndarray:
        factors = self.snapshot.learned.factors
        if factors is None or self.taste is None:
            return np.zeros(len(products), np.float32)
        return factors.scores(self.taste, products)
