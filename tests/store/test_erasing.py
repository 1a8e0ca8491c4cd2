import csv
from pathlib import Path

import pytest
from shop.samples import event, ids, stored
from store.checks import page, soon, traces_of

from floorwalker import InputError, Shop
from floorwalker.data.clock import wall_clock
from floorwalker.store import rejected
from floorwalker.store.folder import Folder

USER, BROWSER = "customer-to-forget", "browser-to-forget"
THEIRS = [
    event("purchase", "mug-b", 0, visitor=BROWSER),
    event("purchase", "42", 1, visitor=BROWSER, user=USER),
    event("search", None, 2, user=USER, query="mug"),
]
OTHERS = [event("purchase", "mug-c", user="other"), event("purchase", "0042", visitor="other"), event("view", "42")]
PAGE = page(user=USER)


def is_known(shop, **who):
    return not shop.recommend(kind="buy-again", **who).fallback


@pytest.fixture
def visited(shop):
    shop.record(THEIRS + OTHERS)
    shop.log_pages([PAGE])
    assert is_known(shop, user=USER) and is_known(shop, visitor=BROWSER)
    return shop


@pytest.mark.parametrize("built", [False, True])
def test_the_user_and_their_browser_are_forgotten_at_once_and_nobody_else(visited, built):
    if built:
        visited.build()
    assert Shop(visited.path).erase_user(USER) == 4
    assert soon(lambda: not is_known(visited, user=USER))
    for opened in (visited, Shop(visited.path)):
        assert not is_known(opened, user=USER) and not is_known(opened, visitor=BROWSER)
        assert is_known(opened, user="other") and is_known(opened, visitor="other")
    assert (stored(visited, "events").height, stored(visited, "pages").height) == (len(OTHERS), 0)
    assert visited.erase_user(USER) == 0
    if built:
        visited.build()  # snapshots hold histories until then
    assert traces_of("to-forget", visited.path.parent) == [] != traces_of("other", visited.path.parent)


def test_users_and_visitors_are_separate_namespaces(visited):
    assert (visited.erase_visitor(USER), visited.erase_user(BROWSER)) == (0, 0)
    assert visited.erase_visitor("other") == 1
    assert is_known(visited, user="other") and not is_known(visited, visitor="other")


def test_a_visitor_takes_all_that_their_browser_did_whoever_was_logged_in(visited):
    assert visited.erase_visitor(BROWSER) == 2
    assert not is_known(visited, visitor=BROWSER) and not is_known(visited, user=USER)
    assert traces_of(BROWSER, visited.path.parent) == []
    for report in (visited.import_events(THEIRS), visited.record(THEIRS)):
        assert (report.erased, report.repeated) == (2, 1)


def test_another_customer_of_the_same_browser_keeps_their_own_events(visited):
    spouse = [event("purchase", "0042", 5, user="spouse", visitor=BROWSER)]
    visited.record(spouse)
    visited.erase_user(USER)
    assert is_known(visited, user="spouse")
    assert visited.import_events(spouse).erased == 0


def test_old_events_do_not_bring_them_back_but_they_may_start_afresh(visited):
    late = {"user": USER, "event": "purchase", "item": "mug-a", "time": wall_clock()}
    retried = {"user": USER, "event": "purchase", "item": "mug-a", "event_id": "has-no-time"}
    visited.record([retried])
    visited.erase_user(USER)
    assert visited.import_events(THEIRS + OTHERS).erased == visited.record(THEIRS).erased == len(THEIRS)
    assert visited.record([late, retried]).added == 0
    visited.log_pages([PAGE])  # shown just before the erasure, and written just after
    assert traces_of("to-forget", visited.path.parent) == []
    assert stored(visited, "pages").is_empty()
    visited.record([{"user": USER, "event": "purchase", "item": "0042"}])
    assert ids(visited.recommend(user=USER, kind="buy-again")) == ["0042"]


def test_no_copy_stays_in_a_database_whose_rows_have_moved(embedded):
    for batch in range(4):
        events = [event("view", "42", 500 * batch + n, user=USER if n % 7 == 0 else f"u{n}") for n in range(500)]
        embedded.record(events)
    embedded.erase_user("u1")
    embedded.erase_user(USER)
    assert traces_of(USER, embedded.path) == []


def test_an_erasure_during_a_build_holds(visited):
    other = Shop(visited.path)
    visited.build(lambda stage, done, total: done or other.erase_user(USER))
    assert not is_known(visited, user=USER)


def test_rows_that_could_not_be_imported_forget_them_too(embedded):
    theirs = [[USER, "", "42", ""], ["", BROWSER, "42", ""], ["", "", "", f'{{"user":"{USER}", "event": click']]
    others = [["other", BROWSER, "42", ""], [f"{USER}-not", "", USER, ""], ["", "", "", "line\nbreak, é"]]
    rows = [["user", "visitor", "item", "rejected_text"], *others]
    (path := embedded.path / "rejected" / "events-1.csv").parent.mkdir()

    def saved_again(forget):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows + theirs)
        forget()
        with path.open(newline="", encoding="utf-8") as file:
            return list(csv.reader(file))

    embedded.record(THEIRS)
    assert saved_again(lambda: embedded.erase_user(USER)) == rows
    assert saved_again(lambda: rejected.forget_erased(Folder(embedded.path), path)) == rows


def test_an_import_does_not_save_an_erased_shoppers_bad_rows_again(embedded):
    events = [*THEIRS, *OTHERS, event("tap", "42", user=USER), event("tap", "42", user="other")]
    saved = embedded.import_events(events).unusable.saved
    assert USER in Path(saved).read_text()
    embedded.erase_user(USER)
    embedded.import_events(events)
    assert traces_of("to-forget", embedded.path) == [] and "other" in Path(saved).read_text()


@pytest.mark.parametrize("who", ["user", "visitor"])
@pytest.mark.parametrize("name", [None, "", 7])
def test_a_shopper_must_be_named(original, who, name):
    with pytest.raises(InputError, match=who):
        getattr(original, f"erase_{who}")(name)


def test_a_saved_row_forgets_an_id_that_pandas_padded(embedded, tmp_path):
    rows = ["2025-01-13,view,42,", "2025-01-13,view,42,8675309.0", "soon,view,42,8675309.0"]
    (tmp_path / "log.csv").write_text("\n".join(["time,event,item,user", *rows]))
    saved = Path(embedded.import_events(tmp_path / "log.csv").unusable.saved)
    assert embedded.erase_user("8675309") == 2
    assert "8675309" not in saved.read_text()


def test_an_id_with_blanks_around_it_is_erased_as_it_was_recorded(shop):
    shop.record([event("view", "42", user="ann "), event("view", "42", visitor=" tab"), event("view", "42")])
    assert (shop.erase_user("ann "), shop.erase_visitor(" tab"), stored(shop, "events").height) == (1, 1, 1)


def test_what_a_killed_job_left_goes_too_but_a_running_ones_stays(embedded):
    (left := embedded.path / "building").mkdir()
    (left / "part").write_text(USER)
    with Folder(embedded.path).scratch("checking") as running:
        embedded.erase_user(USER)
        assert running.exists() and not left.exists()
