"""Insights events: which count as what, and for whom."""

import json
import time
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from server.algolia.stock import ids, rows
from server.running import ADMIN_KEY, SEARCH_KEY

from floorwalker import InputError
from floorwalker.data.insights import insights_rows

NOON = datetime(2025, 3, 1, 12)


def event(kind="click", **fields):
    return {"eventType": kind, "eventName": "Done", "index": "products", "userToken": "v", "objectIDs": ["tv"]} | fields


@pytest.mark.parametrize(
    ("given", "kinds"),
    [
        (event(queryID="q", positions=[21], algoliaSource=["instantsearch"], sessionID="s"), ["click"]),
        (event("view"), ["view"]),
        (event("view", eventName="Hits Viewed"), []),
        (event("view", objectIDs=list("abcdef")), []),
        (event("conversion", eventSubtype="addToCart", eventName="Pre-order"), ["cart"]),
        (event("conversion", eventSubtype="purchase", objectIDs=["a", 7]), ["purchase"] * 2),
        (event("conversion", eventName="Order Completed"), ["purchase"]),
        (event("conversion", eventName="Added to wish list"), ["cart"]),
        (event(objectIDs=[], filters=["brand%3AAlder"]), []),
        (event(index="products_query_suggestions"), []),
        ({"eventType": "instantsearch", "eventName": "__start__", "widgets": [{}]}, []),
    ],
)
def test_what_each_event_counts_as(given, kinds):
    assert [row["event"] for row in insights_rows(given, NOON)] == kinds


def test_a_purchase_is_one_order_whose_lines_have_their_own_searches():
    lines = [{"queryID": "q1", "price": "19.5", "quantity": 2, "discount": "30%"}, {"price": "8$"}, None]
    given = event("conversion", eventSubtype="purchase", objectIDs=list("aba"), objectData=lines, queryID="q0")
    found = insights_rows(given | {"timestamp": 1740830400000})
    assert [(row["search_id"], row["price"], row["quantity"]) for row in found] == [
        ("q1", 19.5, 2),
        ("q0", None, None),
        ("q0", None, None),
    ]
    assert {(row["time"], row["order_id"]) for row in found} == {(NOON, found[0]["order_id"])}
    assert len({row["event_id"] for row in found}) == 3


def test_doing_the_same_later_is_another_event():
    times = [NOON, NOON.replace(second=30), NOON.replace(day=2)]
    first, retry, later = (insights_rows(event("view"), received)[0]["event_id"] for received in times)
    assert first == retry != later
    with pytest.raises(InputError, match="timestamp"):
        insights_rows(event("view"))


def test_a_retry_is_stored_once(algolia):
    now = {"timestamp": int(time.time() * 1000)}
    batch = [event(userToken="twice", **more) for more in ({"queryID": "q", "positions": [1]}, now)]
    assert [algolia.send(*batch).json()["message"] for _ in range(2)] == ["OK"] * 2
    assert len(rows(algolia.shop, "events", visitor="twice")) == 2


def test_a_file_of_events_that_came_live_adds_nothing(algolia, tmp_path):
    now = {"timestamp": int(time.time() * 1000)}
    batch = [event(userToken="both", queryID="q", positions=[1]), event("view", userToken="both", **now)]
    algolia.send(*batch).raise_for_status()
    (tmp_path / "insights.jsonl").write_text("\n".join(json.dumps(each | now) for each in batch))
    report = algolia.shop.import_events(tmp_path / "insights.jsonl")
    assert (report.added, report.repeated) == (0, 2)


@pytest.mark.parametrize(
    "bad",
    [
        "text",
        event("swipe"),
        event(objectIDs=[]),
        event(objectIDs=[" "]),
        event(positions=[1, 2]),
        event(timestamp=1740830400),
        event(timestamp=9e12),
        event(userToken="v" * 600),
        event(objectIDs=[10**600]),
        event(timestamp=315_532_800_000),  # a device whose clock has gone back to 1980
    ],
)
def test_a_bad_event_is_named_and_costs_no_other(algolia, bad, request):
    visitor = request.node.name
    response = algolia.send(event(userToken=visitor), bad, event("view", userToken=visitor))
    assert (response.status_code, "events[1]" in response.json()["message"]) == (422, True)
    assert [row["event"] for row in rows(algolia.shop, "events", visitor=visitor)] == ["click", "view"]


names = st.text(max_size=3) | st.integers() | st.sampled_from(["NULL", "NA", "1e5", "\u200b", "\x00"])


@given(names, names, names, st.floats(allow_nan=False, allow_infinity=False) | names)
def test_what_the_mapping_accepts_the_store_accepts(algolia, item, token, search, amount):
    lines = [{"price": amount, "quantity": amount}]
    response = algolia.send(event("conversion", objectIDs=[item], userToken=token, queryID=search, objectData=lines))
    assert response.status_code in (200, 422), response.text


def test_only_the_key_says_who_the_customer_is(algolia):
    keys = {"public": SEARCH_KEY, "admin": ADMIN_KEY, "signed": algolia.shop.token_for("ann")}
    for visitor, key in keys.items():
        algolia.send(event(userToken=visitor, authenticatedUserToken="bob"), key=key).raise_for_status()
    assert [rows(algolia.shop, "events", visitor=visitor)[0]["user"] for visitor in keys] == [None, "bob", "ann"]


def test_a_customers_history_is_not_read_by_sending_their_id(algolia):
    def order(**asked):
        return ids(algolia.search("mug", **asked))

    before = order()
    own = event(objectIDs=[before[9]], userToken="cat", authenticatedUserToken="cat")
    algolia.send(own, key=algolia.shop.token_for("cat")).raise_for_status()
    assert order(userToken="cat") == before
    assert order(key=algolia.shop.token_for("cat"))[0] == before[9]
    assert order(key=algolia.shop.token_for("cat"), enablePersonalization=False) == before


def test_erasing_by_token_takes_the_admin_key(algolia):
    algolia.send(event(userToken="gone"), event(userToken="other", authenticatedUserToken="gone"), key=ADMIN_KEY)
    for key, status, left in (SEARCH_KEY, 403, 1), (ADMIN_KEY, 204, 0):
        assert algolia.client.delete("/1/usertokens/gone", headers={"x-algolia-api-key": key}).status_code == status
        assert [len(rows(algolia.shop, "events", **{name: "gone"})) for name in ("visitor", "user")] == [left] * 2
