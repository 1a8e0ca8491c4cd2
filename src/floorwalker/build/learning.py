"""Everything that is counted or fitted from one window of events, apart from the ranker and the blend."""

from dataclasses import replace

import numpy as np
import polars as pl

from floorwalker.build.choices import build_choices, click_rates, tally_choices
from floorwalker.build.log import Log, Part, gathered, summable
from floorwalker.build.neighbours import bought_together, similar_products
from floorwalker.build.popularity import build_popularity
from floorwalker.build.queries import QueryKeys
from floorwalker.build.workers import Workers
from floorwalker.data.garbage import uncollected
from floorwalker.data.ids import UNKNOWN
from floorwalker.merr import Factors, Feedback
from floorwalker.rose import ProductTypes
from floorwalker.search.learned import Learned
from floorwalker.search.products import Products
from floorwalker.search.snapshot import Snapshot

CATALOG_VOTES = 3.0  # how many shoppers' choices the catalog's word on a phrase's type is worth
LEAST_MET = 0.25  # share of the catalog

Tastes = tuple[Factors | None, np.ndarray]  # `Learned.factors` and `factor_rows`


def learn(products: Products, phrases: pl.DataFrame, keys: QueryKeys, log: Log, tastes: Tastes) -> Learned:
    """`phrases` are the catalog's, as `build.phrases` gives them."""
    rates, lowest_liked = click_rates(log), _lowest_liked(gathered(log, _grades)["rating"])
    tallies = tally_choices(log, keys.table(log), rates)
    return Learned(
        keys.rewrites,
        _product_types(products, phrases, tallies),
        build_choices(tallies, keys.phrases),
        build_popularity(log, rates, lowest_liked),
        *tastes,
        similar_products(log, lowest_liked),
        bought_together(log),
        lowest_liked,
    )


def recounted(snapshot: Snapshot, keys: QueryKeys, log: Log) -> Snapshot:
    """With the counts that search uses brought up to date. That is quick, since no model is fitted again."""
    rates, lowest_liked = click_rates(log), snapshot.learned.lowest_liked
    tallies = tally_choices(log, keys.table(log), rates)
    learned = replace(
        snapshot.learned,
        choices=build_choices(tallies, keys.phrases),
        popularity=build_popularity(log, rates, lowest_liked),
        similar=similar_products(log, lowest_liked),
    )
    return replace(snapshot, now=log.now, learned=learned)


def learn_factors(log: Log, workers: Workers) -> Tastes:
    """Products that nobody has met are useful rivals, but get no vectors where they would be most of the model."""
    users, items, ratings, strengths, times = (column.to_numpy(writable=True) for column in gathered(log, _feedback))
    is_kept = np.bincount(items, minlength=log.n_products) > 0
    is_kept |= is_kept.mean() > LEAST_MET
    rows = np.where(is_kept, is_kept.cumsum() - 1, UNKNOWN).astype(np.int32)
    counts = len(log.owners), int(is_kept.sum())
    feedback = Feedback(users, rows[items], ratings.astype(np.float32), strengths, times, *counts)
    return workers.fit_factors(feedback) if len(users) else None, rows


def _feedback(part: Part) -> pl.DataFrame:
    return part.actions.select("shopper", "product", "rating", "strength", "time").drop_nulls("shopper")


@uncollected()
def _product_types(products: Products, phrases: pl.DataFrame, tallies: pl.DataFrame) -> ProductTypes:
    count = pl.col("products")
    by_catalog = phrases.drop_nulls("type").select(
        "key", "type", votes=count * (CATALOG_VOTES / count.sum().over("key")).clip(upper_bound=1)
    )
    numbers = products.types[tallies["product"].to_numpy()]
    names = pl.Series(list(products.type_names), dtype=pl.String).gather(numbers[numbers != UNKNOWN])
    by_shoppers = tallies.filter(pl.Series(numbers != UNKNOWN)).select("key", type=names, votes="votes")
    votes = pl.concat([by_catalog, by_shoppers]).group_by("key", "type").agg(summable(pl.col("votes")).sum())
    votes = votes.sort("key", "type")
    return ProductTypes.fit(*(votes[name].to_list() for name in ("key", "type", "votes")))


def _grades(part: Part) -> pl.DataFrame:
    return part.actions.select(pl.col("rating").unique())


def _lowest_liked(ratings: pl.Series) -> float:
    """The middle of the scale. A scale is taken to begin at 1 or below, though no one has used its worst grades."""
    given = ratings.drop_nulls().to_numpy()
    if not len(given):
        return 3.0
    best = 1.0 if given.max() <= 1 and given.min() <= 0 else max(given.max(), 5.0)
    return float(min(given.min(), 1.0) + best) / 2
