"""Filters and sort orders. They hold on variants, while hits and counts are per product."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from floorwalker.data.errors import InputError
from floorwalker.data.filters import And, Between, Filter, Not, OneOf, Or, parse_filter
from floorwalker.search.products import Products, value_key

NAME_COLUMNS = ("id", "group_id", "sku")


class Selection(NamedTuple):
    """Variants of some list of products, grouped by product, each with that product's place in the list."""

    places: np.ndarray
    variants: np.ndarray

    def where(self, kept: np.ndarray) -> Selection:
        return Selection(self.places[kept], self.variants[kept])


def read_filters(products: Products, filters: dict[str, Any] | None) -> Filter | None:
    return parse_filter(filters, products.numeric_columns) if filters else None


def select(products: Products, listed: np.ndarray, condition: Filter | None) -> Selection:
    """The variants of the `listed` products that are not hidden and that meet the condition."""
    selection = Selection(*_visible_variants(listed, products.variant_starts, products.hidden))
    return selection.where(holds(products, condition, selection.variants)) if condition else selection


def one_per_product(products: Products, selection: Selection, costs: np.ndarray | None = None) -> Selection:
    """The variant to show for each product: the first of least cost, in stock where costs are equal."""
    if not products.has_variants:
        return selection
    costs = np.zeros(len(selection.places)) if costs is None else costs
    return selection.where(_cheapest(selection.places, costs, sold_out(products, selection.variants)))


def sold_out(products: Products, variants: np.ndarray) -> np.ndarray:
    return products.in_stock[variants] == 0


def sort_costs(products: Products, sort: str, variants: np.ndarray) -> np.ndarray:
    """What to sort by, least first, for `price`, `price:asc`, `price:desc` or `-price`. Empty cells go last."""
    name = sort.removeprefix("-").removesuffix(":asc").removesuffix(":desc")
    if name not in products.numeric_columns:
        raise InputError(
            f"sort: {sort!r} is not a public numeric column, such as 'price', 'price:desc' or '-price'. "
            f"The columns are: {', '.join(products.numeric_columns)}"
        )
    numbers = products.numbers[products.numeric_columns[name]][variants]
    descending = sort.startswith("-") or sort.endswith(":desc")
    return np.where(np.isnan(numbers), np.inf, -numbers if descending else numbers)


def holds(products: Products, condition: Filter, variants: np.ndarray) -> np.ndarray:
    match condition:
        case And(parts) | Or(parts):
            combine = np.logical_and if isinstance(condition, And) else np.logical_or
            held = np.full(len(variants), isinstance(condition, And))
            for part in parts:
                combine(held, holds(products, part, variants), out=held)
            return held
        case Not(part):
            return ~holds(products, part, variants)
        case Between(name, low, high):
            numbers = products.numbers[products.numeric_columns[name]][variants]
            return (low <= numbers) & (numbers <= high)
        case OneOf(name, values) if name in NAME_COLUMNS:
            return np.isin(variants, [variant for value in values for variant in products.variants_named(value)])
        case OneOf(name, values):
            row, first, end = text_column(products, name, "filters")
            numbers = products.values.numbers(value_key(name, value) for value in values)
            is_wanted = np.zeros(end - first, np.bool_)
            is_wanted[numbers[numbers >= 0] - first] = True
            return _has_any(variants, products.value_starts[row], products.value_numbers, first, is_wanted)


def text_column(products: Products, name: str, asked_in: str) -> tuple[int, int, int]:
    if name not in products.text_columns:
        # A private column gets the same answer as one that does not exist.
        usable = ", ".join(sorted([*products.text_columns, *products.numeric_columns]))
        raise InputError(f"{asked_in}: {name[:60]!r} cannot be used here. The public columns that can are: {usable}")
    return products.text_columns[name]


@njit(cache=True)
def _visible_variants(listed: np.ndarray, starts: np.ndarray, hidden: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`listed` (n,) products, `starts` (P + 1,), `hidden` (V,). Gives the arrays of a `Selection`."""
    most, has_variants = len(listed), len(hidden) >= len(starts)
    for product in listed[: len(listed) * has_variants]:
        most += starts[product + 1] - starts[product] - 1
    places, variants = np.empty(most, np.int32), np.empty(most, np.int32)
    found = 0
    for place, product in enumerate(listed):
        first, end = (starts[product], starts[product + 1]) if has_variants else (product, product + 1)
        for variant in range(first, end):
            places[found], variants[found] = place, variant
            found += not hidden[variant]
    return places[:found], variants[:found]


@njit(cache=True)
def _has_any(
    variants: np.ndarray, starts: np.ndarray, values: np.ndarray, first: int, is_wanted: np.ndarray
) -> np.ndarray:
    """Whether each of `variants` (n,) has a value that `is_wanted` (values of the column,)."""
    has = np.zeros(len(variants), np.bool_)
    for place, variant in enumerate(variants):
        for entry in range(starts[variant], starts[variant + 1]):
            has[place] |= is_wanted[values[entry] - first]
    return has


@njit(cache=True)
def _cheapest(places: np.ndarray, costs: np.ndarray, is_sold_out: np.ndarray) -> np.ndarray:
    """In each run of equal `places` (n,), the row with the least of `costs` (n,), then `is_sold_out` (n,)."""
    best = np.empty(len(places), np.int64)
    runs = 0
    for row in range(len(places)):
        if row == 0 or places[row] != places[row - 1]:
            best[runs] = row
            runs += 1
        elif (costs[row], is_sold_out[row]) < (costs[best[runs - 1]], is_sold_out[best[runs - 1]]):
            best[runs - 1] = row
    return best[:runs]
