"""What a build learns from events. For a training row, all of it comes from before that search."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from floorwalker.data.arrays import Ragged, Sparse
from floorwalker.data.ids import UNKNOWN, IdMap
from floorwalker.merr import Factors
from floorwalker.rose import ProductTypes, RobustCache
from floorwalker.search.kernels import spread, top

CHOICE_FEATURES = ("chosen", "chosen_share", "chosen_lately", "bought_for_query", "shown_for_query", "appeal")
PRODUCT_FEATURES = (
    *("users", "purchases", "week", "season", "age", "idle"),
    *("click_rate", "buy_rate", "rating", "repeat_rate"),
)
FAVOURITES = 500
_CHOSEN = CHOICE_FEATURES.index("chosen")
_NOTHING = np.zeros(0, np.int32), np.zeros(0, np.float32)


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

    def of_query(self, key: str) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float]:
        """A query's rows of `products` and `features`, their column `chosen`, its rows of `often`, and its volume."""
        if (number := self.keys.number(key)) == UNKNOWN:
            return self._of_new_query
        return *self._rows(slice(*self.products.starts[number : number + 2])), self.volumes.item(number)

    @cached_property
    def _of_new_query(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float]:
        return *self._rows(slice(0)), 0.0

    def _rows(self, rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return self.products.values[rows], self.features[rows], self.features[rows, _CHOSEN].copy(), self.often[rows]

    def of_phrases(self, phrases: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Products, with repeats, and their estimated shares of the choices for a query never seen whole."""
        known = [number for number in map(self.phrases.number, dict.fromkeys(phrases)) if number != UNKNOWN]
        if not known:
            return _NOTHING
        table, weights = self.by_phrase, [self.phrase_weights.item(number) for number in known]
        total = sum(weights) + 0.1
        shares = np.array([weight / total for weight in weights], np.float32)
        return spread(table.starts, table.columns, table.weights, np.array(known, np.int32), shares)


@dataclass(frozen=True)
class Popularity:
    users: np.ndarray  # (products,) distinct shoppers, the count behind NAM's IIF
    features: np.ndarray  # (PRODUCT_FEATURES, products)
    trending: np.ndarray  # (products,) how far this week's interest is above the season's

    def feature(self, name: str) -> np.ndarray:
        return self.features[PRODUCT_FEATURES.index(name)]

    @cached_property
    def season(self) -> np.ndarray:
        return self.feature("season")

    @cached_property
    def favourites(self) -> np.ndarray:
        """The products that lead by any measure that recommendations use."""
        measures = *map(self.feature, ("users", "week", "season")), self.trending
        return np.unique([top(measure, FAVOURITES) for measure in measures]).astype(np.int32)


@dataclass(frozen=True)
class Learned:
    rewrites: RobustCache
    types: ProductTypes
    choices: Choices
    popularity: Popularity
    factors: Factors | None  # MERR_SVD++
    factor_rows: np.ndarray  # (products,) each one's number in `factors`, or UNKNOWN
    similar: Sparse  # by product: cosine similarity of the shoppers who met both at about the same time
    together: Sparse  # by product: cosine similarity of the orders that hold both
    lowest_liked: float  # a rating below this is a dislike

    @cached_property
    def factor_products(self) -> np.ndarray:
        """The inverse of `factor_rows`."""
        return np.flatnonzero(self.factor_rows != UNKNOWN).astype(np.int32)
