"""How much interest each product draws, whoever is asking and whatever they ask."""

from functools import partial

import numpy as np
import polars as pl

from floorwalker.build.choices import appeal, expected_clicks
from floorwalker.build.log import Log, Part, summable, summed
from floorwalker.data.history import DAY
from floorwalker.search.learned import PRODUCT_FEATURES, Popularity

WEEK, SEASON = 7, 90  # half-lives, in days
USUAL_REPEAT_RATE = 0.1  # as if each product had two more buyers, who repeat so often


def build_popularity(log: Log, rates: pl.DataFrame, lowest_liked: float) -> Popularity:
    counts = log.map(partial(_count_products, rates, lowest_liked, log.now))
    totals = summed(counts, "product", age=pl.max("age"), idle=pl.min("idle"))
    everything = pl.DataFrame({"product": np.arange(log.n_products, dtype=np.int32)})
    table = everything.join(totals, on="product", how="left").sort("product").cast(pl.Float64).fill_null(0)

    orders, stars, raters = pl.col("orders"), pl.col("stars"), pl.col("raters")
    mean = stars.sum() / raters.sum().clip(lower_bound=1)
    variance = (pl.sum("squares") - mean * stars.sum()).clip(lower_bound=0) / (raters.sum() - 1).clip(lower_bound=1)
    users, buyers, week, season = pl.col("users"), pl.col("buyers"), pl.col("week"), pl.col("season")
    features = table.select(
        users=_relative(users),
        purchases=_relative(orders),
        week=_relative(week),
        season=_relative(season),
        age=pl.col("age") / (pl.max("age") + 1),
        idle=pl.col("idle").log1p(),
        click_rate=appeal(pl.col("observed"), pl.col("expected")),
        buy_rate=appeal(buyers, users * buyers.sum() / (users.sum() + 1)),
        rating=(stars - mean * raters) / (variance.sqrt() + 1e-6) / (raters + 5),
        repeat_rate=(pl.col("repeaters") + 2 * USUAL_REPEAT_RATE) / (buyers + 2),
    )
    usual = season * week.sum() / (season.sum() + 1e-9)
    trending = table.select((week - usual) / (usual + 1).sqrt() + _relative(week) / 10).to_series()
    return Popularity(
        table["users"].to_numpy().astype(np.float32),
        np.array([features[name].to_numpy() for name in PRODUCT_FEATURES], np.float32),
        trending.to_numpy().astype(np.float32),
    )


def _count_products(rates: pl.DataFrame, lowest_liked: float, now: int, part: Part) -> pl.DataFrame:
    strength, rating, orders = pl.col("strength"), pl.col("rating"), pl.col("orders")
    is_liked = (rating.last(ignore_nulls=True) >= lowest_liked).fill_null(True)
    age = (now - pl.col("time")) / DAY
    # However often a shopper acts on a product, they count once.
    by_shopper = part.actions.group_by("product", pl.col("shopper").fill_null(-1 - pl.int_range(pl.len()))).agg(
        week=(strength * 0.5 ** (age / WEEK)).max() * is_liked,
        season=(strength * 0.5 ** (age / SEASON)).max() * is_liked,
        orders=pl.col("time").filter(pl.col("event") == "purchase").n_unique(),
        rating=rating.last(ignore_nulls=True).cast(pl.Float64),
        age=age.max(),
        idle=age.min(),
    )
    totals = by_shopper.group_by("product").agg(
        summable(pl.col("week", "season")).sum(),
        pl.sum("orders"),
        pl.max("age"),
        pl.min("idle"),
        users=pl.len(),
        buyers=(orders > 0).sum(),
        repeaters=(orders > 1).sum(),
        raters=rating.count(),
        stars=summable(rating).sum(),
        squares=summable(rating**2).sum(),
    )
    clicks = expected_clicks(part.outcomes, rates).group_by("product").agg(pl.sum("observed", "expected"))
    return totals.join(clicks, on="product", how="full", coalesce=True)


def _relative(count: pl.Expr) -> pl.Expr:
    """Against the mean, so that it keeps its scale as the log grows between training and serving."""
    return (count / count.mean().clip(lower_bound=1)).log1p()
