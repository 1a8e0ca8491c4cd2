"""What matches a query, and how relevant it is to anyone. Nothing here depends on the shopper or on stock."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from floorwalker.data.filters import OneOf
from floorwalker.data.ids import UNKNOWN
from floorwalker.search.products import value_key
from floorwalker.search.query import Query
from floorwalker.search.relevance import GIVEN, LOOSER, MATCH, MATCHING, Candidates, appraise
from floorwalker.search.scoring import Scored
from floorwalker.search.snapshot import Snapshot
from floorwalker.search.understand import product_type, rewrite
from floorwalker.search.view import View
from floorwalker.text import normalise
from floorwalker.text.tokens import squash

CONSIDERED_LOOSER = 200  # for a known shopper, whose past may lift one from far down
NO_PRODUCTS = np.zeros(0, np.int32)
VARIANT_COLUMNS = ("color", "size", "material")


def retrieve(view: View, text: str, may_rewrite: bool = True, prefix: bool = False, guess_type: bool = True) -> Matches:
    """Understand and match a query. Its spellings share one stored result."""
    rulebook, typed = view.rulebook, normalise(text)
    meant, query = _mended(view, typed, prefix) if may_rewrite else (typed, None)
    key = meant, prefix and meant == typed, guess_type, rulebook.synonyms
    if matches := view.matches.peek(key):
        return matches
    if query is None:
        matches = view.newest_matches.peek(key) or Matches(view.snapshot, Query(rulebook.index, *key[:2]), guess_type)
        return view.matches.put(key, matches)
    # Most new queries never come again. Keeping them all would push out those that do, and keep memory cold.
    return view.newest_matches.put(key, Matches(view.snapshot, query, guess_type))


def rewrite_of(view: View, text: str) -> str | None:
    """What a search for this text looks for, if that is something else."""
    meant, _ = _mended(view, typed := normalise(text), False)
    return None if meant == typed else meant


def _mended(view: View, typed: str, prefix: bool) -> tuple[str, Query | None]:
    """The text that was meant and, if it had to be worked out just now, its compiled query."""
    rulebook = view.rulebook
    if typed in rulebook.verbatim:
        return typed, None
    if (meant := view.rewrites.peek(key := (typed, prefix, rulebook.synonyms))) is not None:
        return meant, None
    query = rewrite(Query(rulebook.index, typed, prefix), view.snapshot.learned.rewrites)
    return view.rewrites.put(key, query.text), query


class Matches:
    """A product matches if it has as many of the query's words as any product has, or is often chosen for it."""

    def __init__(self, snapshot: Snapshot, query: Query, guess_type: bool) -> None:
        self.snapshot, self.query = snapshot, query
        self.type, self.confidence = product_type(snapshot, query) if guess_type else (UNKNOWN, 0.0)
        choices = snapshot.learned.choices
        self.chosen, self.choice_features, votes, is_often, self.volume = choices.of_query(query.key)
        code = query.exact_code
        self._exact = NO_PRODUCTS if code == UNKNOWN else snapshot.index.postings[code][0]
        if not query.text:
            scored = _everything(len(snapshot.products))
        else:  # what shoppers chose may lack the rarest word, and have others
            scored = query.scored_widely() if len(self.chosen) else query.scored
        self._evidence = (
            *(scored.best_score, max(scored.most_words, 1 if query.text else 0), max(query.n_words, 1)),
            *(snapshot.products.types, self.type, self.confidence, snapshot.learned.popularity.season),
            *(self.chosen, votes, is_often, *choices.of_phrases(query.phrases if len(choices.phrases) else [])),
            self._exact,
        )
        self.matching = self._candidates(scored, MATCHING)
        self._looser: dict[int, Candidates] = {}
        self.size = len(scored.products) + 300

    def looser(self, count: int) -> Candidates:
        """The best of the products that have only some of the words, or are chosen for similar queries."""
        if (looser := self._looser.get(count)) is None:
            looser = self._candidates(self.query.scored_widely(), LOOSER, count)
            self._looser |= {count: looser} if count <= CONSIDERED_LOOSER else {}
        return looser

    def among(self, products: np.ndarray) -> Candidates:
        """Any distinct products, as candidates for this query."""
        scored = self.query.scored_widely()
        rows = scored.products.searchsorted(products)
        is_found = rows < scored.products.searchsorted(products, "right")
        scores, words = np.zeros(len(products), np.float32), np.zeros(len(products), np.int8)
        scores[is_found], words[is_found] = scored.scores[rows[is_found]], scored.words[rows[is_found]]
        return self._candidates(Scored(products, scores, words), GIVEN)

    def as_matches(self, products: np.ndarray) -> Candidates:
        """As `among`, for products that someone else has judged to match, perhaps by meaning rather than by words."""
        return self.among(products).in_tiers(np.full(len(products), MATCH))

    def type_match(self, products: np.ndarray) -> np.ndarray:
        return (self.snapshot.products.types[products] == self.type) * np.float32(self.confidence)

    @property
    def type_name(self) -> str | None:
        return None if self.type == UNKNOWN else self.snapshot.products.type_names[self.type]

    @cached_property
    def preferences(self) -> list[OneOf]:
        """What the query says about which variant to show: its SKU, colour, size or material."""
        products, words = self.snapshot.products, self.query.text.split()
        said = [*words, *map(" ".join, pairwise(words))]
        preferences = [
            OneOf(column, values)
            for column in VARIANT_COLUMNS
            if (values := tuple(value for value in said if value_key(column, value) in products.values))
        ]
        for product in self._exact.tolist():
            skus = (products.record(variant).get("sku", "") for variant in products.variants_of(product))
            preferences += [OneOf("sku", (sku,)) for sku in skus if squash(normalise(sku)) == squash(self.query.text)]
        return preferences

    def _candidates(self, scored: Scored, which: int, most: int = 0) -> Candidates:
        arguments: tuple[Any, ...] = *scored[:3], *self._evidence, which, most
        return Candidates(*appraise(*arguments))


def _everything(count: int) -> Scored:
    return Scored(np.arange(count, dtype=np.int32), np.zeros(count, np.float32), np.zeros(count, np.int8))
