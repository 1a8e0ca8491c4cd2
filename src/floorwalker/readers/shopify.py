"""Shopify's product CSV, under its classic headers or its newer ones. Rows with one handle are one product."""

import re
from dataclasses import replace

import polars as pl

from floorwalker.data.catalog import COLUMNS, LEVEL_SEPARATOR
from floorwalker.data.spellings import read_flags
from floorwalker.data.table import Table
from floorwalker.readers.platforms import made_from, option_column, plain_text, remade, with_options

NAME = "Shopify"
_RENAMED = {
    "url_handle": "handle",
    "body_(html)": "description",
    "body_html": "description",
    "vendor": "brand",
    "published_on_online_store": "published",
    "variant_sku": "sku",
    **dict.fromkeys(["variant_barcode", "variant_barcodes", "barcodes"], "barcode"),
    "variant_price": "price",
    "variant_compare_at_price": "compare_at_price",
    "variant_inventory_tracker": "inventory_tracker",
    "variant_inventory_qty": "inventory_quantity",
    "variant_inventory_policy": "continue_selling_when_out_of_stock",
    "image_src": "product_image_url",
    "variant_image": "variant_image_url",
}
HEADERS = {"handle", "option1_name", "option1_value", *_RENAMED}
_OPTIONS = [(f"option{number}_name", f"option{number}_value") for number in (1, 2, 3)]
# The other columns are the product's, and filled on its first row alone.
_OF_A_VARIANT = re.compile(
    r"variant_|inventory_|continue_|weight_|unit_price|option\d_value|(?:compare_at_)?price|sku$|barcode$|cost_"
)
_USED_UP = re.compile(r"handle$|option\d_|image_(?:position|alt_text)$|(?:product|variant)_image_url$|(?:variant_)?id$")
_METAFIELD = re.compile(r"(.+)_\((?:product|variant)\.metafields\..*\)")


def recognises(table: Table) -> bool:
    has_handle = "handle" in table or "url_handle" in table
    return has_handle and ("id" not in table or any(name in table for name in ("option1_value", "variant_price")))


def products(table: Table) -> Table:
    names = {name: _RENAMED.get(name, name) for name in table.frame.columns}
    cells = {ours: table.text(name).alias(ours) for name, ours in names.items() if name == ours or ours not in table}
    rows = pl.DataFrame(list(cells.values()))
    own = [name for name in ("title", "sku", "price", *(value for _, value in _OPTIONS)) if name in rows]
    has_own = pl.any_horizontal(pl.col("handle").is_null(), pl.col(own).is_not_null())
    # The other rows add a picture, unless they are all that their product has.
    is_variant = rows.select(has_own | ~has_own.any().over("handle") & pl.col("handle").is_first_distinct()).to_series()
    if "description" in rows:
        rows = rows.with_columns(plain_text(rows["description"]))
    shared = [name for name in rows.columns if name != "handle" and not _OF_A_VARIANT.match(name)]
    rows = rows.with_columns(
        pl.col(name).fill_null(pl.col(name).drop_nulls().first().over("handle")) for name in shared
    )
    # An apostrophe keeps a spreadsheet from taking a code for a number.
    rows = rows.with_columns(pl.col(name).str.strip_prefix("'") for name in ("sku", "barcode") if name in rows)
    if price := next((name for name in ("price", "variant_price") if name in table), None):
        rows = rows.with_columns(price=table.frame[price])  # as text, a typed 1.299 could be taken for 1,299
    return remade(table, _translated(replace(table, frame=rows)), is_variant)


def _translated(table: Table) -> pl.DataFrame:
    text = table.text
    handles = text("handle")
    options = [(text(name), text(value).replace("Default Title", None)) for name, value in _OPTIONS]
    # There is no id column. A variant's options name it, since its SKU may be empty or shared.
    choice = pl.concat_str([values for _, values in options], separator="/", ignore_nulls=True).replace("", None)
    ours = made_from(
        table,
        id=(pl.coalesce(handles + "/" + choice, handles), "handle", "id"),
        group_id=(pl.when(choice.is_not_null()).then(handles), "handle"),
        url=("/products/" + handles, "handle"),
        category=(_category(table), "product_category", "type"),
        image=(pl.coalesce(text("variant_image_url"), text("product_image_url")), "product_image_url"),
        in_stock=(_in_stock(table), "inventory_quantity"),
        hidden=(_hidden(table), "status", "published"),
        item_aliases=(pl.concat_list(text("variant_id"), text("id")).list.drop_nulls(), "variant_id", "id"),
    )
    rows = table.frame.with_columns(**ours)
    rows = rows.drop(name for name in rows.columns if name != "id" and _USED_UP.match(name))
    for name in rows.columns:
        short = option_column(found[1]) if (found := _METAFIELD.fullmatch(name)) else name
        if short not in rows and (short not in COLUMNS or short in ("color", "size", "material")):
            rows = rows.rename({name: short})
    return with_options(rows, options, table.source)


def _category(table: Table) -> pl.Expr:
    """Shopify's taxonomy, with the shop's own type as one more level."""
    path, kind = pl.lit(table.text("product_category").replace("Uncategorized", None)), pl.lit(table.text("type"))
    is_new = ~path.str.to_lowercase().str.split(LEVEL_SEPARATOR).list.contains(kind.str.to_lowercase())
    return pl.coalesce(pl.when(is_new).then(path + LEVEL_SEPARATOR + kind), path, kind)


def _in_stock(table: Table) -> pl.Expr:
    """Stock counts only where it is tracked, and the shop stops selling at none."""
    policy = table.text("continue_selling_when_out_of_stock").str.to_lowercase()
    continues = ((policy == "continue") | read_flags(policy)).fill_null(False)
    is_tracked = table.text("inventory_tracker").is_not_null() | ("inventory_tracker" not in table)
    has_some = table.text("inventory_quantity").str.contains(r"^[^-(]*[1-9]").fill_null(True)
    return pl.lit(has_some | continues | ~is_tracked)


def _hidden(table: Table) -> pl.Expr:
    """Drafts, archived and unlisted products, and whatever else is not plainly for sale. Empty cells mean for sale."""
    is_active = table.text("status").str.to_lowercase().fill_null("active") == "active"
    return pl.lit(~(is_active & table.flag("published").fill_null(True)))
