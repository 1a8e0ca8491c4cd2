"""Read products' texts into terms, with their BM25F weights worked out in advance."""

from __future__ import annotations

import re
from array import array
from collections import Counter, defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from floorwalker.build.products import PRODUCT, product_types, row_hashes
from floorwalker.build.progress import Progress, tracked
from floorwalker.data.settings import Settings
from floorwalker.data.table import column_name
from floorwalker.search.index import CODE, CODE_TAIL, FORM, HEAD
from floorwalker.search.query import SHORTEST_CODE
from floorwalker.text import Language, Role, Word, fold, language_named
from floorwalker.text.tokens import squash

K1 = 1.2  # BM25's usual saturation
TAIL_WEIGHT = 0.3  # of the words after a title's first preposition: "case for phone" is hardly about phones
SPELT = frozenset({Role.WORD, Role.UNIT, Role.LINK, Role.PREPOSITION})  # what the speller knows
JOINT = "\x1f"  # between the texts of one product's variants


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
    terms: list[str]  # sorted
    frequencies: sparse.csr_array  # (terms, products), saturated
    spellings: Counter[str]
    mean_lengths: dict[str, float]


def read_texts(texts: pl.DataFrame, settings: Settings, mean_lengths: dict[str, float], progress: Progress) -> Reading:
    """`texts` are some rows of `product_texts`. A field that is not in `mean_lengths` is measured against these."""
    reader = _Reader(language_named(settings.language), ~texts["hidden"].to_numpy(), dict(mean_lengths), progress)
    parts = [reader.read_field(texts[name], field) for name, field in _fields(settings).items()]
    parts.append(reader.read_codes(texts["sku"]))
    terms = sorted(reader.numbers)
    for part in parts:
        part.resize(texts.height, len(terms))
    frequencies = sum(parts[1:], parts[0]).T.tocsr()[[reader.numbers[term] for term in terms]]
    frequencies.data = saturate(frequencies.data)
    return Reading(terms, frequencies, reader.spellings, reader.mean_lengths)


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
    """Turns fields into matrices of shape (products, terms so far), reading each distinct text once."""

    def __init__(
        self, language: Language, is_visible: np.ndarray, mean_lengths: dict[str, float], progress: Progress
    ) -> None:
        self.language, self.is_visible, self.mean_lengths, self.progress = language, is_visible, mean_lengths, progress
        self.numbers: dict[str, int] = defaultdict(count().__next__)
        self.spellings: Counter[str] = Counter()  # of visible products, so that a rewrite gives no secret away

    def read_field(self, texts: pl.Series, field: Field) -> sparse.csr_array:
        distinct, rows = texts.unique().sort().to_list(), texts.rank("dense").to_numpy() - 1
        uses = np.bincount(rows, self.is_visible).astype(int).tolist()
        matrix, lengths = _Rows(self.numbers), []
        for text, times in zip(tracked(distinct, "Indexing the catalog", self.progress), uses, strict=True):
            phrases = [self.language.words(part) for part in text.split(JOINT)]
            lengths.append(sum(map(len, phrases)) / len(phrases))
            weights: dict[str, float] = {}
            for words in phrases:
                weights |= self._weigh(words, field)
            matrix.append(weights)
            spelt = {word.text for words in phrases for word in words if word.role in SPELT}
            self.spellings.update(spelt if times == 1 else dict.fromkeys(spelt, times))
        if not any(lengths):
            return sparse.csr_array((len(texts), 0), dtype=np.float32)
        by_product = np.array(lengths)[rows]
        mean = self.mean_lengths.setdefault(texts.name, float(by_product[by_product > 0].mean()))
        scales = field.weight / length_factor(by_product, mean, field.b).clip(min=0.1)
        return sparse.diags_array(scales.astype(np.float32)) @ matrix.finish()[rows]

    def _weigh(self, words: list[Word], field: Field) -> dict[str, float]:
        """A term counts once in a field, so repeating a word gains a product nothing."""
        language = self.language
        main = language.main_part(words) if field.has_heads else len(words)
        weights = {word.term: TAIL_WEIGHT for word in words[main:]} | {word.term: 1.0 for word in words[:main]}
        if field.has_phrases:
            for left, _, term in language.pairs(words):
                weights.setdefault(term, 1.0 if left < main else TAIL_WEIGHT)
        if field.has_heads:
            weights |= {FORM + word.form: weights[word.term] for word in words if word.role is Role.WORD}
            for place in language.heads(words):
                weights[HEAD + words[place].term] = 1.0
        for word in words:
            if word.role is Role.GRAM:  # so that one character finds it too
                weights |= dict.fromkeys(word.text, 1.0)
        weights.pop("", None)
        return weights

    def read_codes(self, skus: pl.Series) -> sparse.csr_array:
        """SKUs are not split into words: the 13 in `IP12-13` must not answer `iphone 13`."""
        matrix = _Rows(self.numbers)
        for text in skus:
            weights: dict[str, float] = {}
            for sku in fold(text).split(JOINT):
                tails = (squash(sku[gap.end() :]) for gap in re.finditer(r"[\W_]+|(?<=[a-z])(?=\d)", sku))
                weights |= {
                    CODE_TAIL + tail: 0.5 for tail in tails if len(tail) >= SHORTEST_CODE and not tail.isalpha()
                }
                weights |= {CODE + squash(sku): 2.0} if squash(sku) else {}
            matrix.append(weights)
        return matrix.finish()


class _Rows:
    """A sparse matrix that grows by a row at a time."""

    def __init__(self, numbers: dict[str, int]) -> None:
        self.numbers = numbers
        self.starts, self.columns, self.weights = array("q", [0]), array("i"), array("f")

    def append(self, weights: dict[str, float]) -> None:
        self.columns.extend(map(self.numbers.__getitem__, weights))
        self.weights.extend(weights.values())
        self.starts.append(len(self.columns))

    def finish(self) -> sparse.csr_array:
        arrays = np.asarray(self.weights), np.asarray(self.columns), np.asarray(self.starts)
        return sparse.csr_array(arrays, shape=(len(self.starts) - 1, len(self.numbers)))
