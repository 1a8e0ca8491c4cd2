"""Pages that our server showed, one row each, and the events that they amount to."""

from datetime import timedelta

import polars as pl

from floorwalker.data.table import TIME

COLUMNS: dict[str, pl.DataType] = {
    "search_id": pl.String(),
    "time": TIME,
    **dict.fromkeys(["user", "visitor", "query", "rewritten", "filters", "sort"], pl.String()),
    "offset": pl.Int32(),
    "total": pl.Int64(),
    **dict.fromkeys(["ranker", "snapshot", "experiment", "arm"], pl.String()),
    "ms": pl.Float32(),
    "redirected": pl.Boolean(),
    "sender": pl.String(),
    "shown": pl.List(pl.Struct({"item": pl.String, "position": pl.Int32, "price": pl.Float64, "pinned": pl.Boolean})),
}

# A search that nobody acted on was only on the way to the next, if that came so soon. Deleting is quicker than
# typing, and someone who reads a page and then clears the box has still searched.
TYPING_PAUSE, DELETING_PAUSE = timedelta(seconds=10), timedelta(seconds=2)


def searches_shown(pages: pl.LazyFrame, events: pl.LazyFrame) -> pl.LazyFrame:
    """The pages, less those of keystrokes: `la`, `lam` and `lamp` are one search, for the last."""
    typist = pl.coalesce("visitor", "user", "sender")
    query, following = pl.col("query"), pl.col("query").shift(-1)
    pause = pl.col("time").shift(-1) - pl.col("time")
    is_passed = (typist == typist.shift(-1)) & (
        following.str.starts_with(query) & (pause < TYPING_PAUSE)
        | query.str.starts_with(following) & (pause < DELETING_PAUSE)
    )
    paged = pages.filter(pl.col("offset") > 0).select("search_id")
    keystrokes = (
        pages.filter(query.is_not_null(), pl.col("offset").fill_null(0) == 0)
        .select("search_id", "time", "user", "visitor", "sender", query.str.to_lowercase().str.strip_chars())
        .sort(typist, "time", maintain_order=True)
        .filter(is_passed)
        .join(pl.concat([events.select("search_id"), paged]), on="search_id", how="anti")
    )
    return pages.join(keystrokes, on="search_id", how="anti", maintain_order="left")


def with_pages(events: pl.LazyFrame, pages: pl.LazyFrame) -> pl.LazyFrame:
    """The events, and the search and impressions that each page amounts to, which are marked as `served`.

    Recommendations have impressions alone. Pinned and sorted ones are not `organic`.
    """
    pages = searches_shown(pages, events)
    who = "search_id", "time", "user", "visitor", "sender"
    searches = pages.drop_nulls("query").select(*who, "query", event=pl.lit("search"), served=True)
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
            served=True,
        )
    )
    return pl.concat([searches, impressions, events], how="diagonal")
