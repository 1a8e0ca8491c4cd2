"""A cache's arrays as the kernels take them, and how entries get into the tables and sketches."""

from functools import partial
from typing import NamedTuple

import numpy as np

from floorwalker.rose.characters import MAX_LENGTH, decode
from floorwalker.rose.hashing import N_TABLES, bucket_keys
from floorwalker.rose.machine import kernel, on_all_cores, on_stack, prefetch
from floorwalker.rose.screening import outline_of
from floorwalker.rose.tables import first_draw, offer, pour
from floorwalker.rose.vocabulary import learn_words

# Entries whose keys are held at once: 38 MB. At a power of two, the rows would evict each other from the cache.
_CHUNK_SIZE = (1 << 18) + 80
_JOB_SIZE = 1 << 10


class Index(NamedTuple):
    text: np.ndarray  # these five are described in `entries`
    starts: np.ndarray
    hashes: np.ndarray
    frequencies: np.ndarray
    slots: np.ndarray
    n_entries: int
    tables: np.ndarray  # these two in `tables`
    number_bits: int
    word_counts: np.ndarray  # these two in `vocabulary`
    word_pairs: np.ndarray
    outlines: np.ndarray  # this, by entry, in `screening`
    type_words: np.ndarray  # and these two in `hashing`
    key_scale: float


def index_entries(index: Index, first: int) -> None:
    """Put the entries from number `first` on in the tables and the sketches. At 0, these must be empty."""
    if first:
        numbers = np.arange(first, index.n_entries, dtype=np.uint32)
        fill = partial(offer, index.tables, index.number_bits, index.hashes)
    else:
        numbers, turns = _by_hash(index.hashes[: index.n_entries])
        n_poured = np.zeros((N_TABLES, index.tables.shape[1] + 1), np.uint8)
        fill = partial(pour, index.tables, index.number_bits, n_poured, turns)
    keys = np.empty((N_TABLES, min(_CHUNK_SIZE, len(numbers))), np.uint32)
    for start in range(0, len(numbers), _CHUNK_SIZE):
        chunk = numbers[start : start + _CHUNK_SIZE]
        hashing = [partial(_hash_entries, index, chunk, keys, at) for at in range(0, len(chunk), _JOB_SIZE)]
        on_all_cores([partial(_learn_entries, index, first + start, len(chunk)), *hashing], len(chunk) > _JOB_SIZE)
        # One table at a time, so that its buckets stay in the processor's cache.
        on_all_cores([partial(fill, chunk, table, keys[table]) for table in range(N_TABLES)], len(chunk) > _JOB_SIZE)


def _by_hash(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The entries' numbers in order of hash, and for each table the first at or past its `first_draw`, or -1."""
    pairs = hashes.astype(np.uint64)
    pairs <<= 32
    pairs |= np.arange(len(hashes), dtype=np.uint32)
    pairs.sort()  # several times as fast as argsort
    numbers = pairs.astype(np.uint32)
    places = pairs.searchsorted(np.array([first_draw(table) << 32 for table in range(N_TABLES)], np.uint64))
    return numbers, np.array([numbers[at] if at < len(numbers) else -1 for at in places], np.int64)


@kernel
def _hash_entries(index: Index, numbers: np.ndarray, keys: np.ndarray, at: int) -> None:
    """Write one job's columns of `keys` (N_TABLES, n), from `at` on. Column i is for entry `numbers[i]`."""
    codes, own_keys = on_stack(MAX_LENGTH, np.int32), on_stack(N_TABLES, np.uint32)
    for i in range(at, min(at + _JOB_SIZE, len(numbers))):
        prefetch(index.starts, numbers[min(i + 4, len(numbers) - 1)])
        ahead = index.starts[numbers[min(i + 2, len(numbers) - 1)]]
        prefetch(index.text, ahead)
        prefetch(index.text, ahead + 32)
        length = decode(index.text, index.starts[numbers[i]], len(index.text), codes)
        bucket_keys(codes[:length], index.type_words, index.key_scale, own_keys)
        for table in range(N_TABLES):
            keys[table, i] = own_keys[table]


@kernel
def _learn_entries(index: Index, first: int, count: int) -> None:
    codes = on_stack(MAX_LENGTH, np.int32)
    for number in range(first, first + count):
        length = decode(index.text, index.starts[number], len(index.text), codes)
        index.outlines[number] = outline_of(codes[:length])
        learn_words(codes[:length], index.word_counts, index.word_pairs)
