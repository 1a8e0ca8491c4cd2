"""Change products while the shop is serving."""

import polars as pl

from floorwalker.data import catalog as catalog_columns
from floorwalker.data.catalog import clean_rows, item_names
from floorwalker.data.changes import ProductChange
from floorwalker.data.errors import InputError
from floorwalker.data.table import Table, column_name
from floorwalker.shop.recording import Records, Served, batch_of
from floorwalker.store.folder import Folder
from floorwalker.store.tables import current_catalog, stored_columns


def update_products(folder: Folder, changes: Records, served: Served) -> None:
    records = batch_of(changes, "products")
    table = Table.of_records(records, "products")
    if table.frame.is_empty():
        return
    rows = clean_rows(table)
    # A misspelt in_stock must not be stored as a private column, and change nothing.
    own = set(rows.columns) - catalog_columns.COLUMNS.keys()
    if own and (unknown := sorted(own - set(stored_columns(folder)))):
        raise InputError(f"products: the catalog has no column {unknown[0]!r}. To add one, import with merge")
    named = [set(map(column_name, records[row - 1])) - {"id"} for row in table.rows]
    has_title = rows["title"].is_not_null() if "title" in table else pl.Series([False] * rows.height)
    table.refuse(pl.Series(["title" in names for names in named]) & ~has_title, "the title is empty")
    is_new = ~has_title & ~rows["id"].is_in(served(set(rows["id"])))
    if is_new.any():
        names = item_names(current_catalog(folder)[0].select("id", "group_id", "sku"))
        is_new &= ~rows["id"].is_in(names["item"].implode())
        table.refuse(is_new, "names no product of the catalog, or several. A new product needs a title", "id")
    folder.log.append(
        [
            ProductChange(row["id"], {name: row[name] for name in sorted(names)})
            for row, names in zip(rows.iter_rows(named=True), named, strict=True)
        ]
    )
