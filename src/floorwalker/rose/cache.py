"""The robust cache."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from floorwalker.data.errors import InputError
from floorwalker.rose import folders, lookups
from floorwalker.rose.batches import amounts, batches, checked_limit, iterate, strings
from floorwalker.rose.budget import (
    DEFAULT_BUDGET,
    MAX_BUDGET,
    MIN_BUDGET,
    bytes_for,
    capacity_for,
    n_buckets,
    n_slots,
    sketch_sizes,
)
from floorwalker.rose.characters import NEWLINE, key_of
from floorwalker.rose.entries import ABSENT, Entries, line_end
from floorwalker.rose.hashing import key_scale, table_of_type_words
from floorwalker.rose.index import Index, index_entries
from floorwalker.rose.machine import entry_point, on_all_cores
from floorwalker.rose.tables import new_tables
from floorwalker.text import normalise

_LOOKUPS_PER_JOB = 256


class Match(NamedTuple):
    """A cached query as it was given, its payload, and its similarity to the query asked, from 0 to 1."""

    query: str
    payload: Any
    similarity: float


@dataclass
class _State:
    entries: Entries
    type_words: np.ndarray
    budget: int
    tables: np.ndarray
    word_counts: np.ndarray
    word_pairs: np.ndarray
    outlines: np.ndarray

    @classmethod
    def unindexed(cls, entries: Entries, type_words: np.ndarray, budget: int) -> Self:
        """With empty tables and sketches, of the size for these entries."""
        tables = new_tables(n_buckets(entries.count, budget - type_words.nbytes))
        word_counts, word_pairs = (np.zeros(size, np.uint16) for size in sketch_sizes(entries.count))
        outlines = np.zeros(capacity_for(entries.count), np.int64)
        return cls(entries.trimmed(), type_words, budget, tables, word_counts, word_pairs, outlines)

    def is_whole(self) -> bool:
        """Whether the arrays belong together, as far as their sizes show. The kernels check no bounds."""
        entries, count = self.entries, self.entries.count
        columns = entries.text, entries.starts, entries.hashes, entries.frequencies, entries.slots
        sizes = [*map(len, (*columns, self.outlines, self.word_counts, self.word_pairs)), self.tables.shape[1]]
        expected = [entries.n_text, count, count, count, n_slots(count), capacity_for(count), *sketch_sizes(count)]
        return sizes == [*expected, n_buckets(count, self.budget - self.type_words.nbytes)]

    def index(self) -> Index:
        entries = self.entries
        stored = entries.text, entries.starts, entries.hashes, entries.frequencies, entries.slots
        capacity, sketches = capacity_for(entries.count), (self.word_counts, self.word_pairs, self.outlines)
        hashing = self.type_words, key_scale(capacity)
        return Index(*stored, entries.count, self.tables, capacity.bit_length(), *sketches, *hashing)


class RobustCache:
    """Maps a misspelt query to a cached one. Any number of threads may look up, but not during an insert.

    >>> RobustCache.build(["Nike shoes", "iphone 12"]).lookup("nike shoos").query
    'Nike shoes'
    """

    def __init__(self, state: _State) -> None:
        self._adopt(state)

    def __reduce__(self) -> tuple[type[Self], tuple[_State]]:
        """So that a shard can come back from the process that built it."""
        return type(self), (replace(self._state, entries=self._state.entries.trimmed()),)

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
        type_words = table_of_type_words(_type_strengths(product_types))
        if type_words.nbytes > budget // 2:
            raise InputError(f"These product types need a budget of {2 * type_words.nbytes} bytes or more.")
        cache = cls(_State.unindexed(Entries.empty(), type_words, int(budget)))
        cache._add(batches(queries, payloads, frequencies, budget))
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
        cutoff = min(filter(None, (state.entries.cutoff for state in states)), default=None)
        cache = cls(_State.unindexed(Entries.empty(cutoff), states[0].type_words, states[0].budget))
        cache._add(batch for state in states for batch in state.entries.batches())
        return cache

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Map a saved cache into memory. Inserts change the folder only when it is saved again."""
        state = folders.load(_State, "RobustCache", folder)
        if not state.is_whole():
            raise InputError(f"{folder} holds files of different caches. Build it again.")
        return cls(state)

    def save(self, folder: str | Path) -> None:
        folders.save(replace(self._state, entries=self._state.entries.trimmed()), "RobustCache", folder)

    def insert(
        self,
        queries: Iterable[str],
        payloads: Iterable[Any] | None = None,
        frequencies: Iterable[float] | None = None,
    ) -> None:
        """Add queries, as in `build`. One that is cached already is replaced, unless by a less frequent one."""
        self._add(list(batches(queries, payloads, frequencies, self._state.budget)))

    def lookup(self, query: str) -> Match | None:
        """The cached query that this one is, or is a misspelling of."""
        return self._match(*self._best_match(key_of(query), self.index))

    def lookup_many(self, queries: Iterable[str]) -> list[Match | None]:
        """`lookup` for each query, on all cores."""
        keys = list(map(key_of, iterate(queries, "queries")))
        joined, starts, found = b"".join(keys), np.cumsum([0, *map(len, keys)]), np.empty((len(keys), 3))
        job, size = partial(lookups.best_matches, joined, self.index), _LOOKUPS_PER_JOB
        on_all_cores([partial(job, starts[at:], found[at : at + size]) for at in range(0, len(keys), size)])
        return list(map(self._match, *found[:, :2].T.astype(np.int64).tolist(), found[:, 2].tolist(), strict=True))

    def top(self, query: str, limit: int = 10) -> list[Match]:
        """The best matches that pass verification, as in `lookup`."""
        return self._matches(lookups.corrections, query, limit)

    def neighbours(self, query: str, limit: int = 10) -> list[Match]:
        """The nearest queries by (weighted) Jaccard similarity, unverified: they may mean something else."""
        return self._matches(lookups.neighbours, query, limit)

    def warm_up(self) -> None:
        """Load the kernels that lookups use, so that no caller has to wait for them."""
        self.lookup("warm")
        self.neighbours("warm")
        line_end(np.array([NEWLINE], np.uint8), 0)

    def __len__(self) -> int:
        return self._state.entries.count

    @property
    def nbytes(self) -> int:
        """The size of everything cached, in memory or on disk. It is never above the budget."""
        state, fixed = self._state, self._state.type_words.nbytes
        return fixed + bytes_for(len(self), state.entries.n_text, state.budget - fixed)

    @cached_property
    def _best_match(self) -> Callable[[bytes, Index], tuple[int, int, float]]:
        return entry_point(lookups.best_match, b"", self.index)

    def _matches(self, search: Callable[..., int], query: str, limit: int) -> list[Match]:
        key, limit = key_of(query), checked_limit(limit)
        ranked = lookups.ranked(search, key, self.index, limit) if key else []
        # Crowded buckets can forget an entry, but the exact map cannot.
        if (exact := lookups.exact_number(key, self.index)) != ABSENT:
            ranked = [(exact, 1.0), *(pair for pair in ranked if pair[0] != exact)][:limit]
        starts = ((self.index.starts.item(number), similarity) for number, similarity in ranked)
        matches = (self._match(at, line_end(self.index.text, at), similarity) for at, similarity in starts)
        return list(filter(None, matches))

    def _match(self, start: int, end: int, similarity: float) -> Match | None:
        if not similarity:
            return None
        line = self._text[start:end].tobytes().decode()
        query, payload = msgspec.json.decode(line.partition("\t")[2]) if "\t" in line else (line, None)
        return tuple.__new__(Match, (query, payload, similarity))  # in half the time of Match(...)

    def _add(self, new: Iterable[tuple[np.ndarray, np.ndarray]]) -> None:
        state, n_indexed = self._state, len(self)
        for lines, frequencies in new:
            state.entries.add(lines, frequencies)
            if self.nbytes > state.budget:
                state.entries, n_indexed = state.entries.within(state.budget - state.type_words.nbytes), 0
        state.entries.resize_map()
        if not n_indexed or capacity_for(len(self)) != capacity_for(n_indexed):
            state, n_indexed = _State.unindexed(state.entries, state.type_words, state.budget), 0
        self._adopt(state)  # frees any old tables before the new ones are written
        index_entries(self.index, n_indexed)

    def _adopt(self, state: _State) -> None:
        self._state, self.index, self._text = state, state.index(), state.entries.text.data


def _type_strengths(product_types: Iterable[str | None] | Mapping[str, float] | None) -> dict[str, float]:
    if product_types is None:
        return {}
    if isinstance(product_types, Mapping):
        strengths = amounts(product_types.values(), "strengths", len(product_types)).tolist()
        pairs = zip(strings(product_types, "type words"), strengths, strict=True)
        return {word: strength for name, strength in pairs for word in normalise(name).split()}
    names = strings(filter(None, iterate(product_types, "product types")), "product types")
    return {word: 1.0 for name in set(names) for word in normalise(name).split()}
