"""Read a source as an import does, without a shop."""

import json
from contextlib import closing

import polars as pl

from floorwalker.data.activity import Activity
from floorwalker.data.catalog import clean_catalog
from floorwalker.data.events import COLUMNS
from floorwalker.data.table import Table
from floorwalker.readers.catalogs import catalog_reading, read_catalog
from floorwalker.readers.logs import Log
from floorwalker.readers.rejects import WHY, Rejects


def written(folder, content, name="file"):
    """From bytes, text, or records for JSON Lines."""
    content = "".join(json.dumps(record) + "\n" for record in content) if isinstance(content, list) else content
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def catalog_of(source, **options):
    """The catalog, and what was wrong with the rows that are not in it."""
    with closing(Rejects()) as rejects:
        table, _ = read_catalog(catalog_reading(source, options, rejects))
        catalog = clean_catalog(table)
        rejects.add(table, table.frame.columns)
        return catalog, _problems(rejects)


def events_of(source, **options):
    with closing(Rejects()) as rejects:
        empty = pl.DataFrame(schema=COLUMNS | {"title": pl.String})
        return pl.concat([empty, *Log(source, options, rejects).batches()]), _problems(rejects)


def _problems(rejects):
    return [row[WHY].split(", ", 1)[1] for row in rejects.rows()]


def joined(events):
    """As a build joins them: (query, item, position, shown, clicked, bought), and the clicks that join no search."""
    items = events["item"].drop_nulls().unique().sort().to_list()
    activity = Activity.of(clean_catalog(Table.of_records([{"id": i, "title": i} for i in items], "items")), events)
    outcomes = activity.outcomes.join(activity.searches, on="search")
    rows = outcomes.select("query", "product", "position", "shown", "clicked", "bought").rows()
    return {(query, items[product], *rest) for query, product, *rest in rows}, activity.unattributed
