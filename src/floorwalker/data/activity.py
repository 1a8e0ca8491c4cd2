"""An event log joined up for learning: products and shoppers numbered, and actions tied to their searches."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl

from floorwalker.data.bots import bots_in
from floorwalker.data.catalog import item_names
from floorwalker.data.history import DAY, STRENGTHS, Histories
from floorwalker.data.ids import UNKNOWN, IdMap
from floorwalker.data.numbering import (
    count_products,
    distinct,
    histories_of,
    logins_of,
    numbered,
    owners_of,
    with_shoppers,
)
from floorwalker.data.trust import trusted

CLICK_WINDOW = DAY // 48  # a click with no search id belongs to its shopper's search of the last half hour
PURCHASE_WINDOW = 7 * DAY  # a cart or purchase with none belongs to the search in which the product was clicked


@dataclass(frozen=True)
class Activity:
    """Events in order of time, with ids turned into numbers.

    `events` has `time` (microseconds), `event`, `search_id`, `query`, `position`, `rating`, `order_id`, `product`
    (null if not in the catalog), `user` and `visitor` (numbers in `owners`), and `organic`, which is false where
    a pin or a sort order placed the product. If any came from the public, it also has `sender` and `served`.
    """

    events: pl.DataFrame
    owners: IdMap
    n_products: int
    latest: int = 0  # the time of any newer event that was left out

    @classmethod
    def of(cls, catalog: pl.DataFrame, events: pl.DataFrame) -> Self:
        """From cleaned frames."""
        users, visitors = distinct(events["user"]), distinct(events["visitor"])
        has_senders = "sender" in events.columns and events["sender"].count() > 0
        names = item_names(catalog if events.height else catalog.clear())
        events = numbered(events, names, users, visitors, has_senders)
        return cls(events, owners_of(users, visitors), count_products(catalog))

    def trusted(self) -> Activity:
        """With only the events that may weigh on other shoppers' rankings."""
        people = self.without_bots()
        return replace(self, events=trusted(people.owned), latest=self.now) if "sender" in self.events else people

    def without_bots(self) -> Activity:
        if (bots := bots_in(self.owned)).is_empty():
            return self
        is_bot = self.owned["shopper"].is_in(bots["shopper"].implode()).fill_null(False)
        return replace(self, events=self.events.filter(~is_bot), latest=self.now)

    def before(self, time: int) -> Activity:
        """The log as it stood just before a time, with the same numbering."""
        return Activity(self.events.head(self.events["time"].search_sorted(time, "left")), self.owners, self.n_products)

    def map[R](self, count: Callable[[Self], R]) -> list[R]:
        """A build counts a log part by part, and this one is its own only part."""
        return [count(self)]

    def activities(self) -> list[Self]:
        return [self]

    @property
    def n_events(self) -> int:
        return self.events.height

    @property
    def now(self) -> int:
        """The time of the newest event."""
        return max(self.latest, self.events["time"][-1] if self.events.height else 0)

    @cached_property
    def links(self) -> pl.DataFrame:
        return logins_of(self.events)

    @cached_property
    def owned(self) -> pl.DataFrame:
        return with_shoppers(self.events, self.links)

    @cached_property
    def actions(self) -> pl.DataFrame:
        """The views, clicks, carts, purchases and ratings of catalog products, each with its `strength`."""
        return _with_strength(self.owned.filter(pl.col("event").is_in(list(STRENGTHS))).drop_nulls("product"))

    def histories(self) -> Histories:
        return histories_of(self.actions, self.links, self.owners)

    @property
    def searches(self) -> pl.DataFrame:
        """One row per search, oldest first: `search` (its number), `time`, `query`, `user`, `visitor`, `shopper`.

        `chooser` is the shopper or, where nobody is named, a negative number of the search's own.
        """
        return self._joined[0]

    @property
    def outcomes(self) -> pl.DataFrame:
        """One row per search and product that was shown or chosen in it, in order of search.

        Its columns are `search`, `product`, `shown`, `position` (from 1, or null), `clicked`, `bought`, `organic`,
        and `strength`, that of the strongest action or 0.
        """
        return self._joined[1]

    @property
    def unattributed(self) -> int:
        """How many clicks belong to no known search."""
        return self._joined[2]

    @cached_property
    def _joined(self) -> tuple[pl.DataFrame, pl.DataFrame, int]:
        events = attribute(self.owned.filter(pl.col("event") != "rating")).drop_nulls("search_id")
        first_known = (pl.col(name).drop_nulls().first() for name in ("query", "shopper"))
        searches = (
            events.group_by("search_id", maintain_order=True)
            # Who searched is whoever the first event names: a later login would give the purchase away.
            .agg(pl.first("time", "user", "visitor"), *first_known)
            .drop_nulls("query")
            .with_row_index("search")
            .with_columns(
                pl.col("user", "visitor").fill_null(UNKNOWN),
                chooser=pl.col("shopper").fill_null(-1 - pl.col("search").cast(pl.Int32)),
            )
        )
        kind = pl.col("event")
        outcomes = (
            _with_strength(events.drop_nulls("product").join(searches.select("search_id", "search"), on="search_id"))
            .group_by("search", "product")
            .agg(
                pl.min("position"),
                pl.max("strength"),
                pl.col("organic").all(),
                shown=(kind == "impression").any(),
                clicked=kind.is_in(["click", "view", "cart"]).any(),
                bought=(kind == "purchase").any(),
            )
            .with_columns(pl.col("position") + (pl.min("position").over("search") == 0))  # some logs count from 0
            .sort("search", "position", "product", nulls_last=True)
        )
        attributed = events.filter(kind == "click").join(searches, on="search_id", how="semi").height
        return searches.drop("search_id"), outcomes, self.events.filter(kind == "click").height - attributed


