import json
import shutil
import stat
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx
import pytest
import sqlalchemy as sql
from server.running import running, until
from shop.samples import CATALOG, event, ids, stored
from store.checks import frame, page, soon, traces_of
from store.services import PASSWORD, free_ports

from floorwalker import InputError, Shop, ShopError
from floorwalker.data.changes import Event
from floorwalker.store.folder import Folder
from floorwalker.store.tables import open_tables

pytestmark = pytest.mark.slow

CLICK = {"user": "u", "event": "click", "item": "mug-c"}


def first_mug(shop, user="u"):
    return ids(shop.search("mug", user=user))[0]


def keys_in(shop):
    return {found["path"] for batch in Folder(shop.path).bucket._store.list() for found in batch}


@pytest.mark.parametrize("files", ["a folder", "s3"])
def test_a_shop_moves_over_and_two_machines_share_everything(embedded, postgres, replica_of, tmp_path, request, files):
    one, stale = embedded, Shop(embedded.path)
    one.import_events([imported := event("purchase", "42", user="to-forget")])
    stale.record([event("purchase", "mug-b", user="early")])
    report = one.share(postgres.new_database(), request.getfixturevalue("s3") if files == "s3" else tmp_path)
    assert PASSWORD not in repr(report) and not list(one.path.glob("shop.db*"))
    assert stat.S_IMODE((one.path / "shared.toml").stat().st_mode) == 0o600
    with pytest.raises(ShopError, match="has moved"):
        stale.record([CLICK])

    two = replica_of(one)
    assert first_mug(two, "early") == "mug-b" and two.record([imported]).repeated == 1
    one.record([CLICK])
    one.update_products([{"id": "42", "price": 1.0}])
    one.rules.add({"kind": "hide", "items": ["0042"]})
    assert soon(lambda: not ids(two.search("oak desk")))
    assert first_mug(two) == "mug-c" and two.search("desk lamp").hits[0].fields["price"] == 1.0

    assert traces_of("to-forget", two.path) == [] and stored(two, "events").height == 3
    assert traces_of("to-forget", two.path) != []
    one.erase_user("to-forget")
    assert soon(lambda: is_clean(two.path))

    built = two.build().snapshot
    assert soon(lambda: one.search().snapshot == built)
    manifest = Folder(one.path).log.manifest()
    assert {key for key in keys_in(one) if key.startswith("tables/")} == {f"tables/{n}" for n in manifest.table_names()}
    assert first_mug(Shop(replica_of(one).backup(tmp_path / "copy").path)) == "mug-c"


def is_clean(folder):
    with suppress(FileNotFoundError):  # it is being cleaned just now
        return traces_of("to-forget", folder) == []


def test_a_refresh_sends_only_what_changed_and_old_files_are_removed(shared, replica_of):
    before = keys_in(shared)
    for title in ("Teak stool", "Teak bench", "Teak shelf"):
        shared.import_catalog([*CATALOG, {"id": "new", "title": title}])
    after = keys_in(shared)
    assert ids(replica_of(shared).search("teak shelf")) == ["new"]
    assert before & after and sum(key.endswith("index.json") for key in after) == 1
    assert len(after) < len(before) + 15


def test_a_request_asks_the_database_nothing_unless_something_changed(shared):
    asked = []

    def note(*_):
        asked.append(threading.current_thread())

    first_mug(shared)
    shared.log_pages([page()])
    time.sleep(0.3)
    sql.event.listen(sql.Engine, "before_cursor_execute", note)
    try:
        assert soon(lambda: first_mug(shared) and len(asked) > 1)
    finally:
        sql.event.remove(sql.Engine, "before_cursor_execute", note)
    assert threading.current_thread() not in asked


def test_a_follower_misses_nothing_that_many_writers_commit(shared):
    log, seen, position = Folder(shared.path).log, [], 0

    def write(writer):
        shop = Shop(shared.path)
        for number in range(30):
            shop.record([CLICK | {"event_id": f"{writer} {number}"}, CLICK | {"event_id": f"anyone {number}"}])

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, writer) for writer in range(4)]
        while not all(writer.done() for writer in writers) or position < log.last():
            last = log.last()
            seen += [change.event_id for _, change in log.read(position, last, [Event])]
            position = last
    assert len(seen) == len(set(seen)) == 5 * 30


def test_search_goes_on_while_the_database_is_down_and_writes_are_refused(shared, postgres):
    shared.record([CLICK])
    shared.record([{"user": "unseen", "event": "search", "query": "mug"}])
    with postgres.down():
        for _ in range(2):  # before and after the poller has noticed
            assert first_mug(shared) == "mug-c"
            for write in (lambda: shared.record([CLICK]), shared.build, lambda: shared.erase_user("u")):
                with pytest.raises(ShopError, match="postgresql://shop@127") as refusal:
                    write()
                assert PASSWORD not in str(refusal.value)
            time.sleep(0.3)

    def recorded():
        with suppress(ShopError):
            return shared.record([CLICK | {"user": "later"}]).added

    assert soon(recorded) and first_mug(shared, "later") == "mug-c"


