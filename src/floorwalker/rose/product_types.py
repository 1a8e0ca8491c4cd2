"""The product type of a query: the paper's second use of the cache."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from floorwalker.data.arrays import Sparse
from floorwalker.data.errors import InputError
from floorwalker.data.ids import UNKNOWN, IdMap, Strings
from floorwalker.rose import folders, lookups
from floorwalker.rose.batches import amounts, as_keys, strings
from floorwalker.rose.budget import MAX_BUDGET
from floorwalker.rose.cache import RobustCache
from floorwalker.rose.characters import key_of
from floorwalker.rose.entries import ABSENT
from floorwalker.rose.hashing import LATER_WORD_GAIN
from floorwalker.rose.type_words import learn_type_words

# Tuned for accuracy and calibration on held-out titles of three catalogs, and on Best Buy's queries.
N_VOTERS = 4
SHARPNESS = 8  # a neighbour's vote is its similarity to this power
WORDS_VOTE = 0.3  # what the query's own words count for, together
DOUBT = 0.15  # a strength that stands for no word naming the product, as in a bare brand

_LEAST_SHARE = 1e-9  # one that rounded to zero would be divided by


class TypeGuess(NamedTuple):
    """A product type, the chance that it is the one meant, and the query's words that name it."""

    type: str
    confidence: float
    words: tuple[str, ...]


@dataclass(frozen=True)
class ProductTypes:
    """Gives a known query its own type, and a rare query the type of its neighbours."""

    names: Strings
    cache: RobustCache
    types: np.ndarray  # by cached query: its commonest type
    shares: np.ndarray  # and that type's share of its weight
    words: IdMap
    strengths: np.ndarray  # by word: how surely it names the product
    word_types: np.ndarray  # the type that it names most often
    word_shares: np.ndarray  # and how often

    @classmethod
    def fit(cls, queries: Iterable[str], types: Iterable[str], weights: Iterable[float] | None = None) -> Self:
        """Learn from queries or phrases and their types. One may come many times, with different types."""
        queries = strings(queries, "queries")
        keys = as_keys(queries)
        types, weights = strings(types, "types"), amounts(weights, "weights", len(keys))
        if len(types) != len(keys):
            raise InputError("There must be one type for each query.")
        usable = np.flatnonzero((weights > 0) & np.fromiter(map(bool, keys), bool)).tolist()
        phrases, phrase_numbers = _numbered([keys[i] for i in usable])
        names, type_numbers = _numbered([types[i] for i in usable])
        shares = _shares(phrase_numbers, type_numbers, weights[usable], len(phrases))

        words, word_numbers = _numbered(" ".join(phrases).split())
        lengths = np.fromiter((phrase.count(" ") + 1 for phrase in phrases), np.int64)
        strengths, namings = learn_type_words(word_numbers, lengths, shares)
        by_word = _commonest(_shares(*namings, len(words)))
        tags = dict(zip(words, strengths.tolist(), strict=True))
        # The cache must number the phrases as they are here. With no budget to speak of it drops none, and it is
        # given them as they came, since normalising twice ("&amp;amp;") can make two phrases one.
        as_given = {keys[i]: queries[i] for i in usable}
        cache = RobustCache.build(as_given.values(), product_types=tags, budget=MAX_BUDGET)
        return cls(Strings.of(names), cache, *_commonest(shares), IdMap.of(words), strengths, *by_word)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        return folders.load(cls, "ProductTypes", folder)

    def save(self, folder: str | Path) -> None:
        folders.save(self, "ProductTypes", folder)

    def predict(self, query: str) -> TypeGuess | None:
        """The likeliest type, or None if none of the query's words is known."""
        key = key_of(query)
        words = key.decode().split()
        # A pull is in proportion to the chance that a word is the one that names the product.
        pulls = {
            number: self.strengths.item(number) * LATER_WORD_GAIN ** (position + 1 - len(words))
            for position, word in enumerate(words)
            if (number := self.words.number(word)) != UNKNOWN
        }
        if not pulls:
            return None
        known = lookups.exact_number(key, self.cache.index)
        if known == ABSENT:
            best, confidence = self._vote(key, pulls)
        else:
            best, confidence = self.types.item(known), self.shares.item(known)
        naming = [n for n in pulls if self.word_types.item(n) == best and self.strengths.item(n) >= 1]
        tagged = naming or [max(pulls, key=pulls.__getitem__)]
        return TypeGuess(self.names[best], confidence, tuple(self.words[number] for number in tagged))

    def _vote(self, key: bytes, pulls: dict[int, float]) -> tuple[int, float]:
        """The type that a rare query's words and neighbours favour, and its share of their votes."""
        votes: defaultdict[int, float] = defaultdict(float)
        total_pull, total_vote = sum(pulls.values()), WORDS_VOTE
        for word, pull in pulls.items():
            votes[self.word_types.item(word)] += WORDS_VOTE * pull / total_pull * self.word_shares.item(word)
        for number, similarity in lookups.ranked(lookups.neighbours, key, self.cache.index, N_VOTERS):
            votes[self.types.item(number)] += similarity**SHARPNESS * self.shares.item(number)
            total_vote += similarity**SHARPNESS
        best = max(votes, key=votes.__getitem__)
        return best, votes[best] / total_vote * total_pull / (total_pull + DOUBT)


def _numbered(values: list[str]) -> tuple[list[str], np.ndarray]:
    """The distinct values, and each value's place among them."""
    number_of: dict[str, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(number_of.__getitem__, values), np.int64, len(values))
    return list(number_of), numbers


def _shares(rows: np.ndarray, types: np.ndarray, weights: np.ndarray, n_rows: int) -> Sparse:
    """Each type's share of each row's weight, the largest first."""
    pairs, pair_of = np.unique(rows << 32 | types, return_inverse=True)
    shares = np.bincount(pair_of, weights) / np.bincount(rows, weights)[pairs >> 32]
    shares = shares.clip(min=_LEAST_SHARE)
    order = np.argsort(-shares, kind="stable")
    return Sparse.group(pairs[order] >> 32, pairs[order] & 0xFFFFFFFF, shares[order], n_rows)


def _commonest(shares: Sparse) -> tuple[np.ndarray, np.ndarray]:
    return shares.columns[shares.starts[:-1]], shares.weights[shares.starts[:-1]]
