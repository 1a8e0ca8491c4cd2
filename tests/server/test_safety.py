"""What can and cannot be done with the search key, which is public."""

import json
import socket
import time

import jwt
import pytest
from litestar.exceptions import TooManyRequestsException
from server.running import ADMIN_KEY, KEYS, SEARCH_KEY, running, until
from shop.samples import CATALOG, SECRET, ids, stored

from floorwalker.data.trust import VOTES_A_WEEK
from floorwalker.server.rates import Rates
from floorwalker.server.storefront import MAX_DEPTH

RATE = 60  # a minute
STOREFRONT = "https://shop.example"


@pytest.fixture(scope="module")
def guarded(make_shop):
    shop = make_shop(CATALOG, settings=f'requests_per_minute = {RATE}\norigins = ["{STOREFRONT}"]')
    shop.record([{"event_id": "order-1", "user": "u1", "visitor": "u1-phone", "event": "purchase", "item": "mug-c"}])
    return shop


@pytest.fixture(scope="module")
def server(guarded):
    with running(guarded.path) as server:
        yield server


def from_address(server, address, route, key=SEARCH_KEY, **body):
    headers = {"Authorization": f"Bearer {key}", "X-Forwarded-For": address}
    return server.client.post(f"/v1/{route}", headers=headers, json=body)


@pytest.mark.parametrize(
    "probe",
    [
        {"filters": {"COLUMN": "x"}},
        {"filters": {"not": {"COLUMN": [1, 2]}}},
        {"facets": ["COLUMN"]},
        {"sort": "COLUMN"},
    ],
)
def test_a_private_column_cannot_be_told_from_one_that_does_not_exist(server, probe):
    def answer(column):
        refusal = server.post("search", SEARCH_KEY, **json.loads(json.dumps(probe).replace("COLUMN", column)))
        return refusal.status_code, refusal.text.replace(column, "")

    assert answer("supplier") == answer("nonesuch")
    assert answer("supplier")[0] == 400
    assert SECRET not in server.post("search", SEARCH_KEY).text
    assert server.ids("search", SEARCH_KEY, query=SECRET) == []


@pytest.mark.parametrize("route", ["search", "recommend"])
def test_nobody_learns_what_a_customer_bought(server, route):
    assert server.ids("search", query="mug", user="u1")[0] == "mug-c"
    assert server.post(route, SEARCH_KEY, user="u1").status_code == 403
    assert server.post(route, SEARCH_KEY, explain=True).status_code == 403
    strangers = server.ids(route, SEARCH_KEY)
    for visitor in "u1", "u:u1", "u1-phone":  # the last is the browser that they were logged in on
        assert server.ids(route, SEARCH_KEY, visitor=visitor) == strangers


@pytest.mark.parametrize("field", ["user", "User", " USER "])
def test_nobody_writes_as_a_customer(server, field):
    assert (
        server.post("events", SEARCH_KEY, events=[{field: "u1", "event": "click", "item": "mug-b"}]).status_code == 403
    )


def test_a_stranger_can_neither_take_nor_probe_the_id_of_a_customers_event(server):
    for event_id in "order-1", "order-2":
        event = {"event_id": event_id, "visitor": "x", "event": "view", "item": "42"}
        assert [server.post("events", SEARCH_KEY, events=[event]).json()["added"] for _ in range(2)] == [1, 0]
    order = {"event_id": "order-2", "user": "u2", "event": "purchase", "item": "42"}
    assert server.post("events", events=[order]).json()["added"] == 1


def test_a_signed_token_speaks_for_its_customer_alone(server, guarded):
    token = server.post("admin/tokens", user="u1").json()["token"]
    assert (
        server.ids("search", token, query="mug")[0] == server.ids("search", token, query="mug", user="u1")[0] == "mug-c"
    )
    assert server.post("search", token, user="u2").status_code == 403
    assert server.post("search", token, explain=True).status_code == 403
    assert server.post("events", token, events=[{"user": "u2", "event": "click", "item": "42"}]).status_code == 403
    assert server.post("admin/tokens", token, user="u2").status_code == 403


def test_forged_and_expired_tokens_are_refused(server, guarded):
    key, soon = jwt.Key.load(guarded.keys().token, "HS256"), time.time() + 600
    assert server.post("search", jwt.encode({"sub": "u1", "exp": soon}, key)).status_code == 200
    for token in (
        jwt.encode({"sub": "u1", "exp": soon}, jwt.Key.load("another key" * 4, "HS256")),
        jwt.encode({"sub": "u1", "exp": soon}, None, "none"),
        jwt.encode({"sub": "u1", "exp": time.time() - 600}, key),
        jwt.encode({"sub": "u1"}, key),
        jwt.encode({"sub": "", "exp": soon}, key),
        guarded.keys().token,
    ):
        assert server.post("search", token).status_code == 401


def test_a_visitors_history_joins_the_customers_on_login(server, guarded):
    server.post("events", SEARCH_KEY, events=[{"visitor": "tablet", "event": "cart", "item": "mug-b"}])
    token = guarded.token_for("u3")
    assert server.ids("search", token, query="mug")[0] == "mug-a"
    server.post("events", token, events=[{"visitor": "tablet", "event": "view", "item": "42"}]).raise_for_status()
    assert server.ids("search", token, query="mug", visitor="laptop")[0] == "mug-b"


def test_every_admin_route_refuses_the_search_key(server):
    paths = server.client.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path, methods in paths.items() if "/admin/" in path for method in methods]
    assert len(routes) > 10
    for method, path in routes:
        for key, status in (SEARCH_KEY, 403), ("wrong", 401):
            assert server.client.request(method, path, headers={"Authorization": f"Bearer {key}"}).status_code == status


