"""What purchases were worth."""

import polars as pl

# Anyone can send an event with the search key, so such a purchase is believed only this far.
PUBLIC_MARKUP = 2  # times the catalog's price, which leaves room for tax and for prices that have fallen since
PUBLIC_QUANTITY = 20

IS_RETURN = (pl.col("event") == "purchase") & ((pl.col("quantity") <= 0) | (pl.col("price") < 0)).fill_null(False)


def with_browsers(events: pl.DataFrame) -> pl.DataFrame:
    """If the back end names an order's customer and a browser reports the same order, they are one shopper."""
    reported = events.drop_nulls(["order_id", "visitor", "sender"]).group_by("order_id").agg(pl.min("visitor"))
    browser = pl.col("order_id").replace_strict(*reported.get_columns(), default=None, return_dtype=pl.String)
    return events.with_columns(pl.col("visitor").fill_null(browser))


def order_lines(purchases: pl.DataFrame) -> pl.DataFrame:
    """Each line of an order once, with its `amount`, which is null if it has neither a price nor a `listed` one."""
    given, listed, quantity = pl.col("price"), pl.col("listed"), pl.col("quantity").fill_null(1)
    believed = pl.when(given <= PUBLIC_MARKUP * listed).then(given).otherwise(listed)
    amount = (
        pl.when(pl.col("sender").is_null())
        .then(given.fill_null(listed) * quantity)
        .otherwise(believed * quantity.clip(upper_bound=PUBLIC_QUANTITY))
    )
    return _once_each(purchases).with_columns(amount=amount)


def _once_each(purchases: pl.DataFrame) -> pl.DataFrame:
    """An order is reported again when its last page is reloaded, or by both the browser and the back end.

    The shop's own report wins, and otherwise the first. Lines that came together are all real, even of one item.
    """
    is_public, time = pl.col("sender").is_not_null(), pl.col("time")
    ordered = (
        purchases.drop_nulls("order_id")
        # Often only the browser knows the search.
        .with_columns(pl.col("search_id").fill_null(pl.max("search_id").over("order_id", "product")))
        .filter(is_public == is_public.all().over("order_id"))
        .filter(time == time.min().over("order_id", "item", "shopper"))
    )
    return pl.concat([ordered, purchases.filter(pl.col("order_id").is_null())])
