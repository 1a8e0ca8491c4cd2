"""The inverted index: for each term, the products that have it and how strongly, by BM25F."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit

from floorwalker.data.arrays import Sparse
from floorwalker.data.ids import UNKNOWN, IdMap
from floorwalker.rose import Speller
from floorwalker.text import Language, Word, language_named

# Terms that are not words begin with a sign that no word can.
HEAD = "^"  # the head noun of a title or category
FORM = "="  # a word as it is written, less any plural: `siding` is not quite `side`
CODE = "#"  # a whole SKU, without its separators
CODE_TAIL = "~"  # a SKU from one of its separators onwards

LEAST_SCORE = 1e-9  # scores are divided by the best one
REMEMBERED = 50_000  # terms and words, whose look-ups would otherwise be most of the work of reading a query


class Clause(NamedTuple):
    """One way to meet some of a query's words."""

    term: int
    covers: int  # a bit for each of the query's words that it stands for
    share: float  # of those words' weights, earned unless an earlier clause has covered them
    bonus: float = 0.0  # earned in any case


class Scored(NamedTuple):
    """Parallel arrays: products, their BM25F scores, and how many of the query's words each has."""

    products: np.ndarray
    scores: np.ndarray
    words: np.ndarray
    best_score: float = LEAST_SCORE
    most_words: int = 0


@dataclass(frozen=True)
class TextIndex:
    language_name: str
    n_products: int
    terms: IdMap  # sorted
    postings: Sparse  # by term, in order of product: the saturated term frequency of BM25F
    spellings: IdMap  # sorted: the catalog's and the synonyms' words before stemming
    spelling_counts: np.ndarray
    speller: Speller
    synonyms: dict[str, list[str]]  # from the key of a phrase to the terms that may stand in for it
    descriptors: np.ndarray  # (products, few): the most telling terms of each, padded with UNKNOWN
    descriptor_weights: np.ndarray  # the same shape, each row of unit length
    # For a refresh, which reads only the products that have changed:
    fingerprints: np.ndarray  # (products,) a hash of each one's texts
    mean_lengths: dict[str, float]  # by field, in words

    @cached_property
    def language(self) -> Language:
        return language_named(self.language_name)

    @cached_property
    def _starts(self) -> memoryview:
        return self.postings.starts.data

    @cached_property
    def _scratch(self) -> _Scratch:
        return _Scratch(self.n_products)

    @cached_property
    def term_number(self) -> Callable[[str], int]:
        return lru_cache(REMEMBERED)(self.terms.number)

    @cached_property
    def _spelling_number(self) -> Callable[[str], int]:
        return lru_cache(REMEMBERED)(self.spellings.number)

    def count(self, term: int) -> int:
        """How many products have a term."""
        return 0 if term == UNKNOWN else self._starts[term + 1] - self._starts[term]

    def idf(self, count: int) -> float:
        return math.log(1 + (self.n_products - count + 0.5) / (count + 0.5))

    def overlap(self, term: int, other: int) -> int:
        """How many products have both terms."""
        return 0 if UNKNOWN in (term, other) else _overlap(self.postings.starts, self.postings.columns, term, other)

    def knows(self, word: Word) -> bool:
        """Whether the catalog has it or its plural. A stem is not enough: `vaneity` stems to `vane`."""
        number, text = self._spelling_number, word.text
        return number(text) != UNKNOWN or number(text + "s") != UNKNOWN or number(text.removesuffix("s")) != UNKNOWN

    def near(self, word: str, limit: int = 8) -> list[tuple[str, float]]:
        """Spellings that may have been meant, with their typing costs."""
        return self.speller.candidates(word, limit)

    def times_spelt(self, spelling: str) -> int:
        number = self._spelling_number(spelling)
        return 0 if number == UNKNOWN else self.spelling_counts.item(number)

    def score(self, clauses: list[Clause], word_weights: list[float], passive: int = 0) -> Scored:
        """Every product that meets a clause. Those with a bit in `passive` only add to what the others find."""
        postings, scratch = self.postings, self._scratch
        terms_and_covers = np.array([clause[:2] for clause in clauses], np.int64).reshape(-1, 2)
        shares_and_bonuses = np.array([clause[2:] for clause in clauses], np.float32).reshape(-1, 2)
        return Scored(
            *_score(
                postings.starts, postings.columns, postings.weights,
                terms_and_covers, shares_and_bonuses, np.array(word_weights, np.float32), passive,
                scratch.scores, scratch.covered, scratch.touched,
            )
        )  # fmt: skip


