"""From pages and events to searches, each with what it led to. Actions find their search as they do in training."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from floorwalker.analytics.excerpt import Excerpt
from floorwalker.analytics.orders import IS_RETURN, order_lines
from floorwalker.data.activity import PURCHASE_WINDOW, attribute, logins_of, shopper_of
from floorwalker.data.catalog import named_rows, product_numbers
from floorwalker.data.history import DAY
from floorwalker.data.pages import searches_shown

KIND = pl.col("event")


@dataclass(frozen=True)
class Journeys:
    """Times are microseconds. A `shopper` is a number: a customer with their browsers, or a browser alone.

    `searches` has `time`, `shopper`, `query`, `clicked`, `bought`, `revenue`, `empty` (null if the log does not
    tell) and `redirected`. Those that our server answered are `served`, and have their `rewritten` and `experiment`.
    """

    searches: pl.DataFrame
    purchases: pl.DataFrame  # `time`, `shopper`, `search_id` and `amount`, whether a search led to them or not
    pages: pl.DataFrame  # all that were shown, oldest first, with their `shopper`

    @classmethod
    def of(cls, excerpt: Excerpt, logins: pl.DataFrame | None = None) -> Self:
        """`logins` are pairs of user and visitor from outside the excerpt."""
        events, pages = _with_shoppers(_with_orders_joined(excerpt.events), excerpt.pages, logins)
        shown = searches_shown(excerpt.pages.lazy(), excerpt.events.lazy()).select("search_id").collect()
        searched = pages.drop_nulls("query").join(shown, on="search_id", how="semi", maintain_order="left")
        first = searched.filter(pl.col("offset").fill_null(0) == 0).unique(
            "search_id", keep="first", maintain_order=True
        )
        events = _with_products(events.filter(~IS_RETURN), excerpt.catalog)
        as_events = first.select("time", "search_id", "query", "shopper", event=pl.lit("search"))
        events = attribute(pl.concat([as_events, events], how="diagonal").sort("time", maintain_order=True))
        purchases = order_lines(events.filter(KIND == "purchase"))
        searches = _searches(pl.concat([events.filter(KIND != "purchase"), purchases], how="diagonal"), first)
        return cls(searches, purchases.select("time", "shopper", "search_id", "amount"), pages)


def _with_orders_joined(events: pl.DataFrame) -> pl.DataFrame:
    """If the back end names an order's customer and the browser reports the same order, they are one shopper."""
    ordered = events.filter(KIND == "purchase").drop_nulls(["order_id", "visitor"])
    browsers = ordered.filter(pl.col("sender").is_not_null()).group_by("order_id").agg(browser=pl.min("visitor"))
    joined = events.join(browsers, on="order_id", how="left", maintain_order="left")
    return joined.with_columns(pl.col("visitor").fill_null(pl.col("browser"))).drop("browser")


def _with_shoppers(
    events: pl.DataFrame, pages: pl.DataFrame, logins: pl.DataFrame | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    # Hashes stand for ids, with a seed for each namespace. Numbering them would cost a sort of all their text.
    user, visitor = (
        pl.when(pl.col(name).is_not_null()).then(pl.col(name).hash(seed).reinterpret(signed=True))
        for seed, name in enumerate(["user", "visitor"])
    )
    frames = [
        frame.with_columns(user, visitor, pl.col("time").dt.epoch("us")).sort("time", maintain_order=True)
        for frame in (events, pages, logins)
        if frame is not None
    ]
    pairs = pl.concat(frame.select("user", "visitor", "time").drop_nulls() for frame in frames)
    shopper = shopper_of(logins_of(pairs.sort("time", "user")))
    return frames[0].with_columns(shopper=shopper), frames[1].with_columns(shopper=shopper)


def _with_products(events: pl.DataFrame, catalog: pl.DataFrame) -> pl.DataFrame:
    """With the `product` and its `listed` price. An item that has left the catalog is a product of its own."""
    items, rows = named_rows(catalog).select("item", "row").get_columns()
    known = pl.DataFrame({"item": items, "product": product_numbers(catalog)[rows], "listed": catalog["price"][rows]})
    joined = events.join(known, on="item", how="left", maintain_order="left")
    own = pl.when(pl.col("item").is_not_null()).then(pl.col("item").hash())
    return joined.with_columns(pl.col("product").cast(pl.UInt64).fill_null(own))


def _searches(events: pl.DataFrame, first_pages: pl.DataFrame) -> pl.DataFrame:
    events = events.lazy().drop_nulls("search_id")
    asked = (
        events.drop_nulls("query")
        .sort(KIND != "search", "time", maintain_order=True)  # a browser's clock may put a click before its search
        .unique("search_id", keep="first")
        .select("search_id", "time", "shopper", query=_as_compared("query"))
        .filter(pl.col("query") != "")  # browsing
    )
    outcomes = (
        events.join(asked.select("search_id", asked="time"), on="search_id")
        .filter(pl.col("time") <= pl.col("asked") + PURCHASE_WINDOW)
        .group_by("search_id")
        .agg(
            shown=(KIND == "impression").any(),
            clicked=(~KIND.is_in(["search", "impression"])).any(),
            bought=(KIND == "purchase").any(),
            revenue=pl.sum("amount"),
        )
    )
    answered = first_pages.lazy().select("search_id", "total", "rewritten", "redirected", "experiment")
    served, redirected = pl.col("total").is_not_null(), pl.col("redirected").fill_null(False)
    # In an imported log, a search with no impressions found nothing, provided that the day's others have them.
    logs_impressions = pl.col("shown").mean().over(served, pl.col("time") // DAY) >= 0.5
    empty = (
        pl.when(served)
        .then((pl.col("total") == 0) & ~redirected)
        .when(logs_impressions)
        .then(~pl.col("shown") & ~pl.col("clicked"))
    )
    return (
        asked.join(outcomes, on="search_id")
        .join(answered, on="search_id", how="left")
        .with_columns(served=served, empty=empty, redirected=redirected)
        .drop("shown", "total")
        .collect()
    )


def _as_compared(name: str) -> pl.Expr:
    return pl.col(name).str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()
