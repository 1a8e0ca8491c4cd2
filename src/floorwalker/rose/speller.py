"""Spelling candidates for one word, from a vocabulary."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from floorwalker.data.arrays import Ragged
from floorwalker.data.ids import Strings
from floorwalker.rose import folders
from floorwalker.rose.batches import amounts, checked_limit, strings
from floorwalker.rose.characters import LETTER, MAX_LENGTH, count_letters, decode, key_of, kind_of, mix, place
from floorwalker.rose.edits import sound_hash, typing_cost
from floorwalker.rose.machine import allocating, inlined, kernel, on_stack, prefetch
from floorwalker.rose.screening import COST_PER_UNMATCHED, letter_positions, numbers_hash, unmatched_letters

MAX_WORD_LENGTH = 48
_PREFIX = 8
_MAX_KEYS = 2 + _PREFIX * (_PREFIX + 1) // 2
_SHORTEST_WITH_TWO_DELETIONS = 5


@dataclass(frozen=True)
class Speller:
    """Finds the words near a typed one: those that share a key with it, and are cheap to mistype as it."""

    words: Strings  # the commonest first
    by_key: Ragged  # for each bucket of keys, the numbers of the words that have one of them

    @classmethod
    def build(cls, words: Iterable[str], counts: Iterable[float] | None = None) -> Self:
        """`words` are folded already. Those longer than `MAX_WORD_LENGTH` are left out."""
        words = strings(words, "words")
        order = np.argsort(-amounts(counts, "counts", len(words)), kind="stable").tolist()
        kept = Strings.of(dict.fromkeys(words[i] for i in order if 0 < len(words[i]) <= MAX_WORD_LENGTH))
        return cls(kept, Ragged(*_group_by_key(kept.utf8, kept.starts, 8 * len(kept) + 1)))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        return folders.load(cls, "Speller", folder)

    def save(self, folder: str | Path) -> None:
        folders.save(self, "Speller", folder)

    def __len__(self) -> int:
        return len(self.words)

    def candidates(self, word: str, limit: int = 8) -> list[tuple[str, float]]:
        """Other words that may have been meant, with their typing costs: cheapest first, then commonest."""
        words, by_key = self.words, self.by_key
        numbers, hundredths = _near(key_of(word), words.utf8, words.starts, by_key.starts, by_key.values)
        ranked = sorted(zip(hundredths.tolist(), numbers.tolist(), strict=True))
        return [(words[number], cost / 100) for cost, number in ranked[: checked_limit(limit)]]


@inlined
def allowed_cost(n_letters: int) -> float:
    """The most that may be spent on a word whose longest run of letters is this long."""
    return 0.0 if n_letters < 3 else min(max(1.5, 0.35 * n_letters), 3.0)


@kernel
def _keys(codes: np.ndarray, keys: np.ndarray) -> int:
    """Hash the word's sound, and its start with up to two letters deleted, into `keys` (_MAX_KEYS,).

    Words within two edits share a deletion, as in Garbe's SymSpell. Returns the number of keys.
    """
    keys[0], n_keys, n = sound_hash(codes), 1, min(len(codes), _PREFIX)
    for second in range(n + 1):
        # A position of n deletes nothing.
        for first in range(second + 1 if second == n else second if n >= _SHORTEST_WITH_TWO_DELETIONS else 0):
            bits = np.uint64(0)
            for i in range(n):
                if i != first and i != second:
                    bits = (bits + np.uint64(codes[i])) * np.uint64(0x100000001B3)
            keys[n_keys] = mix(bits, 0)
            n_keys += 1
    return n_keys


@allocating
def _group_by_key(utf8: np.ndarray, word_starts: np.ndarray, n_buckets: int) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort: one pass to size the buckets, and one to fill each from its end."""
    codes, keys = np.empty(MAX_WORD_LENGTH, np.int32), np.empty(_MAX_KEYS, np.int64)
    starts, numbers = np.zeros(n_buckets + 1, np.uint32), np.empty(0, np.uint32)
    for filling in False, True:
        for number in range(len(word_starts) - 1):
            length = decode(utf8, word_starts[number], word_starts[number + 1], codes)
            for key in keys[: _keys(codes[:length], keys)]:
                bucket = place(key, n_buckets)
                starts[bucket] += -1 if filling else 1
                if filling:
                    numbers[starts[bucket]] = number
        if not filling:
            for bucket in range(n_buckets):
                starts[bucket + 1] += starts[bucket]
            numbers = np.empty(starts[n_buckets], np.uint32)
    return starts, numbers


@allocating
def _sharing_a_key(typed: np.ndarray, starts: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The numbers of the words in the typed word's buckets, once each."""
    buckets, n_listed = np.empty(_MAX_KEYS, np.int64), 0
    buckets = buckets[: _keys(typed, buckets)]
    for i in range(len(buckets)):
        buckets[i] = bucket = place(buckets[i], len(starts) - 1)
        prefetch(numbers, starts[bucket])
        n_listed += starts[bucket + 1] - starts[bucket]
    found, n_found = np.empty(n_listed, np.int64), 0
    seen = np.zeros(2 * n_listed, np.uint32)
    for bucket in buckets:
        for number in numbers[starts[bucket] : starts[bucket + 1]]:
            slot = place(mix(number, 0), len(seen))
            while seen[slot] and seen[slot] != number + 1:
                slot = slot + 1 if slot + 1 < len(seen) else 0
            found[n_found] = number
            n_found += seen[slot] == 0
            seen[slot] = number + 1
    return found[:n_found]


@allocating
def _near(
    key: bytes, utf8: np.ndarray, word_starts: np.ndarray, starts: np.ndarray, numbers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the words within the allowed cost of `key`, and their costs in hundredths."""
    typed, meant = np.empty(MAX_LENGTH, np.int32), np.empty(MAX_WORD_LENGTH, np.int32)
    typed = typed[: decode(key, np.int64(0), len(key), typed)]
    run = longest_run = 0
    for code in typed:
        run = run + 1 if kind_of(code) == LETTER else 0
        longest_run = max(longest_run, run)
    allowed = allowed_cost(longest_run)
    found = _sharing_a_key(typed, starts, numbers) if allowed else np.empty(0, np.int64)
    for number in found:
        prefetch(utf8, word_starts[number])
    positions, n_letters, own_numbers = on_stack(256, np.uint64), count_letters(typed), numbers_hash(typed)
    letter_positions(typed, positions)
    charges, hundredths, n_near = np.empty(len(typed) + 1, np.float32), np.empty(len(found), np.int64), 0
    for number in found:
        start, end = word_starts[number], word_starts[number + 1]
        if unmatched_letters(positions, n_letters, utf8, start, end) <= allowed / COST_PER_UNMATCHED:
            word = meant[: decode(utf8, start, end, meant)]
            cost = typing_cost(typed, word, charges) if numbers_hash(word) == own_numbers else 0.0
            if 0 < cost <= allowed + 1e-3:
                found[n_near], hundredths[n_near] = number, round(100 * cost)
                n_near += 1
    return found[:n_near], hundredths[:n_near]
