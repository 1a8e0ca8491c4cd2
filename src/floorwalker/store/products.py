"""Apply live product changes to the catalog."""

from collections import defaultdict
from typing import Any

import polars as pl

from floorwalker.data.catalog import PRODUCT_ID, clean_rows, merge_rows, with_all_columns
from floorwalker.data.changes import ProductChange
from floorwalker.data.table import Table


def changed(catalog: pl.DataFrame, changes: list[ProductChange]) -> pl.DataFrame:
    """A change names a product, a variant or a SKU, as an event does. Any other name is a new product's id."""
    names = {change.id for change in changes}
    variants_of: dict[str, list[str]] = {}
    for name in (pl.when(pl.col("sku").is_first_distinct()).then("sku"), pl.col("id"), PRODUCT_ID):
        named = catalog.select("id", name=name).filter(pl.col("name").is_in(names)).group_by("name").agg("id")
        variants_of |= dict(named.rows())
    latest: dict[str, dict[str, Any]] = defaultdict(dict)
    for change in changes:
        if change.id not in variants_of:
            variants_of[change.id] = [change.id]
            if group := change.values.get("group_id"):
                variants_of.setdefault(group, []).append(change.id)
        for variant in variants_of[change.id]:
            latest[variant] |= change.values
    alike: dict[tuple[str, ...], list[dict[str, Any]]] = defaultdict(list)
    for variant, values in latest.items():
        alike[tuple(sorted(values))].append({"id": variant, **values})
    for rows in alike.values():
        catalog = merge_rows(catalog, clean_rows(Table.of_records(rows, "the change log")))
    return with_all_columns(catalog).drop_nulls("title")  # a change may have raced with its product's removal
