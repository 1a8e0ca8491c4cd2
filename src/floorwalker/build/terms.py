"""Which terms a text has, and how much each one counts before BM25F's lengths and saturation."""

from __future__ import annotations

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
import polars as pl
from numba import njit
from scipy import sparse

from floorwalker.build.words import Words
from floorwalker.search.index import CODE, CODE_TAIL, FORM, HEAD
from floorwalker.search.query import SHORTEST_CODE
from floorwalker.text import Role, fold
from floorwalker.text.tokens import squash

TAIL_WEIGHT = 0.3  # of the words after a title's first preposition: "case for phone" is hardly about phones
JOINT = "\x1f"  # between the texts of one product's variants
NO_TERM = 0

# The terms that a word can bring. A gram brings its characters, so that one character finds it too.
_PAIR, _STEM, _FORM, _HEAD, _FIRST_CHARACTER, _LAST_CHARACTER = _KINDS = range(6)
_GAP = re.compile(r"[\W_]+|(?<=[a-z])(?=\d)")


class Terms:
    """Turns texts into matrices of shape (texts, terms so far), and numbers the terms as they come."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = defaultdict(count(NO_TERM + 1).__next__, {"": NO_TERM})

    def of_words(self, words: Words, firsts: np.ndarray, has_phrases: bool, has_heads: bool) -> sparse.csr_array:
        """Row `r` is for the texts from `firsts[r]` to `firsts[r + 1]`, which are one product's variants'."""
        vocabulary, (partners, is_main, is_head) = words.vocabulary, words.syntax
        by_word = np.full((len(vocabulary), len(_KINDS)), NO_TERM, np.int32)
        by_word[:, _STEM] = self._numbered(word.term for word in vocabulary)
        for kind, end in (_FIRST_CHARACTER, 0), (_LAST_CHARACTER, -1):
            by_word[:, kind] = self._numbered(text[end] if role is Role.GRAM else "" for text, _, role in vocabulary)
        if has_heads:
            by_word[:, _FORM] = self._numbered(FORM + w.form if w.role is Role.WORD else "" for w in vocabulary)
            by_word[:, _HEAD] = self._numbered(HEAD + word.term for word in vocabulary)
        terms = by_word.take(words.numbers, axis=0)
        terms[~is_head, _HEAD] = NO_TERM
        if has_phrases:
            ends, pairs, picks = words.pairs()
            terms[ends, _PAIR] = self._numbered(pairs)[picks]
        weights = np.where(is_main | (not has_heads), np.float32(1), np.float32(TAIL_WEIGHT))
        scratch = np.zeros(len(self.numbers), np.float32)
        return self._matrix(*_once_each(terms, weights, weights[partners], words.starts, firsts, scratch))

    def of_codes(self, skus: pl.Series) -> sparse.csr_array:
        """SKUs are not split into words: the 13 in `IP12-13` must not answer `iphone 13`."""
        weights, columns, starts = array("f"), array("i"), array("i", [0])
        for text in skus:
            found: dict[str, float] = {}
            for sku in fold(text).split(JOINT):
                tails = (squash(sku[gap.end() :]) for gap in _GAP.finditer(sku))
                found |= {CODE_TAIL + tail: 0.5 for tail in tails if len(tail) >= SHORTEST_CODE and not tail.isalpha()}
                found |= {CODE + whole: 2.0} if (whole := squash(sku)) else {}
            weights.extend(found.values())
            columns.extend(map(self.numbers.__getitem__, found))
            starts.append(len(columns))
        return self._matrix(*map(np.asarray, (weights, columns, starts)))

    def _numbered(self, terms: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self.numbers.__getitem__, terms), np.int32)

    def _matrix(self, *arrays: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array(arrays, shape=(len(arrays[-1]) - 1, len(self.numbers)), copy=True)


@njit(cache=True, nogil=True)
def _once_each(
    terms: np.ndarray, weights: np.ndarray, pair_weights: np.ndarray,
    starts: np.ndarray, firsts: np.ndarray, weight_of: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """From the `terms` (places, kinds) and both weights (places,) to the arrays of a matrix. `weight_of` is scratch.

    A term counts once, so repeating a word gains a product nothing. The weight written last stands: that of the
    earlier place, of a word over a pair, and of the later variant.
    """
    values, columns = np.empty(terms.size, np.float32), np.empty(terms.size, np.int32)
    ends, size = np.zeros(len(firsts), np.int32), 0
    for row in range(len(firsts) - 1):
        for text in range(firsts[row], firsts[row + 1]):
            backwards = range(starts[text + 1] - 1, starts[text] - 1, -1)
            for place in backwards:
                weight_of[terms[place, _PAIR]] = pair_weights[place]
            for place in backwards:
                weight_of[terms[place, _STEM]] = weights[place]
            for place in backwards:
                weight_of[terms[place, _FORM]] = weight_of[terms[place, _STEM]]
                for kind in _HEAD, _FIRST_CHARACTER, _LAST_CHARACTER:
                    weight_of[terms[place, kind]] = 1.0
        for place in range(starts[firsts[row]], starts[firsts[row + 1]]):
            for term in terms[place]:
                if term != NO_TERM and weight_of[term]:
                    values[size], columns[size], weight_of[term] = weight_of[term], term, 0.0
                    size += 1
        ends[row + 1] = size
    return values[:size], columns[:size], ends
