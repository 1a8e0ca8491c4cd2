"""Which events may weigh on other shoppers' rankings. Anyone can send events, under any number of visitor ids.

What the shop itself sent or imported has no `sender`, and always counts. A sender stands for one address for a week.
"""

import polars as pl

from floorwalker.data.history import DAY, STRENGTHS

# Fewer than the three shoppers that it takes to make a query a suggestion or the target of a rewrite.
VOTES_A_WEEK = 2  # of one address, or one shopper, for a query or for a product
SEARCHES_A_DAY = {"sender": 1000, "shopper": 100}
ACTIONS_A_DAY = {"sender": 2000, "shopper": 200}
SHOWN_FOR = 7 * DAY  # an action with no search id must come so soon after its shopper was shown the product

_DAY, _WEEK = pl.col("time") // DAY, pl.col("time") // (7 * DAY)


def trusted(events: pl.DataFrame) -> pl.DataFrame:
    """Of numbered events in order of time, with `shopper`, `sender`, and `served` for the rows of our own pages."""
    is_public, served = pl.col("sender").is_not_null(), pl.col("served")
    pages = _pages_counted(events)
    ours = events.filter(served).join(pages, on="search_id", how="semi", maintain_order="left")
    actions = events.filter(is_public, ~served, pl.col("event").is_in(list(STRENGTHS))).drop_nulls("product")
    counted = [events.filter(~is_public, ~served), _actions_counted(actions, ours)]
    return pl.concat([ours, *counted]).sort("time", maintain_order=True)


def _pages_counted(events: pl.DataFrame) -> pl.DataFrame:
    """A flood of searches with no click would make whatever they show look unwanted."""
    acted = events.filter(~pl.col("served"))["search_id"].drop_nulls().unique()
    pages = (
        events.filter("served")
        .unique("search_id", keep="first", maintain_order=True)
        .with_columns(
            words=pl.col("query").str.to_lowercase().str.extract_all(r"\w+").list.join(" ").replace("", None),
            # Counted apart, or someone who clicks on their third try would leave only the two failures.
            acted=pl.col("search_id").is_in(acted.implode()),
        )
    )
    for who, most in SEARCHES_A_DAY.items():
        pages = pages.filter(_is_within(VOTES_A_WEEK, who, _WEEK, "words", "acted") | pl.col("words").is_null())
        pages = pages.filter(_is_within(most, who, _DAY))
    return pages


def _actions_counted(actions: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    shown = pages.drop_nulls("product").select("shopper", "product", page="search_id", shown="time")
    by_id = actions.join(
        shown.drop("shopper").unique(["page", "product"], keep="first"),
        left_on=["search_id", "product"],
        right_on=["page", "product"],
    ).with_columns(page="search_id")
    by_shopper = actions.filter(pl.col("search_id").is_null(), pl.col("shopper").is_not_null()).join_asof(
        shown, left_on="time", right_on="shown", by=["shopper", "product"], tolerance=SHOWN_FOR, check_sortedness=False
    )
    counted = (
        pl.concat([by_id, by_shopper.drop_nulls("page")], how="diagonal")
        # The caps go by the page, whose time is our own. What a sender says was asked is not believed either.
        .with_columns(acted=pl.max_horizontal("time", "shown"), time="shown", query=pl.lit(None, pl.String))
        .sort("acted", maintain_order=True)
        .unique(["page", "product", "event"], keep="first", maintain_order=True)
    )
    for who, most in ACTIONS_A_DAY.items():
        counted = counted.filter(_is_within(VOTES_A_WEEK, who, _WEEK, "product", "event"))
        counted = counted.filter(_is_within(most, who, _DAY))
    return counted.with_columns(time="acted").select(actions.columns)


def _is_within(most: int, who: str, *per: str | pl.Expr) -> pl.Expr:
    """Whether a row is among the first so many of its sender or shopper."""
    is_exempt = pl.col("sender").is_null() | pl.col(who).is_null()
    keys = [pl.col(key) if isinstance(key, str) else key for key in (who, *per)]
    return is_exempt | (pl.int_range(pl.len()).over(keys) < most)
