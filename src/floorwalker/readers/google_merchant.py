"""Google Merchant feeds: RSS or Atom, or a table with the same attributes. One item is one variant."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

import polars as pl
from lxml import etree

from floorwalker.data.errors import InputError
from floorwalker.data.table import Table
from floorwalker.readers.platforms import on_sale, plain_text, prices, remade
from floorwalker.readers.reading import Reading, Records

NAME = "Google Merchant"
_RENAMED = {"item_group_id": "group_id", "link": "url", "image_link": "image", "gtin": "barcode", "colour": "color"}
HEADERS = {"g:id", "g:title", "availability", "google_product_category", *_RENAMED}
_REPEATED = {"additional_image_link", "product_highlight", "product_detail"}  # of the others, the first counts
# What can be ordered is in stock.
_AVAILABLE = dict.fromkeys(["instock", "preorder", "backorder", "availablefororder", "limitedavailability"], True)
_AVAILABLE |= dict.fromkeys(["outofstock", "discontinued"], False)
_ROOTS = "rss", "feed", "RDF"


def read_feed(file: IO[bytes], reading: Reading) -> Iterator[Records]:
    """Rows are numbered by the line on which their item begins."""
    reading.format = NAME
    # libxml2 itself refuses deep nesting and texts of over 10 MB.
    elements = etree.iterparse(
        file, ("start", "end"), tag=[f"{{*}}{name}" for name in (*_ROOTS, "item", "entry")],
        encoding=reading.options.get("encoding"), resolve_entities=False, remove_comments=True, remove_pis=True,
    )  # fmt: skip
    items, lines, is_feed = [], [], False
    try:
        for step, element in elements:
            if etree.QName(element).localname in _ROOTS:
                is_feed, declarations = True, element.getroottree().docinfo.internalDTD
                if declarations is not None and declarations.entities():
                    raise InputError(f"{reading.name}: a feed may not declare XML entities")
            elif not is_feed:
                break
            elif step == "end":
                items.append(_attributes(element))
                lines.append(element.sourceline)
                element.clear()
    except (etree.XMLSyntaxError, LookupError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        mend = ". Name its encoding with --encoding" if "encoding" in str(error).lower() else ""
        raise InputError(
            f"{reading.name}: this is not well-formed XML ({getattr(error, 'msg', error)}){mend}"
        ) from None
    if not is_feed:
        raise InputError(f"{reading.name}: this XML is not an RSS or Atom feed")
    yield Records(items, lines)


def _attributes(item: Any) -> dict[str, str]:
    """Direct children alone, since shipping has a price of its own. Google's elements outrank those of RSS and Atom."""
    google: dict[str, str] = {}
    plain: dict[str, str] = {}
    for child in item.iterchildren(etree.Element):
        space, _, name = child.tag.rpartition("}")
        if name == "link" and child.get("rel", "alternate") != "alternate":
            continue
        name = "description" if name in ("summary", "content") else name
        between = " " if name in ("title", "description") else ":"  # parts are joined as in a table's cell
        text = between.join(filter(None, map(str.strip, child.itertext()))) or child.get("href")
        found = google if "base.google.com" in space else plain
        if text and name not in found:
            found[name] = text
        elif text and name in _REPEATED:
            found[name] += f",{text}"
    return plain | google


def recognises(table: Table) -> bool:
    if "in_stock" in table:  # ours, such as an export of what a feed once gave
        return False
    if any(name in table for name in ("g:id", "image_link", "item_group_id", "google_product_category")):
        return True
    is_plain = "availability" in table and table.frame["availability"].dtype == pl.String
    return is_plain and _availability(table).count() > table.frame.height / 2


def products(table: Table) -> Table:
    # A header may have the feed's prefix, or list its parts, as in shipping(country:price).
    cells = {re.sub(r"^g:|_?\(.*\)$", "", column.name): column for column in reversed(table.frame.get_columns())}
    rows = pl.DataFrame([column.alias(name) for name, column in reversed(cells.items())])
    rows = rows.rename({theirs: ours for theirs, ours in _RENAMED.items() if theirs in rows and ours not in rows})
    table = replace(table, frame=rows)
    if "description" in table:
        rows = rows.with_columns(plain_text(table.text("description")))
    if "category" not in table and ("product_type" in table or "google_product_category" in table):
        path = table.text("google_product_category").str.replace(r"^\d+(?: - |$)", "")  # a bare number says nothing
        rows = rows.with_columns(category=table.text("product_type").fill_null(path))
    if "availability" in table and "in_stock" not in table:
        rows = rows.with_columns(in_stock=(in_stock := _availability(table)))
        is_unknown = in_stock.is_null() & table.text("availability").is_not_null()
        table.refuse(is_unknown, "is not in_stock, out_of_stock, preorder or backorder", "availability")
    if "price" in table and "sale_price" in table:
        rows = rows.with_columns(_on_sale(table))
    elif "price" in table:
        rows = rows.with_columns(regular_price=table.number("price", large=True))
    return remade(table, rows)


def _availability(table: Table) -> pl.Series:
    words = table.text("availability").str.to_lowercase().str.replace_all(r"[\s_-]", "")
    return words.replace_strict(_AVAILABLE, default=None, return_dtype=pl.Boolean)


def _on_sale(table: Table) -> pl.DataFrame:
    window = table.text("sale_price_effective_date").str.splitn("/", 2).struct.rename_fields(["sale_start", "sale_end"])
    table = replace(table, frame=table.frame.with_columns(window.struct.unnest()))
    regular, sale = prices(table, "price", "sale_price")
    sale = sale.set(sale == 0, None)  # feed tools write 0 for no sale
    return on_sale(table, regular, sale, "sale_start", "sale_end")
