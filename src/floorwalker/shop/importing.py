"""Bring a shop's files in."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from floorwalker.data import catalog as catalog_columns
from floorwalker.data import events as event_columns
from floorwalker.data.catalog import PRODUCT_ID, clean_catalog, item_names, merge_catalog
from floorwalker.data.errors import InputError, WouldRemoveMost
from floorwalker.data.events import clean_events
from floorwalker.data.imports import CatalogReport, EventsReport, ImportOptions
from floorwalker.data.table import column_name
from floorwalker.readers import Source, read_table
from floorwalker.store.folder import Folder
from floorwalker.store.tables import Tables, open_tables, without_erased


def import_data(
    open_folder: Callable[[], Folder],
    catalog: Source | None,
    events: Source | None,
    merge: bool,
    force: bool,
    options: ImportOptions,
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
