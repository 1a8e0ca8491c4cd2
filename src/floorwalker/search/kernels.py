"""Small array operations that retrieval, features and recommendations share."""

import numpy as np
from numba import njit

from floorwalker.rose.machine import prefetch

TIER_GAP = 1e4  # wider than any difference of scores
_LEVELS = 256


@njit(cache=True)
def tally(wanted: np.ndarray, keys: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each of `wanted` (n,), the sum of the `weights` (m,) whose key in `keys` (m,) equals it.

    A negative key stands for an unknown value, and equals nothing.
    """
    return tally_rows(wanted, keys, weights[None])[0]


@njit(cache=True)
def tally_rows(wanted: np.ndarray, keys: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`tally` for each row of `weights` (r, m), with shape (r, n). The shorter list is the one that is hashed."""
    shorter = wanted.astype(np.int32) if len(wanted) < len(keys) else keys.astype(np.int32)
    slots = slots_for(len(shorter))
    places = np.full(len(slots), len(shorter), np.int32)  # in `shorter`, or just past it
    for place, key in enumerate(shorter):
        if key >= 0:
            slot = slot_of(slots, key)
            slots[slot], places[slot] = key, place
    found = np.zeros((len(shorter) + 1, len(weights)), np.float32)
    for column, key in enumerate(keys):
        place = places[slot_of(slots, key)]
        if place < len(shorter):
            for row in range(len(weights)):
                found[place, row] += weights[row, column]
    sums = np.empty((len(weights), len(wanted)), np.float32)
    for column, key in enumerate(wanted):
        place = places[slot_of(slots, key)]
        for row in range(len(weights)):
            sums[row, column] = found[place, row]
    return sums


@njit(cache=True)
def dot_rows(
    rows: np.ndarray, row_keys: np.ndarray, row_weights: np.ndarray, keys: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The dot product of some `rows` (n,) of sparse vectors (both (any, few)) with another (both (m,))."""
    slot_keys, slot_sums = _summed(keys, weights)
    dots = np.zeros(len(rows), np.float32)
    for place, row in enumerate(rows):
        for k in range(row_keys.shape[1]):
            if row_keys[row, k] >= 0:
                dots[place] += row_weights[row, k] * slot_sums[slot_of(slot_keys, row_keys[row, k])]
    return dots


@njit(cache=True)
def _summed(keys: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A hash table of the keys, and the sum of each one's weights."""
    slot_keys = slots_for(len(keys))
    slot_sums = np.zeros(len(slot_keys), np.float32)
    for place, key in enumerate(keys):
        if key >= 0:
            slot = slot_of(slot_keys, key)
            slot_keys[slot] = key
            slot_sums[slot] += weights[place]
    return slot_keys, slot_sums


def places_in(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each of `wanted`, its place among the distinct `keys` counted from 1, or 0 if it is not there."""
    return tally(wanted, keys, np.arange(1, len(keys) + 1, dtype=np.float32)).astype(np.intp)


@njit(cache=True, inline="always")
def slots_for(n_keys: int) -> np.ndarray:
    """An empty hash table, so sparse that a look-up which misses seldom takes a second step."""
    size = 16
    while size < 8 * n_keys:
        size *= 2
    return np.full(size, -1, np.int32)


@njit(cache=True, inline="always")
def slot_of(slot_keys: np.ndarray, key: int) -> np.uint32:
    """Where `key` is in an open-addressed table, or the empty slot where it belongs."""
    slot = np.uint32((key * 2654435761 >> 16) & (len(slot_keys) - 1))
    while slot_keys[slot] != key and slot_keys[slot] != -1:
        slot = np.uint32((slot + 1) & (len(slot_keys) - 1))
    return slot


@njit(cache=True)
def spread(
    starts: np.ndarray, columns: np.ndarray, weights: np.ndarray, rows: np.ndarray, scales: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The entries of some `rows` (n,) of a sparse matrix, end to end, each row times its `scales` (n,)."""
    total = 0
    for row in rows:
        total += starts[row + 1] - starts[row]
        for entry in range(starts[row], min(starts[row + 1], starts[row] + 128), 16):
            prefetch(columns, entry)
            prefetch(weights, entry)
    found, scaled = np.empty(total, np.int32), np.empty(total, np.float32)
    out = np.uint64(0)
    for place, row in enumerate(rows):
        start, length, scale = np.uint64(starts[row]), np.uint64(starts[row + 1] - starts[row]), scales[place]
        for k in range(length):
            found[out + k], scaled[out + k] = columns[start + k], weights[start + k] * scale
        out += length
    return found, scaled


def top(keys: np.ndarray, k: int) -> np.ndarray:
    """The places of the `k` largest keys, largest first. Ties keep their order, so pages never overlap."""
    return top_in_tiers(np.asarray(keys, np.float64, "C"), None, k)


@njit(cache=True)
def top_in_tiers(scores: np.ndarray, tiers: np.ndarray | None, k: int) -> np.ndarray:
    """As `top`, with all of a lower tier first. `scores` and `tiers` have shape (n,)."""
    k = min(k, len(scores))
    if not k:
        return np.empty(0, np.intp)
    # Whatever beats the k-th best so far is gathered, and the gathering is cut back to k whenever it is full.
    places, keys = np.empty(min(4 * k, len(scores)), np.intp), np.empty(min(4 * k, len(scores)))
    count, bar = 0, np.nan
    for place in range(len(scores)):
        key = scores[place] - (0.0 if tiers is None else TIER_GAP * tiers[place])
        if not key <= bar:
            if count == len(keys):
                count, bar = k, _cut(places, keys, k)
            places[count], keys[count] = place, key
            count += 1
    if count > 2 * k:
        count, bar = k, _cut(places[:count], keys[:count], k)
    return places[np.argsort(-keys[:count], kind="mergesort")[:k]]


@njit(cache=True, fastmath=True)
def foremost(keys: np.ndarray, k: int) -> np.ndarray:
    """The places of the `k` largest of finite `keys` (n,) and a few more, unsorted. It counts, where `top` compares."""
    if len(keys) <= k:
        return np.arange(len(keys))
    least = most = keys[0]
    for key in keys:
        least, most = min(least, key), max(most, key)
    scale = np.float32((_LEVELS - 1) / max(most - least, 1e-9))
    levels, counts = np.empty(len(keys), np.uint8), np.zeros(_LEVELS, np.int32)
    for place in range(len(keys)):
        levels[place] = np.int32((keys[place] - least) * scale)
    for level in levels:
        counts[level] += 1
    bar, count = _LEVELS, 0
    while count < k:
        bar, count = bar - 1, count + counts[bar - 1]
    places, found = np.empty(count + 1, np.intp), 0
    for place in range(len(keys)):
        places[np.uint32(found)] = place
        found += levels[place] >= bar
    places = places[:count]
    return places if count <= k + k // 4 else places[top_in_tiers(keys[places], None, k)]


@njit(cache=True)
def _cut(places: np.ndarray, keys: np.ndarray, k: int) -> float:
    """Move the best `k` of both (n,) to the front, in their order, and give the least key among them."""
    bar = np.partition(keys, len(keys) - k)[len(keys) - k]
    ties, count = k - np.sum(keys > bar), 0
    for row, key in enumerate(keys):
        ties -= key == bar
        if key > bar or (key == bar and ties >= 0):
            places[count], keys[count] = places[row], key
            count += 1
    return bar
