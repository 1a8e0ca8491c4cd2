"""The part of the tables that a report needs, read into memory."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

import polars as pl

from floorwalker.data.catalog import ALIASES
from floorwalker.data.clock import wall_clock
from floorwalker.store.tables import Tables

NAMING = "id", "group_id", "sku", "barcode", ALIASES  # the columns by which an event may name a product


@dataclass(frozen=True)
class Excerpt:
    events: pl.DataFrame  # with one impression for each page, which is enough to tell that it was not empty
    pages: pl.DataFrame  # without their products
    catalog: pl.DataFrame  # its names and prices

    @classmethod
    def read(cls, tables: Tables, start: datetime, end: datetime) -> Self:
        within, is_impression = pl.col("time").is_between(start, end, "left"), pl.col("event") == "impression"
        stored = tables.events().filter(within)
        page = "time", "event", "search_id", "user", "visitor", "query"
        actions = stored.filter(~is_impression & (pl.col("event") != "rating")).drop("event_id", "position", "rating")
        impressions = stored.filter(is_impression).select(page).unique()
        events = pl.concat([actions, impressions], how="diagonal")
        catalog = tables.scan_catalog().select(pl.selectors.by_name(*NAMING, "price", require_all=False))
        return cls(*pl.collect_all([events, tables.pages().filter(within).drop("shown", "filters", "sort"), catalog]))


def newest_time(tables: Tables) -> datetime:
    """The shop's "now"."""
    times = pl.concat(table.select(pl.max("time")) for table in (tables.events(), tables.pages()))
    return times.max().collect().item() or wall_clock()


def logins_before(tables: Tables, end: datetime) -> pl.DataFrame:
    """(`user`, `visitor`, `time`): when each pair was first seen together."""
    both = pl.concat(
        table.select("user", "visitor", "time").drop_nulls() for table in (tables.events(), tables.pages())
    )
    return both.filter(pl.col("time") < end).group_by("user", "visitor").agg(pl.min("time")).collect()
