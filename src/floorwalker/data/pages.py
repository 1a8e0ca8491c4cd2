"""Pages that our server showed, one row each, and the events that they amount to."""

import polars as pl

from floorwalker.data.table import TIME

COLUMNS: dict[str, pl.DataType] = {
    "search_id": pl.String(),
    "time": TIME,
    **dict.fromkeys(["user", "visitor", "query", "rewritten", "filters", "sort"], pl.String()),
    "total": pl.Int64(),
    **dict.fromkeys(["ranker", "snapshot", "experiment", "arm"], pl.String()),
    "ms": pl.Float32(),
    "redirected": pl.Boolean(),
    "sender": pl.String(),
    "shown": pl.List(pl.Struct({"item": pl.String, "position": pl.Int32, "price": pl.Float64, "pinned": pl.Boolean})),
}


def with_pages(events: pl.LazyFrame, pages: pl.LazyFrame) -> pl.LazyFrame:
    """The events, and a search with its impressions for each page. Pinned and sorted ones are not `organic`."""
    pages = pages.drop_nulls("query")
    who = "search_id", "time", "user", "visitor"
    searches = pages.select(*who, "query", event=pl.lit("search"))
    impressions = (
        pages.select(*who, "sort", "shown")
        .explode("shown")
        .drop_nulls("shown")
        .unnest("shown")
        .select(
            *who,
            "item",
            "position",
            event=pl.lit("impression"),
            organic=pl.col("sort").is_null() & ~pl.col("pinned"),
        )
    )
    return pl.concat([searches, impressions, events], how="diagonal")
