"""Kept builds: listing, pruning, rolling back, and what damage and failure leave standing."""

import errno
import os
import shutil
from datetime import UTC, datetime

import numpy as np
import pytest
from shop.samples import CATALOG, event, files_with, ids

from floorwalker import InputError, Shop, ShopError
from floorwalker.search.answers import answer


def folders(shop):
    return sorted((shop.path / "snapshots").iterdir())


def served_folder(shop):
    return shop.path / "snapshots" / shop._folder.log.manifest().snapshots[-1]


def names(shop):
    return [info.name for info in shop.snapshots()]


def bought(shop, **who):
    return set(ids(found)) if not (found := shop.recommend(kind="buy-again", **who)).fallback else set()


def test_the_old_snapshot_is_served_until_the_new_one_is_whole(shop):
    reader, seen = Shop(shop.path), set()
    old = reader.search().snapshot
    report = shop.build(lambda *_: seen.update([reader.search().snapshot, Shop(shop.path).search().snapshot]))
    assert seen == {old}
    assert reader.search().snapshot == report.snapshot != old
    newest, older = shop.snapshots()
    assert (newest.name, newest.served, older.name, older.served) == (report.snapshot, True, old, False)
    assert (newest.ranker, newest.reason, newest.products) == (report.ranker, report.reason, 6)
    assert newest.built > older.built


@pytest.mark.slow
def test_old_builds_and_leftovers_are_pruned_but_not_the_owners_files_nor_the_build_rolled_back_to(shop):
    (shop.path / "settings.toml").write_text("builds_kept = 2")
    (shop.path / "snapshots" / "20250101-000000-0123abcd").mkdir()  # as a killed build leaves it
    (shop.path / "snapshots" / "notes").mkdir()
    (good,) = names(shop)
    shop.build()
    assert shop.rollback().name == good
    newest = shop.build().snapshot
    assert names(shop) == [newest, good]
    assert [path.name for path in folders(shop)][2:] == ["notes"]


def test_a_rollback_has_the_old_models_and_todays_catalog_and_histories(shop):
    first, other = shop.search().snapshot, Shop(shop.path)
    shop.import_catalog([{"id": "rug", "title": "Wool rug"}, *CATALOG[:0:-1]])  # renumbered, and the desk is gone
    chosen = [event("click", "mug-b", user=f"u{n}", query="gift", search_id=str(n)) for n in range(9)]
    shop.import_events(
        [*chosen, event("purchase", "rug", visitor="v"), event("purchase", "42", 1, visitor="v", user="u")]
    )
    shop.build()
    shop.record([event("purchase", "shirt", 2, user="u")])
    shop.update_products([{"id": "42", "price": 1}, {"id": "mat", "title": "Wool mat"}])
    assert ids(other.search("gift")) == ["mug-b"]

    assert shop.rollback().name == first
    for opened in (shop, other, Shop(shop.path)):
        assert (opened.search().snapshot, ids(opened.search("gift"))) == (first, [])
        assert (set(ids(opened.search("wool"))), ids(opened.search("oak"))) == ({"rug", "mat"}, [])
        assert opened.search("lamp").hits[0].fields["price"] == 1
        assert (bought(opened, user="u"), bought(opened, visitor="v")) == ({"rug", "42", "shirt"}, {"rug"})
    with pytest.raises(InputError, match="none to roll back to"):
        shop.rollback()
    assert shop.rollback(names(shop)[0]).served and ids(other.search("gift")) == ["mug-b"]


@pytest.mark.slow
def test_a_rollback_undoes_synonyms_but_does_not_show_a_column_that_was_made_private(shop):
    (shop.path / "settings.toml").write_text('public = ["supplier"]\nsearchable = ["supplier"]')
    shop.build()
    (shop.path / "settings.toml").write_text('synonyms = [["mug", "beaker"]]')
    shop.build()
    shop.rollback()
    assert shop.search("beaker").total == shop.search("zanzibar").total == 0
    assert "supplier" not in shop.search("mug").hits[0].fields
    assert files_with(shop.path / "snapshots", "anzibar") == []


def test_a_rollback_needs_a_kept_build(shop):
    with pytest.raises(InputError, match=f"no build '../tables' is kept. The kept ones are {names(shop)[0]}"):
        shop.rollback("../tables")


def test_no_kept_build_brings_an_erased_shopper_back_or_keeps_their_id_past_the_next_build(shop):
    theirs = {"user": "customer-to-forget", "visitor": "browser-to-forget"}
    asked = event("click", "42", query="engravedforjane", search_id="s", **theirs)
    shop.record([asked, event("purchase", "42", **theirs), event("purchase", "mug-c", user="other")])
    knew_them = shop.build().snapshot
    shop.build()
    shop.erase_user(theirs["user"])
    shop.rollback(knew_them)
    assert bought(shop, user=theirs["user"]) == bought(Shop(shop.path), visitor=theirs["visitor"]) == set()
    assert files_with(shop.path / "snapshots", "to-forget") and files_with(shop.path / "snapshots", "engravedforjan")

    shop.build()
    assert files_with(shop.path, "to-forget") == files_with(shop.path, "engravedforjan") == []
    shop.rollback(knew_them)
    assert (bought(shop, user=theirs["user"]), bought(shop, user="other")) == (set(), {"mug-c"})


