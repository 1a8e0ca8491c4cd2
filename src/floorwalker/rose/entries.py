"""The cached queries and their payloads, as lines of text in one array, with an exact map into them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from floorwalker.rose.budget import LEAST_FREQUENCY, fitting_cutoff, n_slots
from floorwalker.rose.characters import NEWLINE, TAB, hash_of, mix, place
from floorwalker.rose.machine import allocating, inlined, prefetch

ABSENT = -1
_BATCH_SIZE = 1 << 14
_FULLEST = 0.75  # the share of slots that a batch may fill before the exact map grows


@dataclass
class Entries:
    """Each line is a normalised query, then perhaps a tab and JSON. The arrays have room to grow."""

    text: np.ndarray
    starts: np.ndarray  # where each entry's line starts
    hashes: np.ndarray  # of each normalised query
    frequencies: np.ndarray
    slots: np.ndarray  # the exact map, by linear probing: an entry's number, or ABSENT
    count: int = 0
    n_text: int = 0
    cutoff: float | None = None  # once the budget is reached, only entries with a lower priority are kept

    @classmethod
    def empty(cls, cutoff: float | None = None) -> Self:
        return cls(
            text=np.empty(0, np.uint8),
            starts=np.empty(0, np.int64),
            hashes=np.empty(0, np.uint32),
            frequencies=np.empty(0, np.float32),
            slots=np.full(n_slots(0), ABSENT, np.int32),
            cutoff=cutoff,
        )

    def add(self, lines: np.ndarray, frequencies: np.ndarray) -> None:
        """Add lines, given as bytes. Of two for one query, the more frequent stays, or else the later."""
        most = self.count + len(frequencies)
        self.text = _with_room(self.text, self.n_text, self.n_text + len(lines))
        self.starts, self.hashes, self.frequencies = (
            _with_room(column, self.count, most) for column in (self.starts, self.hashes, self.frequencies)
        )
        if most > _FULLEST * len(self.slots):
            self.slots = _exact_map(self.hashes[: self.count], n_slots(most))
        columns = self.text, self.starts, self.hashes, self.frequencies, self.slots
        cutoff = self.cutoff or np.inf
        self.count, self.n_text = _add(lines, frequencies, cutoff, *columns, self.count, self.n_text)

    def batches(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The entries, in the form that `add` takes."""
        for first in range(0, self.count, _BATCH_SIZE):
            span = slice(first, min(first + _BATCH_SIZE, self.count))
            yield _gather(self.text, self.starts[span]), self.frequencies[span]

    def within(self, budget: int) -> Entries:
        """A copy without replaced lines, and without as many entries as it takes to fit the budget."""
        priorities = _priorities(self.hashes[: self.count], self.frequencies)
        lengths = _line_lengths(self.text, self.starts[: self.count])
        kept = Entries.empty(fitting_cutoff(self.cutoff, priorities, lengths, budget))
        for batch in self.batches():
            kept.add(*batch)
        return kept

    def resize_map(self) -> None:
        """Give the exact map the size that the budget counts, which `add` only keeps near."""
        if len(self.slots) != n_slots(self.count):
            self.slots = _exact_map(self.hashes[: self.count], n_slots(self.count))

    def trimmed(self) -> Entries:
        """The same entries, sharing memory, without the room to grow."""
        self.resize_map()
        return replace(
            self,
            text=self.text[: self.n_text],
            starts=self.starts[: self.count],
            hashes=self.hashes[: self.count],
            frequencies=self.frequencies[: self.count],
        )


def _with_room(array: np.ndarray, n_used: int, n_needed: int) -> np.ndarray:
    if n_needed <= len(array):
        return array
    # The spare half takes no memory until it is written to.
    grown = np.empty(max(n_needed, 2 * n_used), array.dtype)
    grown[:n_used] = array[:n_used]
    return grown


@inlined
def priority(hashed: int, frequency: float) -> float:
    """Priority sampling: the chance of lying below a cutoff is in proportion to the frequency."""
    return (mix(hashed, -1) + 1) / 2**32 / max(frequency, LEAST_FREQUENCY)


