import csv
import json
import stat
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shop.samples import CATALOG, event, ids, stored
from store.checks import page, traces_of
from typer.testing import CliRunner

from floorwalker import InputError, Shop
from floorwalker.cli.commands import app
from floorwalker.data.errors import ShopError
from floorwalker.data.spreadsheet import guarded, unguarded
from floorwalker.shop.upkeep import upkeep

FORMULA = '=HYPERLINK("x");@SUM(1)\n-2'
EVENTS = [
    event("search", None, 0.000001, user="0042", query=FORMULA, search_id="s", sender="somewhere"),
    event("search", None, 1, visitor="-v", query='\'=x, "é"'),
    event("purchase", "42", 2, user="u", price=1.299, quantity=2.0, order_id="007", event_id="e1"),
    event("rating", "42", 3, user="u", rating=-1.5, position=3),
]
RULE = {"kind": "pin", "id": "first", "query": "mug", "item": "mug-b"}


def test_a_backup_is_the_shop_as_it_stood(shop, tmp_path):
    shop.import_events(EVENTS)
    shop.record([event("purchase", "mug-c", user="live"), event("purchase", "42", user="erased")])
    shop.erase_user("erased")
    shop.update_products([{"id": "42", "price": 1.0}])
    shop.rules.add(RULE)
    keys = shop.keys()
    report = shop.backup(tmp_path / "nightly" / "copy")
    shop.record([event("purchase", "42", user="later")])
    copy = Shop(report.path)
    assert stat.S_IMODE(copy.path.stat().st_mode) == 0o700 and not (copy.path / "shared.toml").exists()
    assert ids(copy.search("mug", user="live"))[:2] == ["mug-b", "mug-c"]
    assert copy.search("desk lamp").hits[0].fields["price"] == 1.0
    assert copy.keys() == keys
    again = copy.record([*EVENTS, event("purchase", "42", user="erased")])
    assert (again.repeated, again.erased) == (len(EVENTS), 1)
    assert stored(copy, "events").height == len(EVENTS) + 1


def test_a_restore_keeps_the_erasures_and_keys_made_since_the_backup(shop, tmp_path):
    theirs = [event("purchase", "42", user="u-gone", visitor="v-gone"), event("purchase", "42", visitor="v-gone")]
    theirs += [event("purchase", "42", user="stays", visitor="b-gone")]
    shop.import_events([theirs[0], event("purchase", "mug-c", user="stays")])
    shop.record([*theirs[1:], event("purchase", "mug-b", user="other")])
    shop.log_pages([page(user="u-gone")])
    shop.keys()
    backup = shop.backup(tmp_path / "backups" / "monday").path
    shop.erase_user("u-gone"), shop.erase_visitor("b-gone"), shop.erase_user("came later")
    keys = shop.rotate_key("admin")
    new = tmp_path / "restored"
    assert shop.restore(backup, new).removed == 4
    restored = Shop(new)
    assert traces_of("-gone", new) == [] != traces_of("-gone", tmp_path / "backups")
    assert [restored.recommend(kind="buy-again", user=user).fallback for user in ("u-gone", "other")] == [True, False]
    assert restored.import_events([*theirs, event("view", "42", user="came later")]).erased == 4
    assert (restored.keys(), stored(restored, "events").height) == (keys, 2)


def test_a_restore_needs_a_whole_backup_and_a_shop_that_knows_the_erasures(original, tmp_path):
    backup = Shop(original.backup(tmp_path / "backup").path)
    with pytest.raises(InputError, match="not a backup"):
        original.restore(tmp_path, tmp_path / "new")
    with pytest.raises(ShopError, match="name the newest backup"):
        Shop(tmp_path / "lost").restore(backup.path, tmp_path / "new")
    assert backup.restore(backup.path, tmp_path / "alone").removed == 0
    next((backup.path / "tables").glob("*.parquet")).write_text("cut")
    with pytest.raises(ShopError, match="damaged"):
        original.restore(backup.path, tmp_path / "new")
    assert not [*tmp_path.glob("new*")]


