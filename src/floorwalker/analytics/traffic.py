"""The traffic report: figures over time, and the queries that deserve attention."""

from collections.abc import Callable
from datetime import timedelta
from functools import cache

import polars as pl

from floorwalker.analytics.journeys import Journeys
from floorwalker.analytics.window import Window
from floorwalker.data.activity import PURCHASE_WINDOW
from floorwalker.data.clock import micros
from floorwalker.data.traffic import Figures, Latency, Period, QueryFigures, Rewrite, Traffic

# Read on both sides of a window: a search in it may sell later, and a sale in it may come from an earlier search.
MARGIN = timedelta(microseconds=PURCHASE_WINDOW)
REWRITES_TRIED = 1000  # queries; each is put to the shop, so this bounds the report's time

Rewriter = Callable[[str], str | None]

_had_page = ~pl.col("redirected")  # a shopper who was sent elsewhere had nothing to click
FIGURES = {
    "searches": pl.len(),
    "shoppers": pl.col("shopper").drop_nulls().n_unique(),
    "click_rate": pl.when(_had_page).then("clicked").mean(),
    "conversion": pl.when(_had_page).then("bought").mean(),
    "no_results_rate": pl.mean("empty"),
    "revenue": pl.sum("revenue").round(2),
}


def traffic_of(journeys: Journeys, window: Window, limit: int, rewrite: Rewriter) -> Traffic:
    """`rewrite` says what the shop makes of a query today."""
    within = pl.col("time").is_between(micros(window.start), micros(window.end), "left")
    searches, purchases = journeys.searches.filter(within), journeys.purchases.filter(within)
    timed = journeys.pages.filter(within).drop_nulls(["query", "ms"]).select("time", "ms")
    found = searches.filter(_had_page & ~pl.col("empty").fill_null(False))
    return Traffic(
        since=window.since,
        until=window.until,
        timezone=window.zone.key,
        step=window.step,
        totals=Figures(**searches.select(**FIGURES).row(0, named=True)),
        shop_revenue=round(float(purchases["amount"].sum()), 2),
        unpriced=purchases["amount"].null_count(),
        latency=Latency(**timed.select(pages=pl.len(), **_ms(50, 95, 99)).row(0, named=True)) if timed.height else None,
        series=_series(searches, timed, window),
        top_queries=_queries(searches, limit),
        no_results=_queries(searches.filter("empty"), limit),
        no_clicks=_queries(found.join(searches.filter("clicked"), on="query", how="anti"), limit),
        rewrites=_rewrites(searches, limit, cache(rewrite)),
    )


def _ms(*percentiles: int) -> dict[str, pl.Expr]:
    return {f"p{n}_ms": pl.col("ms").cast(pl.Float64).quantile(n / 100, "linear").round(2) for n in percentiles}


def _series(searches: pl.DataFrame, timed: pl.DataFrame, window: Window) -> list[Period]:
    starts = window.period_starts()
    edges = pl.Series([micros(start) for start in starts])

    def by_period(frame: pl.DataFrame, figures: dict[str, pl.Expr]) -> pl.DataFrame:
        return frame.group_by(period=edges.search_sorted(frame["time"], "right") - 1).agg(**figures)

    periods = (
        pl.select(period=pl.int_range(len(starts), dtype=pl.get_index_type()))
        .join(by_period(searches, FIGURES), on="period", how="left")
        .join(by_period(timed, _ms(50, 95)), on="period", how="left")
        .with_columns(pl.col("searches", "shoppers", "revenue").fill_null(0))
        .sort("period")
        .drop("period")
    )
    return [Period(start=window.local(start), **row) for start, row in zip(starts, periods.to_dicts(), strict=True)]


def _most_frequent(searches: pl.DataFrame, by: list[str], limit: int) -> pl.DataFrame:
    order = [-pl.col("len").cast(pl.Int64), *by]
    chosen = searches.group_by(by).len().bottom_k(limit, by=order)
    figures = searches.join(chosen, on=by, how="semi").group_by(by).agg(**FIGURES)
    return figures.sort(-pl.col("searches").cast(pl.Int64), *by)


def _queries(searches: pl.DataFrame, limit: int) -> list[QueryFigures]:
    return [QueryFigures(**row) for row in _most_frequent(searches, ["query"], limit).to_dicts()]


def _rewrites(searches: pl.DataFrame, limit: int, rewrite: Rewriter) -> list[Rewrite]:
    """An imported log does not say what was rewritten, so its commonest queries stand as they would be today."""
    imported = _most_frequent(searches.filter(~pl.col("served")), ["query"], REWRITES_TRIED)["query"]
    today = pl.Series([rewrite(query) for query in imported], dtype=pl.String)
    as_today = pl.col("query").replace_strict(imported, today, default=None, return_dtype=pl.String)
    rewritten = searches.with_columns(rewritten=pl.when("served").then("rewritten").otherwise(as_today))
    rows = _most_frequent(rewritten.drop_nulls("rewritten"), ["query", "rewritten"], min(limit, REWRITES_TRIED))
    return [Rewrite(**row, active=rewrite(row["query"]) == row["rewritten"]) for row in rows.to_dicts()]
