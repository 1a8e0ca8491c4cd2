"""Read products' texts into terms, with their BM25F weights worked out in advance."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from floorwalker.build.columns import numbered, ranked
from floorwalker.build.fields import Field, ProductTexts
from floorwalker.build.terms import Block, terms_of_codes, terms_of_words
from floorwalker.build.words import Words
from floorwalker.text import Role

K1 = 1.2  # BM25's usual saturation
SPELT = [Role.WORD, Role.UNIT, Role.LINK, Role.PREPOSITION]  # what the speller knows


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


def read_texts(texts: ProductTexts, mean_lengths: dict[str, float]) -> Reading:
    """A field that is not in `mean_lengths` is measured against these products."""
    reader = _Reader(texts, dict(mean_lengths))
    for name, field in texts.fields.items():
        if (texts.cells[name] != "").any():
            reader.read_field(name, field)
    reader.read_codes()
    return reader.finish()


class _Reader:
    """Reads each distinct text of a field once, and at the end adds the fields up."""

    def __init__(self, texts: ProductTexts, mean_lengths: dict[str, float]) -> None:
        self.texts, self.mean_lengths, self.is_visible = texts, mean_lengths, ~texts.cells["hidden"].to_numpy()
        self.fields: list[tuple[list[Block], np.ndarray]] = []  # its distinct texts, and each product's row in them
        self.spellings: Counter[str] = Counter()  # of visible products, so that a rewrite gives no secret away

    def read_field(self, name: str, field: Field) -> None:
        rows, batches = self.texts.column(name)
        uses, blocks, lengths = np.bincount(rows, self.is_visible), [], np.zeros(0)
        for words, firsts in batches:
            blocks.append(terms_of_words(words, firsts, field.has_phrases, field.has_heads))
            self._count_spellings(words, firsts, uses[len(lengths) :])
            lengths = np.append(lengths, np.diff(words.starts[firsts]) / np.diff(firsts))
        if lengths.any():
            by_product = lengths[rows]
            mean = self.mean_lengths.setdefault(name, float(by_product[by_product > 0].mean()))
            scales = field.weight / length_factor(lengths, mean, field.b).clip(min=0.1)
            for _, weights in blocks:
                own, scales = np.split(scales, [weights.shape[0]])
                weights.data *= own.astype(np.float32).repeat(np.diff(weights.indptr))
            self.fields.append((blocks, rows))

    def read_codes(self) -> None:
        distinct, rows = numbered(self.texts.cells["sku"])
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
