"""Which terms a text has, and how much each one counts before BM25F's lengths and saturation."""

import re
from array import array
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import polars as pl
from numba import njit
from scipy import sparse

from floorwalker.build.columns import numbered
from floorwalker.build.words import Words
from floorwalker.search.index import CODE, CODE_TAIL, FORM, HEAD
from floorwalker.search.query import SHORTEST_CODE
from floorwalker.text import Role, fold

TAIL_WEIGHT = 0.3  # of the words after a title's first preposition: "case for phone" is hardly about phones
JOINT = "\x1f"  # between the texts of one product's variants
NO_TERM = 0  # the number of the empty term

# The terms that a word can bring. A gram brings its characters, so that one character finds it too.
_PAIR, _STEM, _FORM, _HEAD, _FIRST_CHARACTER, _LAST_CHARACTER = _KINDS = range(6)
_GAP = re.compile(r"[\W_]+|(?<=[a-z])(?=\d)")  # what `squash` drops from a typed code, and where a number begins


class Block(NamedTuple):
    """Some products' texts, as the weights of their terms."""

    terms: pl.Series  # one may come twice, or be in no text
    weights: sparse.csr_array  # (products, terms)


def terms_of_words(words: Words, firsts: np.ndarray, has_phrases: bool, has_heads: bool) -> Block:
    """Row `r` is for the texts from `firsts[r]` to `firsts[r + 1]`, which are one product's variants'."""
    (partners, is_main, is_head), stems = words.syntax, words.column("term")
    roles = np.array([word.role for word in words.vocabulary], np.int8)
    everything, grams = np.arange(len(stems)), np.flatnonzero(roles == Role.GRAM)
    characters = words.column("text").gather(grams).str
    # For each kind, the words of the vocabulary that bring one, and their terms.
    brought = {
        _STEM: (everything, stems),
        _FIRST_CHARACTER: (grams, characters.head(1)),
        _LAST_CHARACTER: (grams, characters.tail(1)),
    }
    if has_heads:
        plain = np.flatnonzero(roles == Role.WORD)
        brought |= {_FORM: (plain, FORM + words.column("form").gather(plain)), _HEAD: (everything, HEAD + stems)}
    ends, pairs, picks = words.pairs() if has_phrases else (everything[:0], stems.clear(), everything[:0])
    names, numbers = numbered(pl.concat([pl.Series([""]), *(terms for _, terms in brought.values()), pairs]))

    by_word, numbers = np.full((len(stems), len(_KINDS)), NO_TERM, np.int32), numbers[1:]
    for kind, (which, _) in brought.items():
        by_word[which, kind], numbers = np.split(numbers, [len(which)])
    terms = by_word.take(words.numbers, axis=0)
    terms[:, _HEAD] *= is_head
    terms[ends, _PAIR] = numbers[picks]
    weights = np.where(is_main | (not has_heads), np.float32(1), np.float32(TAIL_WEIGHT))
    arrays = _once_each(terms, weights, weights[partners], words.starts, firsts, np.zeros(len(names), np.float32))
    return Block(names, sparse.csr_array(arrays, shape=(len(firsts) - 1, len(names))))


def terms_of_codes(skus: pl.Series) -> Block:
    """SKUs are not split into words: the 13 in `IP12-13` must not answer `iphone 13`."""
    terms: list[str] = []
    weights, starts = array("f"), array("i", [0])
    for text in skus:
        found: dict[str, float] = {}
        for sku in fold(text).split(JOINT):
            *tails, whole = accumulate(reversed(_GAP.split(sku)), lambda tail, part: part + tail)
            found |= {CODE_TAIL + tail: 0.5 for tail in tails if len(tail) >= SHORTEST_CODE and not tail.isalpha()}
            found |= {CODE + whole: 2.0} if whole else {}
        terms += found
        weights.extend(found.values())
        starts.append(len(terms))
    arrays = np.asarray(weights), np.arange(len(terms), dtype=np.int32), np.asarray(starts)
    return Block(pl.Series(terms, dtype=pl.String), sparse.csr_array(arrays, shape=(len(skus), len(terms))))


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
