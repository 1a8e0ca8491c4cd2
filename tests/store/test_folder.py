import resource
import shutil
import sqlite3
import stat
from contextlib import closing, contextmanager

import pytest
from shop.samples import CATALOG, event, ids, stored

from floorwalker import Shop, ShopError
from floorwalker.store.database import Busy
from floorwalker.store.folder import Folder

EVENTS = [event("view", "42", number, user=f"u{number}") for number in range(3000)]


def files(shop):
    return sorted(path for name in ("tables", "snapshots") for path in (shop.path / name).rglob("*"))


@contextmanager
def no_room():
    """The kernel refuses every write past a file's first kilobyte."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1024, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_is_a_plain_error_and_harms_nothing(embedded, tmp_path):
    shop = embedded
    shop.record([event("purchase", "mug-c", user="u")])
    before = files(shop)
    for action in (
        lambda: shop.record(EVENTS),
        lambda: shop.update_products([{"id": "42", "price": 1}]),
        lambda: shop.import_data(CATALOG[1:], EVENTS),
        lambda: shop.erase_user("u"),
        lambda: shop.backup(tmp_path / "copy"),
        lambda: shop.export(tmp_path / "copy"),
        shop.build,
    ):
        with pytest.raises(ShopError, match=r"File too large|disk full"), no_room():
            action()
    with no_room():
        assert ids(shop.search("mug", user="u"))[0] == "mug-c"
    assert files(shop) == before and list(tmp_path.iterdir()) == [shop.path]
    assert (stored(shop, "catalog").height, stored(shop, "events").height) == (len(CATALOG), 1)
    assert shop.record(EVENTS).added == len(EVENTS)


def test_a_shop_from_a_newer_release_is_neither_read_nor_written(shop, folder):
    shop.record(EVENTS[:1])
    before = files(shop)
    with folder.log.database.transaction(writes=True) as connection:
        connection.exec_driver_sql("UPDATE state SET format = 99")
    for action in (
        Shop(shop.path).search,
        shop.build,
        lambda: shop.import_catalog(CATALOG),
        lambda: shop.record(EVENTS),
    ):
        with pytest.raises(ShopError, match="a newer Floorwalker"):
            action()
    assert files(shop) == before


@pytest.mark.parametrize("harm", ["one bit", "cut", "missing"])
def test_a_damaged_table_is_named_and_never_copied_or_built_from(embedded, tmp_path, harm):
    embedded.import_events(EVENTS[:50])
    for path in list((embedded.path / "tables").iterdir()):
        whole, before = path.read_bytes(), files(embedded)
        path.unlink()
        if harm != "missing":
            path.write_bytes(whole[:-1] if harm == "cut" else whole[:40] + bytes([whole[40] ^ 1]) + whole[41:])
        with pytest.raises(ShopError, match=f"{path.name} is (damaged|missing). Restore a backup"):
            embedded.backup(tmp_path / "copy")
        with pytest.raises(ShopError, match=path.name):
            embedded.build() if path.suffix == ".parquet" else embedded.import_events(EVENTS[:60])
        assert ids(Shop(embedded.path).search("oak desk")) == ["0042"]
        path.write_bytes(whole)
        assert files(embedded) == before


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "is missing"), (b"", "is empty"), (b"spoilt" * 999, "is damaged")]
)
def test_a_lost_database_does_not_let_an_import_remove_the_tables(embedded, content, cause):
    for path in embedded.path.glob("shop.db*"):
        path.unlink()
    if content is not None:
        (embedded.path / "shop.db").write_bytes(content)
    before = files(embedded)
    with pytest.raises(ShopError, match=rf"shop\.db.* {cause}. Restore a backup"):
        embedded.import_events(EVENTS[:1])
    assert files(embedded) == before


def test_a_damaged_entry_of_the_log_is_a_plain_error(embedded):
    embedded.record(EVENTS[:1])
    with closing(sqlite3.connect(embedded.path / "shop.db")) as database, database:
        database.execute("UPDATE changes SET body = ? WHERE kind = 'event'", [b'{"type":"eve\xff'])
    for action in (Shop(embedded.path).search, embedded.build):
        with pytest.raises(ShopError, match=r"shop\.db is damaged"):
            action()


def test_an_older_database_does_not_remove_the_newer_tables(embedded, tmp_path):
    old = Shop(embedded.backup(tmp_path / "old").path)
    embedded.import_data(CATALOG[1:], EVENTS[:5])
    shutil.rmtree(old.path / "tables")
    newer = set(shutil.copytree(embedded.path / "tables", old.path / "tables").iterdir())
    with pytest.raises(ShopError, match="is missing"):
        old.build()
    assert set((old.path / "tables").iterdir()) == newer


def test_a_lock_is_held_against_others_until_it_is_let_go(folder):
    other = Folder(folder.path)
    with folder.lock("build"):
        with pytest.raises(Busy), other.lock("build", blocking=False):
            pass
        with other.lock("schedule", blocking=False):
            pass
    with other.lock("build", blocking=False):
        pass


def test_only_its_owner_can_enter_a_new_shop(tmp_path):
    Shop(tmp_path / "shop").import_catalog(CATALOG)
    assert stat.S_IMODE((tmp_path / "shop").stat().st_mode) == 0o700
