from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwalker import InputError
from floorwalker.data.table import Table, column_name

INSTANT = datetime(2025, 6, 15, 15, 6, 40)  # 1,750,000,000 seconds after 1970


def column(*cells):
    return Table.of_records([{"cell": cell, "filler": 1} for cell in cells], "sheet")


@pytest.mark.parametrize(
    "cell",
    [
        *(1_750_000_000 * 1000**power for power in range(4)),
        *(str(1_750_000_000 * 1000**power) for power in range(4)),
        1_750_000_000.0,
        "1750000000.000",
        "2025-06-15T15:06:40Z",
        "2025-06-15 15:06:40",
        "2025-06-15 15:06:40.000000 UTC",
        "2025-06-15T17:06:40+02:00",
        "2025-06-15 10:06:40 -0500",
        "2025-06-15 17:06:40+02",
        "2025/06/15 15:06:40",
        "15.06.2025 15:06:40",
        "15/06/2025 15:06:40",
        "6/15/2025 3:06:40 PM",
        "15 Jun 2025 15:06:40",
        "June 15, 2025 15:06:40",
        "Sun, 15 Jun 2025 15:06:40 GMT",
        INSTANT,
        INSTANT.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=9))),
        np.datetime64(INSTANT, "ns"),
    ],
)
def test_every_spelling_of_a_time_is_one_instant(cell):
    assert column(cell).time("cell").to_list() == [INSTANT]


def test_time_units_may_be_mixed_in_one_column():
    cells = 1_750_000_000, "1750000000000", "2025-06-15T15:06:40Z", None
    assert column(*cells).time("cell").to_list() == [INSTANT, INSTANT, INSTANT, None]


def test_typed_times_are_turned_to_utc():
    frame = pl.DataFrame({"zoned": [INSTANT], "day": [date(2025, 6, 15)]})
    frame = frame.with_columns(pl.col("zoned").dt.cast_time_unit("ms").dt.convert_time_zone("Asia/Tokyo"))
    table = Table.of(frame, "frame")
    assert (table.time("zoned")[0], table.time("day")[0]) == (INSTANT, datetime(2025, 6, 15))


@pytest.mark.parametrize("cell", [5, 45823.63, 20250615, "1.75E+12", "yesterday", "2025-02-30", True])
def test_what_is_not_a_time_is_refused(cell):
    with pytest.raises(InputError, match=r"sheet, row 1: cell .* is not a time"):
        column(cell).time("cell")


def test_one_date_settles_the_order_of_day_and_month_for_its_column():
    assert column("01/02/2025", "13/02/2025").time("cell")[0] == datetime(2025, 2, 1)
    assert column("01/02/2025", "02/13/2025").time("cell")[0] == datetime(2025, 1, 2)


@pytest.mark.parametrize("cells", [["01/02/2025"], ["01/02/2025", "13/02/2025", "02/13/2025"]])
def test_an_unsettled_date_is_not_guessed(cells):
    with pytest.raises(InputError, match="row 1: cell '01/02/2025' is ambiguous"):
        column(*cells).time("cell")


@given(st.datetimes(datetime(1990, 1, 1), datetime(2100, 1, 1)))
def test_times_survive_being_written_out(time):
    micros = (time - datetime(1970, 1, 1)) // timedelta(microseconds=1)
    assert column(time.isoformat(), str(time), str(micros)).time("cell").to_list() == [time] * 3


@pytest.mark.parametrize(
    "cell",
    [
        *[1234.5, Decimal("1234.50"), "1234.5", "1,234.50", "1234,5", "1.234,50", "1 234,50", "1'234.50", "$1,234.50"],
        *["1.234,50 €", "1234.50 USD", " 1234.5 ", "1\u00a0234,50\u00a0zł", "1.2345e3"],
    ],
)
def test_every_spelling_of_a_number(cell):
    assert column(cell).number("cell", large=True).to_list() == [1234.5]


@pytest.mark.parametrize("cell", ["1,299", "1.299", "1.299 €"])
def test_a_mark_before_three_digits_is_read_as_its_column_shows(cell):
    with pytest.raises(InputError, match="is ambiguous"):
        column(cell, "35").number("cell", large=True)
    by_point, by_comma = (column(cell, other).number("cell", large=True)[0] for other in ("35.5", "35,5"))
    assert (by_point, by_comma) == ((1299, 1.299) if "," in cell else (1.299, 1299))


def test_typed_and_small_numbers_are_never_ambiguous():
    assert column(1.299).number("cell", large=True)[0] == 1.299
    assert column("4.333").number("cell")[0] == 4.333


def test_a_float32_keeps_the_digits_it_was_written_with():
    frame = pl.DataFrame({"price": pl.Series([19.99, 1.299], dtype=pl.Float32)})
    assert Table.of(frame, "frame").number("price", large=True).to_list() == [19.99, 1.299]


@pytest.mark.parametrize("cell", ["free", "inf", float("inf"), "12-15", "1,2,3", True])
def test_what_is_not_a_number_is_refused(cell):
    with pytest.raises(InputError, match=r"row 2: cell .* is not a number"):
        column(None, cell).number("cell")


def test_flags():
    cells = [True, "TRUE", "yes", "In stock", 3, False, "No", "sold out", 0, "-2", None, "NULL"]
    assert column(*cells).flag("cell").to_list() == [True] * 5 + [False] * 5 + [None] * 2
    with pytest.raises(InputError, match="'soon' is neither true nor false"):
        column("soon").flag("cell")


@pytest.mark.parametrize("header", ["group_id", "Group ID", " GROUP_ID ", "group-id", "groupId", "GroupID"])
def test_header_spellings(header):
    assert column_name(header) == "group_id"


def test_prices_of_many_countries():
    cells = ["kr 99", "Rs. 499", "1,23,456.00", "1500円", "990 руб.", "12,-", "CHF 12.–", "12,- €", "R$ 5", "JP¥7"]
    assert column(*cells).number("cell", large=True).to_list() == [99, 499, 123456, 1500, 990, 12, 12, 12, 5, 7]
    with pytest.raises(InputError, match="is not a number"):
        column("99¢").number("cell", large=True)


def test_flags_of_excel_in_other_languages_and_of_what_can_be_ordered():
    cells = "WAHR", "VRAI", "onbackorder", "FALSCH", "FAUX", "Unavailable"
    assert column(*cells).flag("cell").to_list() == [True] * 3 + [False] * 3
