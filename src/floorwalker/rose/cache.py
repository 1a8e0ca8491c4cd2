"""The robust cache."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from floorwalker.data.errors import InputError
from floorwalker.rose import folders
from floorwalker.rose.batches import BATCH_SIZE, batches, iterate, strings
from floorwalker.rose.characters import key_of
from floorwalker.rose.entries import Entries, bytes_for, capacity_for
from floorwalker.rose.hashing import N_TABLES, table_of_type_words
from floorwalker.rose.index import (
    Index,
    best_match,
    index_entries,
)
from floorwalker.rose.tables import BUCKET_BYTES, new_tables
from floorwalker.text import normalise

DEFAULT_BUDGET = 1 << 30
MIN_BUDGET, MAX_BUDGET = 1 << 14, 1 << 35
ENTRIES_PER_BUCKET = 10
_TABLE_SHARE = 0.62  # of the budget, at most. Beyond that, buckets fill up before entries are dropped
_WORD_COUNTS_PER_BUCKET = 128
_CUTOFF_STEP = 0.9


class Match(NamedTuple):
    """A cached query as it was given, its payload, and its similarity to the query asked, from 0 to 1."""

    query: str
    payload: Any
    similarity: float


@dataclass
class _State:
    entries: Entries
    tables: np.ndarray
    word_counts: np.ndarray
    type_words: np.ndarray
    budget: int


class RobustCache:
    """Maps a misspelt query to a cached one. Any number of threads may look up, but not during an insert.

    >>> RobustCache.build(["Nike shoes", "iphone 12"]).lookup("nike shoos").query
    'Nike shoes'
    """

    def __init__(self, state: _State) -> None:
        self._state = state
        self._refresh()

    @classmethod
    def build(
        cls,
        queries: Iterable[str],
        payloads: Iterable[Any] | None = None,
        frequencies: Iterable[float] | None = None,
        product_types: Iterable[str | None] | Mapping[str, float] | None = None,
        budget: int = DEFAULT_BUDGET,
    ) -> Self:
        """Cache a stream of queries, each with its payload (any JSON value) and frequency if given.

        Frequencies break ties between matches, and decide what stays once the cache reaches `budget` bytes.
        `product_types` switches to weighted hashing. It lists the names of types, or maps words to how
        surely they name one.
        """
        if not isinstance(budget, int | np.integer) or not MIN_BUDGET <= budget <= MAX_BUDGET:
            raise InputError(f"The budget must be from {MIN_BUDGET} to {MAX_BUDGET} bytes, not {budget!r}.")
        cache = cls._empty(table_of_type_words(_type_strengths(product_types)), int(budget))
        cache._add(batches(queries, payloads, frequencies))
        return cache

    @classmethod
    def merge(cls, shards: Iterable[RobustCache]) -> Self:
        """The cache that `build` would make from all the shards' queries. The shards are left as they are."""
        given = list(iterate(shards, "shards"))
        if not given or not all(isinstance(shard, RobustCache) for shard in given):
            raise InputError("Give one or more caches to merge.")
        states = [shard._state for shard in given]
        if len({(state.budget, state.type_words.tobytes()) for state in states}) > 1:
            raise InputError("Caches can be merged only if they have the same budget and product types.")
        cache = cls._empty(states[0].type_words, states[0].budget)
        cache._state.entries.cutoff = min(filter(None, (s.entries.cutoff for s in states)), default=None)
        cache._add(batch for state in states for batch in _batches_of(state.entries))
        return cache

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Map a saved cache into memory. Inserts change the folder only when it is saved again."""
        return cls(folders.load(_State, "RobustCache", folder))

    def save(self, folder: str | Path) -> None:
        folders.save(replace(self._state, entries=self._state.entries.trimmed()), "RobustCache", folder)

    def insert(
        self,
        queries: Iterable[str],
        payloads: Iterable[Any] | None = None,
        frequencies: Iterable[float] | None = None,
    ) -> None:
        """Add queries, as in `build`. One that is cached already is replaced, unless by a less frequent one."""
        self._add(list(batches(queries, payloads, frequencies)))

    def lookup(self, query: str) -> Match | None:
        """The cached query that this one is, or is a misspelling of."""
        start, end, similarity = best_match(np.frombuffer(bytearray(key_of(query)), np.uint8), self._index)
        return self._match(start, end, similarity) if similarity else None

    def __len__(self) -> int:
        return self._state.entries.count

    @property
    def nbytes(self) -> int:
        """The size of everything cached, in memory or on disk. It is never above the budget."""
        return self._bytes_for(len(self), self._state.entries.n_text)

    def _match(self, start: int, end: int, similarity: float) -> Match:
        key, _, extra = str(self._text[start:end], "utf-8").partition("\t")
        query, payload = msgspec.json.decode(extra) if extra else (key, None)
        return Match(query, payload, similarity)

    @classmethod
    def _empty(cls, type_words: np.ndarray, budget: int) -> Self:
        word_counts = np.zeros(_WORD_COUNTS_PER_BUCKET, np.uint8)
        return cls(_State(Entries.empty(), new_tables(1), word_counts, type_words, budget))

    def _n_buckets(self, n_entries: int) -> int:
        affordable = int(_TABLE_SHARE * self._state.budget / (N_TABLES * BUCKET_BYTES))
        return min(capacity_for(n_entries) // ENTRIES_PER_BUCKET + 1, affordable)

    def _bytes_for(self, n_entries: int, n_text: int) -> int:
        tables = self._n_buckets(n_entries) * (N_TABLES * BUCKET_BYTES + _WORD_COUNTS_PER_BUCKET)
        return bytes_for(n_entries, n_text) + tables + self._state.type_words.nbytes

    def _add(self, new: Iterable[tuple[np.ndarray, np.ndarray]]) -> None:
        state, entries, n_indexed = self._state, self._state.entries, len(self)
        for lines, frequencies in new:
            state.entries.add(lines, frequencies)
            if self.nbytes > state.budget:
                state.entries = self._within_budget(state.entries)
        if state.entries is not entries or capacity_for(len(self)) != capacity_for(n_indexed):
            state.entries, n_indexed = state.entries.trimmed(), 0
            state.tables = new_tables(self._n_buckets(len(self)))
            state.word_counts = np.zeros(state.tables.shape[1] * _WORD_COUNTS_PER_BUCKET, np.uint8)
        self._refresh()
        index_entries(self._index, n_indexed, len(self))

    def _within_budget(self, entries: Entries) -> Entries:
        """Lower the cutoff, along fixed steps, until the rest fit. Any order of arrival gives the same step."""
        priorities, lengths = entries.priorities(), entries.line_lengths()
        kept = Entries.empty()
        kept.cutoff = entries.cutoff or 1e6
        while self._bytes_for(int((below := priorities < kept.cutoff).sum()), lengths[below].sum()) > (
            self._state.budget
        ):
            kept.cutoff *= _CUTOFF_STEP
        for batch in _batches_of(entries):
            kept.add(*batch)
        return kept

    def _refresh(self) -> None:
        state, entries = self._state, self._state.entries
        self._text = entries.text.data
        self._index = Index(
            *(entries.text, entries.starts, entries.hashes, entries.frequencies, entries.slots),
            *(state.tables, state.word_counts, state.type_words, capacity_for(len(self)).bit_length()),
        )


def _batches_of(entries: Entries) -> Iterable[tuple[np.ndarray, np.ndarray]]:
    for start in range(0, entries.count, BATCH_SIZE):
        yield entries.lines(np.arange(start, min(start + BATCH_SIZE, entries.count)))


def _type_strengths(product_types: Iterable[str | None] | Mapping[str, float] | None) -> Mapping[str, float]:
    if product_types is None or isinstance(product_types, Mapping):
        return product_types or {}
    names = strings({name for name in iterate(product_types, "product types") if name}, "product types")
    return {word: 1.0 for name in names for word in normalise(name).split()}
