"""Indexing entries, and the lookups: hash the query, count collisions, check the best candidates."""

from typing import NamedTuple

import numpy as np

from floorwalker.rose.characters import MAX_LENGTH, decode, hash_of
from floorwalker.rose.edits import (
    FORBIDDEN,
    count_letters,
    letter_positions,
    numbers_hash,
    unmatched_letters,
)
from floorwalker.rose.entries import ABSENT, find_slot, line_end
from floorwalker.rose.hashing import MAX_TOKENS, N_TABLES, bucket_keys, new_scratch, weighted_tokens
from floorwalker.rose.machine import inlined, kernel, on_all_cores, prefetch
from floorwalker.rose.tables import colliding, fill_table, most_frequent
from floorwalker.rose.verification import count_words, most_unmatched, verified_cost

N_CANDIDATES = 24
_CHUNK = 1 << 17


class Index(NamedTuple):
    """A cache's arrays, in the form that kernels take. `Entries` and `tables` describe them."""

    text: np.ndarray
    starts: np.ndarray
    hashes: np.ndarray
    frequencies: np.ndarray
    slots: np.ndarray
    tables: np.ndarray
    word_counts: np.ndarray
    type_words: np.ndarray
    number_bits: int


def index_entries(index: Index, first: int, end: int) -> None:
    """Put the entries numbered from `first` to `end` in the tables and the word counts."""
    for start in range(first, end, _CHUNK):
        _index_chunk(index, start, index.starts[start : min(start + _CHUNK, end)])


def _index_chunk(index: Index, first: int, starts: np.ndarray) -> None:
    keys = np.empty((N_TABLES, len(starts)), np.uint32)

    def fill(low: int, high: int) -> None:
        # One table at a time, so that its buckets stay in the processor's cache.
        for table in range(low, high):
            fill_table(index.tables, table, keys[table], first, index.hashes, index.number_bits)
        if low == 0:
            _count_all_words(index.text, starts, index.word_counts)

    on_all_cores(
        lambda *share: _hash_all(index.text, starts, index.type_words, keys, *share), len(starts), 1000
    )
    on_all_cores(fill, N_TABLES, 1 if len(starts) > 1000 else N_TABLES)


@kernel
def _hash_all(
    text: np.ndarray, starts: np.ndarray, type_words: np.ndarray, keys: np.ndarray, low: int, high: int
) -> None:
    codes, scratch = np.empty(MAX_LENGTH, np.int32), new_scratch()
    for i in range(low, high):
        own_keys = bucket_keys(codes[: decode(text, starts[i], len(text), codes)], type_words, scratch)
        for table in range(N_TABLES):
            keys[table, i] = own_keys[table]


@kernel
def _count_all_words(text: np.ndarray, starts: np.ndarray, word_counts: np.ndarray) -> None:
    codes = np.empty(MAX_LENGTH, np.int32)
    for start in starts:
        count_words(codes[: decode(text, start, len(text), codes)], word_counts)


@inlined
def exact_number(key: np.ndarray, index: Index) -> int:
    """The number of the entry with this very key, or `ABSENT`."""
    hashed = hash_of(key, 0, len(key))
    return index.slots[find_slot(key, hashed, index.text, index.starts, index.hashes, index.slots)]


@inlined
def candidates(typed: np.ndarray, index: Index, limit: int) -> np.ndarray:
    """The numbers of the entries that collide most often with the query, with their text on its way."""
    keys = bucket_keys(typed, index.type_words, new_scratch())
    numbers = most_frequent(colliding(index.tables, keys, index.number_bits), limit)
    for number in numbers:
        prefetch(index.text, index.starts[number])
    return numbers


@kernel
def corrections(key: np.ndarray, index: Index, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The candidates for a normalised query, and their similarity: 0 for those that fail verification."""
    typed, meant = np.empty(MAX_LENGTH, np.int32), np.empty(MAX_LENGTH, np.int32)
    typed = typed[: decode(key, 0, len(key), typed)]
    numbers, text = candidates(typed, index, limit), index.text
    positions, n_letters, own_numbers = letter_positions(typed), count_letters(typed), numbers_hash(typed)
    similarities = np.zeros(len(numbers))
    for i in range(len(numbers)):
        start = index.starts[numbers[i]]
        if unmatched_letters(positions, n_letters, text, start, len(text)) <= most_unmatched(n_letters):
            cached = meant[: decode(text, start, len(text), meant)]
            if numbers_hash(cached) == own_numbers:
                cost = verified_cost(typed, cached, index.word_counts)
                similarities[i] = max(0.0, 1 - cost / len(typed)) if cost < FORBIDDEN else 0.0
    return numbers, similarities


@kernel
def best_match(key: np.ndarray, index: Index) -> tuple[int, int, float]:
    """Where the line of the best correction starts and ends, and its similarity, which is 0 for a miss."""
    best, similarity = exact_number(key, index), 1.0
    if best == ABSENT:
        numbers, similarities = corrections(key, index, N_CANDIDATES)
        rank = (0.0, np.float32(0), np.uint32(0))
        for i in range(len(numbers)):
            if similarities[i] > 0:
                own_rank = similarities[i], index.frequencies[numbers[i]], index.hashes[numbers[i]]
                if own_rank > rank:
                    best, rank = numbers[i], own_rank
        if best == ABSENT:
            return 0, 0, 0.0
        similarity = rank[0]
    return index.starts[best], line_end(index.text, index.starts[best]), similarity


@kernel
def neighbours(key: np.ndarray, index: Index, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The candidates for a normalised query, unverified, and their (weighted) Jaccard similarity to it."""
    codes, tokens = np.empty(MAX_LENGTH, np.int32), np.empty(MAX_TOKENS, np.uint32)
    typed = codes[: decode(key, 0, len(key), codes)]
    numbers = candidates(typed, index, limit)
    own = tokens[: weighted_tokens(typed, index.type_words, tokens)].copy()
    similarities = np.empty(len(numbers))
    for i in range(len(numbers)):
        cached = codes[: decode(index.text, index.starts[numbers[i]], len(index.text), codes)]
        similarities[i] = jaccard(own, tokens[: weighted_tokens(cached, index.type_words, tokens)])
    return numbers, similarities


@kernel
def jaccard(a: np.ndarray, b: np.ndarray) -> float:
    """The Jaccard similarity of two arrays of hashed tokens, taken as sets."""
    mask = 255
    while mask < 3 * (len(a) + len(b)):
        mask = 2 * mask + 1
    seen, owners = np.empty(mask + 1, np.uint32), np.zeros(mask + 1, np.uint8)
    n_either = n_both = 0
    for owner, tokens in (1, a), (2, b):
        for token in tokens:
            slot = token & mask
            while owners[slot] and seen[slot] != token:
                slot = slot + 1 & mask
            n_either += owners[slot] == 0
            n_both += owners[slot] == 1 and owner == 2
            seen[slot] = token
            owners[slot] |= owner
    return n_both / n_either
