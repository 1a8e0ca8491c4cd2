"""Everything that changes a shop's data. It is apart from the facade so that searching never imports Polars."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

import polars as pl

from floorwalker.data import catalog as catalog_columns
from floorwalker.data import events as event_columns
from floorwalker.data.catalog import PRODUCT_ID, clean_catalog, clean_rows, item_names, merge_catalog
from floorwalker.data.changes import Event, ProductChange, digest
from floorwalker.data.errors import InputError, WouldRemoveMost
from floorwalker.data.events import IDENTITY, clean_events, clean_live_events
from floorwalker.data.results import CatalogReport, EventsReport
from floorwalker.data.table import Table, column_name
from floorwalker.readers import Source, read_table
from floorwalker.store.folder import Folder
from floorwalker.store.tables import Tables, open_tables, stored_columns, without_erased

MAX_BATCH = 100_000  # live changes at once; more are an import
Records = Iterable[Mapping[str, Any]]
Served = Callable[[set[str]], set[str]]  # keeps the names that the snapshot knows


def import_data(
    open_folder: Callable[[], Folder], catalog: Source | None, events: Source | None, merge: bool, force: bool
) -> tuple[CatalogReport | None, EventsReport | None]:
    """Both or neither. The files are read first, so that a bad one does not even make a folder."""
    catalog_table, events_table = (None if source is None else read_table(source) for source in (catalog, events))
    if catalog_table and catalog_table.frame.is_empty():
        raise InputError(f"{catalog_table.source}: there are no products in it")
    products = clean_catalog(catalog_table) if catalog_table and not merge else None
    log = clean_events(events_table) if events_table else None

    folder = open_folder()
    catalog_report = events_report = None
    with open_tables(folder) as tables:
        if catalog_table:
            products = merge_catalog(tables.catalog(), catalog_table) if products is None else products
            catalog_report = _replace_catalog(folder, tables, products, force or merge)
        if events_table and log is not None:
            kept = without_erased(folder, log)
            added = tables.add_events(kept)
            events_report = EventsReport(
                added=added.height,
                repeated=kept.height - added.height,
                erased=log.height - kept.height,
                unmatched=added.drop_nulls("item").join(item_names(tables.catalog()), on="item", how="anti").height,
                ignored_columns=[name for name in events_table.frame.columns if name not in event_columns.COLUMNS],
            )
    return catalog_report, events_report


def _replace_catalog(folder: Folder, tables: Tables, catalog: pl.DataFrame, force: bool) -> CatalogReport:
    before, after = (set(frame.select(PRODUCT_ID).to_series()) for frame in (tables.catalog(), catalog))
    removed = len(before - after)
    if removed > len(before) / 2 and not force:
        raise WouldRemoveMost(
            f"This catalog would remove {removed:,} of the shop's {len(before):,} products. "
            "Merge it to keep them, or force it to remove them"
        )
    public = {*catalog_columns.COLUMNS, *map(column_name, folder.settings().public)}
    tables.put_catalog(catalog)
    private = [name for name in catalog.columns if name not in public]
    return CatalogReport(len(after), catalog.height, len(after - before), removed, private)


def record(folder: Folder, events: Records, served: Served) -> EventsReport:
    table = Table.of_records(_batch(events, "events"), "events")
    if table.frame.is_empty():
        return EventsReport(0, 0)
    given = clean_live_events(table)
    kept = without_erased(folder, given).with_columns(IDENTITY)
    distinct: dict[str, Event] = {}
    for row in kept.iter_rows(named=True):
        distinct.setdefault(digest(row.pop("identity")), Event(**row))
    added = folder.log.append_new(distinct)
    items = [event.item for event in added if event.item]
    known = served(set(items))
    unmatched = sum(item not in known for item in items)
    return EventsReport(len(added), kept.height - len(added), given.height - kept.height, unmatched)


def update_products(folder: Folder, changes: Records, served: Served) -> None:
    records = _batch(changes, "products")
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
        with open_tables(folder) as tables:
            is_new &= ~rows["id"].is_in(item_names(tables.catalog())["item"].implode())
        table.refuse(is_new, "is not in the catalog. A new product needs a title", "id")
    folder.log.append(
        [
            ProductChange(row["id"], {name: row[name] for name in sorted(names)})
            for row, names in zip(rows.iter_rows(named=True), named, strict=True)
        ]
    )


def _batch(records: Records, name: str) -> list[Mapping[str, Any]]:
    if not isinstance(records, Iterable):
        raise InputError(f"{name}: expected a list of objects")
    if len(batch := list(islice(records, MAX_BATCH + 1))) > MAX_BATCH:
        raise InputError(f"{name}: at most {MAX_BATCH:,} at once. Import a file for more")
    return batch


def erase_user(folder: Folder, user: str) -> int:
    with open_tables(folder) as tables:
        return tables.erase(user)
