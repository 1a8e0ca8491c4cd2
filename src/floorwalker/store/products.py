"""Apply live product changes to the catalog."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import polars as pl

from floorwalker.data.catalog import PRODUCT_ID, clean_rows, merge_rows, own_codes, with_all_columns
from floorwalker.data.changes import ProductChange
from floorwalker.data.table import Table

_ROW = "row number"  # no column's name has a space


def changed(catalog: pl.DataFrame, changes: list[ProductChange]) -> pl.DataFrame:
    """A change names a product, a variant or a SKU, as an event does. Any other name is a new product's id."""
    names = {change.id for change in changes}
    variants_of: dict[str, list[str]] = {}
    for name, most in ((own_codes("sku"), 1), (pl.col("id"), 1), (PRODUCT_ID, catalog.height)):
        named = catalog.select("id", name=name).filter(pl.col("name").is_in(names))
        named = named.group_by("name").agg(pl.col("id").head(most))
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
    merged = _merged(catalog, list(latest), alike.values())
    return with_all_columns(merged).drop_nulls("title")  # a change may have raced with its product's removal


def _merged(catalog: pl.DataFrame, ids: list[str], batches: Iterable[list[dict[str, Any]]]) -> pl.DataFrame:
    """Only the rows with these ids are joined, since a catalog may have millions."""
    numbered, is_touched = catalog.with_row_index(_ROW), pl.col("id").is_in(ids)
    touched = numbered.filter(is_touched)
    for rows in batches:
        touched = merge_rows(touched, clean_rows(Table.of_records(rows, "the change log")))
    if dict(touched.schema) != dict(numbered.schema):  # a column's type changes in every row
        return merge_rows(catalog, touched.drop(_ROW))
    whole = pl.concat([numbered.filter(~is_touched), touched.select(numbered.columns)])
    return whole.sort(_ROW, nulls_last=True, maintain_order=True).drop(_ROW)
