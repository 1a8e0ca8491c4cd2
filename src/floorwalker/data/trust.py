"""Which events may weigh on other shoppers' rankings. Anyone can send events, under any number of visitor ids.

What the shop itself sent or imported has no `sender`, and is not capped. A sender stands for one address for a week.
"""

import polars as pl

from floorwalker.data.history import DAY, STRENGTHS

# Fewer than the three shoppers that it takes to make a query a suggestion or the target of a rewrite.
VOTES_A_WEEK = 2  # of one address, or one shopper, for a query or for a product
SEARCHES_A_DAY = {"sender": 1000, "shopper": 100}
ACTIONS_A_DAY = {"sender": 2000, "shopper": 200}
SHOWN_FOR = 7 * DAY  # an action with no search id must come so soon after its shopper was shown the product

_DAY, WEEK = pl.col("time") // DAY, pl.col("time") // (7 * DAY)


def trusted(events: pl.DataFrame) -> pl.DataFrame:
    """Of numbered events in order of time, with `shopper`, `sender`, and `served` for the rows of our own pages.

    Only the two steps that apply caps compare one shopper's events with another's, and then only within a `WEEK`.
    """
    pages = pages_counted(pages_of(events))
    return counted(events, pages, actions_counted(actions_on(pages, events)))


def pages_of(events: pl.DataFrame) -> pl.DataFrame:
    acted = events.filter(~pl.col("served"))["search_id"].drop_nulls().unique()
    return (
        events.filter("served")
        .unique("search_id", keep="first", maintain_order=True)
        .select(
            *("search_id", "time", "sender", "shopper"),
            words=pl.col("query").str.to_lowercase().str.extract_all(r"\w+").list.join(" ").replace("", None),
            # Counted apart, or someone who clicks on their third try would leave only the two failures.
            acted=pl.col("search_id").is_in(acted.implode()),
        )
    )


def pages_counted(pages: pl.DataFrame) -> pl.DataFrame:
    """A flood of searches with no click would make whatever they show look unwanted."""
    pages = pages.sort("time", maintain_order=True)
    for who, most in SEARCHES_A_DAY.items():
        pages = pages.filter(_is_within(VOTES_A_WEEK, who, WEEK, "words", "acted") | pl.col("words").is_null())
        pages = pages.filter(_is_within(most, who, _DAY))
    return pages


def actions_on(pages: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """The public's actions on what these pages showed. `time` is the page's, and `acted` the action's."""
    is_public = pl.col("sender").is_not_null() & ~pl.col("served")
    actions = events.filter(is_public, pl.col("event").is_in(list(STRENGTHS))).drop_nulls("product")
    shown = _rows_of(pages, events).drop_nulls("product").select("shopper", "product", page="search_id", shown="time")
    by_id = actions.join(
        shown.drop("shopper").unique(["page", "product"], keep="first"),
        left_on=["search_id", "product"],
        right_on=["page", "product"],
        maintain_order="left",
    ).with_columns(page="search_id")
    by_shopper = actions.filter(pl.col("search_id").is_null(), pl.col("shopper").is_not_null()).join_asof(
        shown, left_on="time", right_on="shown", by=["shopper", "product"], tolerance=SHOWN_FOR, check_sortedness=False
    )
    return (
        pl.concat([by_id, by_shopper.drop_nulls("page")], how="diagonal")
        # The caps go by the page, whose time is our own. What a sender says was asked is not believed either.
        .with_columns(acted=pl.max_horizontal("time", "shown"), time="shown", query=pl.lit(None, pl.String))
        .sort("acted", maintain_order=True)
        .unique(["page", "product", "event"], keep="first", maintain_order=True)
    )


def actions_counted(actions: pl.DataFrame) -> pl.DataFrame:
    actions = actions.sort("acted", maintain_order=True)
    for who, most in ACTIONS_A_DAY.items():
        actions = actions.filter(_is_within(VOTES_A_WEEK, who, WEEK, "product", "event"))
        actions = actions.filter(_is_within(most, who, _DAY))
    return actions


def counted(events: pl.DataFrame, pages: pl.DataFrame, actions: pl.DataFrame) -> pl.DataFrame:
    """The rows of these pages, the shop's own events and these actions, with no sign of who sent them."""
    own = events.filter(pl.col("sender").is_null(), ~pl.col("served"))
    kept = pl.concat([_rows_of(pages, events), own, actions.with_columns(time="acted").select(events.columns)])
    return kept.drop("owner", "shopper", "sender", "served").sort("time", maintain_order=True)


def _rows_of(pages: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    return events.filter("served").join(pages, on="search_id", how="semi", maintain_order="left")


def _is_within(most: int, who: str, *per: str | pl.Expr) -> pl.Expr:
    """Whether a row is among the first so many of its sender or shopper."""
    is_exempt = pl.col("sender").is_null() | pl.col(who).is_null()
    keys = [pl.col(key) if isinstance(key, str) else key for key in (who, *per)]
    return is_exempt | (pl.int_range(pl.len()).over(keys) < most)
