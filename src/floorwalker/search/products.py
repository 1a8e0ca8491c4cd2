"""The catalog as arrays: products, their variants, and the columns to filter, count and sort by."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import msgspec
import numpy as np

from floorwalker.data.ids import UNKNOWN, IdMap, Strings

PRICE, IN_STOCK = 0, 1  # the first rows of `Products.numbers`
REMEMBERED_LABELS = 20_000


class TextColumn(NamedTuple):
    row: int  # in `Products.value_starts`
    first: int  # its values are numbered from `first` up to `end`
    end: int


def value_key(column: str, value: str) -> str:
    """Filters ignore case, so `NIKE` and `Nike` are one value."""
    return f"{column}\x1f{value.strip().casefold()}"


@dataclass(frozen=True)
class Products:
    """P products with V variants in all. Each product's variants are numbered in a row.

    Models know products by number, so one that is removed between builds keeps its number, and one hidden variant.
    """

    ids: IdMap
    variant_starts: np.ndarray  # (P + 1,)
    product_of: np.ndarray  # (V,)
    variant_names: IdMap  # variants' ids, then their SKUs
    named_variants: np.ndarray  # the variant that each of those names
    records: Strings  # (V,) the public columns, as JSON
    record_hashes: np.ndarray  # (V,) by which a refresh knows the records that it need not encode again
    public: list[str]
    hidden: np.ndarray  # (V,)
    removed: np.ndarray  # (P,)

    numeric_columns: dict[str, int]
    flag_columns: list[str]  # the numeric columns that hold true and false
    numbers: np.ndarray  # (numeric columns, V), NaN where empty

    text_columns: dict[str, TextColumn]
    values: IdMap  # by `value_key`
    labels: Strings  # each value's commonest spelling
    value_starts: np.ndarray  # (text columns, V + 1): where in `value_numbers` a variant's values are
    value_numbers: np.ndarray

    brands: np.ndarray  # (P,) numbers from 0, or UNKNOWN
    categories: np.ndarray  # (P,) likewise, for whole paths
    lines: np.ndarray  # (P,) likewise, for a brand in a category
    types: np.ndarray  # (P,) numbers in `type_names`: the last level of the category
    type_names: IdMap

    is_refreshed: bool = False  # the catalog is no longer the one that was built

    def __len__(self) -> int:
        return len(self.variant_starts) - 1

    @cached_property
    def in_stock(self) -> np.ndarray:
        return self.numbers[IN_STOCK]

    @cached_property
    def label(self) -> Callable[[int], str]:
        return lru_cache(REMEMBERED_LABELS)(self.labels.__getitem__)

    @cached_property
    def has_variants(self) -> bool:
        return len(self) < len(self.product_of)

    @property
    def has_changed(self) -> bool:
        return self.is_refreshed or bool(self._changes)

    def variants_of(self, product: int) -> range:
        return range(self.variant_starts.item(product), self.variant_starts.item(product + 1))

    def variants_named(self, name: str) -> range:
        """All the variants of a product's id, the one with a variant's id or SKU, or none."""
        if (product := self.ids.number(name)) != UNKNOWN and not self.removed[product]:
            return self.variants_of(product)
        if (named := self.variant_names.number(name)) != UNKNOWN:
            return range(self.named_variants[named], self.named_variants[named] + 1)
        return range(0)

    def product_named(self, name: str) -> int:
        variants = self.variants_named(name)
        return self.product_of.item(variants[0]) if variants else UNKNOWN

    def record(self, variant: int) -> dict[str, Any]:
        return self._changed(variant, _decode(self.records.raw(variant)))

    def described(self, variants: np.ndarray) -> list[tuple[str, dict[str, Any]]]:
        """The product's id and the record of each, all decoded at once."""
        records = _decode_lines(self.records.lines(variants))
        ids = [record.get("group_id") or record["id"] for record in records]
        if self._changes:
            records = list(map(self._changed, variants.tolist(), records, strict=True))
        return list(zip(ids, records, strict=True))

    def _changed(self, variant: int, fields: dict[str, Any]) -> dict[str, Any]:
        if changed := self._changes.get(variant):
            return {name: value for name, value in (fields | changed).items() if value is not None}
        return fields

    def can_change(self, name: str, values: dict[str, Any]) -> bool:
        """Whether `change` does all that these values ask for. If not, they take a refresh."""
        if not (variants := self.variants_named(name)):
            return False
        if "hidden" in values and not values["hidden"] and self.hidden[variants.start : variants.stop].all():
            return False  # the speller leaves hidden products' words out
        numbers = {name for name in self.numeric_columns if isinstance(values.get(name), int | float | None)}
        indexed = values.keys() & set(self.public) - numbers - {"url", "image"}
        records = map(self.record, variants if indexed else ())
        return all((record.get(name) or None) == (values[name] or None) for record in records for name in indexed)

    def change(self, variant: int, values: dict[str, Any]) -> None:
        """Override public columns in this process alone: the arrays are mapped copy-on-write."""
        if "hidden" in values:
            self.hidden[variant] = bool(values["hidden"])
        shown = {name: value for name, value in values.items() if name in self.public}
        if shown.get("in_stock", True) is None:
            shown["in_stock"] = True
        for name in shown.keys() & self.numeric_columns.keys():
            number = shown[name] if isinstance(shown[name], int | float) else np.nan
            self.numbers[self.numeric_columns[name], variant] = number
        self._changes[variant] = self._changes.get(variant, {}) | shown

    @cached_property
    def _changes(self) -> dict[int, dict[str, Any]]:
        return {}


_decoder = msgspec.json.Decoder(dict)
_decode, _decode_lines = _decoder.decode, _decoder.decode_lines
