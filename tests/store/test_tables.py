from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shop.samples import START, event, stored
from store.checks import frame, page, traces_of

from floorwalker import InputError, Shop
from floorwalker.data.changes import Event, Page, ProductChange
from floorwalker.data.requests import SearchRequest
from floorwalker.shop.upkeep import upkeep
from floorwalker.store import identities, log, tables
from floorwalker.store.intake import Counts
from floorwalker.store.manifest import SMALL_PARTS, Part, crowded
from floorwalker.store.tables import current_catalog, open_tables, read_tables

DAY = 86_400


def view(number, **columns):
    return event("view", "42", number, **columns)


def add(folder, *batches):
    with open_tables(folder) as opened:
        return opened.add_events(map(frame, batches))


@pytest.fixture
def tiny_limits(monkeypatch):
    monkeypatch.setattr(tables, "EVENTS", replace(tables.EVENTS, full=16))
    monkeypatch.setattr(tables, "FOLDED_AT_ONCE", 7)
    monkeypatch.setattr(identities, "IDENTITIES_AT_ONCE", 10)


def test_the_first_of_each_event_is_kept_in_order_however_the_work_is_cut(shop, folder, tiny_limits):
    numbers = np.random.default_rng(0).integers(0, 120, 200).tolist()
    events = [view(place, event_id=f"e{n}") if n % 2 else view(n, user="u") for place, n in enumerate(numbers)]
    firsts = [each for place, each in enumerate(events) if numbers.index(numbers[place]) == place]
    shop.record(events[:30])
    before = len(set(numbers[:30]))
    counts = add(folder, events[30:33], [], events[33:150], events[150:])
    assert counts == Counts(added=len(firsts) - before, repeated=170 - len(firsts) + before)
    assert stored(shop, "events").equals(frame(firsts))
    assert add(folder, events) == Counts(repeated=200)
    assert shop.record(events).repeated == 200


def test_an_import_that_fails_after_its_last_batch_leaves_nothing(shop, folder, tiny_limits):
    def batches():
        yield frame([view(number, user="half-imported") for number in range(40)])
        raise InputError("No good")

    with pytest.raises(InputError, match="No good"), open_tables(folder) as opened:
        opened.add_events(batches())
    assert traces_of("half-imported", shop.path.parent) == []
    assert shop.record([view(0, user="half-imported")]).added == 1


def test_an_event_that_is_recorded_while_it_is_imported_is_stored_once(shop, folder):
    with open_tables(folder) as opened:
        opened.add_events([frame([view(1)])])
        assert shop.record([view(1), view(2)]).added == 2
    assert stored(shop, "events").equals(frame([view(1), view(2)]))


def test_files_and_log_stay_small_with_no_build(shop, folder, monkeypatch):
    monkeypatch.setattr(log, "KEPT", dict.fromkeys(log.KEPT, 5))
    for number in range(14):
        shop.record([view(number), event("impression", "42", number)])
        folder.log.append([page(str(number), user="u")])
        upkeep(folder)
    assert len(list(folder.tables.glob("2*"))) <= 1 + 3 * SMALL_PARTS
    assert len(folder.log.read(0, folder.log.last(), [Event, Page])) == 15
    assert [shown.search_id for shown in folder.log.latest_pages("u", None, 2)] == ["13", "12"]
    assert (stored(shop, "events").height, stored(shop, "pages").height) == (28, 14)
    assert shop.record([view(number) for number in range(14)]).repeated == 14


def test_only_the_last_change_of_the_same_columns_stays_in_the_log(shop, folder):
    for price in (1, 2):
        shop.update_products([{"id": "shirt", "price": price}, {"id": "shirt-s", "price": price + 10}])
        shop.update_products([{"id": "shirt", "in_stock": price == 2}])
        upkeep(folder)
    changes = [change for _, change in folder.log.read(0, folder.log.last(), [ProductChange])]
    assert [change.values for change in changes] == [{"price": 2}, {"price": 12}, {"in_stock": True}]
    assert Shop(shop.path).search("shirt", filters={"size": "S"}).hits[0].fields["price"] == 12


def test_a_page_that_is_logged_again_after_a_lost_answer_is_stored_once(shop, folder):
    folder.log.append([page(), page(), page(time=START + timedelta(seconds=1))])
    assert stored(shop, "pages")["shown"].list.len().to_list() == [2, 2]


