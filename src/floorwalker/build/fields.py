"""Read products' texts into terms, with their BM25F weights worked out in advance."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from floorwalker.build.columns import numbered, ranked, starts_after
from floorwalker.build.products import PRODUCT, product_types, row_hashes
from floorwalker.build.progress import Progress, tracked
from floorwalker.build.terms import JOINT, Block, terms_of_codes, terms_of_words
from floorwalker.build.words import Words, batches
from floorwalker.data.settings import Settings
from floorwalker.data.table import column_name
from floorwalker.text import Language, Role, language_named

K1 = 1.2  # BM25's usual saturation
SPELT = [Role.WORD, Role.UNIT, Role.LINK, Role.PREPOSITION]  # what the speller knows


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


def saturate(frequency: np.ndarray) -> np.ndarray:
    return frequency * (K1 + 1) / (frequency + K1)


def length_factor(lengths: np.ndarray, mean: float, b: float) -> np.ndarray:
    """What BM25F divides a field's term frequencies by."""
    return 1 - b + b * lengths / mean


class Reading(NamedTuple):
    terms: pl.Series  # sorted
    frequencies: sparse.csr_array  # (terms, products), saturated
    spellings: Counter[str]
    mean_lengths: dict[str, float]


def read_texts(texts: pl.DataFrame, settings: Settings, mean_lengths: dict[str, float], progress: Progress) -> Reading:
    """`texts` are some rows of `product_texts`. A field that is not in `mean_lengths` is measured against these."""
    reader = _Reader(language_named(settings.language), ~texts["hidden"].to_numpy(), dict(mean_lengths), progress)
    for name, field in _fields(settings).items():
        reader.read_field(texts[name], field)
    reader.read_codes(texts["sku"])
    return reader.finish()


def product_texts(variants: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """A row for each product, with the words of all its variants in each field, and whether it is `hidden`."""
    variants = variants.with_columns(type=product_types(variants["category"]))
    names = list(dict.fromkeys([*_fields(settings), "sku"]))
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
    """For each product, a hash of all that `product_texts` reads, which is far quicker to get than the texts."""
    hashes = row_hashes(variants.select(sorted({*_fields(settings), "sku", "hidden"} - {"type"})))
    firsts = np.diff(variants[PRODUCT].to_numpy(), prepend=-1).nonzero()[0]
    return np.add.reduceat(hashes, firsts)


def _fields(settings: Settings) -> dict[str, Field]:
    return dict.fromkeys(map(column_name, settings.searchable), OWN_FIELD) | FIELDS


class _Reader:
    """Reads each distinct text of a field once, and at the end adds the fields up."""

    def __init__(
        self, language: Language, is_visible: np.ndarray, mean_lengths: dict[str, float], progress: Progress
    ) -> None:
        self.language, self.is_visible, self.mean_lengths, self.progress = language, is_visible, mean_lengths, progress
        self.fields: list[tuple[list[Block], np.ndarray]] = []  # its distinct texts, and each product's row in them
        self.spellings: Counter[str] = Counter()  # of visible products, so that a rewrite gives no secret away

    def read_field(self, texts: pl.Series, field: Field) -> None:
        if (texts == "").all():
            return
        distinct, rows = numbered(texts)
        uses, blocks, lengths = np.bincount(rows, self.is_visible), [], np.zeros(0)
        for batch in tracked(batches(distinct), "Indexing the catalog", self.progress):
            variants = batch.str.split(JOINT)
            words, firsts = Words(variants.explode(), self.language), starts_after(variants.list.len().to_numpy())
            blocks.append(terms_of_words(words, firsts, field.has_phrases, field.has_heads))
            self._count_spellings(words, firsts, uses[len(lengths) :])
            lengths = np.append(lengths, np.diff(words.starts[firsts]) / np.diff(firsts))
        if lengths.any():
            by_product = lengths[rows]
            mean = self.mean_lengths.setdefault(texts.name, float(by_product[by_product > 0].mean()))
            scales = field.weight / length_factor(lengths, mean, field.b).clip(min=0.1)
            for _, weights in blocks:
                own, scales = np.split(scales, [weights.shape[0]])
                weights.data *= own.astype(np.float32).repeat(np.diff(weights.indptr))
            self.fields.append((blocks, rows))

    def read_codes(self, skus: pl.Series) -> None:
        distinct, rows = numbered(skus)
        self.fields.append(([terms_of_codes(distinct)], rows))

    def finish(self) -> Reading:
        """The terms that no product has are left out."""
        terms, numbers = ranked(pl.concat(block.terms for blocks, _ in self.fields for block in blocks))
        total = sparse.csr_array((len(self.is_visible), len(terms)), dtype=np.float32)
        while self.fields:
            (blocks, rows), renumbered = self.fields.pop(0), []
            for _, weights in blocks:
                own, numbers = np.split(numbers, [weights.shape[1]])
                arrays = weights.data, own[weights.indices], weights.indptr
                renumbered.append(sparse.csr_array(arrays, shape=(weights.shape[0], len(terms))))
            if (matrix := sparse.vstack(renumbered)[rows]).nnz:
                total = total + matrix if total.nnz else matrix
        by_term = total.T.tocsr()
        is_used = np.diff(by_term.indptr) > 0
        arrays = saturate(by_term.data), by_term.indices, by_term.indptr[np.append(True, is_used)]
        frequencies = sparse.csr_array(arrays, shape=(is_used.sum(), len(self.is_visible)))
        return Reading(terms.filter(is_used), frequencies, self.spellings, self.mean_lengths)

    def _count_spellings(self, words: Words, firsts: np.ndarray, uses: np.ndarray) -> None:
        """Once for each of the `uses` of a row, as in `terms_of_words`."""
        spellings, spelling_of = numbered(words.column("text"))
        is_spelt = np.isin(words.traits["role"], SPELT)
        arrays = is_spelt, spelling_of[words.numbers], words.starts[firsts]
        has = sparse.csr_array(arrays, shape=(len(firsts) - 1, len(spellings))).T.tocsr()
        has.sum_duplicates()
        counts = (has @ uses[: has.shape[1]]).astype(int)
        self.spellings.update(dict(zip(spellings.filter(counts > 0), counts[counts > 0].tolist(), strict=True)))
