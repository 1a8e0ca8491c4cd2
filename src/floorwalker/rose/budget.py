"""How large each part of a cache is, and which entries stay when they do not all fit.

Every size follows from the number of entries, and the cutoff moves along fixed steps. So the order in which
queries arrive makes no difference, and shards merge exactly.
"""

import numpy as np

from floorwalker.rose.hashing import N_TABLES
from floorwalker.rose.tables import BUCKET_BYTES

DEFAULT_BUDGET = 1 << 30
MIN_BUDGET, MAX_BUDGET = 1 << 14, 1 << 35
ENTRIES_PER_BUCKET = 10
TABLE_SHARE = 0.62  # of the budget, at most: beyond that, buckets get fuller before any entry is dropped
LEAST_FREQUENCY = 1e-6  # what a frequency of zero counts as

_FIRST_CUTOFF, _CUTOFF_STEP = 2 / LEAST_FREQUENCY, 0.9
_BYTES_PER_ENTRY = 8 + 4 + 4  # its start, hash and frequency
_OUTLINE_BYTES = 8


def capacity_for(n_entries: int) -> int:
    """Round up by about a quarter at most. Sizes follow this, so that tables are seldom rebuilt."""
    step = 1 << max(n_entries.bit_length() - 3, 2)
    return (n_entries // step + 1) * step


def n_slots(n_entries: int) -> int:
    return 3 * capacity_for(n_entries) // 2


def n_buckets(n_entries: int, budget: int) -> int:
    affordable = int(TABLE_SHARE * budget / (N_TABLES * BUCKET_BYTES))
    return min(capacity_for(n_entries) // ENTRIES_PER_BUCKET + 1, affordable)


def sketch_sizes(n_entries: int) -> tuple[int, int]:
    """The cells in `word_counts` and in `word_pairs`. Words grow more slowly than queries do."""
    return int(128 * capacity_for(n_entries) ** 0.75), 2 * capacity_for(n_entries)


def bytes_for(n_entries: int, n_text: int, budget: int) -> int:
    entries = n_text + _BYTES_PER_ENTRY * n_entries + 4 * n_slots(n_entries)
    sketches = 2 * sum(sketch_sizes(n_entries)) + _OUTLINE_BYTES * capacity_for(n_entries)
    return entries + sketches + n_buckets(n_entries, budget) * N_TABLES * BUCKET_BYTES


def fitting_cutoff(cutoff: float | None, priorities: np.ndarray, lengths: np.ndarray, budget: int) -> float:
    """The highest step, from `cutoff` down, at which the entries with lower priorities fit the budget."""
    cutoff, highest = cutoff or _FIRST_CUTOFF, priorities.max(initial=0)
    while bytes_for(len(lengths), int(lengths.sum()), budget) > budget:
        while cutoff > highest:
            cutoff *= _CUTOFF_STEP
        priorities, lengths = priorities[priorities < cutoff], lengths[priorities < cutoff]
        highest = priorities.max(initial=0)
    return cutoff
