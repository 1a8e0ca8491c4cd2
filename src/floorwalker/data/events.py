"""Events: what shoppers did, one row each, in our own columns."""

from datetime import timedelta

import polars as pl

from floorwalker.data.clock import micros, wall_clock
from floorwalker.data.errors import InputError
from floorwalker.data.history import STRENGTHS
from floorwalker.data.table import TIME, Table

KINDS = ["search", "impression", *STRENGTHS]
COLUMNS: dict[str, pl.DataType] = {
    "event_id": pl.String(),
    "time": TIME,
    "user": pl.String(),
    "visitor": pl.String(),
    "event": pl.String(),
    "search_id": pl.String(),
    "query": pl.String(),
    "item": pl.String(),
    "position": pl.Int32(),
    "rating": pl.Float64(),
    "order_id": pl.String(),
    "quantity": pl.Float64(),
    "price": pl.Float64(),
    "sender": pl.String(),
}
CLOCK_SKEW = timedelta(minutes=10)
MAX_POSITION = 1_000_000
MAX_RATING = 100
MAX_TEXT = 512  # characters in a field of a live event, as in a request
_RENAME = "Say which it is with --event-name THEIRS=OURS"


def clean_events(table: Table) -> pl.DataFrame:
    """A log, with every column in its type. Columns that are not ours are left out, and so are unusable rows."""
    if table.frame.columns:  # an empty list of records has none
        table.require("event", "time")
    times = table.time("time")
    table.refuse(times.is_null(), "the time is empty")
    table.refuse_rounded("event_id", "user", "visitor", "search_id", "item", "order_id")
    events = _clean(table, times)
    table.refuse(events["quantity"] < 0, "is negative. A return must not be learned from as a purchase", "quantity")
    return table.usable(events)


def clean_live_events(table: Table) -> pl.DataFrame:
    """Events as they happen: one without a time happened now, and a field that is not ours is a mistake."""
    table.require("event")
    if unknown := [name for name in table.frame.columns if name not in COLUMNS]:
        raise InputError(f"{table.source}: {unknown[0][:60]!r} is not one of the fields {', '.join(COLUMNS)}")
    events = _clean(table, table.time("time").fill_null(wall_clock()))
    for name in table.frame.columns:
        if COLUMNS[name] == pl.String and name != "event":
            table.refuse(events[name].str.len_chars() > MAX_TEXT, f"is longer than {MAX_TEXT} characters", name)
    return events


def _clean(table: Table, times: pl.Series) -> pl.DataFrame:
    """Checks of absent columns are skipped, since for one live event each check costs more than the write."""
    if "time" in table:
        table.refuse(times.to_physical() > micros(wall_clock() + CLOCK_SKEW), "is in the future", "time")
    kinds = table.text("event").str.to_lowercase()
    table.refuse(kinds.is_null(), "the event is empty")
    table.refuse(~kinds.is_in(KINDS), f"is not one of {', '.join(KINDS)}{table.hint(_RENAME)}", "event")
    # NULL or NA is a missing value where the event needs none, and a real item or query where it does.
    is_search = kinds == "search"
    items, queries = table.ids("item", may_be_missing=is_search), table.text("query")
    if "query" in table:
        queries = queries.zip_with(is_search, table.optional_text("query"))
    positions, ratings = table.number("position"), table.number("rating")
    if items.has_nulls():
        table.refuse(~is_search & items.is_null(), "needs an item", "event")
    table.refuse((kinds == "rating") & ratings.is_null(), "needs a rating", "event")
    if "rating" in table:
        table.refuse(ratings.abs() > MAX_RATING, f"is beyond {MAX_RATING}", "rating")
    if "position" in table:
        is_position = (positions % 1 == 0) & (positions >= 0) & (positions <= MAX_POSITION)
        table.refuse(~is_position, "is not a place in a list", "position")
    columns = [times, kinds, items, positions.cast(pl.Int32, strict=False), ratings, queries]
    columns += [table.ids(name) for name in ("event_id", "user", "visitor", "search_id", "order_id", "sender")]
    columns += [table.number("quantity"), table.number("price", large=True)]
    return pl.DataFrame(sorted(columns, key=lambda column: list(COLUMNS).index(column.name)))
