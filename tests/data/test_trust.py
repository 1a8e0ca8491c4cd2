from datetime import datetime, timedelta

import polars as pl
import pytest

from floorwalker.data import events as event_columns
from floorwalker.data import pages as page_columns
from floorwalker.data.activity import Activity
from floorwalker.data.catalog import clean_catalog
from floorwalker.data.clock import micros
from floorwalker.data.pages import searches_shown, with_pages
from floorwalker.data.table import Table
from floorwalker.data.trust import ACTIONS_A_DAY, SEARCHES_A_DAY, VOTES_A_WEEK

START = datetime(2025, 1, 10, 9)
ITEMS = [f"p{n}" for n in range(300)]
CATALOG = clean_catalog(Table.of_records([{"id": id_, "title": "Lamp", "sku": f"S-{id_}"} for id_ in ITEMS], "catalog"))


def page(search_id, query="lamp", seconds=0, items=("p0", "p1"), visitor="v", sender="home", **columns):
    shown = [{"item": item, "position": n, "price": None, "pinned": False} for n, item in enumerate(items, 1)]
    time = START + timedelta(seconds=seconds)
    return dict(search_id=search_id, query=query, time=time, shown=shown, visitor=visitor, sender=sender, **columns)


def act(search_id, item="p0", seconds=5, event="click", visitor="v", sender="home", **columns):
    time = START + timedelta(seconds=seconds)
    return dict(search_id=search_id, item=item, time=time, event=event, visitor=visitor, sender=sender, **columns)


def frames(pages, events):
    return pl.LazyFrame(events, schema=event_columns.COLUMNS), pl.LazyFrame(pages, schema=page_columns.COLUMNS)


def activity(pages, events):
    return Activity.of(CATALOG, with_pages(*frames(pages, events)).collect())


def counted(pages, events):
    return activity(pages, events).trusted().actions["product"].to_list()


def kept(pages, events=()):
    return searches_shown(*reversed(frames(pages, list(events)))).collect()["query"].to_list()


def typed(*steps, **columns):
    return [page(f"s{n}", query, seconds, **columns) for n, (query, seconds) in enumerate(steps)]


@pytest.mark.parametrize(
    ("steps", "left"),
    [
        ([("", 0), ("l", 3), ("La", 3.2), ("lam", 3.4), ("lamp", 3.6)], ["lamp"]),
        ([("lam", 0), ("lamo", 0.2), ("lam", 0.9), ("lamp", 1.1)], ["lamp"]),
        ([("lamp", 0), ("lam", 6), ("l", 6.1), ("", 6.2), ("r", 7), ("rug", 7.3)], ["lamp", "rug"]),
        ([("lamp", 0), ("lamp shade", 40)], ["lamp", "lamp shade"]),
        ([("lamp", 0), ("rug", 0.1)], ["lamp", "rug"]),
    ],
)
def test_keystrokes_collapse_into_one_search(steps, left):
    assert kept(typed(*steps)) == left


def test_a_prefix_stays_if_it_was_acted_on_or_is_someone_elses():
    assert kept(typed(("la", 0), ("lamp", 2)), [act("s0", seconds=1)]) == ["la", "lamp"]
    assert kept([page("a", "la"), page("b", "lamp", 1, visitor="w")]) == ["la", "lamp"]
    assert kept(typed(("la", 0), ("lamp", 2), visitor=None, sender=None)) == ["la", "lamp"]
    assert kept([*typed(("la", 0), ("lamp", 2)), page("s0", "la", 1, offset=20)]) == ["la", "lamp", "la"]


def test_a_public_click_counts_only_for_what_that_search_showed():
    events = [act("s", "p0"), act("s", "S-p1"), act("s", "p2"), act("made-up", "p0"), act(None, "p3")]
    assert counted([page("s")], events) == [0, 1]


def test_the_shops_own_events_always_count_and_a_shoppers_own_history_is_whole():
    whole = activity([page("s")], [act(None, "p5", sender=None), act(None, "p6", seconds=9)])
    assert whole.trusted().actions["product"].to_list() == [5]
    assert whole.histories().actions.products.tolist() == [5, 6]
    assert whole.trusted().now == whole.now


@pytest.mark.parametrize("sender", [None, "home"])
def test_a_bot_counts_for_nobody_but_itself(sender):
    crawled = [act(None, item, n / 2, "view", "crawler", None) for n, item in enumerate(ITEMS[:100])]
    whole = activity([page("s", sender=sender)], [*crawled, act("s", "p1", sender=sender)])
    assert whole.trusted().actions["product"].to_list() == [1]
    assert (len(whole.histories().actions.products), whole.trusted().now) == (101, whole.now)


def test_a_purchase_with_no_search_id_counts_if_its_shopper_was_shown_the_product():
    events = [act("s"), act(None, seconds=900, event="purchase"), act(None, "p1", 900, "purchase", visitor="w")]
    outcomes = activity([page("s")], events).trusted().outcomes
    assert outcomes.select("product", "bought").rows() == [(0, True), (1, False)]


def test_a_click_on_a_recommendation_counts():
    assert counted([page("s", None)], [act("s")]) == [0]


def test_made_up_searches_and_impressions_do_not_count():
    events = [
        act("x", None, 0, "search", query="free money"),
        act("x", "p0", 1, "impression"),
        act("x", query="free money"),
    ]
    assert activity([], events).trusted().events.is_empty()


def test_clicking_again_adds_nothing_and_backdating_moves_nothing():
    trusted = activity([page("s")], [act("s", seconds=-86_400 * n) for n in range(50)]).trusted()
    assert trusted.actions["time"].to_list() == [micros(START)]


@pytest.mark.parametrize("varied", ["visitor", "sender"])
def test_one_address_or_one_visitor_has_few_votes(varied):
    pages = [page(f"s{n}", f"lamp {n}", 60 * n, **{varied: f"x{n}"}) for n in range(50)]
    events = [act(f"s{n}", seconds=60 * n + 5, **{varied: f"x{n}"}) for n in range(50)]
    assert counted(pages, events) == [0] * VOTES_A_WEEK


def test_many_shoppers_at_many_addresses_all_count():
    who = [{"visitor": f"v{n}", "sender": f"a{n}"} for n in range(50)]
    assert (
        len(
            counted([page(f"s{n}", **it) for n, it in enumerate(who)], [act(f"s{n}", **it) for n, it in enumerate(who)])
        )
        == 50
    )


def test_pages_that_the_shops_back_end_asked_for_do_not_lift_the_cap_on_clicks():
    pages = [page(f"s{n}", visitor=f"v{n}", sender=None) for n in range(50)]
    trusted = activity(pages, [act(f"s{n}", visitor=f"v{n}") for n in range(50)]).trusted()
    assert (trusted.searches.height, trusted.actions.height) == (50, VOTES_A_WEEK)


def test_floods_of_searches_and_of_clicks_are_capped():
    same = [page(f"s{n}", "Lamp" + "!" * (n % 3), 60 * n, visitor=f"v{n}") for n in range(50)]
    assert activity(same, []).trusted().searches.height == VOTES_A_WEEK
    different = [page(f"s{n}", f"lamp {n}", 30 * n) for n in range(300)]
    assert activity(different, []).trusted().searches.height == SEARCHES_A_DAY["shopper"]
    assert len(counted([page("s", items=ITEMS)], [act("s", item) for item in ITEMS])) == ACTIONS_A_DAY["shopper"]
