"""Other tools' logs give the right events, which join into the right searches in any order."""

import gzip
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readers import exports
from readers.exports import GA4, UBI, ga4
from readers.reading import events_of, joined, written

from floorwalker import InputError, Shop
from floorwalker.data.insights import insights_rows
from floorwalker.readers import delimited, json_records

PLANTED = {("parka", "a", 1, True, False, False), ("parka", "b", 2, True, True, True)}


@pytest.mark.parametrize("log", ["GA4", "UBI", "METARANK"])
@settings(max_examples=5)
@given(st.data())
def test_a_log_joins_in_any_order_and_over_any_files(tmp_path_factory, log, data):
    folder, rows = tmp_path_factory.mktemp("log"), data.draw(st.permutations(getattr(exports, log)))
    cut = data.draw(st.integers(1, len(rows) - 1))
    written(folder, gzip.compress(written(folder, rows[:cut], "one").read_bytes()), "one")
    written(folder, rows[cut:], "two")
    events, problems = events_of(folder)
    assert (joined(events), problems) == ((PLANTED, 0), [])


@pytest.mark.parametrize(
    ("log", "added", "skipped"),
    [
        ("GA4", 5, {"page_view": 1}),
        ("UBI", 6, {"page_exit": 1}),
        ("METARANK", 5, {"item": 2, "user": 1}),
        ("INSIGHTS", 2, {"Hits Viewed": 1}),
    ],
)
def test_a_second_import_adds_nothing_and_other_rows_are_counted(tmp_path, log, added, skipped):
    shop, path = Shop(tmp_path / "shop"), written(tmp_path, getattr(exports, log))
    first, second = shop.import_events(path), shop.import_events(path)
    assert (first.added, first.skipped, second.added, second.repeated) == (added, skipped, 0, added)


def test_ga4_purchases_from_json_and_from_parquet(tmp_path):
    pl.read_ndjson(path := written(tmp_path, GA4)).write_parquet(tmp_path / "table")
    events, _ = events_of(path)
    assert events.equals(events_of(tmp_path / "table")[0])
    assert events.select("time", "visitor", "order_id", "quantity", "price").row(-1) == (
        datetime(2025, 1, 13, 9, 30, 50), "17.29", "77", 2, 1.299,
    )  # fmt: skip


def test_ga4_intraday_and_daily_tables_overlap_and_purchases_repeat(tmp_path):
    shop = Shop(tmp_path)
    shop.import_events(GA4[:4])
    daily = [row | {"user_id": "u"} for row in GA4]
    reloaded = ga4("purchase", 900, "b", transaction_id="77")
    two_sizes = ga4("purchase", 990, "b", "b", transaction_id="78")
    report = shop.import_events([*daily, reloaded, two_sizes])
    assert (report.added, report.repeated) == (3, 5)


def test_ga4_lists_that_are_not_search_results_join_no_search():
    related = {"item_id": "c", "item_list_name": "You may also like"}
    rows = [*GA4, ga4("view_item_list", 8, related), ga4("select_item", 9, related)]
    assert joined(events_of(rows)[0]) == (PLANTED, 1)
    told = events_of(rows, search_lists=["you may also like"])[0]
    assert joined(told) == ({("parka", "c", 1, True, True, False)}, 1)


def test_ga4_results_logged_before_their_search_join_it_by_their_page():
    page = {"page_location": "https://shop.example/search?q=Red+parka#top", "item_list_name": "Grid"}
    first = [{"item_id": item, "item_list_index": str(place)} for place, item in enumerate("ab")]  # from 0
    rows = [
        ga4("view_search_results", 0, search_term="mug"),
        ga4("view_item_list", 10, *first, **page),
        ga4("view_search_results", 11, search_term="red parka"),
        ga4("view_item_list", 12, "c", visitor="another", item_list_name="Search results"),
    ]
    shown = {("red parka", "a", 1, True, False, False), ("red parka", "b", 2, True, False, False)}
    assert joined(events_of(rows)[0]) == (shown, 0)


