"""A cache's arrays as the kernels take them, and how entries get into the tables and sketches."""

from functools import partial
from typing import NamedTuple

import numpy as np

from floorwalker.rose.characters import MAX_LENGTH, decode
from floorwalker.rose.hashing import N_TABLES, bucket_keys
from floorwalker.rose.machine import kernel, on_all_cores, on_stack
from floorwalker.rose.tables import fill_table
from floorwalker.rose.vocabulary import learn_words

_CHUNK_SIZE = 1 << 18  # entries whose keys are held at once: 38 MB
_JOB_SIZE = 1 << 11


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
    type_words: np.ndarray  # and this in `hashing`


def index_entries(index: Index, first: int) -> None:
    """Put the entries from number `first` on in the tables and the sketches."""
    for start in range(first, index.n_entries, _CHUNK_SIZE):
        size = min(_CHUNK_SIZE, index.n_entries - start)
        keys = np.empty((N_TABLES, size), np.uint32)
        hashing = [partial(_hash_entries, index, start, keys, at) for at in range(0, size, _JOB_SIZE)]
        on_all_cores([partial(_learn_entries, index, start, size), *hashing], size > _JOB_SIZE)
        # One table at a time, so that its buckets stay in the processor's cache.
        fill = partial(fill_table, index.tables, index.number_bits, index.hashes, start)
        on_all_cores([partial(fill, table, keys[table]) for table in range(N_TABLES)], size > _JOB_SIZE)


@kernel
def _hash_entries(index: Index, first: int, keys: np.ndarray, at: int) -> None:
    """Write one job's columns of `keys` (N_TABLES, n), from `at` on. Column 0 is for entry `first`."""
    codes, own_keys = on_stack(MAX_LENGTH, np.int32), on_stack(N_TABLES, np.uint32)
    for i in range(at, min(at + _JOB_SIZE, keys.shape[1])):
        length = decode(index.text, index.starts[first + i], len(index.text), codes)
        bucket_keys(codes[:length], index.type_words, own_keys)
        for table in range(N_TABLES):
            keys[table, i] = own_keys[table]


@kernel
def _learn_entries(index: Index, first: int, count: int) -> None:
    codes = on_stack(MAX_LENGTH, np.int32)
    for start in index.starts[first : first + count]:
        length = decode(index.text, start, len(index.text), codes)
        learn_words(codes[:length], index.word_counts, index.word_pairs)
