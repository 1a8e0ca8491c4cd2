"""Sales that begin or end after their import. The catalog keeps each such time in a private column until it comes."""

from datetime import datetime

import polars as pl

STARTS, ENDS = "pending_sale_start", "pending_sale_end"
COLUMNS = "regular_price", "sale_price", STARTS, ENDS
_TIME = "%Y-%m-%dT%H:%M:%SZ"  # as text, which every format of export keeps, and which sorts as times do


def priced(regular: pl.Series, sale: pl.Series, start: pl.Series, end: pl.Series, now: datetime) -> pl.DataFrame:
    """The `price` that holds now, and the `COLUMNS` from which later ones follow."""
    is_ahead, is_over = (start > now).fill_null(False), (end <= now).fill_null(False)
    is_spent = is_over | sale.is_null()
    pending = start.set(is_spent | ~is_ahead, None), end.set(is_spent, None)
    columns = regular, sale, *(times.dt.to_string(_TIME) for times in pending)
    price = sale.set(is_ahead | is_over, None).fill_null(regular)
    return pl.DataFrame({"price": price, **dict(zip(COLUMNS, columns, strict=True))})


def repriced(catalog: pl.LazyFrame, now: datetime) -> pl.DataFrame | None:
    """The catalog at its new prices, if a sale has begun or ended. A price that was changed meanwhile stays."""
    if not set(COLUMNS) <= set(catalog.collect_schema()):
        return None
    begun, ended = (pl.col(name).cast(pl.String) <= now.strftime(_TIME) for name in (STARTS, ENDS))
    if not catalog.select((begun | ended).any()).collect().item():
        return None
    price = pl.col("price")
    regular, sale = (pl.col(name).cast(pl.Float64, strict=False) for name in COLUMNS[:2])
    later = pl.when(ended).then(pl.when(price == sale).then(regular)).when(begun & (price == regular)).then(sale)
    pending = pl.when(~begun).then(STARTS), pl.when(~ended).then(ENDS)
    return catalog.with_columns(*pending, price=pl.coalesce(later, price)).collect()
