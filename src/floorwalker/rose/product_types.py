"""The product type of a query: the paper's second use of the cache."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from floorwalker.data.arrays import Sparse
from floorwalker.data.errors import InputError
from floorwalker.data.ids import UNKNOWN, IdMap, Strings
from floorwalker.rose import folders
from floorwalker.rose.batches import amounts, strings
from floorwalker.rose.budget import MAX_BUDGET
from floorwalker.rose.cache import RobustCache
from floorwalker.rose.characters import key_of
from floorwalker.rose.hashing import LATER_WORD_GAIN
from floorwalker.rose.lookups import exact_number, neighbours
from floorwalker.rose.type_words import learn_type_words

# Tuned for accuracy and calibration on held-out titles of three catalogs, and on Best Buy's queries.
N_VOTERS = 4
SHARPNESS = 8  # a neighbour's vote is its similarity to this power
WORDS_VOTE = 0.3  # what the query's own words count for, together
DOUBT = 0.15  # a strength that stands for no word naming the product, as in a bare brand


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
        keys, types = (
            [key_of(query).decode() for query in strings(queries, "queries")],
            strings(types, "types"),
        )
        if len(types) != len(keys):
            raise InputError("There must be one type for each query.")
        weights = amounts(weights, "weights", len(keys))
        usable = np.flatnonzero((weights > 0) & np.fromiter(map(bool, keys), bool)).tolist()
        phrases, phrase_numbers = _numbered([keys[i] for i in usable])
        names, type_numbers = _numbered([types[i] for i in usable])
        shares = _shares(phrase_numbers, type_numbers, weights[usable], len(phrases))
        split = [phrase.split() for phrase in phrases]
        words, word_numbers = _numbered([word for phrase in split for word in phrase])
        lengths = np.fromiter(map(len, split), np.int64)
        strengths, *named = learn_type_words(word_numbers, lengths, shares)
        tagged = {word: strength for word, strength in zip(words, strengths.tolist(), strict=True) if strength}
        cache = RobustCache.build(phrases, product_types=tagged, budget=MAX_BUDGET)
        by_word = _commonest(_shares(*named, len(words)))
        return cls(Strings.of(names), cache, *_commonest(shares), IdMap.of(words), strengths, *by_word)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        return folders.load(cls, "ProductTypes", folder)

    def save(self, folder: str | Path) -> None:
        folders.save(self, "ProductTypes", folder)

    def predict(self, query: str) -> TypeGuess | None:
        """The likeliest type, or None if nothing like the query is known."""
        key = key_of(query)
        words = key.decode().split()
        numbers = [self.words.number(word) for word in words]
        pulls = [0.0 if n == UNKNOWN else self.strengths[n] * LATER_WORD_GAIN**i for i, n in enumerate(numbers)]
        if not any(pulls):
            return None
        head = pulls.index(max(pulls))
        if (known := exact_number(key, self.cache.index)) >= 0:
            return TypeGuess(self.names[self.types[known]], float(self.shares[known]), (words[head],))
        found, similarities = np.empty(600, np.uint32), np.empty(600)
        n = neighbours(key, self.cache.index, N_NEIGHBOURS, found, similarities)
        found, similarities = found[:n], similarities[:n]
        votes = {int(self.word_types[numbers[head]]): 0.5 * float(self.word_shares[numbers[head]])}
        total = 0.6
        for number, similarity in zip(found.tolist(), (similarities**4).tolist(), strict=True):
            votes[int(self.types[number])] = votes.get(self.types[number], 0) + similarity * self.shares[number]
            total += similarity
        best = max(votes, key=votes.__getitem__)
        return TypeGuess(self.names[best], float(votes[best] / total), (words[head],))


def _numbered(values: list[str]) -> tuple[list[str], np.ndarray]:
    """The distinct values, and each value's place among them."""
    numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, values), np.int64, len(values))


def _shares(rows: np.ndarray, types: np.ndarray, weights: np.ndarray, n_rows: int) -> Sparse:
    """Each type's share of each row's weight, the largest first."""
    pairs, pair_of = np.unique(rows << 32 | types, return_inverse=True)
    shares = np.bincount(pair_of, weights) / np.bincount(rows, weights)[pairs >> 32]
    order = np.argsort(-shares, kind="stable")
    return Sparse.group(pairs[order] >> 32, pairs[order] & 0xFFFFFFFF, shares[order], n_rows)


def _commonest(shares: Sparse) -> tuple[np.ndarray, np.ndarray]:
    return shares.columns[shares.starts[:-1]], shares.weights[shares.starts[:-1]]
