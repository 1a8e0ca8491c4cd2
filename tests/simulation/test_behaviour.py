"""The phenomena that the simulator claims can be seen in its log."""

import numpy as np
import polars as pl
import pytest
from rapidfuzz.distance import OSA


@pytest.fixture(scope="module")
def clicks(log, products) -> pl.DataFrame:
    return log.events.filter(event="click").join(products.drop("price"), on="item", maintain_order="left")


@pytest.fixture(scope="module")
def purchases(simulated, log) -> pl.DataFrame:
    variants = simulated.catalog.select(
        "category",
        item="id",
        product=pl.coalesce("group_id", "id"),
        kind=pl.col("category").str.extract("[^>]+$", 0),
    )
    return log.events.filter(event="purchase").join(variants, on="item", maintain_order="left")


def agreement(rows: pl.DataFrame, within: list[str], column: str) -> float:
    """The chance that two rows of one group have the same value in `column`."""
    pairs = (pl.col("len") * (pl.col("len") - 1)).sum()
    alike, every = (rows.group_by(keys).len().select(pairs).item() for keys in ([*within, column], within))
    return alike / every


def test_click_rate_falls_with_position(log):
    def count(event, position):
        return len(log.events.filter(event=event, position=position))

    rates = [count("click", position) / count("impression", position) for position in (1, 2, 3, 5, 10)]
    assert rates == sorted(rates, reverse=True)
    assert rates[0] > 5 * rates[-1]


def test_popularity_has_a_long_tail(clicks, products):
    counts = clicks["item"].value_counts(sort=True)["count"]
    assert counts.head(len(products) // 5).sum() > 0.65 * counts.sum()
    assert len(counts) > len(products) / 2


def test_popularity_drifts(clicks):
    early = pl.col("time") < pl.col("time").median()
    halves = clicks.with_columns(early=early).group_by("item").agg(pl.len(), pl.sum("early")).filter(pl.col("len") > 50)
    z = (halves["early"] - halves["len"] / 2) / (halves["len"] / 4).sqrt()
    assert (z**2).median() > 1  # 0.45 if nothing changed


def test_a_few_products_launch_late(log):
    shown = log.events.filter(event="impression")
    debuts = shown.group_by("item").agg(pl.len(), pl.min("time")).filter(pl.col("len") > 30)
    assert 0.01 < (debuts["time"] > shown["time"].median()).mean() < 0.1


@pytest.mark.parametrize(("within", "taste"), [("aisle", "brand"), ("aisle", "style"), ("event", "department")])
def test_a_shopper_agrees_with_themselves_more_than_with_others(clicks, within, taste):
    levels = pl.col("category").str.split(" > ")
    rows = (
        clicks.drop_nulls("user")
        .with_columns(department=levels.list.get(0), aisle=levels.list.get(1), style=pl.col("tags").list.first())
        .unique(["user", pl.col("time").dt.date()], keep="first")  # one visit dwells on one thing anyway
    )
    assert agreement(rows, ["user", within], taste) > 1.05 * agreement(rows, [within], taste)


def test_consumables_are_bought_again(purchases):
    groceries = purchases.drop_nulls("user").filter(pl.col("category").str.contains("^(Grocery|Beauty)"))
    lines = groceries.unique(["order_id", "kind"], keep="first")
    assert agreement(lines, ["user", "kind"], "product") > 1.5 * agreement(lines, ["kind"], "product")


def test_complements_are_bought_together(purchases):
    orders = purchases.group_by("order_id").agg(
        shampoo=pl.col("category").str.ends_with("Shampoos").any(),
        conditioner=pl.col("category").str.ends_with("Conditioners").any(),
    )
    assert orders.filter("shampoo")["conditioner"].mean() > 3 * orders["conditioner"].mean()


def test_about_one_query_in_eleven_has_one_typo(log):
    pairs = log.searches.select("query", "intended_query").iter_rows()
    edits = np.array([OSA.distance(typed, intended) for typed, intended in pairs])
    assert edits.max() == 1
    assert 0.08 < edits.mean() < 0.10


def test_the_logging_ranker_shows_some_products_of_the_wrong_type(simulated, log):
    shown = log.impressions.join(log.searches.select("search_id", wanted="product_type"), on="search_id")
    shown = shown.join(simulated.product_types, on="item")
    assert 0.05 < (shown["wanted"] != shown["product_type"]).mean() < 0.3
    assert len(shown.filter(wanted="Dishwashers", product_type="Dishwasher Pods")) > 0


def test_ratings_use_the_whole_scale_and_are_mostly_kind(log):
    ratings = log.events["rating"].drop_nulls()
    assert set(ratings) == {1, 2, 3, 4, 5}
    assert 3.5 < ratings.mean() < 4.5
