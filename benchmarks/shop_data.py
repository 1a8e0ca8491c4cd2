"""The benchmark data, as the shop benchmarks read it."""

from pathlib import Path

import polars as pl

from floorwalker.build.pipeline import Builder
from floorwalker.data.activity import Activity
from floorwalker.data.catalog import clean_catalog
from floorwalker.data.events import COLUMNS, clean_events
from floorwalker.data.settings import Settings
from floorwalker.data.table import Table
from floorwalker.readers import read_table
from floorwalker.search.view import View


def read_catalog(task: Path) -> pl.DataFrame:
    return read_table(task / "catalog.csv").frame


def builder_of(catalog: pl.DataFrame, events: pl.DataFrame | None = None) -> Builder:
    log = pl.DataFrame(schema=COLUMNS) if events is None else clean_events(Table.of(events, "events"))
    catalog = clean_catalog(Table.of(catalog, "catalog"))
    return Builder(catalog, Activity.of(catalog, log), Settings())


def view_of(catalog: pl.DataFrame, events: pl.DataFrame | None = None) -> View:
    """A shop in memory, with the untrained ranking."""
    builder = builder_of(catalog, events)
    return View(builder.snapshot(builder.activity, ""))