def _with_strength(events: pl.DataFrame) -> pl.DataFrame:
    return events.with_columns(strength=pl.col("event").replace_strict(STRENGTHS, default=0.0, return_dtype=pl.Float32))


def attribute(events: pl.DataFrame) -> pl.DataFrame:
    """Give a search id to the events that lack one but plainly belong to a search."""
    kind, search_id = pl.col("event"), pl.col("search_id")
    made_up = pl.format("\x1f{}", pl.int_range(pl.len()))
    events = events.with_columns(search_id.fill_null(pl.when(kind == "search").then(made_up)))
    events = _inherit(events, kind == "search", kind.is_in(["impression", "click"]), ["shopper"], CLICK_WINDOW)
    # A row that has its query but follows no logged search stands for that search.
    implied = pl.format("\x1f{} {} {}", pl.col("shopper").fill_null(UNKNOWN), pl.col("time") // CLICK_WINDOW, "query")
    events = events.with_columns(search_id.fill_null(implied))
    return _inherit(events, kind == "click", kind.is_in(["cart", "purchase"]), ["shopper", "product"], PURCHASE_WINDOW)


def _inherit(events: pl.DataFrame, giver: pl.Expr, heir: pl.Expr, by: list[str], window: int) -> pl.DataFrame:
    """Each heir with no search id takes that of the latest giver in its group, unless their queries differ."""
    givers = (
        events.filter(giver).drop_nulls(["search_id", *by]).select(*by, "time", given="search_id", given_query="query")
    )
    heir = heir & pl.col("search_id").is_null()
    if givers.is_empty() or not events.select(heir.any()).item():
        return events
    joined = events.join_asof(givers, on="time", by=by, tolerance=window, check_sortedness=False)
    agrees = (pl.col("query") == pl.col("given_query")).fill_null(True)
    return joined.with_columns(search_id=pl.when(heir & agrees).then("given").otherwise("search_id")).drop(
        "given", "given_query"
    )