def test_nothing_is_committed_while_the_shared_folder_is_not_mounted(shared, replica_of, tmp_path):
    first_mug(shared)
    opened = Folder(shared.path)
    (tmp_path / "files").rename(tmp_path / "away")
    with pytest.raises(ShopError, match="mounted"):
        shared.import_events([event("view", "42")])
    with pytest.raises(ShopError, match="mounted"), open_tables(opened) as tables:
        tables.add_events([frame([event("view", "42")])])
    assert shared.record([CLICK]).added == 1 and first_mug(shared) == "mug-c"
    (tmp_path / "away").rename(tmp_path / "files")
    assert stored(replica_of(shared), "events")["event"].to_list() == ["click"]


def test_a_writer_that_lost_its_lock_commits_and_removes_nothing(shared, postgres, replica_of):
    other = replica_of(shared)
    with pytest.raises(ShopError), open_tables(Folder(shared.path)) as tables:
        tables.add_events([frame([event("view", "42", user="too late")])])
        with postgres.down():
            pass
        other.import_events([event("view", "42", user="in time")])
    assert stored(replica_of(shared), "events")["user"].to_list() == ["in time"]


def test_a_move_that_cannot_be_made_leaves_the_shop_as_it_was(embedded, original, postgres, s3, tmp_path):
    taken, empty = postgres.new_database(), postgres.new_database()
    Shop(shutil.copytree(original.path, tmp_path / "other")).share(taken, tmp_path)
    for database, files, cause in (
        (taken, tmp_path, "holds a shop already"),
        (empty.replace(PASSWORD, f"{PASSWORD}-wrong"), tmp_path, "password authentication failed"),
        (empty.replace(str(postgres.port), str(free_ports(1)[0])), tmp_path, "refused"),
        (empty.replace(PASSWORD, f"x@{PASSWORD}"), tmp_path, "%40"),
        (empty.replace("postgresql://", "mysql://"), tmp_path, "postgresql://"),
        (f"password={PASSWORD}", tmp_path, "postgresql://"),
        (empty, tmp_path / "unmounted", "is not a folder"),
        (empty, s3.replace("//", f"//key:{PASSWORD}@"), "keys in the environment"),
    ):
        with pytest.raises((InputError, ShopError), match=cause) as refusal:
            embedded.share(database, files)
        assert PASSWORD not in str(refusal.value)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ShopError, match="s3://shops") as refusal:
        patch.setenv("AWS_SECRET_ACCESS_KEY", f"{PASSWORD}-wrong")
        embedded.share(empty, s3)
    assert PASSWORD not in str(refusal.value)
    assert embedded.record([CLICK]).added == 1 and len(list(tmp_path.glob("floorwalker-*"))) == 1


def test_two_replicas_under_load_lose_nothing_to_a_kill_and_a_restart(embedded, postgres, s3, replica_of):
    command = [sys.executable, "-m", "floorwalker", "share", embedded.path, "--json"]
    moved = subprocess.check_output([*command, "--database", postgres.new_database(), "--files", s3])
    assert json.loads(moved)["files"].startswith(s3)
    acknowledged, refusals, stop = [], [], threading.Event()

    def shopper(name, servers):
        """As a storefront does: an event is sent again, to each replica in turn, until one has taken it."""
        tries = count()
        for number in count():
            while not stop.is_set():
                with suppress(httpx.TransportError):
                    server, click = servers[next(tries) % 2], CLICK | {"user": name, "event_id": f"{name} {number}"}
                    assert server.post("search", query="mug", user=name).status_code == 200
                    if (answer := server.post("events", events=[click])).is_success:
                        acknowledged.append(click["event_id"])
                        break
                    refusals.append((answer.status_code, "retry-after" in answer.headers))
            else:
                return

    def go_on():
        goal = len(acknowledged) + 40
        until(lambda: len(acknowledged) > goal or any(job.done() for job in load))

    with running(embedded.path) as one, running(replica_of(embedded).path) as two, ThreadPoolExecutor() as pool:
        one.post("events", events=[CLICK]).raise_for_status()
        assert soon(lambda: two.ids("search", query="mug", user="u")[0] == "mug-c")
        load = [pool.submit(shopper, name, [one, two]) for name in "abc"]
        try:
            go_on()
            stored(replica_of(embedded), "events")  # a third machine folds the log meanwhile
            one.kill()
            go_on()
            with postgres.down():
                until(lambda: len(refusals) > 10 or any(job.done() for job in load))
            go_on()
        finally:
            stop.set()
    assert [job.exception() for job in load] == [None] * 3 and set(refusals) == {(503, True)}
    kept = stored(replica_of(embedded), "events")["event_id"].drop_nulls()
    assert kept.is_unique().all() and set(acknowledged) <= set(kept)
