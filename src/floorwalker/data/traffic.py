"""What shoppers searched for, and what came of it. A rate is None where there is nothing to divide by."""

from datetime import date, datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from floorwalker.data.spreadsheet import to_csv

MAX_DAYS = 731
MAX_ROWS = 100_000

TableName = Literal["series", "top_queries", "no_results", "no_clicks", "rewrites"]


class TrafficRequest(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    days: Annotated[int, Meta(ge=1, le=MAX_DAYS)] = 30
    until: date | None = None  # the last day; by default that of the newest event
    timezone: Annotated[str, Meta(max_length=64)] = "UTC"
    limit: Annotated[int, Meta(ge=1, le=MAX_ROWS)] = 20  # rows in each list of queries


class Figures(msgspec.Struct, kw_only=True):
    """Of some searches. What a search led to counts at the time of the search."""

    searches: int
    shoppers: int
    click_rate: float | None  # the share of searches that led to a click
    conversion: float | None  # and to a purchase
    no_results_rate: float | None
    revenue: float


class Period(Figures, kw_only=True):
    start: datetime  # with the offset of the time zone asked for
    p50_ms: float | None
    p95_ms: float | None


class QueryFigures(Figures, kw_only=True):
    query: str


class Rewrite(QueryFigures, kw_only=True):
    rewritten: str
    active: bool  # whether the shop still rewrites the query so


class Latency(msgspec.Struct, kw_only=True):
    """Of every search page that the server answered, keystrokes and later pages included."""

    pages: int
    p50_ms: float
    p95_ms: float
    p99_ms: float


class Traffic(msgspec.Struct, kw_only=True):
    since: date
    until: date  # inclusive
    timezone: str
    step: Literal["hour", "day"]
    totals: Figures
    shop_revenue: float  # of all purchases in these days, whether a search led to them or not
    unpriced: int  # purchases that add nothing to revenue, since neither they nor the catalog gave a price
    latency: Latency | None
    series: list[Period]  # oldest first, with no gaps
    top_queries: list[QueryFigures]
    no_results: list[QueryFigures]  # of the searches that found nothing and were not redirected
    no_clicks: list[QueryFigures]  # queries that found products, of which none was ever chosen
    rewrites: list[Rewrite]

    def csv(self, table: TableName) -> bytes:
        """One of the lists, for a spreadsheet."""
        kind = {"series": Period, "rewrites": Rewrite}.get(table, QueryFigures)
        names = sorted(kind.__struct_fields__, key=lambda name: name not in ("start", "query", "rewritten"))
        return to_csv(names, ([getattr(row, name) for name in names] for row in getattr(self, table)))
