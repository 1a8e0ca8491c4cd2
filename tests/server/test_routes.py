"""One worker, shared by all these tests. Each uses shoppers of its own."""

import json
from pathlib import Path

import msgspec
import pytest
from server.running import ADMIN_KEY, SEARCH_KEY, running, until
from shop.samples import CATALOG, SECRET, event, stored

ROUTES = {
    "search": {"query": "oak dsk"},
    "recommend": {"item": "mug-a"},
    "rerank": {"items": ["42", "0042", "unknown"], "query": "oak"},
    "understand": {"query": "oak dsk"},
    "suggest": {"query": "sto"},
    "events": {"events": []},
}


@pytest.fixture(scope="module")
def served(make_shop):
    return make_shop(CATALOG, [event("purchase", "mug-c", user="customer")])


@pytest.fixture(scope="module")
def server(served):
    with running(served.path) as server:
        yield server
        said = server.log.read_text()
    assert "Traceback" not in said and SEARCH_KEY not in said and ADMIN_KEY not in said


@pytest.mark.parametrize("route", ["search", "recommend", "rerank", "understand"])
def test_a_route_answers_as_python_does(server, served, route):
    over_http = server.post(route, SEARCH_KEY, **ROUTES[route]).json()
    in_python = json.loads(msgspec.json.encode(getattr(served, route)(**ROUTES[route])))
    assert over_http | {"search_id": None} == in_python | {"search_id": None}
    assert SECRET not in str(over_http)


def test_search_with_filters_facets_and_a_sort(server):
    body = {"filters": {"price": [10, 100], "not": {"size": "S"}}, "facets": ["brand"], "sort": "price:desc"}
    found = server.post("search", **body).json()
    assert [hit["fields"]["id"] for hit in found["hits"]] == ["42", "shirt-m"]
    assert found["facets"] == {"brand": {"Hale": 1, "Nord": 1}}


def test_suggest(server):
    assert "stone mug" in server.post("suggest", query="sto").json()["suggestions"]


def test_the_openapi_document_lists_every_route_and_needs_no_key(server):
    assert set(server.client.get("/openapi.json").json()["paths"]) >= {f"/v1/{route}" for route in ROUTES}


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="reads Linux's table of sockets")
def test_it_listens_on_loopback_alone(server):
    sockets = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()]
    listening = {row[1] for row in sockets if row[1].endswith(f":{server.port:04X}") and row[3] == "0A"}
    assert listening == {f"0100007F:{server.port:04X}"}


@pytest.mark.parametrize("route", ROUTES)
def test_every_route_needs_a_key(server, route):
    for given in (None, "Bearer", f"Bearer {ADMIN_KEY}x", f"Basic {ADMIN_KEY}", ADMIN_KEY, "Bearer é".encode()):
        answer = server.client.post(
            f"/v1/{route}", json=ROUTES[route], headers={"Authorization": given} if given else {}
        )
        assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer")
    assert server.post(route, SEARCH_KEY, **ROUTES[route]).status_code == 200


@pytest.mark.parametrize("route", [route for route in ROUTES if route != "events"])
def test_the_search_key_cannot_ask_as_a_customer(server, route):
    assert server.post(route, SEARCH_KEY, user="customer", **ROUTES[route]).status_code == 403
    assert server.post(route, ADMIN_KEY, user="customer", **ROUTES[route]).status_code == 200


@pytest.mark.parametrize("route", ["search", "recommend", "rerank"])
def test_the_search_key_gets_no_explanations(server, route):
    assert server.post(route, SEARCH_KEY, explain=True, **ROUTES[route]).status_code == 403
    assert server.post(route, ADMIN_KEY, explain=True, **ROUTES[route]).json()["hits"][0]["explanation"]


def test_a_visitor_named_like_a_customer_learns_nothing_of_them(server):
    assert server.ids("recommend", user="customer", kind="buy-again") == ["mug-c"]
    assert server.post("recommend", SEARCH_KEY, visitor="customer", kind="buy-again").json()["fallback"]


