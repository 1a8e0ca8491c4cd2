"""The hash tables: buckets that are uniform reservoirs, and selection by counting collisions.

`tables` has shape (N_TABLES, buckets, BUCKET_SIZE). A slot is 0 if empty. Otherwise its low `number_bits`
hold an entry's number plus one, and the bits above hold as much of the entry's key as fits, so that keys
which share a bucket by chance are told apart.
"""

import numpy as np

from floorwalker.rose.characters import mix, place
from floorwalker.rose.hashing import N_TABLES
from floorwalker.rose.machine import inlined, kernel, prefetch

BUCKET_SIZE = 16  # B in the paper: one cache line
BUCKET_BYTES = 4 * BUCKET_SIZE
_LOOK_AHEAD = 16
_TALLY_SIZE = 1024  # a power of two above N_TABLES * BUCKET_SIZE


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
    tables: np.ndarray, table: int, keys: np.ndarray, first: int, hashes: np.ndarray, number_bits: int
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
def colliding(tables: np.ndarray, keys: np.ndarray, number_bits: int) -> np.ndarray:
    """The number of every entry that has one of the query's `keys` (N_TABLES,), once for each."""
    n_buckets = tables.shape[1]
    for table in range(N_TABLES):
        prefetch(tables, (table * n_buckets + place(keys[table], n_buckets)) * BUCKET_SIZE)
    numbers, n_found = np.empty(N_TABLES * BUCKET_SIZE + 1, np.uint32), np.uint64(0)
    for table in range(N_TABLES):
        bucket, entry_zero = np.uint64(place(keys[table], n_buckets)), _slot(keys[table], 0, number_bits)
        for position in range(BUCKET_SIZE):
            # Written always and kept only on a match: a branch here could not be predicted.
            numbers[n_found] = number = np.uint32(tables[table, bucket, position] - entry_zero)
            n_found += np.uint64(number < (1 << number_bits) - 1)
    return numbers[:n_found]


@kernel
def most_frequent(numbers: np.ndarray, limit: int) -> np.ndarray:
    """Count-based selection: the commonest of `numbers`, which it overwrites.

    Ties are kept or dropped together, so that their order does not matter: there are at least `limit`
    results if there can be, unless the last tie would make more than twice as many.
    """
    tally, counts = np.zeros(_TALLY_SIZE, np.uint16), np.zeros(len(numbers), np.uint8)
    n_reaching, n_distinct = np.zeros(N_TABLES + 2, np.int32), 0
    for number in numbers:
        slot = place(number * 0x9E3779B1 & 0xFFFFFFFF, _TALLY_SIZE)
        while tally[slot] and numbers[tally[slot] - 1] != number:
            slot = (slot + 1) % _TALLY_SIZE
        if not tally[slot]:
            numbers[n_distinct] = number
            tally[slot] = n_distinct = n_distinct + 1
        counts[tally[slot] - 1] += 1
        n_reaching[counts[tally[slot] - 1]] += 1
    least = 1
    while n_reaching[least + 1] >= limit or (n_reaching[least + 1] and n_reaching[least] > 2 * limit):
        least += 1
    n_kept = 0
    for i in range(n_distinct):
        numbers[n_kept] = numbers[i]
        n_kept += counts[i] >= least
    return numbers[:n_kept]