def test_ga4_events_of_one_batch_keep_their_order():
    rows = [ga4("view_search_results", 0, search_term="mug"), ga4("select_item", 0, "a")]
    rows += [ga4("view_search_results", 0, search_term="kite")]
    rows = [row | {"batch_event_index": str(index)} for index, row in enumerate(rows)]
    assert joined(events_of(rows[::-1])[0]) == ({("mug", "a", None, False, True, False)}, 0)


def test_a_ubi_query_with_no_time_takes_that_of_its_first_event(tmp_path):
    queries = [UBI[0] | {"timestamp": None}, {"query_id": "q2", "user_query": "mug"}]
    paths = [written(tmp_path, queries, "queries"), written(tmp_path, [{"_source": row} for row in UBI[1:]], "events")]
    events, problems = events_of(paths)
    assert (joined(events), events["time"][0]) == ((PLANTED, 0), datetime(2025, 1, 13, 9, 30, 1))
    assert problems == ["row 2: the time is empty"]


@pytest.mark.parametrize("unit", [0.001, 1, 1000])
def test_insights_in_bodies_or_alone_and_in_any_unit_of_time(tmp_path, unit):
    body, alone = exports.INSIGHTS
    events, _ = events_of(written(tmp_path, [body, alone | {"timestamp": round(alone["timestamp"] * unit)}]))
    assert events.select(
        "event", "visitor", "search_id", "item", "position", "price", pl.col("time").dt.second()
    ).rows() == [
        ("click", "c", "q1", "b", 2, None, 5),
        ("purchase", "c", "q1", "b", None, 9.5, 50),
    ]


def test_one_bad_record_costs_only_itself(tmp_path):
    path = written(tmp_path, [GA4[1], GA4[2] | {"items": "a"}, ga4("view_item", 3, "a", {})])
    path.write_text(path.read_text() + '{"event_name": "purch')
    events, problems = events_of(path)
    assert events["event"].to_list() == ["search", "view"]
    assert sorted(problem[:22] for problem in problems) == [
        "row 2: Expected `array", "row 3: event 'view' ne", "row 4: this is not one",
    ]  # fmt: skip


def test_a_table_of_orders_needs_only_its_names(tmp_path):
    path = written(tmp_path, "Orders, June\nCreated at;Email;Lineitem sku;user\n15.06.2025 17:00;u;0042;clerk\n")
    columns = {"time": "Created at", "user": "email", "item": "Lineitem SKU"}
    events, _ = events_of(path, columns=columns, event="purchase", time_zone="Europe/Berlin")
    assert events.select("time", "user", "event", "item").rows() == [
        (datetime(2025, 6, 15, 15), "u", "purchase", "0042")
    ]


def test_other_names_for_events_are_told():
    rows = [{"time": "2025-01-01", "event": name, "item": "a"} for name in ("AddToCart", "view")]
    assert "--event-name" in events_of(rows)[1][0]
    assert events_of(rows, event_names={"addtocart": "cart"})[0]["event"].to_list() == ["cart", "view"]


@pytest.mark.parametrize("settling", [0, 200])
def test_a_long_log_is_settled_by_a_row_in_any_batch(tmp_path, monkeypatch, settling):
    monkeypatch.setattr(delimited, "BLOCK", 2000)
    rows = ["01/02/2025;view;a;1.299\n"] * 200
    with pytest.raises(InputError, match="--dates day-first"):
        events_of(written(tmp_path, "time;event;item;price\n" + "".join(rows)))
    with pytest.raises(InputError, match="--decimal ,"):
        events_of(tmp_path / "file", dates="month-first")
    told, _ = events_of(tmp_path / "file", dates="month-first", decimal=".")
    rows.insert(settling, "13/02/2025;view;a;9,5\n")
    shown, _ = events_of(written(tmp_path, "time;event;item;price\n" + "".join(rows)))
    assert set(told.select("time", "price").rows()) == {(datetime(2025, 1, 2), 1.299)}
    assert set(shown.select("time", "price").rows()) == {(datetime(2025, 2, 1), 1299), (datetime(2025, 2, 13), 9.5)}


