"""What the catalog exports of shop platforms have in common: HTML, options, sales and costs."""

import html
import re
from dataclasses import replace
from datetime import timedelta
from typing import Any

import polars as pl

from floorwalker.data import sales
from floorwalker.data.catalog import COLUMNS
from floorwalker.data.clock import wall_clock
from floorwalker.data.errors import InputError
from floorwalker.data.rows import MAX_FIELDS
from floorwalker.data.table import Table, column_name

# Platforms' own names for what a product costs the shop. They are dropped from any file.
COSTS = "cost_per_item", "variant_cost", "cost_of_goods", "cost_of_goods_sold", "auto_pricing_min_price"
# In an export, so is whatever an app or a plug-in has added under a name like these.
LIKE_A_COST = re.compile(
    r"(?<![a-z])(?:costs?|cogs?|margin|profit|wholesale|(?:purchase|buying|supplier)_price)(?![a-z])"
)

_OUR_OPTIONS = {
    **dict.fromkeys(["color", "colour", "farbe", "couleur", "colore", "kleur", "cor", "kolor", "färg"], "color"),
    **dict.fromkeys(["size", "größe", "grösse", "taille", "talla", "taglia", "maat", "tamanho", "rozmiar"], "size"),
    **dict.fromkeys(["material", "matière", "materiale", "materiaal", "materiał"], "material"),
    **dict.fromkeys(["brand", "marke", "marque", "marca", "merk"], "brand"),
}
_UNSEEN = r"(?is)<!--.*?-->|<script\b.*?</script>|<style\b.*?</style>"
_WITHIN_A_WORD = r"(?i)</?(?:a|b|i|u|em|strong|span|sub|sup|font|mark|small)(?:\s[^<>]*)?>"
_TAG = r"</?[A-Za-z!][^<>]*>"


def plain_text(markup: pl.Series) -> pl.Series:
    text = markup.str.replace_all(_UNSEEN, " ").str.replace_all(_WITHIN_A_WORD, "").str.replace_all(_TAG, " ")
    return unescaped(text).str.replace_all(r"\s+", " ").str.strip_chars()


def unescaped(text: pl.Series) -> pl.Series:
    return pl.Series(text.name, [cell and html.unescape(cell) for cell in text.to_list()], pl.String)


def option_column(label: str) -> str:
    return _OUR_OPTIONS.get(name := column_name(label), name)


def with_options(products: pl.DataFrame, options: list[tuple[pl.Series, pl.Series]], source: str) -> pl.DataFrame:
    """From pairs of columns that hold names and values, a column for each name. An option outranks an older cell."""
    found: dict[str, list[pl.Series]] = {}
    for labels, values in options:
        for label in labels.filter(values.is_not_null()).drop_nulls().unique(maintain_order=True):
            name = option_column(label)
            if name not in _OUR_OPTIONS.values() and (name in COLUMNS or name in products or not name[0].isalnum()):
                name = f"option_{name}"
            found.setdefault(name, []).append(values.set(labels.ne_missing(label), None))
            if len(found) > MAX_FIELDS:
                raise InputError(f"{source}: its options and attributes have more than {MAX_FIELDS:,} different names")
    return products.with_columns(
        pl.coalesce(*cells, *([name] if name in products else [])).alias(name) for name, cells in found.items()
    )


def prices(table: Table, regular: str, sale: str) -> tuple[pl.Series, pl.Series]:
    regular_prices = table.number(regular, large=True)
    table.spelling.shown[sale] = table.spelling.shown.get(regular, set())  # a few sales may not show the decimal mark
    return regular_prices, table.number(sale, large=True)


def on_sale(table: Table, regular: pl.Series, sale: pl.Series, starts: str, ends: str) -> pl.DataFrame:
    """As `sales.priced`, between the times in two of the table's columns."""
    end = table.time(ends)
    end = end.zip_with(table.text(ends).str.contains(":"), end + timedelta(days=1))  # a day counts to its end
    return sales.priced(regular, sale, table.time(starts), end, wall_clock())


def made_from(table: Table, **columns: tuple[Any, ...]) -> dict[str, Any]:
    """Of columns given as (cells, *sources), those for which the table has a source, and no column of their name.

    A file to merge has few columns, and the others must stay as they are.
    """
    return {
        name: cells
        for name, (cells, *sources) in columns.items()
        if any(source in table for source in sources) and (name in sources or name not in table)
    }


def remade(table: Table, products: pl.DataFrame, kept: pl.Series | None = None) -> Table:
    """Rows in our columns, one for each of the table's, of which those `kept` keep their numbers and problems."""
    places = pl.int_range(products.height, eager=True) if kept is None else kept.arg_true()
    problems = table.problems and {new: table.problems[old] for new, old in enumerate(places) if old in table.problems}
    return replace(table, frame=products[places], rows=table.rows[places], problems=problems)