def test_pages_have_a_depth_and_addresses_a_rate(server):
    assert server.post("search", SEARCH_KEY, offset=MAX_DEPTH).status_code == 400
    assert server.post("search", offset=MAX_DEPTH).status_code == 200
    # What a caller puts before the proxy's own entry changes nothing, and a big batch counts as many requests.
    events = [{"visitor": "flood", "event": "view", "item": "nothing"}] * 1000
    assert from_address(server, "10.1.1.1, 203.0.113.7", "events", events=events).status_code == 200
    refused = from_address(server, "10.2.2.2, 203.0.113.7:5050", "events", events=events)
    assert refused.status_code == 429
    assert int(refused.headers["Retry-After"]) >= 1
    assert from_address(server, "203.0.113.8", "search").status_code == 200
    assert from_address(server, "203.0.113.7", "events", ADMIN_KEY, events=events).status_code == 200


def test_heavy_work_uses_up_an_addresses_rate():
    rates = Rates(RATE)
    rates.owe("203.0.113.7", RATE)
    with pytest.raises(TooManyRequestsException):
        rates.charge("203.0.113.7")
    rates.charge("203.0.113.8")


def test_guessing_keys_is_limited_too(server):
    until(lambda: from_address(server, f"2001:db8::{time.time_ns() % 65_536:x}", "search", "guess").status_code == 429)
    assert from_address(server, "2001:db8:1::1", "search", "guess").status_code == 401


def test_only_the_shops_own_pages_may_read_answers(server):
    def allowed(origin):
        asking = {
            "Origin": origin,
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "authorization",
        }
        answers = (
            server.client.options("/v1/search", headers=asking),
            server.client.post("/v1/search", headers={"Origin": origin}),
        )
        return [answer.headers.get("Access-Control-Allow-Origin") for answer in answers]

    assert allowed(STOREFRONT) == [STOREFRONT] * 2
    assert allowed("https://other.example") == [None] * 2


def test_metrics_need_the_admin_key(server):
    for key, status in ("", 401), (SEARCH_KEY, 403), (ADMIN_KEY, 200):
        assert server.client.get("/metrics", headers={"Authorization": f"Bearer {key}".strip()}).status_code == status


def test_a_proxy_that_adds_no_header_is_known_by_its_http(server):
    """As nginx is, with `proxy_pass` alone. Only a caller from elsewhere is told about short keys."""

    def answer(version):
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            headers = "Host: localhost\r\nConnection: close\r\nAuthorization: Bearer short"
            connection.sendall(f"GET /metrics HTTP/{version}\r\n{headers}\r\n\r\n".encode())
            return connection.makefile().read()

    assert ["own machine" in answer(version) for version in ("1.0", "1.1")] == [True, False]


def test_keys_and_addresses_stay_out_of_logs_metrics_and_the_shop(server, guarded):
    server.client.post(f"/v1/search?x-algolia-api-key={ADMIN_KEY}", content="{")
    server.client.get(f"/{ADMIN_KEY}?key={SEARCH_KEY}")
    from_address(server, "203.0.113.10", "events", events=[{"event": "view", "item": "42", "sender": None}])
    written = server.log.read_text() + server.metrics() + stored(guarded, "events").write_csv()
    assert not [secret for secret in (ADMIN_KEY, SEARCH_KEY, "203.0.113") if secret in written]
    assert stored(guarded, "events")["sender"][-1]


@pytest.mark.slow
def test_a_flood_of_visitors_from_one_address_cannot_outvote_real_shoppers(shop):
    def choose(server, item, visitor, address):
        search_id = from_address(server, address, "search", query="mug", visitor=visitor).json()["search_id"]
        clicks = [
            {"visitor": visitor, "event": kind, "item": item, "search_id": search_id} for kind in ("click", "purchase")
        ]
        from_address(server, address, "events", events=clicks).raise_for_status()

    with running(shop.path, environment=dict.fromkeys(KEYS, "") | {"FLOORWALKER_SEARCH_KEY": SEARCH_KEY}) as server:
        for n in range(2 * VOTES_A_WEEK + 1):
            choose(server, "mug-b", f"shopper-{n}", f"198.51.100.{n}")
        for n in range(20):
            choose(server, "mug-c", f"puppet-{n}", "203.0.113.7")
            choose(server, "0042", f"unshown-{n}", f"192.0.2.{n}")

        old = shop.keys().admin
        new = shop.rotate_key("admin", overlap_hours=1).admin
        until(lambda: from_address(server, "192.0.2.200", "search", new).is_success)  # until then, it is a wrong key
        assert server.post("search", old).is_success
        newest = shop.rotate_key("admin").admin
        until(lambda: from_address(server, "192.0.2.200", "search", newest).is_success)
        assert [server.post("search", key).status_code for key in (old, new)] == [401, 401]
        server.stop()
    assert shop.build().uncounted
    assert ids(shop.search("mug")) == ["mug-b", "mug-c", "mug-a"]
    assert ids(shop.recommend())[0] == "mug-b"
    assert ids(shop.search("mug", visitor="puppet-19"))[0] == "mug-c"


@pytest.mark.parametrize("who", [{}, {"visitor": "pager"}])
def test_a_page_of_another_query_cannot_be_passed_off_as_part_of_a_search(server, who):
    mugs = server.post("search", SEARCH_KEY, query="mug", **who).json()["search_id"]
    later = {"offset": 1, "search_id": mugs} | who
    assert server.post("search", SEARCH_KEY, query="mug", **later).json()["search_id"] == mugs
    assert server.post("search", SEARCH_KEY, query="desk", **later).json()["search_id"] != mugs
