"""The inverted index: for each term, the products that have it and how strongly, by BM25F."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from floorwalker.data.arrays import Sparse
from floorwalker.data.ids import UNKNOWN, IdMap
from floorwalker.rose import Speller
from floorwalker.search.scoring import Clause, Scored, overlap, score
from floorwalker.text import Language, Role, Word, language_named
from floorwalker.text.syntax import neighbours

# Terms that are not words begin with a sign that no word can.
HEAD = "^"  # the head noun of a title or category
FORM = "="  # a word as it is written, less any plural: `siding` is not quite `side`
CODE = "#"  # a whole SKU, without its separators
CODE_TAIL = "~"  # a SKU from one of its separators onwards

REMEMBERED = 50_000  # words, whose look-ups would otherwise be most of the work of reading a query


class Entry(NamedTuple):
    """What the index has on a word. Its terms are numbers, or UNKNOWN."""

    term: int
    form: int
    head: int
    head_odds: float  # that it names the product where it is used
    is_known: bool  # the catalog has it or its plural. A stem is not enough: `vaneity` stems to `vane`
    meaning: int  # its term or a synonym's, whichever more products have
    uses: int  # how many products have that
    times_spelt: int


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
    def entry(self) -> Callable[[Word], Entry]:
        return lru_cache(REMEMBERED)(replace(self)._look_up)  # of a twin, or a cycle would keep old snapshots alive

    @cached_property
    def has_codes(self) -> bool:
        return bool(self.terms.ids.starting_with(CODE))

    def pairs(self, words: list[Word]) -> list[tuple[int, int, int]]:
        """The places of neighbouring words, and the number of their term."""
        number, join = self.terms.number, self.language.join
        return [(left, right, number(join(words[left], words[right]))) for left, right in neighbours(words)]

    def count(self, term: int) -> int:
        """How many products have a term."""
        return 0 if term == UNKNOWN else self._starts[term + 1] - self._starts[term]

    def overlap(self, term: int, other: int) -> int:
        """How many products have both terms."""
        return 0 if UNKNOWN in (term, other) else overlap(self.postings.starts, self.postings.columns, term, other)

    def near(self, word: str, limit: int = 8) -> list[tuple[str, float]]:
        """Spellings that may have been meant, with their typing costs."""
        return self.speller.candidates(word, limit)

    def score(self, clauses: list[Clause], reach: int) -> Scored:
        postings, table = self.postings, np.fromiter(chain.from_iterable(clauses), np.int64).reshape(-1, 3)
        return Scored(*score(postings.starts, postings.columns, postings.weights, self.n_products, table, reach))

    def _look_up(self, word: Word) -> Entry:
        number, spelt, text = self.terms.number, self.spellings.number, word.text
        term, head, spelling = number(word.term), number(HEAD + word.term), spelt(text)
        # A synonym that no product has is stood in for by one that some do.
        meaning = max([term, *map(number, self.synonyms.get(word.term, ()))], key=self.count)
        return Entry(
            term,
            number(FORM + word.form) if word.role is Role.WORD else UNKNOWN,
            head,
            (self.count(head) + 0.5) / (self.count(term) + 1),
            max(spelling, spelt(text + "s"), spelt(text.removesuffix("s"))) != UNKNOWN,
            meaning,
            self.count(meaning),
            0 if spelling == UNKNOWN else self.spelling_counts.item(spelling),
        )
