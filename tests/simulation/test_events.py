"""The log is well formed, and its events refer to things that exist and came before."""

from datetime import datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from floorwalker.simulation import SimulatedShop

SHOPPER = pl.coalesce("visitor", "user").alias("who")


def test_the_seed_decides_the_log_whatever_was_called_before(simulated, log):
    fresh = SimulatedShop().events(searches=1000)
    assert_frame_equal(simulated.events(searches=1000), fresh)
    assert not SimulatedShop(seed=1).events(searches=1000).equals(fresh)


def test_columns(log):
    text = ["event_id", "user", "visitor", "event", "search_id", "query", "item", "order_id"]
    assert dict(log.events.schema) == {
        **dict.fromkeys(text, pl.String),
        **dict.fromkeys(["position", "rating", "quantity"], pl.Int64),
        "time": pl.Datetime("us"),
        "price": pl.Float64,
    }
    assert log.events["event_id"].is_unique().all()


@pytest.mark.parametrize(
    ("event", "filled"),
    [
        ("search", {"search_id", "query"}),
        ("impression", {"search_id", "query", "item", "position"}),
        ("click", {"search_id", "query", "item", "position"}),
        ("view", {"item"}),
        ("cart", {"item", "quantity", "price"}),
        ("purchase", {"item", "quantity", "price", "order_id"}),
        ("rating", {"user", "item", "rating"}),
    ],
)
def test_each_event_fills_its_columns(log, event, filled):
    rows = log.events.filter(event=event).with_columns(SHOPPER)
    assert {column.name for column in rows if not column.has_nulls()} == filled | {
        "event_id",
        "time",
        "event",
        "who",
    }


def test_events_are_in_order_and_fill_the_period(simulated):
    time, end = simulated.events(searches=1000, days=7)["time"], datetime(2025, 7, 1)
    assert time.is_sorted()
    assert end - timedelta(days=7) < time.min() < end - timedelta(days=6)
    assert end - timedelta(days=1) < time.max() < end


def test_each_search_shows_a_page_of_distinct_products(log, products):
    shown = log.events.filter(event="impression")
    pages = shown.group_by("search_id").agg(
        pl.len(), pl.n_unique("item"), in_order=(pl.col("position") == pl.int_range(1, pl.len() + 1)).all()
    )
    assert len(pages) == len(log.events.filter(event="search")) == 20_000
    assert pages["len"].is_between(10, 16).all()
    assert (pages["len"] == pages["item"]).all()
    assert pages["in_order"].all()
    assert set(shown["item"]) <= set(products["item"])


@pytest.mark.parametrize(
    ("later", "earlier", "keys"),
    [
        ("click", ["impression"], ["search_id", "position"]),
        ("cart", ["click", "view"], ["search_id"]),
        ("purchase", ["cart"], ["search_id", "item", "quantity"]),
        ("rating", ["purchase"], []),
    ],
)
def test_each_step_follows_the_one_before(simulated, log, later, earlier, keys):
    groups = simulated.catalog.select("group_id", item="id")
    events = log.events.join(groups, on="item", how="left")
    events = events.with_columns(SHOPPER, product=pl.coalesce("group_id", "item"))
    keys = ["who", "product", *keys]
    causes = events.filter(pl.col("event").is_in(earlier)).group_by(keys).agg(cause_time=pl.min("time"))
    effects = events.filter(event=later).join(causes, on=keys, how="left", nulls_equal=True)
    assert (effects["cause_time"] < effects["time"]).fill_null(False).all()


def test_purchases_name_a_variant_at_its_price_and_form_orders(simulated, log):
    lines = log.events.filter(event="purchase")
    listed = lines.join(simulated.catalog, left_on=["item", "price"], right_on=["id", "price"])
    assert len(listed) == len(lines)
    assert 0 < lines["search_id"].null_count() < len(lines) / 2
    orders = lines.group_by("order_id").agg(pl.len(), SHOPPER.n_unique(), pl.n_unique("time"))
    assert orders["who"].max() == orders["time"].max() == 1
    assert 0.1 < (orders["len"] > 1).mean() < 0.5


def test_a_few_browsers_log_in_and_stay_known(log):
    browsers = log.events.drop_nulls("visitor").group_by("visitor").agg(known=pl.col("user").is_not_null())
    changed = browsers.filter(pl.col("known").list.n_unique() == 2)
    assert 0.02 < len(changed) / len(browsers) < 0.2
    assert (changed["known"] == changed["known"].list.sort()).all()
    assert log.events["visitor"].has_nulls()


def test_the_smallest_shop_has_a_log():
    events = SimulatedShop(products=80, shoppers=1).events(searches=1, days=1)
    assert len(events.filter(event="search")) == 1
