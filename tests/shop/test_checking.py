import pytest
from shop.samples import CATALOG, event

from floorwalker import Shop
from floorwalker.build.pipeline import LATER_SHARE, LEAST_SEARCHES
from floorwalker.data.health import Bot, Share
from floorwalker.shop import checking
from floorwalker.shop.diagnosis import NAM
from floorwalker.store.folder import Folder
from floorwalker.store.tables import open_tables


def checked(folder, events, catalog=CATALOG):
    Shop(folder).import_data(catalog, events)
    return Shop(folder).check()


def ready(health):
    return {model.name for model in health.models if model.ready}


def test_what_matches_and_what_joins(tmp_path):
    log = [
        event("click", "42", 5, user="u", search_id="s"),  # before its search in the file
        event("search", None, 0, user="u", search_id="s", query="lamp"),
        event("click", "DK-1", 9, user="u"),
        event("purchase", "42", 86_400, user="u"),
        event("purchase", "SH-M", 86_400, user="u"),
        event("click", "gone", 0, search_id="unseen"),
    ]
    health = checked(tmp_path, log)
    assert (health.matched, health.unmatched, health.identified) == (Share(4, 5), {"gone": 1}, Share(5, 6))
    assert (health.clicks_joined, health.purchases_joined, health.searches) == (Share(2, 3), Share(1, 2), 1)
    assert ready(health) == {"Text search and spelling", "Recommendations (MERR_SVD++)", "Bought together"}
    assert "4 of 5 (80%) events with an item match" in next(f.text for f in health.findings if not f.ok)
    assert "--items" in health.advice[0]


def test_a_shop_with_only_a_catalog_or_only_events(tmp_path):
    assert checked(tmp_path / "a", None).advice[0].startswith("Events")
    health = checked(tmp_path / "b", [event("view", "42", user="u")], None)
    assert (ready(health), health.advice[0][:9]) == (set(), "A catalog")


def test_bots_are_told_from_keen_shoppers_and_from_logs_without_clocks(tmp_path):
    log = [event("view", "42", n / 2, visitor="crawler") for n in range(100)]
    log += [event("search", None, n * 300, user="monitor", query="desk") for n in range(201)]
    log += [event("click", "42", n * 20, user="keen") for n in range(150)]
    log += [event("view", "42", 0, user="dated", event_id=str(n)) for n in range(100)]
    assert checked(tmp_path, log).bots == [
        Bot("monitor", None, 201, "201 searches and no click"),
        Bot(None, "crawler", 100, "100 searches, clicks and views in one minute"),
    ]


@pytest.mark.parametrize("who", ["a buyer", "an upload"])
def test_quick_shoppers_who_are_people(tmp_path, who):
    log = [event("cart", "42", n / 2, user="quick") for n in range(100)]
    if who == "a buyer":
        log.append(event("purchase", "42", 99, user="quick"))
    else:
        log += [event("view", "42", n / 100, user=f"u{n // 2}") for n in range(10)]
    assert checked(tmp_path, log).bots == []


def test_a_long_log_is_checked_in_parts_and_beside_a_writer(tmp_path, monkeypatch):
    log = [event("view", "0042", n / 2, visitor="crawler") for n in range(100)]
    for n in range(30):
        who = {"visitor": f"v{n}", "user": f"u{n // 2}"}
        log += [event("search", None, 99 * n, query="lamp", visitor=f"v{n}"), event("click", "42", 99 * n + 9, **who)]
        log += [event("purchase", item, 99 * n + 50, **who) for item in ("42", "mug-a", "gone")]
    whole = checked(tmp_path / "whole", log)
    assert (whole.shoppers, whole.searches, whole.bot_count) == (16, 30, 1)
    assert "15 shoppers acted on 2 products, 90 times." in [model.reason for model in whole.models]  # and no crawler

    monkeypatch.setattr(checking, "PART_EVENTS", 100)
    shop = Shop(tmp_path / "parts")
    shop.import_data(CATALOG, log[:150])
    with open_tables(Folder(shop.path)):
        shop.record(log[150:])
        assert shop.check() == whole
    assert not (shop.path / "checking").exists()


def test_the_ranker_is_ready_at_the_builds_own_threshold(tmp_path):
    enough = round(LEAST_SEARCHES / LATER_SHARE)
    log = [event("click", "42", n, user=f"u{n}", search_id=str(n), query="lamp") for n in range(enough)]
    short = checked(tmp_path, log[1:])
    assert (NAM in ready(short), any("A longer log" in advice for advice in short.advice)) == (False, True)
    assert NAM in ready(checked(tmp_path, log))
