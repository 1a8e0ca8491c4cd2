"""The hash tables: buckets that are uniform reservoirs, and selection by counting collisions.

`tables` has shape (N_TABLES, buckets, BUCKET_SIZE). A slot is 0 if empty. Otherwise its low `number_bits`
hold an entry's number plus one, and the bits above hold as much of the entry's key as fits, so that keys
which share a bucket by chance are told apart.
"""

import numpy as np

from floorwalker.rose.characters import mix, place
from floorwalker.rose.hashing import N_TABLES
from floorwalker.rose.machine import count_ones, fill, inlined, kernel, on_stack, prefetch

BUCKET_SIZE = 16  # B in the paper: one cache line
BUCKET_BYTES = 4 * BUCKET_SIZE
_LOOK_AHEAD = 16
MOST_FOUND = N_TABLES * BUCKET_SIZE
_TALLY_SIZE = 2048
# A key that n entries share gives each a vote in proportion to 1 / sqrt(n): crowded buckets say less.
_VOTES = np.array([0, *(round(12 / n**0.5) for n in range(1, BUCKET_SIZE + 1))])
_VOTE_LEVELS = N_TABLES * int(_VOTES[1]) + 1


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


@kernel
def fill_table(
    tables: np.ndarray, number_bits: int, hashes: np.ndarray, first: int, table: int, keys: np.ndarray
) -> None:
    """Offer entries `first`, `first + 1`, ... to the buckets of their `keys` in one table.

    A bucket keeps the B entries with the lowest draw, a hash of the entry's text (`hashes`, by number) and
    the table. That is a uniform sample, whatever the order of arrival. A full bucket has its highest last.
    """
    buckets, last = tables[table], BUCKET_SIZE - 1
    for i in range(len(keys)):
        prefetch(buckets, place(keys[min(i + _LOOK_AHEAD, len(keys) - 1)], len(buckets)) * BUCKET_SIZE)
        bucket, n_filled = np.uint64(place(keys[i], len(buckets))), 0
        for position in range(BUCKET_SIZE):
            n_filled += buckets[bucket, position] != 0
        if n_filled == BUCKET_SIZE:
            rival = _number(buckets[bucket, last], number_bits)
            if mix(hashes[first + i], table) >= mix(hashes[rival], table):
                continue
        buckets[bucket, min(n_filled, last)] = _slot(keys[i], first + i, number_bits)
        if n_filled >= last:
            highest = 0
            for position in range(BUCKET_SIZE):
                draw = mix(hashes[np.uint64(_number(buckets[bucket, position], number_bits))], table)
                highest = max(highest, draw * BUCKET_SIZE + position)
            at = highest % BUCKET_SIZE
            buckets[bucket, at], buckets[bucket, last] = buckets[bucket, last], buckets[bucket, at]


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
    tally, n_found = on_stack(_TALLY_SIZE, np.uint16), 0  # a hash table of places in `numbers`, plus one
    fill(tally, 0)
    for table in range(N_TABLES):
        bucket, entry_zero = np.uint64(place(keys[table], n_buckets)), _slot(keys[table], 0, number_bits)
        matching = np.int64(0)
        for position in range(BUCKET_SIZE):
            same_key = np.uint32(tables[table, bucket, position] - entry_zero) < (1 << number_bits) - 1
            matching |= same_key << position
        vote = _VOTES[count_ones(matching)]
        while matching:
            position, matching = count_ones(~matching & matching - 1), matching & matching - 1
            number = np.uint32(tables[table, bucket, position] - entry_zero)
            cell = place(number * 0x9E3779B1 & 0xFFFFFFFF, _TALLY_SIZE)
            while tally[cell] and numbers[tally[cell] - 1] != number:
                cell = (cell + 1) % _TALLY_SIZE
            if not tally[cell]:
                numbers[n_found], votes[n_found] = number, 0
                tally[cell] = n_found = n_found + 1
            votes[tally[cell] - 1] += vote
    return n_found


@kernel
def most_voted(numbers: np.ndarray, votes: np.ndarray, limit: int) -> int:
    """Count-based selection: move about `limit` of `numbers` to the front, and return how many.

    Ties are kept or dropped together, so that the order within buckets does not matter.
    """
    if len(numbers) <= limit:
        return len(numbers)
    n_with = on_stack(_VOTE_LEVELS, np.int16)
    fill(n_with, 0)
    for vote in votes:
        n_with[vote] += 1
    least, n_above = len(n_with), 0
    while n_above < limit and (n_above == 0 or n_above + n_with[least - 1] <= 2 * limit):
        least -= 1
        n_above += n_with[least]
    n_kept = 0
    for i in range(len(numbers)):
        numbers[n_kept] = numbers[i]
        n_kept += votes[i] >= least
    return n_kept
