"""What a build learns from events. For a training row, all of it comes from before that search."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from floorwalker.data.arrays import Ragged, Sparse
from floorwalker.data.ids import UNKNOWN, IdMap
from floorwalker.merr import Factors
from floorwalker.rose import ProductTypes, RobustCache
from floorwalker.search.kernels import spread

CHOICE_FEATURES = ("chosen", "chosen_share", "chosen_lately", "bought_for_query", "shown_for_query", "appeal")
PRODUCT_FEATURES = (
    *("users", "purchases", "week", "season", "age", "idle"),
    *("click_rate", "buy_rate", "rating", "repeat_rate"),
)


@dataclass(frozen=True)
class Choices:
    """What shoppers were shown and chose, by query. The spellings of a query share one key."""

    keys: IdMap
    products: Ragged  # by key
    features: np.ndarray  # (entries of `products`, CHOICE_FEATURES), all 0 for a product with no history
    often: np.ndarray  # (entries of `products`,) whether it is chosen so often that it counts as a match
    volumes: np.ndarray  # (keys,) log of the number of choices
    phrases: IdMap  # the terms of those queries, and their pairs
    by_phrase: Sparse  # P(product chosen | phrase in the query), for the likeliest products
    phrase_weights: np.ndarray  # (phrases,) how much each phrase says about the choice

    def of_query(self, key: str) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """A query's rows of `products`, `features` and `often`, and its volume."""
        number = self.keys.number(key)
        rows = slice(0) if number == UNKNOWN else slice(*self.products.starts[number : number + 2])
        volume = 0.0 if number == UNKNOWN else float(self.volumes[number])
        return self.products.values[rows], self.features[rows], self.often[rows], volume

    def of_phrases(self, phrases: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Products, with repeats, and their estimated shares of the choices for a query never seen whole."""
        known = [number for number in map(self.phrases.number, dict.fromkeys(phrases)) if number != UNKNOWN]
        table = self.by_phrase
        if not known:
            return table.columns[:0], table.weights[:0]
        weights = self.phrase_weights[numbers := np.array(known, np.int32)]
        return spread(table.starts, table.columns, table.weights, numbers, weights / (weights.sum() + 0.1))


@dataclass(frozen=True)
class Popularity:
    users: np.ndarray  # (products,) distinct shoppers, the count behind NAM's IIF
    features: np.ndarray  # (PRODUCT_FEATURES, products)
    trending: np.ndarray  # (products,) how far this week's interest is above the season's

    def feature(self, name: str) -> np.ndarray:
        return self.features[PRODUCT_FEATURES.index(name)]


@dataclass(frozen=True)
class Learned:
    rewrites: RobustCache
    types: ProductTypes
    choices: Choices
    popularity: Popularity
    factors: Factors | None  # MERR_SVD++
    similar: Sparse  # by product: cosine similarity of the shoppers who met both at about the same time
    together: Sparse  # by product: cosine similarity of the orders that hold both
    lowest_liked: float  # a rating below this is a dislike
