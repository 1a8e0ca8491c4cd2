"""The simulated shop: its catalog, its log, and the truth behind the log."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import polars as pl

from floorwalker.data.errors import InputError
from floorwalker.simulation import clock, funnel
from floorwalker.simulation.assortment import TYPES
from floorwalker.simulation.catalog import describe_products, list_variants
from floorwalker.simulation.choice import Choice, Wishes
from floorwalker.simulation.products import draw_products
from floorwalker.simulation.ranker import LoggingRanker
from floorwalker.simulation.searches import draw_searches
from floorwalker.simulation.shoppers import draw_shoppers

VIEWS_PER_SEARCH = 0.3  # in visits with no search
DAY_AFTER_THE_LOG = range(1)

# Each part draws from its own stream, so no result depends on what was called before it.
Stream = IntEnum("Stream", "PRODUCTS SHOPPERS RANKER LOG SEARCHES REACTIONS")


@dataclass(frozen=True)
class SimulatedLog:
    events: pl.DataFrame  # all that a real shop would have
    searches: pl.DataFrame  # what each search meant, in the columns of `SimulatedShop.draw_searches`
    impressions: pl.DataFrame  # search_id, item, position, p_click, p_purchase


class SimulatedShop:
    """A shop and its shoppers. The same arguments always give the same frames."""

    def __init__(self, seed: int = 0, products: int = 2000, shoppers: int = 3000) -> None:
        _require_at_least(0, seed=seed)
        _require_at_least(len(TYPES), products=products)
        _require_at_least(1, shoppers=shoppers)
        self._seed = seed
        rng = self._rng(Stream.PRODUCTS)
        self._choice = Choice(draw_products(products, rng), draw_shoppers(shoppers, self._rng(Stream.SHOPPERS)))
        described = describe_products(self._choice.products, rng)
        self.catalog = list_variants(self._choice.products, described, rng)
        self.product_types = described.select("item", "product_type")

    def events(self, searches: int = 20_000, days: int = 90) -> pl.DataFrame:
        """The shop's log, in Floorwalker's event columns and in time order."""
        return self.log(searches, days).events

    def log(self, searches: int = 20_000, days: int = 90) -> SimulatedLog:
        """The same events, with the truth about each search and impression."""
        _require_at_least(1, searches=searches, days=days)
        choice, rng, period = self._choice, self._rng(Stream.LOG), range(-days, 0)
        typed = draw_searches(choice, searches, period, "s", rng)
        impressions = self._with_probabilities(typed, self._ranker.show(typed, rng))
        actions = funnel.stack(
            funnel.click_through(choice, typed, impressions, rng),
            funnel.browse(choice, round(VIEWS_PER_SEARCH * searches), period, first_visit=searches, rng=rng),
        )
        actions = funnel.stack(actions, funnel.add_complements(choice, actions, rng))
        purchases = funnel.check_out(actions, rng)
        pages = funnel.record_pages(typed, impressions)
        actions = funnel.stack(pages, actions, purchases, funnel.rate(choice, purchases, rng))
        return SimulatedLog(self._to_events(typed, actions, ""), typed, self._to_truth(typed, impressions))

    def draw_searches(self, count: int, seed: int = 0) -> pl.DataFrame:
        """Fresh searches by the same shoppers, on the day after the log ends. Each seed gives other ones."""
        _require_at_least(1, count=count)
        _require_at_least(0, seed=seed)
        return draw_searches(self._choice, count, DAY_AFTER_THE_LOG, f"s{seed}-", self._rng(Stream.SEARCHES, seed))

    def probabilities(self, searches: pl.DataFrame, shown: pl.DataFrame) -> pl.DataFrame:
        """`shown` (search_id, item, position) with each row's true `p_click` and `p_purchase`."""
        return self._to_truth(searches, self._read_pages(searches, shown))

    def react(self, searches: pl.DataFrame, shown: pl.DataFrame, seed: int = 0) -> pl.DataFrame:
        """The click, cart and purchase events that follow `shown` (search_id, item, position)."""
        _require_at_least(0, seed=seed)
        impressions = self._read_pages(searches, shown)
        # Calls about different searches must share neither their luck nor their event ids.
        batch = f"{shown['search_id'].first()!s}-{seed}-"
        rng = self._rng(Stream.REACTIONS, *batch.encode())
        actions = funnel.click_through(self._choice, searches, impressions, rng)
        return self._to_events(searches, funnel.stack(actions, funnel.check_out(actions, rng)), batch)

    @cached_property
    def _ranker(self) -> LoggingRanker:
        return LoggingRanker(self._choice.products, self.catalog, self._rng(Stream.RANKER))

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, *stream])

    def _read_pages(self, searches: pl.DataFrame, shown: pl.DataFrame) -> pl.DataFrame:
        if missing := {"search_id", "item", "position"} - set(shown.columns):
            raise InputError(f"The shown products lack these columns: {', '.join(sorted(missing))}.")
        position = shown["position"].cast(pl.Int64, strict=False)
        if not (position >= 1).fill_null(False).all():
            raise InputError("Each shown product needs a position, counted from 1.")
        impressions = pl.DataFrame(
            {
                "search": _rows_of(shown["search_id"], searches["search_id"]),
                "product": _rows_of(shown["item"], self.product_types["item"]),
                "position": position,
            }
        )
        return self._with_probabilities(searches, impressions)

    def _with_probabilities(self, searches: pl.DataFrame, impressions: pl.DataFrame) -> pl.DataFrame:
        search, product, position = (impressions[name].to_numpy() for name in ("search", "product", "position"))
        p_click, p_buy = self._choice.probabilities(Wishes.from_searches(searches)[search], product, position)
        return impressions.with_columns(p_click=p_click, p_purchase=p_click * p_buy)

    def _to_truth(self, searches: pl.DataFrame, impressions: pl.DataFrame) -> pl.DataFrame:
        return impressions.select(
            _look_up(searches["search_id"], "search"),
            _look_up(self.product_types["item"], "product"),
            "position",
            "p_click",
            "p_purchase",
        )

    def _to_events(self, searches: pl.DataFrame, actions: pl.DataFrame, id_prefix: str) -> pl.DataFrame:
        """Turn numbered actions into events with ids."""
        actions = funnel.stack(actions, pl.DataFrame(schema={"rating": pl.Int64})).sort("day", maintain_order=True)
        who = self._choice.shoppers.identify(actions["shopper"].to_numpy(), actions["day"].to_numpy())
        order_number = pl.when(pl.col("event") == "purchase").then("day").rank("dense")
        return actions.select(
            event_id=pl.format("{}e{}", pl.lit(id_prefix), pl.int_range(1, pl.len() + 1)),
            time=clock.to_time(pl.col("day")),
            user=who["user"],
            visitor=who["visitor"],
            event="event",
            search_id=_look_up(searches["search_id"], "search"),
            query=_look_up(searches["query"], "search"),
            item=pl.coalesce(_look_up(self.catalog["id"], "variant"), _look_up(self.product_types["item"], "product")),
            position="position",
            rating="rating",
            order_id=pl.format("{}o{}", pl.lit(id_prefix), order_number),
            quantity="quantity",
            price=_look_up(self.catalog["price"], "variant"),
        )


def _look_up(values: pl.Series, row_column: str) -> pl.Expr:
    return pl.lit(values).gather(pl.col(row_column))


def _rows_of(ids: pl.Series, known: pl.Series) -> pl.Series:
    rows = ids.cast(pl.String).replace_strict(known, np.arange(len(known)), default=None, return_dtype=pl.Int64)
    if rows.has_nulls():
        raise InputError(f"Unknown {ids.name}: {ids.filter(rows.is_null())[0]!r}.")
    return rows


def _require_at_least(least: int, **arguments: int) -> None:
    for name, value in arguments.items():
        if value < least:
            raise InputError(f"{name} must be at least {least}, not {value}.")
