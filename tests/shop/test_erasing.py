import pytest
from shop.samples import START, event, files_with, ids, stored

from floorwalker import InputError, Shop
from floorwalker.data.changes import Page

USER, BROWSER = "customer-to-forget", "browser-to-forget"
THEIRS = [
    event("purchase", "mug-b", 0, visitor=BROWSER),
    event("purchase", "42", 1, visitor=BROWSER, user=USER),
    event("search", None, 2, user=USER, query="mug"),
]
OTHERS = [event("purchase", "mug-c", user="other"), event("purchase", "0042", visitor=USER), event("view", "42")]
PAGE = Page(search_id="s", time=START, user=USER, query="mug", total=0, ranker="text", snapshot="", shown=[])


def is_known(shop, **who):
    return not shop.recommend(kind="buy-again", **who).fallback


@pytest.fixture(params=["recorded", "built"])
def shop(shop, request):
    shop.record(THEIRS + OTHERS)
    shop.log_pages([PAGE])
    if request.param == "built":
        shop.build()
    assert is_known(shop, user=USER) and is_known(shop, visitor=BROWSER)
    return shop


def test_the_user_and_their_browser_are_forgotten_at_once_and_nobody_else(shop):
    assert Shop(shop.path).erase_user(USER) == 4
    for opened in (shop, Shop(shop.path)):
        assert not is_known(opened, user=USER) and not is_known(opened, visitor=BROWSER)
        assert is_known(opened, user="other") and is_known(opened, visitor=USER)
    assert (stored(shop, "events").height, stored(shop, "pages").height) == (len(OTHERS), 0)
    assert len(list((shop.path / "tables").iterdir())) == 3  # the catalog, events and pages, and no older copy
    assert [name for name in files_with(shop.path, BROWSER) if name.startswith("shop.db")] == []
    assert shop.erase_user(USER) == 0


def test_the_next_snapshot_does_not_hold_them(shop):
    shop.erase_user(USER)
    snapshot = shop.path / "snapshots" / shop.build().snapshot
    assert files_with(snapshot, BROWSER) == [] != files_with(snapshot, "u:other")


def test_old_events_do_not_bring_them_back_but_they_may_start_afresh(shop):
    shop.erase_user(USER)
    assert shop.import_events(THEIRS + OTHERS).erased == shop.record(THEIRS).erased == len(THEIRS)
    shop.log_pages([PAGE])  # shown just before the erasure, and written just after
    assert stored(shop, "pages").is_empty()
    shop.record([{"user": USER, "event": "purchase", "item": "0042"}])
    assert ids(shop.recommend(user=USER, kind="buy-again")) == ["0042"]


def test_an_erasure_during_a_build_holds(shop):
    shop.build(lambda stage, done, total: shop.erase_user(USER))
    assert not is_known(shop, user=USER)


@pytest.mark.parametrize("user", [None, "", 7])
def test_a_user_must_be_named(original, user):
    with pytest.raises(InputError, match="user"):
        original.erase_user(user)
