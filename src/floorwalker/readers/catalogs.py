"""A catalog in any format, as one table in our columns."""

from dataclasses import replace

import polars as pl

from floorwalker.data import catalog, events
from floorwalker.data.garbage import uncollected
from floorwalker.data.imports import ImportOptions, Source
from floorwalker.data.table import Table, column_name
from floorwalker.readers import google_merchant, metarank, shopify, woocommerce
from floorwalker.readers.platforms import COSTS, LIKE_A_COST
from floorwalker.readers.reading import Batch, Reading, Records
from floorwalker.readers.rejects import Rejects
from floorwalker.readers.sources import read_batches

PLATFORMS = shopify, woocommerce, google_merchant
HEADERS = frozenset(catalog.COLUMNS).union(*(platform.HEADERS for platform in PLATFORMS))


def catalog_reading(source: Source, options: ImportOptions, rejects: Rejects) -> Reading:
    """Of the columns that we are told to rename, those of events alone are left to the log."""
    of_events = events.COLUMNS.keys() - catalog.COLUMNS.keys()
    columns = {
        ours: theirs for ours, theirs in options.get("columns", {}).items() if column_name(ours) not in of_events
    }
    return Reading(source, options | {"columns": columns}, HEADERS | set(map(column_name, columns.values())), rejects)


@uncollected()
def read_catalog(reading: Reading) -> tuple[Table, list[str]]:
    """The table, and the columns that were left out of it because they hold costs."""
    batch = read_whole(reading)
    if isinstance(batch, Records) and any(map(metarank.recognises, batch.records[:100])):
        reading.format, batch = metarank.NAME, metarank.products(batch, reading)
    table = reading.table(batch)
    platform = next((found for found in PLATFORMS if reading.format == found.NAME or found.recognises(table)), None)
    costs = [name for name in table.frame.columns if name in COSTS or (platform and LIKE_A_COST.search(name))]
    table = replace(table, frame=table.frame.drop(costs))
    if platform and table.frame.height:
        reading.format, table = platform.NAME, platform.products(table)
        costs += filter(LIKE_A_COST.search, table.frame.columns)  # from the names of options
    return replace(table, frame=table.frame.drop(costs, strict=False)), costs


def read_whole(reading: Reading) -> Batch:
    batches = list(read_batches(reading))
    if tables := [batch for batch in batches if isinstance(batch, Table)]:
        return Table(
            pl.concat(table.frame for table in tables), reading.name, pl.concat(table.rows for table in tables)
        )
    parts = [batch for batch in batches if isinstance(batch, Records)]
    return Records([record for part in parts for record in part.records], [n for part in parts for n in part.numbers])
