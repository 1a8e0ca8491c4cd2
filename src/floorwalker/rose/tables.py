"""The hash tables: buckets that are uniform reservoirs, and selection by counting collisions.

`tables` has shape (N_TABLES, buckets, BUCKET_SIZE). A slot is 0 if empty. Otherwise its low `number_bits`
hold an entry's number plus one, and the bits above hold as much of the entry's key as fits, so that keys
which share a bucket by chance are told apart.
"""

import numpy as np

from floorwalker.rose.characters import place
from floorwalker.rose.hashing import N_TABLES
from floorwalker.rose.machine import fill, inlined, kernel, on_stack, prefetch

BUCKET_SIZE = 16  # B in the paper: one cache line
BUCKET_BYTES = 4 * BUCKET_SIZE
_LOOK_AHEAD = 16
MOST_FOUND = N_TABLES * BUCKET_SIZE
_TALLY_SIZE = 4096
# A key that n entries share gives each a vote in proportion to 1 / sqrt(n): crowded buckets say less.
_VOTES = np.array([0, *(round(12 / n**0.5) for n in range(1, BUCKET_SIZE + 1))])
_VOTE_BITS = int(N_TABLES * _VOTES[1]).bit_length()


def new_tables(n_buckets: int) -> np.ndarray:
    """Empty tables, aligned so that no bucket straddles two cache lines."""
    size = N_TABLES * n_buckets * BUCKET_SIZE
    slots = np.zeros(size + BUCKET_SIZE, np.uint32)
    skipped = -slots.ctypes.data % BUCKET_BYTES // slots.itemsize
    return slots[skipped : skipped + size].reshape(N_TABLES, n_buckets, BUCKET_SIZE)


@inlined
def _slot(key: int, number: int, number_bits: int) -> int:
    return (np.int64(key) << number_bits | number + 1) & 0xFFFFFFFF  # type: ignore[return-value]


@inlined
def _number(slot: int, number_bits: int) -> int:
    return (np.int64(slot) & (1 << number_bits) - 1) - 1  # type: ignore[return-value]


@inlined
def first_draw(table: int) -> int:
    """The hash that draws 0 in this table. Tables start evenly apart, so each entry is favoured by some."""
    return (table << 32) // N_TABLES


@inlined
def draw(hashed: int, table: int) -> int:
    """A bucket keeps the B entries with the lowest draws: a uniform sample, whatever the order of arrival."""
    return np.int64(hashed) - first_draw(table) & 0xFFFFFFFF


@kernel
def offer(
    tables: np.ndarray, number_bits: int, hashes: np.ndarray, numbers: np.ndarray, table: int, keys: np.ndarray
) -> None:
    """Offer entries, by `numbers`, to the buckets of their `keys` in one table. `hashes` are those of all."""
    buckets = tables[table]
    for i in range(len(numbers)):
        prefetch(buckets, place(keys[min(i + _LOOK_AHEAD, len(numbers) - 1)], len(buckets)) * BUCKET_SIZE)
        bucket = buckets[place(keys[i], len(buckets))]
        highest, at = draw(hashes[numbers[i]], table), -1
        for position in range(BUCKET_SIZE):
            if not bucket[position]:
                at = position
        for position in range(BUCKET_SIZE if at < 0 else 0):
            rival = draw(hashes[_number(bucket[position], number_bits)], table)
            highest, at = (rival, position) if rival > highest else (highest, at)
        if at >= 0:
            bucket[at] = _slot(keys[i], numbers[i], number_bits)


