"""Ways to look into a shop's store."""

import time

import polars as pl
from shop.samples import START

from floorwalker.data.changes import Page, Placement
from floorwalker.data.events import COLUMNS


def frame(events):
    return pl.from_dicts(events, schema=COLUMNS)


def page(search_id="s", **fields):
    shown = [Placement("42", 1, 35.5), Placement("0042", 2, None, True)]
    defaults = {"time": START, "query": "mug", "total": 2, "ranker": "text", "snapshot": "first", "shown": shown}
    return Page(search_id=search_id, **defaults | fields)


def traces_of(text, folder):
    """The files that hold a text, as it is or compressed in a table."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return [path.name for path in files if text.encode() in _readable(path)]


def _readable(path):
    return pl.read_parquet(path).write_ndjson().encode() if path.suffix == ".parquet" else path.read_bytes()


def soon(condition):
    """On PostgreSQL another process hears of a change at its next poll."""
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()