class _Scratch(threading.local):
    """Accumulators as long as the catalog. Each thread has its own, and `_score` leaves them zeroed."""

    def __init__(self, n_products: int) -> None:
        self.scores = np.zeros(n_products, np.float32)
        self.covered = np.zeros(n_products, np.int64)
        self.touched = np.empty(n_products + 1, np.int32)


MAX_WORDS = 62
_TOUCHED = 1 << MAX_WORDS


@njit(cache=True)
def _score(
    starts: np.ndarray, products: np.ndarray, strengths: np.ndarray,
    terms_and_covers: np.ndarray, shares_and_bonuses: np.ndarray, word_weights: np.ndarray, passive: int,
    scores: np.ndarray, covered: np.ndarray, touched: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, int]:  # fmt: skip
    """Add up the clauses (both (clauses, 2)) over the postings (the first three), in scratch space (the last three)."""
    n_touched = 0
    for clause in range(len(terms_and_covers) if passive else 0):
        term = terms_and_covers[clause, 0]
        for product in products[starts[term] : starts[term + (not passive >> clause & 1)]]:
            touched[n_touched] = product
            n_touched += covered[product] == 0
            covered[product] = _TOUCHED

    for clause in range(len(terms_and_covers)):
        term, covers = terms_and_covers[clause]
        share, bonus = shares_and_bonuses[clause]
        whole, start, end = _weight(covers, word_weights), starts[term], starts[term + 1]
        is_passive = passive and passive >> clause & 1
        entries = start + _places_of(touched[:n_touched], products[start:end]) if is_passive else starts[:0]
        for step in range(len(entries) if is_passive else end - start):
            entry = entries[step] if is_passive else start + step
            product = products[entry]
            touched[n_touched] = product
            n_touched += covered[product] == 0
            fresh = covers & ~covered[product]
            earned = whole if fresh == covers else _weight(fresh, word_weights)
            scores[product] += strengths[entry] * (share * earned + bonus)
            covered[product] |= covers | _TOUCHED

    found = touched[:n_touched].copy()
    found_scores, n_words = np.empty(n_touched, np.float32), np.empty(n_touched, np.int8)
    best_score, most_words = LEAST_SCORE, 0
    for place, product in enumerate(found):
        found_scores[place], n_words[place] = scores[product], _bits(covered[product]) - 1
        best_score, most_words = max(best_score, found_scores[place]), max(most_words, n_words[place])
        scores[product], covered[product] = 0, 0
    return found, found_scores, n_words, best_score, most_words


@njit(cache=True)
def _places_of(wanted: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Where in `ordered` (m,) those of `wanted` (n,) are that it has."""
    places = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return places[ordered[places] == wanted]


@njit(cache=True, inline="always")
def _weight(words: int, word_weights: np.ndarray) -> float:
    total, place = 0.0, 0
    while words >> place:
        total += word_weights[place] * (words >> place & 1)
        place += 1
    return total


@njit(cache=True, inline="always")
def _bits(mask: int) -> int:
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count


@njit(cache=True)
def _overlap(starts: np.ndarray, products: np.ndarray, term: int, other: int) -> int:
    """The size of the intersection of two terms' postings, which are sorted."""
    shorter, longer = products[starts[term] : starts[term + 1]], products[starts[other] : starts[other + 1]]
    if len(shorter) > len(longer):
        shorter, longer = longer, shorter
    common, place = 0, 0
    for product in shorter:
        step = 1
        while place < len(longer) and longer[place] < product:  # gallop, and start again when past it
            if place + step < len(longer) and longer[place + step] < product:
                place, step = place + step, 2 * step
            else:
                place, step = place + 1, 1
        common += place < len(longer) and longer[place] == product
    return common