@kernel
def pour(
    tables: np.ndarray,
    number_bits: int,
    n_poured: np.ndarray,
    turns: np.ndarray,
    numbers: np.ndarray,
    table: int,
    keys: np.ndarray,
) -> None:
    """`offer` for new tables and entries in order of hash, where no draws need comparing.

    Draws rise, except at entry `turns[table]`, where they start again from 0. Entries before it fill each
    bucket from the front, and the rest from the back, over the highest draws so far. `n_poured`
    (N_TABLES, buckets + 1) counts them between calls, and its last column says whether the turn is past.
    """
    slots, counts, n_buckets = tables[table], n_poured[table], tables.shape[1]
    flip, turn, last = counts[n_buckets], turns[table], len(numbers) - 1
    for i in range(len(numbers)):
        if numbers[i] == turn:
            fill(counts, 0)
            flip = counts[n_buckets] = BUCKET_SIZE - 1
        ahead = place(keys[np.uint64(min(i + _LOOK_AHEAD, last))], n_buckets)
        prefetch(slots, ahead * BUCKET_SIZE)
        prefetch(counts, ahead)
        bucket = np.uint64(place(keys[i], n_buckets))
        count = counts[bucket]
        has_room, position = count < BUCKET_SIZE, np.uint64((count ^ flip) % BUCKET_SIZE)
        # Written either way: a branch here is mispredicted too often.
        kept = -np.int64(has_room)
        slots[bucket, position] = _slot(keys[i], numbers[i], number_bits) & kept | slots[bucket, position] & ~kept
        counts[bucket] = count + has_room


@kernel
def count_collisions(
    tables: np.ndarray, keys: np.ndarray, number_bits: int, numbers: np.ndarray, votes: np.ndarray
) -> int:
    """Find the entries that have any of the query's `keys` (N_TABLES,), and return how many there are.

    Their `numbers` and `votes` go to arrays of shape (MOST_FOUND,).
    """
    n_buckets = tables.shape[1]
    for table in range(N_TABLES):
        prefetch(tables, (table * n_buckets + place(keys[table], n_buckets)) * BUCKET_SIZE)
    n_hits = np.int64(0)
    for table in range(N_TABLES):
        bucket, entry_zero = np.uint64(place(keys[table], n_buckets)), _slot(keys[table], 0, number_bits)
        first = n_hits
        for position in range(BUCKET_SIZE):
            numbers[np.uint64(n_hits)] = number = np.uint32(tables[table, bucket, position] - entry_zero)
            n_hits += number < (1 << number_bits) - 1
        for position in range(BUCKET_SIZE):
            votes[np.uint64(first + position)] = _VOTES[np.uint64(n_hits - first)]
    return _add_up(numbers[:n_hits], votes)


@inlined
def _add_up(numbers: np.ndarray, votes: np.ndarray) -> int:
    """Keep each number once, with the sum of its votes. Returns how many there are."""
    tally, n_found = on_stack(_TALLY_SIZE, np.uint16), 0  # a hash table of places in `numbers`, plus one
    fill(tally, 0)
    for i in range(len(numbers)):
        number, vote = numbers[i], votes[i]
        cell = np.uint64(place(number * 0x9E3779B1 & 0xFFFFFFFF, _TALLY_SIZE))
        # Whether a number is new cannot be predicted, so nothing branches on it: an empty cell leads to this place.
        numbers[np.uint64(n_found)], votes[np.uint64(n_found)] = number, 0
        while True:
            at = np.uint64(min(int(np.uint16(tally[cell] - 1)), n_found))
            if numbers[at] == number:
                break
            cell = np.uint64((np.int64(cell) + 1) % _TALLY_SIZE)
        tally[cell] = at + np.uint64(1)
        votes[at] += vote
        n_found += np.int64(at) == n_found
    return n_found


@inlined
def _count_from(votes: np.ndarray, least: int) -> int:
    count = np.uint32(0)
    for i in range(len(votes)):
        count = np.uint32(count + (votes[i] >= np.uint32(least)))
    return count  # type: ignore[return-value]


@kernel
def most_voted(numbers: np.ndarray, votes: np.ndarray, fewest: int, aim: int) -> int:
    """Count-based selection: move about `aim` of `numbers`, and `fewest` at least, to the front. Returns how many.

    Ties are kept or dropped together, so that the order within buckets does not matter.
    """
    if len(numbers) <= aim:
        return len(numbers)
    least = 0
    for bit in range(_VOTE_BITS - 1, -1, -1):
        least |= (_count_from(votes, least | 1 << bit) >= aim) << bit
    if _count_from(votes, least) > 2 * aim and _count_from(votes, least + 1) >= fewest:
        least += 1
    n_kept = 0
    for i in range(len(numbers)):
        numbers[np.uint64(n_kept)] = numbers[i]
        n_kept += votes[i] >= least
    return n_kept
