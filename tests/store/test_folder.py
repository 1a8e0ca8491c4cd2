import errno
import os
import sqlite3
import stat
from contextlib import closing

import pytest
from shop.samples import CATALOG, event, ids, stored

from floorwalker import InputError, Shop, ShopError


def snapshots(shop):
    return sorted((shop.path / "snapshots").iterdir())


def test_the_old_snapshot_is_served_until_the_new_one_is_whole(shop):
    reader, seen = Shop(shop.path), set()
    old = reader.search().snapshot
    report = shop.build(lambda *_: seen.update([reader.search().snapshot, Shop(shop.path).search().snapshot]))
    assert seen == {old}
    assert reader.search().snapshot == report.snapshot != old


def test_old_snapshots_and_leftovers_are_removed_but_not_the_owners_files(shop):
    (shop.path / "snapshots" / "20250101-000000-0123abcd").mkdir()  # as a killed build leaves it
    (shop.path / "snapshots" / "notes").mkdir()
    built = [shop.build().snapshot for _ in range(2)]
    assert {path.name for path in snapshots(shop)} == {*built, "notes"}


def test_a_failed_build_changes_nothing_and_loses_no_event(shop):
    before = snapshots(shop)
    shop.record([event("click", "mug-c", user="u")])
    (shop.path / "settings.toml").write_text('public = ["colour"]')
    with pytest.raises(InputError, match="'colour' public, but the catalog has no such column"):
        shop.build()
    assert snapshots(shop) == before
    assert ids(Shop(shop.path).search("mug", user="u"))[0] == "mug-c"
    (shop.path / "settings.toml").unlink()
    assert shop.build().events == 1


def test_a_full_disk_is_a_plain_error_and_harms_nothing(shop, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = sorted([*snapshots(shop), *(shop.path / "tables").iterdir()])
    monkeypatch.setattr(os, "fsync", full)
    for action in (shop.build, lambda: shop.import_catalog(CATALOG[1:])):
        with pytest.raises(ShopError, match="No space left"):
            action()
    assert sorted([*snapshots(shop), *(shop.path / "tables").iterdir()]) == before
    assert stored(shop, "catalog").height == len(CATALOG)


def test_a_second_build_is_refused_while_one_runs(shop):
    def build_too(*_):
        with pytest.raises(ShopError, match="Another build"):
            Shop(shop.path).build()

    assert shop.build(build_too).snapshot == shop.search().snapshot


def test_any_cut_or_missing_file_of_a_snapshot_is_noticed_and_a_build_mends_it(shop):
    files = sorted(path for path in snapshots(shop)[0].rglob("*") if path.is_file() and path.name != "format")
    for path in files:
        whole = path.read_bytes()
        path.write_bytes(whole[:-1])
        with pytest.raises(ShopError, match=r"is damaged .* Build again"):
            shop.search()
        path.write_bytes(whole)
    files[0].unlink()
    with pytest.raises(ShopError, match="is damaged"):
        shop.search()
    shop.build()
    assert ids(shop.search("oak desk")) == ["0042"]


@pytest.mark.parametrize(("version", "cause"), [("99", "a newer"), ("0", "an older"), ("", "is damaged")])
def test_a_snapshot_in_another_format_is_not_opened(shop, version, cause):
    (snapshots(shop)[0] / "format").write_text(version)
    with pytest.raises(ShopError, match=cause):
        shop.search()


def test_a_shop_from_a_newer_release_is_neither_read_nor_written(shop):
    with closing(sqlite3.connect(shop.path / "shop.db")) as database, database:
        database.execute("UPDATE manifest SET body = ?", [b'{"format": 99, "catalog": 5}'])
    for action in (shop.search, shop.build, lambda: shop.import_catalog(CATALOG)):
        with pytest.raises(ShopError, match="a newer Floorwalker"):
            action()
    assert len(snapshots(shop)) == len(list((shop.path / "tables").iterdir())) == 1


@pytest.mark.parametrize("pattern", ["shop.db*", "tables/*"])
def test_damaged_data_is_a_plain_error(shop, pattern):
    for path in shop.path.glob(pattern):
        path.write_bytes(b"spoilt" * 1000)
    with pytest.raises(ShopError, match=pattern.rstrip("/*")):
        shop.build()


def test_a_lost_database_does_not_let_an_import_remove_the_tables(shop):
    for path in shop.path.glob("shop.db*"):
        path.unlink()
    tables = list((shop.path / "tables").iterdir())
    with pytest.raises(ShopError, match=r"shop\.db is missing"):
        shop.import_events([event("view", "42")])
    assert list((shop.path / "tables").iterdir()) == tables


def test_only_its_owner_can_enter_a_new_shop(tmp_path):
    Shop(tmp_path / "shop").import_catalog(CATALOG)
    assert stat.S_IMODE((tmp_path / "shop").stat().st_mode) == 0o700
