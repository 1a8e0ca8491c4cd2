"""From pages and events to searches, each with what it led to. Actions find their search as they do in training."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from floorwalker.analytics.excerpt import Excerpt
from floorwalker.analytics.orders import IS_RETURN, order_lines, with_browsers
from floorwalker.data.activity import PURCHASE_WINDOW, attribute
from floorwalker.data.catalog import named_rows, product_numbers
from floorwalker.data.history import DAY
from floorwalker.data.numbering import logins_of, shopper_of
from floorwalker.data.pages import searches_shown

IDS = "user", "visitor", "sender", "search_id"
ASKING = "search_id", "time", "shopper", "query"
KIND, SEARCH_ID = pl.col("event"), pl.col("search_id")


@dataclass(frozen=True)
class Journeys:
    """Ids are numbers, and times microseconds. A `shopper` is a customer with their browsers, or a browser alone.

    `searches` has `time`, `shopper`, `query`, `clicked`, `bought`, `revenue`, `empty` (null if the log does not
    tell) and `redirected`. Those that our server answered are `served`, and have their `rewritten` and `experiment`.
    """

    searches: pl.DataFrame
    purchases: pl.DataFrame  # `time`, `shopper`, `search_id` and `amount`, whether a search led to them or not
    pages: pl.DataFrame  # all that were shown, oldest first, with their `shopper`

    @classmethod
    def of(cls, excerpt: Excerpt, earlier_logins: pl.DataFrame | None = None) -> Self:
        events = _numbered(with_browsers(excerpt.events.filter(~IS_RETURN)))
        pages = _numbered(excerpt.pages).sort("time", maintain_order=True)
        linking = [events, pages] if earlier_logins is None else [events, pages, _numbered(earlier_logins)]
        pairs = pl.concat(frame.select("user", "visitor", "time").drop_nulls() for frame in linking)
        shopper = shopper_of(logins_of(pairs.sort("time", "user")))
        events, pages = events.with_columns(shopper=shopper), pages.with_columns(shopper=shopper)

        served = (
            searches_shown(pages.lazy(), events.lazy())
            .filter(pl.col("query").is_not_null(), pl.col("offset").fill_null(0) == 0)
            .select(*ASKING, "total", "rewritten", "redirected", "experiment")
            .collect()
            .filter(SEARCH_ID.is_first_distinct())  # going back to the first page is no new search
        )
        events = _attributed(_with_products(events.drop("user", "visitor"), excerpt.catalog), served)
        purchases = order_lines(events.filter(KIND == "purchase"))
        outcome = *ASKING, "event"
        actions = [events.filter(KIND != "purchase").select(outcome), purchases.select(*outcome, "amount")]
        searches = _searches(served, pl.concat(actions, how="diagonal").drop_nulls("search_id"))
        return cls(searches, purchases.select("time", "shopper", "search_id", "amount"), pages)


def _numbered(rows: pl.DataFrame) -> pl.DataFrame:
    """Hashes stand for ids, with a seed for each namespace. Sorts and joins on text would take twice as long."""
    ids = (_hashed(pl.col(name), seed) for seed, name in enumerate(IDS) if name in rows.columns)
    return rows.with_columns(*ids, pl.col("time").dt.epoch("us"))


def _hashed(text: pl.Expr, seed: int = 0) -> pl.Expr:
    return pl.when(text.is_not_null()).then(text.hash(seed).reinterpret(signed=True))


def _with_products(events: pl.DataFrame, catalog: pl.DataFrame) -> pl.DataFrame:
    """With the `product` and its `listed` price. An item that has left the catalog is a product of its own."""
    items, rows = named_rows(catalog).select("item", "row").get_columns()
    known = pl.DataFrame({"item": items, "product": product_numbers(catalog)[rows], "listed": catalog["price"][rows]})
    joined = events.join(known, on="item", how="left", maintain_order="left")
    return joined.with_columns(pl.col("product").cast(pl.Int64).fill_null(_hashed(pl.col("item"))))


def _attributed(events: pl.DataFrame, served: pl.DataFrame) -> pl.DataFrame:
    """Most events name their search, so only the shoppers who have some that do not are gone through."""
    loose = events.filter(SEARCH_ID.is_null())["shopper"].drop_nulls().unique().implode()
    is_theirs = SEARCH_ID.is_null() | pl.col("shopper").is_in(loose).fill_null(False)
    searches = served.filter(is_theirs).select(*ASKING, event=pl.lit("search"))
    theirs = pl.concat([searches, events.filter(is_theirs)], how="diagonal").sort("time", maintain_order=True)
    attributed = attribute(theirs.with_columns(SEARCH_ID.cast(pl.String)))
    numbered = attributed.with_columns(SEARCH_ID.cast(pl.Int64, strict=False).fill_null(_hashed(SEARCH_ID)))
    return pl.concat([events.filter(~is_theirs), numbered], how="diagonal")


def _searches(served: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    told = (
        events.drop_nulls("query")
        .join(served, on="search_id", how="anti", maintain_order="left")
        .sort(KIND != "search", "time", maintain_order=True)  # a browser's clock may put a click before its search
        .filter(SEARCH_ID.is_first_distinct())
    )
    searches = pl.concat([served, told.select(ASKING)], how="diagonal")
    spellings = searches["query"].unique()
    alike = spellings.str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()
    searches = searches.with_columns(pl.col("query").replace(spellings, alike)).filter(pl.col("query") != "")
    outcomes = (
        events.select("search_id", "time", "amount", shown=KIND == "impression", bought=KIND == "purchase")
        .filter(events["event"] != "search")
        .join(searches.select("search_id", asked="time"), on="search_id")
        .filter(pl.col("time") <= pl.col("asked") + PURCHASE_WINDOW)
        .with_columns(clicked=~pl.col("shown"))
        .group_by("search_id")
        .agg(pl.max("shown", "clicked", "bought"), revenue=pl.sum("amount"))
    )
    is_served = pl.col("total").is_not_null()
    # In an imported log, a search with no impressions found nothing, provided that the day's others have them.
    logs_impressions = pl.col("shown").mean().over(is_served, pl.col("time") // DAY) >= 0.5
    empty = (
        pl.when(is_served)
        .then((pl.col("total") == 0) & ~pl.col("redirected"))
        .when(logs_impressions)
        .then(~pl.col("shown") & ~pl.col("clicked"))
    )
    return (
        searches.join(outcomes, on="search_id", how="left")
        .with_columns(
            pl.col("shown", "clicked", "bought", "redirected").fill_null(False), pl.col("revenue").fill_null(0)
        )
        .with_columns(served=is_served, empty=empty)
        .drop("search_id", "shown", "total")
    )
