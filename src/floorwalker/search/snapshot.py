"""Everything that a build produces. It is written once, then memory-mapped by every worker."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from floorwalker.data.history import Histories
from floorwalker.data.ids import Strings
from floorwalker.data.settings import Settings
from floorwalker.nam import Ranker
from floorwalker.search.index import TextIndex
from floorwalker.search.learned import Learned
from floorwalker.search.products import PRICE, Products


@dataclass(frozen=True)
class Suggestions:
    phrases: Strings
    endings: Strings  # sorted: each phrase from each of its words onwards
    phrase_of: np.ndarray  # (endings,)
    weights: np.ndarray  # (endings,)


@dataclass(frozen=True)
class Arrivals:
    times: np.ndarray  # (products,) the `now` of the first snapshot that had each, or 0 for the shop's first catalog
    is_new: np.ndarray  # (products,)
    any_new: bool


NO_ARRIVALS = Arrivals(np.zeros(0, np.int64), np.zeros(0, np.bool_), False)


class Traits(NamedTuple):
    """The arrays by which kernels compare products with a history."""

    brands: np.ndarray
    categories: np.ndarray
    lines: np.ndarray
    variant_starts: np.ndarray
    prices: np.ndarray  # by variant
    popularity: np.ndarray
    descriptors: np.ndarray
    descriptor_weights: np.ndarray
    similar_starts: np.ndarray
    similar_products: np.ndarray
    similar_cosines: np.ndarray
    factor_rows: np.ndarray
    item_vectors: np.ndarray


@dataclass(frozen=True)
class Snapshot:
    """A build's models, over the catalog as it stood at the build or at a later refresh."""

    name: str  # of the build
    position: int  # in the change log: the histories hold every event and erasure up to here
    now: int  # the time of the newest event
    products: Products
    index: TextIndex
    histories: Histories
    learned: Learned
    suggestions: Suggestions
    ranker: Ranker | None  # None where the untrained ranking is served
    blend: np.ndarray  # the weight of each signal in for-you recommendations
    settings: Settings  # as they were built, since a refresh must not bring in newer ones
    arrivals: Arrivals = NO_ARRIVALS

    @cached_property
    def traits(self) -> Traits:
        products, learned, similar = self.products, self.learned, self.learned.similar
        return Traits(
            *(products.brands, products.categories, products.lines, products.variant_starts, products.numbers[PRICE]),
            *(learned.popularity.features, self.index.descriptors, self.index.descriptor_weights),
            *(similar.starts, similar.columns, similar.weights, learned.factor_rows),
            learned.factors.item_vectors if learned.factors else np.zeros((0, 0), np.float32),
        )
