import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from processes import descendants, thread_cores
from prometheus_client.parser import text_string_to_metric_families
from server.running import ADMIN_KEY, KEYS, SEARCH_KEY, running, until
from shop.samples import CATALOG, ids, stored

from floorwalker import Shop, ShopError
from floorwalker.data.cores import usable_cores
from floorwalker.data.requests import SearchRequest
from floorwalker.server.pages import PageWriter
from floorwalker.store.folder import Folder

ASKED = 20  # times, on new connections, so that both workers answer


@pytest.fixture(scope="module")
def shared(make_shop):
    return make_shop(CATALOG)


@pytest.fixture(scope="module")
def two_workers(shared):
    with running(shared.path, "--workers", "2") as server:
        yield server


def first_hits(server, **body):
    with ThreadPoolExecutor(4) as pool:
        return set(pool.map(lambda _: server.ids("search", **body)[0], range(ASKED)))


def test_every_worker_follows_events_changes_and_erasures(two_workers, shared):
    two_workers.post("events", events=[{"user": "u", "event": "click", "item": "mug-c"}]).raise_for_status()
    assert first_hits(two_workers, query="mug", user="u") == {"mug-c"}
    assert two_workers.post("admin/erase", user="u").json()["rows"] >= 1
    assert first_hits(two_workers, query="mug", user="u") == {"mug-a"}
    shared.update_products([{"id": "0042", "price": 1}])
    assert first_hits(two_workers, query="desk", sort="price") == {"0042"}


def test_every_worker_switches_to_a_new_build_and_no_request_fails(two_workers, shared):
    shared.import_catalog([{"id": "new", "title": "Wool blanket"}], merge=True)
    with ThreadPoolExecutor(1) as pool:
        build = pool.submit(shared.build)
        until(lambda: two_workers.ids("search", query="oak desk")[0] == "0042" and build.done())
    assert build.result().products == 7
    assert first_hits(two_workers, query="wool blanket") == {"new"}


