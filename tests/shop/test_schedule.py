"""What goes on in the background: loading snapshots, refreshing, and builds in processes of their own."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import psutil
import pytest
from processes import alive, descendants
from server.running import running, until
from shop.samples import CATALOG, event, ids

from floorwalker import Shop, ShopError
from floorwalker.data.builds import BuildStatus
from floorwalker.shop import building, following


@pytest.fixture
def held(shop, monkeypatch):
    """A worker whose thread gets stuck warming each new build, until the event is set."""
    worker, may_go = Shop(shop.path), Event()
    with worker._follower.attended():
        monkeypatch.setattr(following, "warm", lambda _: may_go.wait())
        yield worker, may_go
        may_go.set()


def test_requests_do_not_wait_for_a_new_build_and_miss_no_change_meanwhile(shop, held):
    worker, may_go = held
    old = worker.search().snapshot
    new = building.build_and_publish(shop._folder, lambda *_: worker.search()).snapshot
    shop.update_products([{"id": "42", "price": 1}])
    shop.record([event("purchase", "42", user="u")])
    for snapshot in old, new:
        until(lambda: worker.search().snapshot == snapshot)  # noqa: B023
        assert worker.recommend(user="u", kind="buy-again").hits[0].fields["price"] == 1
        may_go.set()


def test_but_they_do_wait_for_an_imported_catalog(shop, held):
    worker, _ = held
    new = building.build_and_publish(shop._folder, lambda *_: worker.search()).snapshot
    shop.import_catalog(CATALOG[1:])
    found = worker.search("oak")
    assert (found.snapshot, ids(found)) == (new, [])


def test_and_for_changes_that_the_log_dropped_before_they_were_seen(shop, monkeypatch):
    monkeypatch.setattr(following, "POLL", 3600)
    worker = Shop(shop.path)
    with worker._follower.attended():
        shop.update_products([{"id": "42", "price": 1}])
        shop.build()
        assert worker.search("lamp").hits[0].fields["price"] == 1


def test_a_worker_checks_every_byte_of_a_new_build_and_keeps_the_old_one_if_any_is_wrong(shop, monkeypatch, caplog):
    monkeypatch.setattr(following, "POLL", 3600)
    worker = Shop(shop.path)
    with worker._follower.attended():
        old = worker.search().snapshot
        new = building.build_and_publish(shop._folder, lambda *_: worker.search()).snapshot
        path = shop.path / "snapshots" / new / "index/postings/columns.npy"
        path.write_bytes(path.read_bytes()[:-1] + b"\x40")
        worker.warm_up()  # which does the thread's work
        shop.update_products([{"id": "42", "price": 1}])
        found = worker.search("lamp")
        assert (found.snapshot, found.hits[0].fields["price"], "is damaged" in caplog.text) == (old, 1, True)


def builders():
    return alive(psutil.Process().children(), lambda child: "build" in child.cmdline())


@pytest.mark.slow
def test_a_build_runs_in_a_process_of_its_own_and_its_death_is_reported(shop):
    with shop._folder.lock("snapshots"):  # which holds the build up
        assert shop.start_build().state == "running"
        with pytest.raises(ShopError, match="Another build"):
            shop.start_build()
        until(lambda: shop.build_status().stage != "Starting")
        (builder,) = builders()
        assert builder.nice() >= 10
        builder.kill()
    until(lambda: shop.build_status().state == "failed")
    assert "killed" in shop.build_status().error

    shop.start_build()
    until(lambda: shop.build_status().state != "running")
    assert shop.build_status().report.snapshot == shop.search().snapshot == shop.snapshots()[0].name


@pytest.mark.slow
def test_the_commands_list_and_roll_back_and_a_killed_one_is_reported(shop):
    def command(*words):
        return [sys.executable, "-m", "floorwalker", *words, shop.path]

    first, second = shop.search().snapshot, shop.build().snapshot
    with shop._folder.lock("snapshots"), subprocess.Popen(command("build"), stderr=subprocess.DEVNULL) as build:
        until(lambda: shop.build_status().state == "running")
        build.kill()
    assert shop.build_status().state == "failed"
    assert json.loads(subprocess.check_output(command("rollback", "--json")))["name"] == first
    listed = subprocess.check_output(command("snapshots"), text=True)
    assert listed.startswith(f"{second}\n") and f"{first} (served)" in listed


@pytest.mark.slow
def test_a_server_indexes_edits_and_rebuilds_once_for_all_workers_and_fails_no_request(shop):
    def in_every_worker(query, expected):
        with ThreadPoolExecutor(4) as pool:
            return set(pool.map(lambda _: tuple(server.ids("search", query=query)), range(20))) == {expected}

    (shop.path / "settings.toml").write_text("rebuild_hours = 0.05\nbuilds_kept = 9")
    shop._folder.log.revise("build", BuildStatus, lambda _: BuildStatus())  # as if the last were long ago
    with running(shop.path, "--workers", "2") as server:
        shop.update_products([{"id": "rug", "title": "Wool rug"}])
        until(lambda: in_every_worker("wool", ("rug",)))
        until(lambda: in_every_worker("oak", ("0042",)) and shop.build_status().state == "done")
        newest, _ = shop.snapshots()
        until(lambda: server.post("search").json()["snapshot"] == newest.name)
        shop.import_catalog(CATALOG[1:])
        assert in_every_worker("oak", ()) and in_every_worker("wool", ())
        helpers = descendants(server.process.pid)
        assert len(alive(helpers, lambda helper: "floorwalker.shop.chores" in helper.cmdline())) <= 1
    until(lambda: not alive(helpers))
    assert len(shop.snapshots()) == 2
