"""A small shop whose answers can be worked out by eye. Its three mugs differ only in their brand."""

from datetime import datetime, timedelta

from floorwalker.store.folder import Folder
from floorwalker.store.tables import open_tables

SECRET = "Zanzibar"  # in every private cell
START = datetime(2025, 1, 13, 9, 30)


def product(id_, title, **columns):
    return {"id": id_, "title": title, "supplier": f"{SECRET} Trading", **columns}


CATALOG = [
    product("0042", "Oak desk", brand="Hale", category="Furniture > Desks", price=290.0, sku="DK-1"),
    product("42", "Desk lamp", brand="Nord", category="Lighting > Lamps", price=35.5),
    product("shirt-s", "Linen shirt", group_id="shirt", brand="Hale", size="S", price=20.0, sku="SH-S"),
    product("shirt-m", "Linen shirt", group_id="shirt", brand="Hale", size="M", price=25.0, sku="SH-M"),
    product("mug-a", "Stone mug", brand="Alder", category="Kitchen > Mugs", price=9.0),
    product("mug-b", "Stone mug", brand="Birch", category="Kitchen > Mugs", price=9.0),
    product("mug-c", "Stone mug", brand="Cedar", category="Kitchen > Mugs", price=9.0),
]


def event(kind, item=None, seconds=0, **columns):
    return {"event": kind, "item": item, "time": START + timedelta(seconds=seconds), **columns}


def ids(found):
    return [hit.id for hit in found.hits if not hit.partial]


def stored(shop, table):
    """The shop's catalog, events or pages, with everything in its change log."""
    with open_tables(Folder(shop.path)) as tables:
        return getattr(tables, table)().lazy().collect()


def files_with(folder, text):
    """Parquet is compressed, so this sees into snapshots and the change log alone."""
    return [path.name for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
