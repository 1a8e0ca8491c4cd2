import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from shop.samples import CATALOG, START, event

from floorwalker.data import pages
from floorwalker.data.activity import Activity
from floorwalker.data.catalog import clean_catalog
from floorwalker.data.events import clean_events
from floorwalker.data.history import user_key, visitor_key
from floorwalker.data.ids import UNKNOWN
from floorwalker.data.table import Table

PRODUCTS = clean_catalog(Table.of_records(CATALOG, "catalog"))
DESK, LAMP, SHIRT = 0, 1, 2
VISIT = [
    event("search", None, 0, user="u", search_id="s", query="desk"),
    event("impression", "0042", 0, user="u", search_id="s", position=1),
    event("impression", "42", 0, user="u", search_id="s", position=2),
    event("click", "42", 5, user="u", search_id="s"),
    event("purchase", "42", 60, user="u"),
]
OUTCOMES = [(DESK, 1, True, False, False), (LAMP, 2, True, True, True)]


def activity(events, shown=()):
    cleaned = clean_events(Table.of_records(events, "log")).lazy()
    return Activity.of(PRODUCTS, pages.with_pages(cleaned, pl.LazyFrame(list(shown), pages.COLUMNS)).collect())


def outcomes(joined):
    return joined.outcomes.select("product", "position", "shown", "clicked", "bought").rows()


def page(pinned=False, **columns):
    shown = [{"item": "0042", "position": 1, "pinned": pinned}, {"item": "42", "position": 2, "pinned": False}]
    return {"search_id": "s", "time": START, "user": "u", "query": "desk", "shown": shown, **columns}


@settings(max_examples=15)
@given(st.permutations(VISIT))
def test_the_order_of_the_lines_does_not_matter(events):
    joined = activity(events)
    assert outcomes(joined) == OUTCOMES
    assert (joined.searches["query"].to_list(), joined.unattributed) == (["desk"], 0)


@given(st.permutations([event("search", user="u", query="desk"), event("click", "42", user="u")]))
def test_a_click_in_the_same_second_as_its_search_joins_it(events):
    assert outcomes(activity(events)) == [(LAMP, None, False, True, False)]


def test_a_click_on_an_unknown_search_is_kept_and_counted():
    joined = activity([*VISIT, event("click", "shirt", 9, user="u", search_id="unseen")])
    assert (joined.unattributed, outcomes(joined)) == (1, OUTCOMES)
    assert SHIRT in joined.actions["product"]


def test_impressions_sent_twice_count_once():
    again = [row | {"time": row["time"].replace(second=2)} for row in VISIT[1:3]]
    assert outcomes(activity(VISIT + again)) == OUTCOMES


def test_a_shown_page_and_the_impressions_sent_for_it_count_once():
    for events in (VISIT, VISIT[3:]):
        joined = activity(events, [page()])
        assert (joined.searches.height, outcomes(joined)) == (1, OUTCOMES)


def test_pinned_and_sorted_pages_are_not_our_ranking():
    assert activity(VISIT, [page(pinned=True)]).outcomes["organic"].to_list() == [False, True]
    assert activity(VISIT, [page(sort="price")]).outcomes["organic"].to_list() == [False, False]


def test_a_click_long_after_a_search_does_not_join_it():
    joined = activity([event("search", user="u", query="desk"), event("click", "42", 7200, user="u")])
    assert (outcomes(joined), joined.unattributed) == ([], 1)


def test_positions_from_zero_are_moved_up():
    from_zero = [row | {"position": row["position"] - 1} if "position" in row else row for row in VISIT]
    assert outcomes(activity(from_zero)) == OUTCOMES


def test_variants_and_skus_count_for_their_product():
    events = [event("view", item, place, user="u") for place, item in enumerate(["shirt", "shirt-m", "SH-S", "gone"])]
    assert activity(events).actions["product"].to_list() == [SHIRT] * 3


def test_a_login_gives_the_user_the_visitors_history_but_not_the_reverse():
    events = [
        event("view", "0042", 0, visitor="x"),
        event("view", "42", 1, visitor="x", user="u"),
        event("view", "shirt", 2, user="x"),  # the same id in the other namespace
    ]
    histories = activity(events).histories()
    user, visitor = (histories.owners.number(key) for key in (user_key("u"), visitor_key("x")))
    assert histories.of_shopper(user, UNKNOWN).products.tolist() == [DESK, LAMP]
    assert histories.of_shopper(UNKNOWN, visitor).products.tolist() == [DESK]
