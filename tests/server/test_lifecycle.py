import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from server.running import KEYS, PATIENCE, running, until
from shop.samples import CATALOG, ids, stored

from floorwalker import Shop, ShopError
from floorwalker.data.requests import SearchRequest
from floorwalker.server.pages import PageWriter, page_of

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
    shared.erase_user("u")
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


def test_an_acknowledged_event_survives_a_kill(shop):
    with running(shop.path, environment=dict.fromkeys(KEYS, "")) as server:
        key = json.loads((shop.path / "keys.json").read_text())["admin"]
        answer = server.post("events", key, events=[{"user": "u", "event": "click", "item": "mug-c"}])
        server.kill()
    assert answer.json()["added"] == 1
    assert ids(Shop(shop.path).search("mug", user="u"))[0] == "mug-c"
    assert shop.build().events == 1


def test_workers_stop_when_the_server_alone_is_killed(shop):
    with running(shop.path) as server:
        server.process.kill()
        until(lambda: not server.answers())


def test_pages_shown_just_before_a_stop_reach_the_next_build_with_their_clicks(shop):
    with running(shop.path, "--host", "localhost") as server:
        for visitor in "abcde":
            search_id = server.post("search", query="mug", visitor=visitor).json()["search_id"]
            click = {"visitor": visitor, "event": "click", "item": "mug-c", "search_id": search_id}
            server.post("events", events=[click]).raise_for_status()
        server.post("search", query="desk").raise_for_status()
        server.process.terminate()
        assert server.process.wait(PATIENCE) == 0
    report = shop.build()
    assert (report.searches, report.unattributed) == (6, 0)
    assert ids(shop.search("mug"))[0] == "mug-c"


def test_pages_wait_while_the_log_cannot_be_written(shop):
    def busy_once(_):
        del shop.log_pages
        raise ShopError("database is locked")

    shop.log_pages = busy_once
    with PageWriter(shop) as writer:
        writer.add(page_of(SearchRequest(query="mug"), shop.search("mug")))
        until(lambda: "log_pages" not in vars(shop))
    assert stored(shop, "pages")["query"].to_list() == ["mug"]