@pytest.mark.parametrize("field", ["user", "User", " USER "])
def test_the_search_key_cannot_write_as_a_customer(server, served, field):
    events = [{"event": "click", "item": "42", "visitor": "refused"}, {"event": "click", "item": "42", field: 7}]
    assert server.post("events", SEARCH_KEY, events=events).status_code == 403
    assert stored(served, "events").filter(visitor="refused").is_empty()


def test_a_visitors_click_changes_their_next_search(server):
    click = {"event_id": "e1", "visitor": "v", "event": "click", "item": "mug-b"}
    assert server.ids("search", SEARCH_KEY, query="mug", visitor="v")[0] != "mug-b"
    assert [server.post("events", SEARCH_KEY, events=[click]).json()["added"] for _ in range(2)] == [1, 0]
    assert server.ids("search", SEARCH_KEY, query="mug", visitor="v")[0] == "mug-b"


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("search", b"", 400, "The body is empty"),
        ("search", b"[]", 400, "Expected `object`"),
        ("search", b"query=desk", 400, "JSON is malformed"),
        ("search", b'{"query": "\xff"}', 400, "UTF-8"),
        ("search", b'{"q": "desk"}', 400, "unknown field `q`"),
        ("search", b'{"limit": 1001}', 400, "limit: Expected `int` <= 1000"),
        ("search", b'{"query": "%s"}' % (b"x" * 513), 400, "query: Expected `str` of length <= 512"),
        ("search", b'{"filters": {"supplier": "x"}}', 400, "'supplier' cannot be used here"),
        ("search", b'{"filters": %s}' % (b'{"not":' * 50_000 + b"{}" + b"}" * 50_000), 400, "nested too deeply"),
        ("search", b" " * (2**21 + 1), 413, "Too Large"),
        ("recommend", b'{"kind": "similar"}', 400, "take an item"),
        ("rerank", b"{}", 400, "missing required field `items`"),
        ("events", b'{"events": [{"event": "click"}]}', 400, "events, row 1: event 'click' needs an item"),
        ("events", b'{"events": [{"event": "click", "item": ["42"]}]}', 400, "events[0]"),
        ("events", b'{"events": [%s{}]}' % (b"{}," * 1000), 400, "length <= 1000"),
        ("nothing", b"{}", 404, "Not Found"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_is_refused_with_its_cause(server, route, body, status, cause):
    answer = server.send(route, content=body)
    assert answer.status_code == status
    assert cause in answer.json()["error"]


def test_a_body_that_comes_in_pieces_gets_the_same_answer(server):
    whole = b'{"query": "oak desk"}'
    answers = [server.send("search", content=content).json() for content in (whole, iter([whole[:9], whole[9:]]))]
    assert answers[0]["hits"] == answers[1]["hits"] != []


def test_an_oversized_body_of_unstated_length_is_refused(server):
    assert server.send("search", content=iter([b" " * 2**20] * 2 + [b"{}"])).status_code == 413


def test_a_shown_page_is_logged_whole(server, served):
    body = {"query": "stone mugg", "visitor": "logged", "filters": {"price": 9}, "sort": "price", "offset": 1}
    for unlogged in ({"limit": 0}, {"explain": True}):
        server.post("search", **body, **unlogged).raise_for_status()
    found = server.post("search", **body).json()
    until(lambda: stored(served, "pages").filter(visitor="logged").height)
    (page,) = stored(served, "pages").filter(visitor="logged").to_dicts()
    assert (page["query"], page["filters"], page["sort"]) == ("stone mugg", '{"price":9}', "price")
    assert all(page[name] == found[name] for name in ("search_id", "rewritten", "total", "ranker", "snapshot"))
    assert page["shown"] == [
        {"item": hit["id"], "position": position, "price": 9, "pinned": False}
        for position, hit in zip([2, 3], found["hits"], strict=True)
    ]