@inlined
def line_end(text: np.ndarray, start: int) -> int:
    while text[np.uint64(start)] != NEWLINE:
        start += 1
    return start


@inlined
def find_slot(
    key: np.ndarray, hashed: int, text: np.ndarray, starts: np.ndarray, hashes: np.ndarray, slots: np.ndarray
) -> int:
    """The slot that holds this normalised query, or the free one where it belongs."""
    slot = place(hashed, len(slots))
    while slots[slot] != ABSENT:
        if hashes[slots[slot]] == hashed:
            start, n_same = starts[slots[slot]], 0
            while n_same < len(key) and text[start + n_same] == key[n_same]:
                n_same += 1
            if n_same == len(key) and TAB <= text[start + n_same] <= NEWLINE:
                break
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@allocating
def _add(
    lines: np.ndarray,
    given_frequencies: np.ndarray,
    cutoff: float,
    text: np.ndarray,
    starts: np.ndarray,
    hashes: np.ndarray,
    frequencies: np.ndarray,
    slots: np.ndarray,
    count: int,
    n_text: int,
) -> tuple[int, int]:
    """Returns the new `count` and `n_text`. A replacement that is no longer reuses the old line's place."""
    key_ends, ends = np.empty(len(given_frequencies), np.int64), np.empty(len(given_frequencies), np.int64)
    given_hashes, end = np.empty(len(given_frequencies), np.int64), -1
    for line in range(len(ends)):
        start = key_end = end + 1
        while not TAB <= lines[np.uint64(key_end)] <= NEWLINE:
            key_end += 1
        end = line_end(lines, key_end)
        key_ends[line], ends[line], given_hashes[line] = key_end, end, hash_of(lines, start, key_end)
    for line, frequency in enumerate(given_frequencies):
        prefetch(slots, place(given_hashes[min(line + 16, len(ends) - 1)], len(slots)))
        prefetch(hashes, slots[place(given_hashes[min(line + 8, len(ends) - 1)], len(slots))])
        start, key_end, end, hashed = ends[line - 1] + 1 if line else 0, key_ends[line], ends[line], given_hashes[line]
        if key_end == start or priority(hashed, frequency) >= cutoff:
            continue
        slot = find_slot(lines[start:key_end], hashed, text, starts, hashes, slots)
        number, target = slots[slot], n_text
        if number == ABSENT:
            slots[slot], hashes[count], number, count = count, hashed, count, count + 1
        elif frequency < frequencies[number]:
            continue
        elif line_end(text, starts[number]) - starts[number] >= end - start:
            target = starts[number]
        starts[number], frequencies[number] = target, frequency
        for i in range(end + 1 - start):
            text[np.uint64(target + i)] = lines[np.uint64(start + i)]
        n_text = max(n_text, target + end + 1 - start)
    return count, n_text


@allocating
def _exact_map(hashes: np.ndarray, size: int) -> np.ndarray:
    slots = np.full(size, ABSENT, np.int32)
    for number in range(len(hashes)):
        prefetch(slots, place(hashes[min(number + 16, len(hashes) - 1)], size))
        slot = place(hashes[number], size)
        while slots[slot] != ABSENT:
            slot = slot + 1 if slot + 1 < size else 0
        slots[slot] = number
    return slots


@allocating
def _priorities(hashes: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    priorities = np.empty(len(hashes))
    for number in range(len(hashes)):
        priorities[number] = priority(hashes[number], frequencies[number])
    return priorities


@allocating
def _line_lengths(text: np.ndarray, starts: np.ndarray) -> np.ndarray:
    lengths = np.empty(len(starts), np.int64)
    for i in range(len(starts)):
        lengths[i] = line_end(text, starts[i]) + 1 - starts[i]
    return lengths


@allocating
def _gather(text: np.ndarray, starts: np.ndarray) -> np.ndarray:
    lines, n_bytes = np.empty(_line_lengths(text, starts).sum(), np.uint8), 0
    for start in starts:
        for position in range(start, line_end(text, start) + 1):
            lines[n_bytes] = text[position]
            n_bytes += 1
    return lines
