"""The fields that are searched, and the texts that products have in them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from floorwalker.build.columns import numbered, starts_after
from floorwalker.build.products import PRODUCT, product_types, row_hashes
from floorwalker.build.progress import Progress, silently, tracked
from floorwalker.build.terms import JOINT
from floorwalker.build.words import Words, batches
from floorwalker.data.errors import InputError
from floorwalker.data.settings import Settings
from floorwalker.data.table import column_name
from floorwalker.text import LANGUAGES, language_named


class Field(NamedTuple):
    weight: float
    b: float  # BM25's length normalisation
    has_phrases: bool = True  # word order is indexed
    has_heads: bool = False  # it names the product


FIELDS = {
    "title": Field(1.0, 0.75, has_heads=True),
    "type": Field(0.7, 0.3, has_heads=True),
    "brand": Field(0.7, 0.0),
    "category": Field(0.3, 0.0),
    "color": Field(0.6, 0.0),
    "material": Field(0.6, 0.0),
    "size": Field(0.4, 0.0),
    "tags": Field(0.4, 0.3),
    "description": Field(0.2, 0.75, has_phrases=False),
}
OWN_FIELD = Field(0.4, 0.3)


class Column(NamedTuple):
    """The distinct texts of a field. In a batch, row `r` has the texts of variants `firsts[r]` to `firsts[r + 1]`."""

    rows: np.ndarray  # each product's, counted through all the batches
    batches: Iterable[tuple[Words, np.ndarray]]  # the words, and `firsts`


class ProductTexts:
    """Titles are cut into words at once and kept, for both the index and the phrases. The rest are cut on demand."""

    def __init__(self, variants: pl.DataFrame, settings: Settings, progress: Progress = silently) -> None:
        if settings.language not in LANGUAGES:
            raise InputError(f"settings.toml: the language must be one of {', '.join(sorted(LANGUAGES))}")
        self.variants, self.settings, self._progress = variants, settings, progress
        self.language, self.fields = language_named(settings.language), _fields(settings)
        self.cells = _by_product(variants, list(dict.fromkeys([*self.fields, "sku"])))
        titles = self._cut("title")
        self.titles = Column(titles.rows, list(titles.batches))

    def column(self, name: str) -> Column:
        return self.titles if name == "title" else self._cut(name)

    def _cut(self, name: str) -> Column:
        def cut(batch: pl.Series) -> tuple[Words, np.ndarray]:
            variants = batch.str.split(JOINT)
            return Words(variants.explode(), self.language), starts_after(variants.list.len().to_numpy())

        distinct, rows = numbered(self.cells[name])
        return Column(rows, map(cut, tracked(batches(distinct), "Indexing the catalog", self._progress)))


def _by_product(variants: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """A row for each product, with the texts of all its variants in each column, and whether it is `hidden`."""
    variants = variants.with_columns(type=product_types(variants["category"]))
    texts = (
        pl.col(name).cast(pl.List(pl.String)).list.join(", ")
        if variants[name].dtype == pl.List
        else pl.col(name).cast(pl.String)
        for name in names
    )
    cells = variants.select(PRODUCT, *texts, "hidden")
    if cells[PRODUCT].n_unique() < cells.height:
        joined = pl.col(names).drop_nulls().unique(maintain_order=True).str.join(JOINT)
        cells = cells.group_by(PRODUCT, maintain_order=True).agg(joined, pl.col("hidden").all())
    return cells.drop(PRODUCT).fill_null("")


def fingerprints(variants: pl.DataFrame, settings: Settings) -> np.ndarray:
    """For each product, a hash of all that `ProductTexts` reads, which is far quicker to get than the texts."""
    hashes = row_hashes(variants.select(sorted({*_fields(settings), "sku", "hidden"} - {"type"})))
    firsts = np.diff(variants[PRODUCT].to_numpy(), prepend=-1).nonzero()[0]
    return np.add.reduceat(hashes, firsts)


def _fields(settings: Settings) -> dict[str, Field]:
    return dict.fromkeys(map(column_name, settings.searchable), OWN_FIELD) | FIELDS
