"""Knowing a repeat. Each event and page has a digest, and the stored digests lie in a few sorted files.

Digests are spread evenly, so a range of them is a small slice of every file. Working range by range keeps memory flat.
"""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np

from floorwalker.data.history import DAY

IDENTITIES_AT_ONCE = 1_000_000
DIGEST_BYTES = 12
# What makes two events the same if they have no id. The sender is no part of it: a retry may come from elsewhere.
CONTENT = (
    *("time", "user", "visitor", "event", "search_id", "query", "item"),
    *("position", "rating", "order_id", "quantity", "price"),
)
# The day is that of the event, so that its digest can expire with it.
RECORD = np.dtype([("high", "<u8"), ("low", "<u4"), ("day", "<i4")])

_encode = msgspec.msgpack.Encoder().encode


def identity(what: object) -> bytes:
    """Of an event's id, or of its `CONTENT` with the time in microseconds. The same in every release."""
    return blake2b(_encode(what), digest_size=DIGEST_BYTES).digest()


def records(identities: Iterable[bytes], times: np.ndarray | int = 0) -> np.ndarray:
    digests = np.frombuffer(b"".join(identities), [("high", "<u8"), ("low", "<u4")])
    found = np.empty(len(digests), RECORD)
    found["high"], found["low"], found["day"] = digests["high"], digests["low"], times // DAY
    return found


def order(found: np.ndarray) -> np.ndarray:
    """Equal digests stay in their order."""
    by_high = np.argsort(found["high"], kind="stable")  # quick on runs that are sorted already
    high, low = found["high"][by_high], found["low"][by_high]
    in_order = not ((high[1:] == high[:-1]) & (low[1:] < low[:-1])).any()
    return by_high if in_order else np.lexsort((found["low"], found["high"]))


def repeats(found: np.ndarray) -> np.ndarray:
    """Which of some sorted records have the digest of the one before."""
    same = np.zeros(len(found), bool)
    same[1:] = (found["high"][1:] == found["high"][:-1]) & (found["low"][1:] == found["low"][:-1])
    return same


def mapped(path: Path, dtype: np.dtype = RECORD) -> np.ndarray:
    return np.memmap(path, dtype, "r").view(np.ndarray)


def holds(stored: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Which of the `wanted` digests are among the `stored` ones, which are sorted."""
    places = _first_from(stored, wanted["high"])
    found, open_ = np.zeros(len(wanted), bool), np.arange(len(wanted))
    while len(open_ := open_[places[open_] < len(stored)]):  # more than once only if two share their first 64 bits
        near = stored[places[open_]]
        is_near = near["high"] == wanted["high"][open_]
        found[open_] = is_near & (near["low"] == wanted["low"][open_])
        open_ = open_[is_near & ~found[open_]]
        places[open_] += 1
    return found


def by_range(paths: Sequence[Path], rows: int, dtype: np.dtype = RECORD) -> Iterator[np.ndarray]:
    """Sorted files, merged, in as many ranges as `rows` records take. Earlier files come first among equals."""
    ranges = rows // IDENTITIES_AT_ONCE + 1
    starts = np.array([number * 2**64 // ranges for number in range(ranges)], np.uint64)
    cuts = [[*_first_from(run := mapped(path, dtype), starts), len(run)] for path in paths]
    for slices in zip(*map(pairwise, cuts), strict=True):
        # Read and not mapped, so that what is done with does not stay in memory.
        pieces = [
            np.fromfile(path, dtype, end - start, offset=start * dtype.itemsize)
            for path, (start, end) in zip(paths, slices, strict=True)
        ]
        if len(merged := np.concatenate(pieces)):
            yield merged[order(merged)]


def _first_from(stored: np.ndarray, highs: np.ndarray) -> np.ndarray:
    return stored["high"].searchsorted(highs)