def test_merging_rewrites_a_row_only_a_few_times():
    parts, written = [], 0
    for number in range(3000):
        parts.append(Part(str(number), 1, 0))
        while small := crowded(parts, 1000):
            rows = sum(part.rows for part in small)
            parts, written = (
                [*(part for part in parts if part not in small), Part(f"{number}+", rows, 0)],
                written + rows,
            )
        assert len(parts) <= SMALL_PARTS + 3
    assert written < 3000 * 12


DIGESTS = st.lists(st.tuples(st.sampled_from([0, 1, 2**63, 2**64 - 1]), st.integers(0, 3), st.just(0)))


@given(DIGESTS.filter(len), DIGESTS)
def test_digests_that_begin_alike_are_told_apart(held, wanted):
    records = np.array(held, identities.RECORD)
    records = records[identities.order(records)]
    assert records[~identities.repeats(records)].tolist() == sorted(set(held))
    assert identities.holds(records, np.array(wanted, identities.RECORD)).tolist() == [each in held for each in wanted]


def test_identities_are_the_same_in_every_release():
    assert identities.identity("e1").hex() == "2d9a4acfbf8d668e07d0867c"
    assert identities.identity((1, "u", None, 0.5)).hex() == "3b0bbb55183db82f11014c39"


def test_readers_neither_wait_for_a_writer_nor_trip_over_a_replaced_file(shop, folder):
    add(folder, [view(0, user="u"), view(1)])
    folder.log.append([ProductChange("42", {"price": 1.0})])
    with open_tables(folder), ThreadPoolExecutor() as other:
        assert other.submit(read_tables, folder, lambda read: read.events().collect()).result().height == 2
        catalog, position = other.submit(current_catalog, folder).result()
        assert (catalog.filter(pl.col("id") == "42")["price"].item(), position) == (1.0, folder.log.last())

    def read_slowly(read):
        events = read.events()
        shop.erase_user("u")
        return events.collect()

    assert read_tables(folder, read_slowly).height == 1


def test_a_reader_gets_what_a_busy_writer_has_not_folded(shop, folder):
    add(folder, [view(0)])
    with open_tables(folder), ThreadPoolExecutor() as other:
        shop.record([view(1)])
        shop.log_pages([shop.show(SearchRequest(query="shoes")).page])
        read = other.submit(read_tables, folder, lambda read: pl.collect_all([read.events(), read.pages()]))
        assert [table.height for table in read.result()] == [2, 1]


class TestRetention:
    OLD, NEW = view(0, user="long-ago"), [view(10 * DAY + 5, user="u"), view(40 * DAY + 60)]

    def keep(self, shop, folder, days):
        (shop.path / "settings.toml").write_text(f"retention_days = {days}" if days else "")
        upkeep(folder)

    def test_it_is_off_by_default(self, shop, folder):
        shop.record([self.OLD, {"event": "view", "item": "42"}])
        upkeep(folder)
        assert stored(shop, "events").height == 2

    def test_age_is_counted_in_whole_days_from_the_newest_event(self, shop, folder):
        shop.record([self.OLD, *self.NEW])
        folder.log.append([page(user="long-ago"), page(time=START + timedelta(20))])
        self.keep(shop, folder, 30)
        assert stored(shop, "events").equals(frame(self.NEW)) and stored(shop, "pages").height == 1
        assert traces_of("long-ago", folder.tables) == []
        assert Shop(shop.path).recommend(user="long-ago", kind="for-you").fallback

    def test_expired_events_stay_out_until_it_is_switched_off(self, shop, folder):
        add(folder, [self.OLD, *self.NEW])
        self.keep(shop, folder, 30)
        assert add(folder, [self.OLD, *self.NEW]) == Counts(repeated=2, expired=1)
        assert shop.record([self.OLD]).expired == 1
        self.keep(shop, folder, None)
        assert add(folder, [self.OLD, *self.NEW]) == Counts(added=1, repeated=2)

    def test_a_build_applies_it(self, embedded):
        embedded.record([self.OLD, *self.NEW])
        (embedded.path / "settings.toml").write_text("retention_days = 30")
        assert embedded.build().events == 2
