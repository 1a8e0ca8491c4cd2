"""The products and shoppers of a log, as numbers, and whose each event is."""

import polars as pl

from floorwalker.data.arrays import Ragged, starts_of
from floorwalker.data.catalog import PRODUCT_ID
from floorwalker.data.history import Histories, History, user_key, visitor_key
from floorwalker.data.ids import IdMap


def distinct(ids: pl.Series) -> pl.Series:
    return ids.drop_nulls().unique().sort()


def count_products(catalog: pl.DataFrame) -> int:
    return catalog.select(PRODUCT_ID.n_unique()).item()


def owners_of(users: pl.Series, visitors: pl.Series) -> IdMap:
    return IdMap.of([*map(user_key, users), *map(visitor_key, visitors)])


def numbered(
    events: pl.DataFrame, names: pl.DataFrame, users: pl.Series, visitors: pl.Series, has_senders: bool
) -> pl.DataFrame:
    """The `events` of an `Activity`. `names` are the catalog's `item_names`; the rest is true of the whole log."""
    columns = events.select(
        pl.col("time").dt.epoch("us"),
        *("event", "search_id", "query", "position", "order_id"),
        rating=pl.when(pl.col("event") == "rating").then("rating").cast(pl.Float32),
        product=_number("item", names["item"], names["product"]),
        user=_number("user", users, pl.int_range(len(users), eager=True)),
        visitor=_number("visitor", visitors, pl.int_range(len(visitors), eager=True) + len(users)),
        organic=pl.col("organic").fill_null(True) if "organic" in events.columns else True,
    )
    if has_senders:
        served = pl.col("served").fill_null(False) if "served" in events.columns else pl.lit(False)
        columns = columns.hstack(events.select("sender", served=served))
    return columns.sort("time", maintain_order=True)


def _number(name: str, ids: pl.Series, numbers: pl.Series) -> pl.Expr:
    return pl.col(name).replace_strict(ids, numbers.cast(pl.Int32), default=None, return_dtype=pl.Int32)


def logins_of(events: pl.DataFrame) -> pl.DataFrame:
    """(`user`, `visitor`, `time`): when each visitor first logged in, and as whom."""
    return events.select("user", "visitor", "time").drop_nulls().unique("visitor", keep="first", maintain_order=True)


def shopper_of(logins: pl.DataFrame) -> pl.Expr:
    return pl.coalesce("user", pl.col("visitor").replace(logins["visitor"], logins["user"]))


def with_shoppers(events: pl.DataFrame, logins: pl.DataFrame) -> pl.DataFrame:
    """The events with their `owner`, and their `shopper`: the owner, or the user that a visitor became."""
    return events.with_columns(owner=pl.coalesce("user", "visitor"), shopper=shopper_of(logins))


def histories_of(actions: pl.DataFrame, logins: pl.DataFrame, owners: IdMap) -> Histories:
    actions = actions.select("owner", "product", "strength", "rating", "time").drop_nulls("owner")
    actions, user = actions.sort("owner", "time", maintain_order=True), logins["user"].to_numpy()
    return Histories(
        owners,
        starts_of(actions["owner"].to_numpy(), len(owners)),
        History(*(column.to_numpy(writable=True) for column in actions.drop("owner"))),
        Ragged.group(user, logins["visitor"].to_numpy(), len(owners)),
        Ragged.group(user, logins["time"].to_numpy(), len(owners)),
    )