@pytest.mark.parametrize("between", [{"event": "click"}, {"event": "view", "search_id": None}])
def test_pages_neither_repeat_nor_skip_when_a_click_comes_between_them(two_workers, shared, between):
    for n in range(ASKED // 2):
        who = {"key": SEARCH_KEY, "visitor": f"{between['event']}-{n}"}
        first = two_workers.post("search", query="mug", limit=2, **who).json()
        event = {"visitor": who["visitor"], "item": "mug-c", "search_id": first["search_id"]} | between
        two_workers.post("events", SEARCH_KEY, events=[event]).raise_for_status()
        if not event["search_id"]:  # then only the logged page tells another worker of the search
            until(lambda who=who: Folder(shared.path).log.latest_pages(None, who["visitor"], 1))
        second = two_workers.post("search", query="mug", limit=2, offset=2, **who).json()
        assert [hit["id"] for hit in first["hits"] + second["hits"]] == ["mug-a", "mug-b", "mug-c"]
        assert second["search_id"] == first["search_id"]
        assert two_workers.ids("search", query="mug", **who)[0] == "mug-c"


def test_admin_routes_change_products_and_rules_in_every_worker(two_workers):
    admin = {"Authorization": f"Bearer {ADMIN_KEY}"}
    rule = two_workers.post("admin/rules", kind="pin", query="mug", item="mug-b").raise_for_status().json()
    assert first_hits(two_workers, query="mugs") == {"mug-b"}
    assert two_workers.client.get("/v1/admin/rules", headers=admin).json() == {"rules": [rule]}
    two_workers.post("admin/products", products=[{"id": "mug-b", "in_stock": False}]).raise_for_status()
    assert first_hits(two_workers, query="mugs") == {"mug-a"}
    two_workers.post("admin/products", products=[{"id": "mug-b", "in_stock": True}]).raise_for_status()
    removals = [two_workers.client.delete(f"/v1/admin/rules/{rule['id']}", headers=admin) for _ in range(2)]
    assert [answer.status_code for answer in removals] == [204, 404]
    assert first_hits(two_workers, query="mugs") == {"mug-a"}


def test_metrics_add_up_over_the_workers(two_workers):
    def understood():
        families = text_string_to_metric_families(two_workers.metrics())
        wanted = "floorwalker_requests_total", {"route": "/v1/understand", "status": "200"}
        return sum(sample.value for family in families for sample in family.samples if sample[:2] == wanted)

    for _ in range(ASKED):
        two_workers.post("understand", query="mug")
    assert {understood() for _ in range(4)} == {ASKED}
    assert two_workers.client.get("/ready").json()["status"] == "ready"


def test_an_acknowledged_event_survives_a_kill(shop):
    with running(shop.path, environment=dict.fromkeys(KEYS, "")) as server:
        key = json.loads((shop.path / "keys.json").read_text())["admin"]
        answer = server.post("events", key, events=[{"user": "u", "event": "click", "item": "mug-c"}])
        server.kill()
    assert answer.json()["added"] == 1
    assert ids(Shop(shop.path).search("mug", user="u"))[0] == "mug-c"
    assert shop.build().events == 1


@pytest.mark.slow
def test_workers_stop_when_the_server_alone_is_killed(shop):
    with running(shop.path) as server:
        server.process.kill()
        until(lambda: not server.answers())


def begin_sending(server, body):
    """A connection on which all of some events has been sent but the last byte."""
    connection = socket.create_connection(("127.0.0.1", server.port))
    head = f"POST /v1/events HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer {SEARCH_KEY}\r\nExpect: 100-continue"
    connection.sendall(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n".encode())
    assert b" 100 " in connection.recv(1000)
    connection.sendall(body[:-1])
    return connection


@pytest.mark.slow
def test_a_stop_finishes_a_request_in_flight_and_one_that_is_given_up_is_no_fault(shop):
    body = json.dumps({"events": [{"visitor": "late", "event": "click", "item": "mug-c"}]}).encode()
    with running(shop.path) as server:
        begin_sending(server, body).close()
        with begin_sending(server, body) as connection:
            server.process.terminate()
            until(lambda: not server.answers())
            connection.sendall(body[-1:])
            assert b" 200 " in connection.recv(1000)
        assert server.process.wait() == 0
    assert stored(shop, "events")["visitor"].to_list() == ["late"]
    assert "Traceback" not in server.log.read_text()


def test_pages_shown_just_before_a_stop_reach_the_next_build_with_their_clicks(shop):
    with running(shop.path, "--host", "localhost") as server:
        for visitor in "abcde":
            search_id = server.post("search", query="mug", visitor=visitor).json()["search_id"]
            click = {"visitor": visitor, "event": "click", "item": "mug-c", "search_id": search_id}
            server.post("events", events=[click]).raise_for_status()
        server.post("search", query="desk").raise_for_status()
        server.stop()
    report = shop.build()
    assert (report.searches, report.unattributed) == (6, 0)
    assert ids(shop.search("mug"))[0] == "mug-c"


def test_pages_wait_while_the_log_cannot_be_written(shop):
    def busy_once(_):
        del shop.log_pages
        raise ShopError("database is locked")

    shop.log_pages = busy_once
    with PageWriter(shop) as writer:
        writer.add(shop.show(SearchRequest(query="mug")).page)
        until(lambda: "log_pages" not in vars(shop))
    assert stored(shop, "pages")["query"].to_list() == ["mug"]


def test_pages_are_still_logged_after_a_batch_that_can_never_be(shop):
    def fail_once(_):
        del shop.log_pages
        raise ValueError

    shop.log_pages = fail_once
    with PageWriter(shop) as writer:
        writer.add(shop.show(SearchRequest(query="desk")).page)
        until(lambda: "log_pages" not in vars(shop))
        writer.add(shop.show(SearchRequest(query="mug")).page)
    assert stored(shop, "pages")["query"].to_list() == ["mug"]


def test_a_page_keeps_only_the_length_of_huge_filters(shop):
    page = shop.show(SearchRequest(filters={"brand": "x" * 100_000})).page
    assert json.loads(page.filters) == {"omitted": 100_012}


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "sched_getaffinity") or usable_cores() < 2, reason="it takes two cores to choose")
def test_with_a_worker_for_each_core_only_the_answering_threads_keep_to_one(make_shop):
    shop, every = make_shop(CATALOG), os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores := set(sorted(every)[:2]))
    try:
        with running(shop.path, "--workers", "2") as server:

            def pinned():
                return descendants(server.process.pid, lambda child: len(child.cpu_affinity()) == 1)

            until(lambda: len(pinned()) == 2)
            assert {core for worker in pinned() for core in worker.cpu_affinity()} == cores
            assert all(cores in thread_cores(worker) for worker in pinned())
            server.post("admin/build").raise_for_status()
            assert len(pinned()) == 2  # and not the build
            until(lambda: shop.build_status().state != "running")
    finally:
        os.sched_setaffinity(0, every)
