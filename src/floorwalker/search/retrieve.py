"""What matches a query, and how relevant it is to anyone. Nothing here depends on the shopper or on stock."""

from __future__ import annotations

from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from floorwalker.data.filters import OneOf
from floorwalker.data.ids import UNKNOWN
from floorwalker.search.index import Scored
from floorwalker.search.kernels import places_in, tally
from floorwalker.search.learned import CHOICE_FEATURES
from floorwalker.search.products import value_key
from floorwalker.search.query import Query
from floorwalker.search.snapshot import Snapshot
from floorwalker.search.understand import product_type, rewrite
from floorwalker.search.view import View
from floorwalker.text import normalise
from floorwalker.text.tokens import squash

# The untrained ranking adds these up, in rough nats.
TEXT_WEIGHT = 4.0  # times the BM25F score over the best one
WORDS_WEIGHT = 4.0  # times the share of the query's words that it has, which orders the looser matches
TYPE_WEIGHT = 2.0  # times the confidence, for a product of the wanted type
POPULARITY_WEIGHT = 0.4  # times the log of this season's interest
CHOICE_WEIGHT = 1.0  # times the log of the shoppers who chose it for this query
RELATED_WEIGHT = 4.0  # times its share of the choices for queries with the same words

VARIANT_COLUMNS = ("color", "size", "material")


class Tier(IntEnum):
    """No score lifts a product above one of a lower tier. The gaps leave room for `BURIED` and `SOLD_OUT`."""

    EXACT_CODE = 0
    MATCH = 4
    PARTIAL = 8


BURIED, SOLD_OUT = np.int8(1), np.int8(2)  # added to a tier


class Candidates(NamedTuple):
    """Parallel arrays, one entry per product."""

    products: np.ndarray
    text: np.ndarray  # BM25F, over the best score for this query
    words: np.ndarray  # the share of the query's words that it has
    related: np.ndarray  # its share of the choices for queries with the same words
    relevance: np.ndarray  # the untrained ranking, before anything personal
    tiers: np.ndarray

    def take(self, places: np.ndarray | slice) -> Candidates:
        return Candidates(*[column[places] for column in self])

    def extend(self, more: Candidates) -> Candidates:
        return Candidates(*map(np.concatenate, zip(self, more, strict=True)))


def retrieve(view: View, text: str, may_rewrite: bool = True, prefix: bool = False, guess_type: bool = True) -> Matches:
    """Understand and match a query. Its spellings share one stored result."""
    rulebook, typed = view.rulebook, normalise(text)
    meant, query = _mended(view, typed, prefix) if may_rewrite else (typed, None)
    prefix = prefix and meant == typed
    return view.matches.get(
        (meant, prefix, guess_type, rulebook.synonyms),
        lambda: Matches(view.snapshot, query or Query(rulebook.index, meant, prefix), guess_type),
    )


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
        self.chosen, features, often, self.volume = choices.of_query(query.key)
        self._choice_features = np.concatenate([np.zeros((1, features.shape[1]), np.float32), features])
        self._log_votes = features[:, CHOICE_FEATURES.index("chosen")].copy()
        self._related = choices.of_phrases(query.phrases)
        self._often = self.chosen[often]

        if query.text:
            self._scored = _including(query.scored, np.concatenate([self._often, self._related[0]]))
            self._most_words = max(1, self._scored.words.max(initial=0))
        else:
            everything = np.arange(len(snapshot.products), dtype=np.int32)
            self._scored = Scored(everything, np.zeros(len(everything), np.float32), np.zeros(len(everything), np.int8))
            self._most_words = 0
        self._best_score = self._scored.scores.max(initial=1e-9)
        self._is_match = self._are_matches(self._scored)
        self.matching = self._candidates(Scored(*[column[self._is_match] for column in self._scored]))
        self.size = len(self._scored.products) + 100

    @cached_property
    def looser(self) -> Candidates:
        """The products that have only some of the words, or are chosen for similar queries."""
        return self._candidates(Scored(*[column[~self._is_match] for column in self._scored]))

    def among(self, products: np.ndarray) -> Candidates:
        """Any distinct products, as candidates for this query."""
        places = places_in(products, self._scored.products)
        found = places.nonzero()[0]
        scores, words = np.zeros(len(products), np.float32), np.zeros(len(products), np.int8)
        scores[places[found] - 1], words[places[found] - 1] = (
            self._scored.scores[found],
            self._scored.words[found],
        )
        return self._candidates(Scored(products, scores, words))

    def as_matches(self, products: np.ndarray) -> Candidates:
        """As `among`, for products that someone else has judged to match, perhaps by meaning rather than by words."""
        return self.among(products)._replace(tiers=np.full(len(products), Tier.MATCH, np.int8))

    def choice_features(self, products: np.ndarray) -> np.ndarray:
        """Shape (products, CHOICE_FEATURES)."""
        return self._choice_features[places_in(self.chosen, products)]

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

    @property
    def _exact(self) -> np.ndarray:
        code = self.query.exact_code
        return self._often[:0] if code == UNKNOWN else self.snapshot.index.postings[code][0]

    def _are_matches(self, scored: Scored) -> np.ndarray:
        has_words = scored.words >= self._most_words
        return has_words | (places_in(self._often, scored.products) > 0) if len(self._often) else has_words

    def _candidates(self, scored: Scored) -> Candidates:
        products, text = scored.products, scored.scores / self._best_score
        related = tally(products, *self._related)
        words = scored.words / np.float32(max(1, self.query.n_words))
        relevance = (
            TEXT_WEIGHT * text
            + WORDS_WEIGHT * words
            + TYPE_WEIGHT * self.type_match(products)
            + POPULARITY_WEIGHT * self.snapshot.learned.popularity.feature("season")[products]
            + CHOICE_WEIGHT * tally(products, self.chosen, self._log_votes)
            + RELATED_WEIGHT * related
        )
        tiers = np.where(self._are_matches(scored), np.int8(Tier.MATCH), np.int8(Tier.PARTIAL))
        if len(self._exact):
            tiers[places_in(self._exact, products) > 0] = Tier.EXACT_CODE
        return Candidates(products, text, words, related, relevance, tiers)


def _including(scored: Scored, products: np.ndarray) -> Scored:
    """With those of `products` that it lacks, at a score of 0."""
    if not len(products):
        return scored
    products = np.unique(products)
    is_missing = np.ones(len(products) + 1, np.bool_)
    is_missing[places_in(products, scored.products)] = False
    missing = products[is_missing[1:]]
    nothing = Scored(missing, np.zeros(len(missing), np.float32), np.zeros(len(missing), np.int8))
    return Scored(*map(np.concatenate, zip(scored, nothing, strict=True)))
