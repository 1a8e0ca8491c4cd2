"""The stated probabilities are the ones behind the log, and behind reactions to any other page."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from floorwalker.data.errors import InputError

OUTCOMES = [("click", "p_click"), ("purchase", "p_purchase")]


def assert_calibrated(truth: pl.DataFrame, events: pl.DataFrame, event: str, probability: str) -> None:
    """Counts are within four standard deviations of what is expected, in each fifth of the probabilities."""
    happened = events.filter(event=event).select("search_id", "position", happened=True)
    p = pl.col(probability)
    fifths = (
        truth.join(happened, on=["search_id", "position"], how="left")
        .group_by(5 * (p.rank("ordinal") - 1) // pl.len())
        .agg(z=(pl.sum("happened") - p.sum()) / (1 + (p * (1 - p)).sum()).sqrt())
    )
    assert fifths["z"].abs().max() < 4


def show(searches: pl.DataFrame, items: pl.Series) -> pl.DataFrame:
    page = pl.DataFrame({"item": items}).with_row_index("position", offset=1)
    return searches.select("search_id").join(page, how="cross", maintain_order="left_right")


@pytest.fixture(scope="module")
def fresh(simulated) -> pl.DataFrame:
    return simulated.draw_searches(20_000)


@pytest.fixture(scope="module")
def phone_searches(fresh) -> pl.DataFrame:
    return fresh.filter(product_type="Phones")


@pytest.fixture(scope="module")
def phones(products) -> pl.Series:
    return products.filter(product_type="Phones")["item"]


@pytest.mark.parametrize(("event", "probability"), OUTCOMES)
def test_logged_counts_agree_with_the_truth(log, event, probability):
    assert_calibrated(log.impressions, log.events, event, probability)


@pytest.mark.parametrize(("event", "probability"), OUTCOMES)
def test_reactions_agree_with_the_truth(simulated, fresh, products, event, probability):
    shelves = products.group_by("product_type").head(10).sort("item")
    shelves = shelves.select("product_type", "item", position=pl.int_range(1, pl.len() + 1).over("product_type"))
    shown = fresh.join(shelves, on="product_type", maintain_order="left_right")
    assert_calibrated(simulated.probabilities(fresh, shown), simulated.react(fresh, shown), event, probability)


def test_the_logged_truth_can_be_asked_for_again(simulated, log):
    assert_frame_equal(simulated.probabilities(log.searches, log.events.filter(event="impression")), log.impressions)
    columns = ["search_id", "time", "user", "visitor", "query"]
    assert_frame_equal(log.searches.select(columns), log.events.filter(event="search").select(columns))


def test_position_alone_changes_the_probabilities(simulated, phone_searches, phones):
    truth = simulated.probabilities(phone_searches.head(1), show(phone_searches.head(1), phones.gather([0] * 5)))
    assert (truth["p_click"].diff().drop_nulls() < 0).all()


def test_shoppers_prefer_the_type_they_asked_for(simulated, phone_searches, products):
    def click_rate(product_type):
        items = products.filter(product_type=product_type)["item"].head(10)
        return simulated.probabilities(phone_searches, show(phone_searches, items))["p_click"].mean()

    assert click_rate("Phones") > 3 * click_rate("Phone Cases") > 3 * click_rate("Tents")


def test_shoppers_with_one_query_have_different_favourites(simulated, phone_searches, phones):
    searches = phone_searches.filter(intended_query="phone").unique("shopper", keep="first")
    truth = simulated.probabilities(searches, show(searches, phones).with_columns(position=1))
    favourites = truth.group_by("search_id").agg(pl.col("item").get(pl.col("p_click").arg_max()))["item"]
    assert favourites.n_unique() >= 5


def test_sold_out_variants_are_not_bought(simulated, phone_searches, phones, products):
    bought = simulated.react(phone_searches, show(phone_searches, phones)).filter(event="purchase")["item"]
    assert set(bought) <= set(simulated.catalog.filter("in_stock")["id"])
    sold_out = products.filter(pl.col("group_id").is_null(), ~pl.col("in_stock"))["item"]
    assert simulated.probabilities(phone_searches, show(phone_searches, sold_out))["p_purchase"].max() == 0


def test_fresh_searches_follow_the_log_and_depend_on_their_seed(simulated, log):
    first, second = simulated.draw_searches(50), simulated.draw_searches(50, seed=1)
    assert_frame_equal(first, simulated.draw_searches(50))
    assert first.schema == log.searches.schema
    assert first["time"].min() > log.events["time"].max()
    assert not first["query"].equals(second["query"])
    assert pl.concat([first, second, log.searches])["search_id"].is_unique().all()


def test_reactions_repeat_and_can_join_the_log(simulated, log, phone_searches, phones):
    def react(searches, seed=0):
        return simulated.react(searches, show(searches, phones), seed)

    first, second = phone_searches[:50], phone_searches[50:100]
    assert_frame_equal(react(first), react(first))
    assert not react(first)["item"].equals(react(first, seed=1)["item"])
    assert pl.concat([log.events, react(first), react(second)])["event_id"].is_unique().all()


def test_an_empty_page_draws_no_reaction(simulated, log, fresh):
    events = simulated.react(fresh, pl.DataFrame({"search_id": [], "item": [], "position": []}))
    assert_frame_equal(events, log.events.clear())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"item": "p0"}, "Unknown item: 'p0'"),
        ({"search_id": "x"}, "Unknown search_id: 'x'"),
        ({"position": 0}, "counted from 1"),
    ],
)
def test_a_bad_page_is_refused(simulated, fresh, change, message):
    row = {"search_id": fresh["search_id"][0], "item": "p1", "position": 1}
    with pytest.raises(InputError, match=message):
        simulated.react(fresh, pl.DataFrame([row | change]))
