"""How many products have each value of a column."""

from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np
from numba import njit

from floorwalker.data.filters import Columns, category_level
from floorwalker.search.kernels import top
from floorwalker.search.products import Products
from floorwalker.search.selection import Selection, text_column
from floorwalker.text.prefixes import Beginnings

MAX_FACET_VALUES = 1000
Counted = tuple[np.ndarray, np.ndarray, Callable[[int], str]]  # values, their products, and what spells a value


def columns_of(products: Products) -> Columns:
    filled = [name for name, column in products.text_columns.items() if column.end > column.first]
    return Columns(filled, list(products.numeric_columns))


def count_facets(
    products: Products,
    selection: Selection,
    names: Iterable[str],
    facet_query: str | None = None,
    limit: int = MAX_FACET_VALUES,
) -> dict[str, dict[str, int]]:
    """For each column, its commonest values. `category.lvl0` has the top categories alone, and so on down."""
    typed = Beginnings(facet_query) if facet_query else None
    counted: dict[str, Counted] = {}
    facets = {}
    for name in names:
        level = category_level(name)
        column = name if level is None else "category"
        if column not in counted:
            count = _count_numbers if column in products.numeric_columns else _count_texts
            counted[column] = count(products, selection, column)
        facets[name] = _commonest(*counted[column], level, typed, limit)
    return facets


def numeric_ranges(products: Products, selection: Selection, names: Iterable[str]) -> dict[str, tuple[float, float]]:
    """The least and greatest value of each numeric column, if any of the variants has one."""
    ranges = {}
    for name in names:
        if name in products.numeric_columns and name not in products.flag_columns and len(selection.variants):
            numbers = products.numbers[products.numeric_columns[name]][selection.variants]
            if not np.isnan(least := np.fmin.reduce(numbers)):
                ranges[name] = float(least), float(np.fmax.reduce(numbers))
    return ranges


def _commonest(
    present: np.ndarray, counts: np.ndarray, label: Callable[[int], str],
    level: int | None, typed: Beginnings | None, limit: int,
) -> dict[str, int]:  # fmt: skip
    order = top(counts, limit if level is None and not typed else len(present))
    values: Iterable[tuple[str, int]] = zip(map(label, present[order].tolist()), counts[order].tolist(), strict=True)
    if level is not None:
        values = (value for value in values if value[0].count(" > ") == level)
    if typed:
        values = (value for value in values if typed.match(value[0]))
    return dict(islice(values, limit))


def _count_texts(products: Products, selection: Selection, name: str) -> Counted:
    row, first, end = text_column(products, name, "facets")
    return *_count(*selection, products.value_starts[row], products.value_numbers, first, end), products.label


def _count_numbers(products: Products, selection: Selection, name: str) -> Counted:
    numbers = _distinct_numbers(*selection, products.numbers[products.numeric_columns[name]])
    spell = (lambda flag: "true" if flag else "false") if name in products.flag_columns else "{:.15g}".format
    return *np.unique(numbers, return_counts=True), spell


@njit(cache=True)
def _count(
    places: np.ndarray, variants: np.ndarray, starts: np.ndarray, values: np.ndarray, first: int, end: int
) -> tuple[np.ndarray, np.ndarray]:
    """The values, from `first` to `end`, of some `variants` (n,), and how many distinct `places` (n,) have each."""
    counts, last_counted = np.zeros(end - first, np.int32), np.zeros(end - first, np.int32)
    present, n_present = np.empty(end - first, np.int32), 0
    for row, variant in enumerate(variants):
        for entry in range(np.uint64(starts[variant]), np.uint64(starts[variant + 1])):
            value = np.uint32(values[entry] - first)
            if not counts[value]:
                present[n_present], n_present = first + value, n_present + 1
            counts[value] += last_counted[value] != places[row] + 1
            last_counted[value] = places[row] + 1
    present = np.sort(present[:n_present])
    return present, counts[present - first]


@njit(cache=True)
def _distinct_numbers(places: np.ndarray, variants: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The `numbers` (V,) of `variants` (n,), once for each run of equal `places` (n,), and without NaN."""
    kept = np.empty(len(variants), np.float64)
    found = run = 0
    for row, variant in enumerate(variants):
        if row and places[row] != places[row - 1]:
            run = found
        earlier = found - 1
        while earlier >= run and kept[earlier] != numbers[variant]:
            earlier -= 1
        if earlier < run and not np.isnan(numbers[variant]):
            kept[found] = numbers[variant]
            found += 1
    return kept[:found]