@pytest.mark.slow
def test_backups_beside_writes_and_builds_are_whole(shop, folder, tmp_path):
    acknowledged, stop = [], Event()

    def write():
        while not stop.is_set():
            shop.record([event("view", "42", len(acknowledged))])
            acknowledged.append(True)
            upkeep(folder)

    with ThreadPoolExecutor() as pool:
        busy, backups = [pool.submit(write), pool.submit(shop.build)], []
        try:
            while not (backups and busy[1].done()):
                backups.append((len(acknowledged), shop.backup(tmp_path / f"copy-{len(backups)}").path))
                stop.wait(0.05)
        finally:
            stop.set()
    assert [job.exception() for job in busy] == [None, None]
    for least, path in backups:
        seconds = stored(Shop(path), "events")["time"].dt.epoch("s").sort()
        assert len(seconds) >= least and (seconds.diff().drop_nulls() == 1).all()
        assert ids(Shop(path).search("oak desk")) == ["0042"]


@pytest.mark.parametrize("format", ["parquet", "jsonl", "csv"])
def test_an_export_imports_as_the_same_shop(shop, tmp_path, format):
    shop.import_catalog([*CATALOG, {"id": "+1", "title": FORMULA, "price": 1.299, "tags": ["a", "b c"]}])
    shop.import_events(EVENTS[:2])  # so that there are two files
    shop.record(EVENTS)
    shop.log_pages([page(user="u", query=FORMULA, filters='{"a":1}', ms=1.125), page("empty", query="", shown=[])])
    shop.rules.add(RULE)
    report = shop.export(out := tmp_path / "out", format)
    assert (report.variants, report.events, report.pages, report.rules) == (len(CATALOG) + 1, len(EVENTS), 2, 1)
    new = Shop(tmp_path / "new")
    new.import_data(out / f"catalog.{format}", out / f"events.{format}")
    assert new.import_pages(out / f"pages.{format}").added == shop.import_pages(out / f"pages.{format}").repeated == 2
    for table in ("catalog", "events", "pages"):
        old = stored(shop, table)
        assert stored(new, table).cast(old.schema).rows() == old.rows()
    assert shop.import_events(out / f"events.{format}").repeated == len(EVENTS)
    assert list(shop.rules.list()) == list(shop.rules.load(out / "rules.toml"))


@pytest.mark.parametrize("format", ["parquet", "jsonl", "csv"])
def test_an_export_with_no_events_imports_too(original, tmp_path, format):
    original.export(out := tmp_path / "out", format)
    new = Shop(tmp_path / "new")
    new.import_catalog(out / f"catalog.{format}")
    assert new.import_pages(out / f"pages.{format}").added == 0


def test_no_cell_of_a_csv_export_is_a_formula(embedded, tmp_path):
    embedded.record(EVENTS[:3])
    embedded.export(tmp_path / "out", "csv")
    text = (tmp_path / "out" / "events.csv").read_text("utf-8-sig")
    for separator in ",;":
        cells = [cell for row in csv.reader(text.splitlines(), delimiter=separator) for cell in row]
        assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == []


@given(st.text("'=-;\n\" a"))
def test_reading_undoes_the_guard(text):
    assert pl.select(unguarded(guarded(pl.lit(text)))).item() == text


def test_nothing_is_written_over_and_bad_input_is_named(original, tmp_path):
    (tmp_path / "notes.csv").write_text("mine")
    for copy in (original.backup, original.export):
        for taken in (tmp_path, tmp_path / "notes.csv", original.path):
            with pytest.raises(InputError, match="exists already"):
                copy(taken)
    with pytest.raises(InputError, match="parquet, jsonl, csv"):
        original.export(tmp_path / "out", "xml")
    for name in ("notes.csv", "absent.csv"):
        with pytest.raises(InputError, match="pages file of an export"):
            original.import_pages(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.csv"]


def test_the_commands_report_in_words_and_in_json(embedded, tmp_path):
    def run(command, *arguments):
        result = CliRunner().invoke(app, [command, str(embedded.path), *map(str, arguments)], catch_exceptions=False)
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    embedded.record(EVENTS)
    assert run("erase", "--user", "0042", "--visitor=-v", "--json") == {"removed": 2}
    assert "Nothing was stored" in run("erase", "--user", "0042")
    assert "2 events" in run("export", tmp_path / "words")
    assert "events.csv" in run("export", tmp_path / "json", "--format", "csv", "--json")["files"]
    assert stored(Shop(run("backup", tmp_path / "copy", "--json")["path"]), "events").height == 2
    run("erase", "--user", "u")
    assert "less 2 rows" in run("restore", tmp_path / "copy", tmp_path / "restored")
    with pytest.raises(InputError, match="--user"):
        run("erase")
