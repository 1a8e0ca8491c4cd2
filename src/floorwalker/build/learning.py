"""Everything that is counted or fitted from one window of events, apart from the ranker and the blend."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from floorwalker.build.choices import build_choices, tally_choices
from floorwalker.build.neighbours import bought_together, similar_products
from floorwalker.build.phrases import mapped
from floorwalker.build.popularity import build_popularity
from floorwalker.data.activity import Activity
from floorwalker.data.ids import UNKNOWN
from floorwalker.merr import Factors, Feedback, MerrSvdpp
from floorwalker.rose import ProductTypes, RobustCache
from floorwalker.search.index import TextIndex
from floorwalker.search.learned import Learned
from floorwalker.search.products import Products
from floorwalker.search.query import Query
from floorwalker.search.snapshot import Snapshot
from floorwalker.search.understand import rewrite
from floorwalker.text import normalise

CATALOG_VOTES = 3.0  # how many shoppers' choices the catalog's word on a phrase's type is worth
LONGEST_QUERY = 512  # characters, as in a request


class QueryKeys:
    """Gives the spellings of one query one key, so that they share its history. Each is rewritten only once."""

    def __init__(self, index: TextIndex, rewrites: RobustCache) -> None:
        self.index, self.rewrites = index, rewrites
        self.phrases: dict[str, list[str]] = {}  # by key
        self._keys: dict[str, str] = {}

    def of(self, queries: pl.Series) -> pl.Series:
        return mapped(queries.str.head(LONGEST_QUERY), self._key)

    def tally(self, activity: Activity) -> pl.DataFrame:
        return tally_choices(activity, self.of(activity.searches["query"]))

    def _key(self, text: str) -> str:
        if (typed := normalise(text)) not in self._keys:
            query = rewrite(Query(self.index, typed), self.rewrites)
            self._keys[typed] = query.key
            self.phrases.setdefault(query.key, query.phrases)
        return self._keys[typed]


def learn(products: Products, phrases: pl.DataFrame, keys: QueryKeys, activity: Activity) -> Learned:
    """`phrases` are the catalog's, as `build.phrases` gives them."""
    tallies, lowest_liked = keys.tally(activity), _lowest_liked(activity.actions["rating"])
    return Learned(
        keys.rewrites,
        _product_types(products, keys.index, phrases, tallies),
        build_choices(tallies, keys.phrases),
        build_popularity(activity, lowest_liked),
        _factors(activity),
        similar_products(activity, lowest_liked),
        bought_together(activity),
        lowest_liked,
    )


def recounted(snapshot: Snapshot, keys: QueryKeys, activity: Activity) -> Snapshot:
    """With the counts that search uses brought up to date. That is quick, since no model is fitted again."""
    lowest_liked = snapshot.learned.lowest_liked
    learned = replace(
        snapshot.learned,
        choices=build_choices(keys.tally(activity), keys.phrases),
        popularity=build_popularity(activity, lowest_liked),
        similar=similar_products(activity, lowest_liked),
    )
    return replace(snapshot, now=activity.now, learned=learned)


def _product_types(products: Products, index: TextIndex, phrases: pl.DataFrame, tallies: pl.DataFrame) -> ProductTypes:
    typed = phrases.drop_nulls("type")
    count = pl.col("products")
    by_catalog = typed.with_columns(key=mapped(typed["phrase"], index.language.key)).select(
        "key", "type", votes=count * (CATALOG_VOTES / count.sum().over("key")).clip(upper_bound=1)
    )
    numbers = products.types[tallies["product"].to_numpy()]
    names = pl.Series(list(products.type_names), dtype=pl.String).gather(numbers[numbers != UNKNOWN])
    by_shoppers = tallies.filter(pl.Series(numbers != UNKNOWN)).select(
        "key", type=names, votes=pl.col("votes").cast(pl.Float64)
    )
    votes = pl.concat([by_catalog, by_shoppers]).group_by("key", "type").sum().sort("key", "type")
    return ProductTypes.fit(votes["key"], votes["type"], votes["votes"])


def _lowest_liked(ratings: pl.Series) -> float:
    """The middle of the scale. A scale is taken to begin at 1 or below, though no one has used its worst grades."""
    given = ratings.drop_nulls().to_numpy()
    if not len(given):
        return 3.0
    best = 1.0 if given.max() <= 1 and given.min() <= 0 else max(given.max(), 5.0)
    return float(min(given.min(), 1.0) + best) / 2


def _factors(activity: Activity) -> Factors | None:
    actions = activity.actions.drop_nulls("shopper")
    if actions.is_empty():
        return None
    columns = (actions[name].to_numpy(writable=True) for name in ("shopper", "product", "rating", "strength", "time"))
    users, items, ratings, strengths, times = columns
    feedback = Feedback(
        users, items, ratings.astype(np.float32), strengths, times, len(activity.owners), activity.n_products
    )
    return MerrSvdpp().fit_numbers(feedback)
