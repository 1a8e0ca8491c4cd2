"""What a view's catalog holds, whatever the rules and the stock let a search show."""

from collections.abc import Iterable
from typing import Any

from floorwalker.data.overview import Overview
from floorwalker.search.facets import columns_of
from floorwalker.search.view import View


def overview(view: View) -> Overview:
    products = view.snapshot.products
    (texts, numeric), flags = columns_of(products), products.flag_columns
    return Overview([*texts, *flags], flags, [name for name in numeric if name not in flags])


def look_up(view: View, names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The public columns of each product, variant or SKU that the catalog has."""
    products = view.snapshot.products
    return {name: products.record(variants[0]) for name in names if (variants := products.variants_named(name))}
