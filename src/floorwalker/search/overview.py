"""What a view's catalog holds, whatever the rules and the stock let a search show."""

from collections.abc import Iterable
from typing import Any

from floorwalker.data.overview import Overview
from floorwalker.search.view import View


def overview(view: View) -> Overview:
    products = view.snapshot.products
    texts = [name for name, column in products.text_columns.items() if column.end > column.first]
    flags = products.flag_columns
    numbers = [name for name in products.numeric_columns if name not in flags]
    return Overview(view.snapshot.name, len(products), [*texts, *flags], flags, numbers)


def look_up(view: View, names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The public columns of each product, variant or SKU that the catalog has."""
    products = view.snapshot.products
    return {name: products.record(variants[0]) for name in names if (variants := products.variants_named(name))}
