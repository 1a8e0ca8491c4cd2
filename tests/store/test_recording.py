from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import pytest
from shop.samples import event, ids, stored
from store.checks import soon

from floorwalker import InputError, Shop


def first_mug(shop, **who):
    return shop.search("mug", **who).hits[0].id


def test_an_event_changes_that_shoppers_next_search_in_every_process(shop):
    other = Shop(shop.path)
    assert first_mug(other, user="u") == "mug-a"
    assert shop.record([{"user": "u", "event": "click", "item": "mug-c"}]).added == 1
    assert first_mug(shop, user="u") == first_mug(Shop(shop.path), user="u") == "mug-c"
    assert soon(lambda: first_mug(other, user="u") == "mug-c")
    assert first_mug(other) == first_mug(other, user="someone") == first_mug(other, visitor="u") == "mug-a"
    assert not other.recommend(user="u").fallback


def test_a_retry_counts_once_even_after_a_build(shop):
    click = {"event_id": "e1", "user": "u", "event": "click", "item": "mug-c"}
    reports = [shop.record([click, click]), shop.record([click]), shop.build() and shop.record([click])]
    assert [(report.added, report.repeated) for report in reports] == [(1, 1), (0, 1), (0, 1)]
    assert stored(shop, "events").height == 1


def test_an_export_of_recorded_events_adds_nothing(shop):
    events = [event("view", "42", user="u", price=35.5, position=2), event("cart", "42", event_id="e1")]
    shop.record(events)
    assert shop.import_events(events).repeated == 2


def test_a_live_event_that_repeats_an_imported_one_is_not_added(shop):
    events = [event("view", "42", user="u", price=35.5, position=2), event("cart", "42", event_id="e1")]
    shop.record([event("view", "0042")])  # this process has now seen the shop as it was before the import
    Shop(shop.path).import_events(events)
    report = shop.record([events[0] | {"sender": "elsewhere"}, {"event_id": "e1", "event": "cart", "item": "42"}])
    assert (report.added, report.repeated) == (0, 2)


def test_an_unknown_item_is_kept_and_counted(shop):
    report = shop.record([event("view", "DK-1"), event("view", "gone"), event("search", query="desk")])
    assert (report.added, report.unmatched) == (3, 1)


def test_a_batch_is_stored_whole_or_not_at_all(shop):
    with pytest.raises(InputError, match="events, row 2: event 'tap'"):
        shop.record([event("click", "42"), event("tap", "42")])
    assert shop.record([]).added == stored(shop, "events").height == 0


@pytest.mark.parametrize(
    ("events", "cause"),
    [(event("view", "42"), "a list of objects"), (None, "a list of objects"), (repeat({}), "at most 100,000")],
)
def test_what_is_not_a_batch_is_refused(original, events, cause):
    with pytest.raises(InputError, match=cause):
        original.record(events)


def test_logging_in_brings_the_visitors_history_before_and_after_a_build(shop):
    shop.record([event("purchase", "mug-b", 0, visitor="v"), event("purchase", "42", 1, visitor="v", user="first")])
    shop.record([event("purchase", "0042", 2, visitor="v", user="second")])
    for _ in range(2):
        bought = [
            set(ids(shop.recommend(kind="buy-again", **who)))
            for who in ({"user": "first"}, {"user": "second"}, {"visitor": "v"})
        ]
        assert bought == [{"mug-b", "42"}, {"0042"}, {"mug-b"}]
        shop.build()


def test_a_click_between_pages_neither_repeats_nor_skips_a_product(shop):
    first = shop.search("mug", user="u", limit=1)
    shop.record([{"user": "u", "event": "click", "item": "mug-c"}])
    for opened, search_id in ((shop, None), (Shop(shop.path), first.search_id)):
        rest = opened.search("mug", user="u", offset=1, search_id=search_id)
        assert ids(first) + ids(rest) == ["mug-a", "mug-b", "mug-c"]


def test_no_event_is_lost_or_doubled_while_builds_and_searches_run(shop):
    def shopper(user):
        opened = Shop(shop.path)
        for number in range(15):
            opened.record([event("purchase", "mug-c", number, user=user)])
            assert first_mug(opened, user=user) == "mug-c"

    with ThreadPoolExecutor() as pool:
        shoppers = [pool.submit(shopper, user) for user in "abc"]
        shop.build()
        shop.build()
    assert [done.exception() for done in shoppers] == [None] * 3
    assert shop.build().events == 45


def test_searching_logs_nothing(shop):
    shop.search("mug", user="u")
    assert stored(shop, "pages").is_empty()