@pytest.mark.slow
def test_a_shopper_who_starts_afresh_does_not_get_their_old_taste_from_an_earlier_build(shop):
    shop.record([event("purchase", "42", user="u"), event("purchase", "mug-c", user="other")])
    shop.build()
    before = shop._follower.view().snapshot.histories.owners.number("u:u")
    shop.erase_user("u")
    shop.record([{"event": "purchase", "item": "0042", "user": "u"}])
    shop.build()
    shop.rollback()
    snapshot = shop._follower.view().snapshot
    assert snapshot.histories.owners.number("u:u") >= len(snapshot.learned.factors.user_vectors)
    assert not np.any(snapshot.learned.factors.user_vectors[before])
    assert bought(shop, user="u") == {"0042"}


@pytest.mark.slow
def test_an_experiments_build_is_kept_and_is_as_current_as_the_served_one(shop):
    (shop.path / "settings.toml").write_text("builds_kept = 1")
    (first,) = names(shop)
    shop.experiments.start("models", treatment={"snapshot": first})
    shop.record([event("purchase", "42", user="u"), event("purchase", "42", user="gone")])
    shop.build()
    shop._follower.view(first)
    shop.import_catalog([{"id": "rug", "title": "Wool rug", "price": 3}], merge=True)
    shop.update_products([{"id": "mat", "title": "Wool mat", "price": 2}, {"id": "rug", "price": 1}])
    shop.record([event("purchase", "mat", user="u")])
    shop.erase_user("gone")
    shop.rules.add({"kind": "hide", "items": ["mug-a"]})

    shop.answer = lambda request: answer(shop._follower.view(first), request)
    found = shop.search("wool", sort="price")
    assert (found.snapshot, ids(found), ids(shop.search("mug"))) == (first, ["rug", "mat"], ["mug-b", "mug-c"])
    assert (bought(shop, user="u"), bought(shop, user="gone")) == ({"42", "mat"}, set())
    shop.experiments.stop("models")
    assert [shop.build().snapshot] == names(shop) == [shop.search().snapshot]


def test_a_failed_build_changes_nothing_loses_no_event_and_says_why(shop):
    before = folders(shop)
    shop.record([event("click", "mug-c", user="u")])
    (shop.path / "settings.toml").write_text('public = ["colour"]')
    with pytest.raises(InputError, match="'colour' public, but the catalog has no such column") as raised:
        shop.build()
    status = Shop(shop.path).build_status()
    assert (folders(shop), status.state, status.error) == (before, "failed", str(raised.value))
    assert ids(Shop(shop.path).search("mug", user="u"))[0] == "mug-c"


def test_a_second_build_is_refused_while_one_runs_and_anyone_can_see_how_far_it_is(shop):
    def build_too(stage, done, total):
        status = Shop(shop.path).build_status()
        assert (status.state, status.stage) == ("running", stage)
        for again in (shop.build, shop.start_build):
            with pytest.raises(ShopError, match="Another build"):
                again()

    report = shop.build(build_too)
    status = Shop(shop.path).build_status()
    assert (status.state, status.report, status.error) == ("done", report, None)
    assert status.started < status.finished <= datetime.now(UTC)


def test_a_full_disk_is_a_plain_error_and_harms_nothing(shop, monkeypatch, caplog):
    def full(path, *_, **__):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = folders(shop)
    with monkeypatch.context() as patch:
        patch.setattr(np, "save", full)
        with pytest.raises(ShopError, match="No space left"):
            shop.build()
        with pytest.raises(ShopError, match=r"is stored, but could not be served yet.*No space left"):
            shop.import_catalog([{"id": "rug", "title": "Wool rug"}], merge=True)
        assert (ids(shop.search("oak desk")), folders(shop)) == (["0042"], before)
        assert "No space left" in caplog.text
    assert ids(Shop(shop.path).search("rug")) == ["rug"]


def test_any_cut_or_missing_file_of_a_snapshot_is_noticed_and_a_build_mends_it(shop):
    files = sorted(filter(os.path.isfile, served_folder(shop).rglob("*")))
    for path in files:
        whole = path.read_bytes()
        path.write_bytes(whole[:-1])
        with pytest.raises(ShopError, match=r"is damaged .* Build again"):
            shop.search()
        path.write_bytes(whole)
    files[0].unlink()
    shop.import_catalog(CATALOG)
    assert "is damaged" in shop.snapshots()[0].problem
    assert [shop.build().snapshot] == names(shop)
    assert ids(shop.search("oak desk")) == ["0042"]


@pytest.mark.slow
@pytest.mark.parametrize(("version", "cause"), [("99", "a newer"), ("0", "an older"), (None, "is damaged")])
def test_a_new_snapshot_that_will_not_open_leaves_the_old_one_serving_until_a_rollback(shop, version, cause, caplog):
    reader = Shop(shop.path)
    old = reader.search().snapshot
    shop.build()
    if version:
        (served_folder(shop) / "format").write_text(version)
    else:
        shutil.rmtree(served_folder(shop) / "index")
    shop.update_products([{"id": "42", "price": 1}])
    found = reader.search("lamp")
    assert (found.snapshot, found.hits[0].fields["price"], cause in caplog.text) == (old, 1, True)
    with pytest.raises(ShopError, match=cause):
        Shop(shop.path).search()
    assert Shop(shop.path).rollback().name == old == Shop(shop.path).search().snapshot


@pytest.mark.slow
def test_a_flipped_bit_is_found_before_a_build_is_rolled_back_to(shop):
    newest = shop.build().snapshot
    (path,) = (folder / "index/postings/columns.npy" for folder in folders(shop) if folder != served_folder(shop))
    path.write_bytes(path.read_bytes()[:-1] + b"\x40")
    with pytest.raises(ShopError, match=r"is damaged \(index/postings/columns.npy has changed"):
        shop.rollback()
    assert shop.search().snapshot == newest