def test_ga4_orders_with_no_real_id_are_not_taken_for_one(tmp_path):
    orders = [ga4("purchase", number, "b", visitor=f"v{number}", transaction_id="undefined") for number in range(3)]
    assert Shop(tmp_path).import_events(orders).added == 3


def test_a_folder_is_read_with_the_folders_in_it(tmp_path):
    for name, item in {"one": "a", "day=2/part": "b", ".trash/old": "c", "_temporary/part": "d"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        written(tmp_path, f"time,event,item\n2025-01-13,view,{item}\n", name)
    assert sorted(events_of(tmp_path)[0]["item"]) == ["a", "b"]


def test_ids_that_pandas_padded_are_read_alike_in_every_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 50)
    rows = "time,event,item,user\n2025-01-13,view,a,\n" + "2025-01-13,view,a,42.0\n" * 100
    assert set(events_of(written(tmp_path, rows))[0]["user"]) == {None, "42"}


def test_an_empty_shard_is_passed_over_but_an_empty_log_is_a_mistake(tmp_path):
    written(tmp_path, gzip.compress(b""), "0")
    with pytest.raises(InputError, match="the file is empty"):
        events_of(tmp_path)
    written(tmp_path, GA4, "1")
    written(tmp_path, b"", "2")
    assert events_of(tmp_path)[0].height == 5


@pytest.mark.parametrize(("cell", "order"), [("6/15/25 15:06", "month-first"), ("15.06.25 15:06", "day-first")])
def test_a_year_of_two_digits_asks_for_the_order(tmp_path, cell, order):
    path = written(tmp_path, f"time,event,item\n{cell},view,a\n")
    with pytest.raises(InputError, match="--dates"):
        events_of(path)
    assert events_of(path, dates=order)[0]["time"].to_list() == [datetime(2025, 6, 15, 15, 6)]


def test_a_return_in_a_table_of_orders_is_no_purchase(tmp_path):
    orders = written(tmp_path, "time,item,quantity\n2025-01-13,a,2\n2025-01-14,a,-1\n2025-01-14,b,\n")
    events, problems = events_of(orders, event="purchase")
    assert events["quantity"].to_list() == [2, None] and problems[0].startswith("row 3: quantity '-1' is negative")


def test_a_code_that_was_wrapped_for_a_spreadsheet_is_unwrapped(tmp_path):
    rows = "".join(f"2025-01-13,view,{item}\n" for item in ('="0042"', '"=""007"""', '\'="x"'))
    assert events_of(written(tmp_path, "time,event,item\n" + rows))[0]["item"].to_list() == ["0042", "007", '="x"']


def test_ga4_lines_give_the_same_once_the_format_is_known(tmp_path, monkeypatch):
    rows = [*GA4, GA4[2] | {"items": "a"}, {"_source": GA4[2]}, *GA4]
    path = written(tmp_path, written(tmp_path, rows).read_text().replace("\n", "\n\n", 3))
    whole, problems = events_of(path)
    monkeypatch.setattr(json_records, "BLOCK", 1500)
    in_blocks, found = events_of(path)
    assert in_blocks.equals(whole) and found == problems and problems[0].startswith(f"row {len(GA4) + 4}: Expected")


def test_an_insights_event_is_known_again_however_a_warehouse_wrote_it(tmp_path):
    sent = {"eventType": "conversion", "eventSubtype": "purchase", "userToken": "v", "authenticatedUserToken": "u"}
    sent |= {"objectIDs": ["7"], "objectData": [{"price": "9.5"}]}
    shop, noon = Shop(tmp_path), 1740830400000
    shop.import_events(insights_rows(sent, datetime(2025, 3, 1, 12, 0, 1), None))  # as the server stores it
    written_again = sent | {"objectIDs": [7], "objectData": [{"price": 9.5}], "timestamp": noon}
    report = shop.import_events([written_again, written_again | {"timestamp": noon + 3_600_000}])
    assert (report.added, report.repeated) == (1, 1)
