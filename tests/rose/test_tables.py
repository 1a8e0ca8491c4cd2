"""Buckets are uniform reservoirs, and a lookup counts what is in them."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rose.planted import phrases
from scipy import stats

from floorwalker import RobustCache
from floorwalker.rose import tables
from floorwalker.rose.hashing import N_TABLES
from floorwalker.rose.tables import BUCKET_SIZE, MOST_FOUND

BITS = 12


def offered(hashes, keys, n_buckets, order=None):
    """New tables, after each entry was offered to each. `keys` has shape (N_TABLES, entries)."""
    filled = tables.new_tables(n_buckets)
    numbers = np.arange(len(hashes), dtype=np.uint32) if order is None else order.astype(np.uint32)
    for table in range(N_TABLES):
        tables.offer(filled, BITS, hashes, numbers, table, keys[table, numbers])
    return filled


def numbers_in(slots, bits=BITS):
    return sorted((slot & (1 << bits) - 1) - 1 for slot in slots.ravel().tolist() if slot)


@given(st.integers(0, 1000), st.integers(1, 120), st.integers(1, 4))
def test_a_bucket_keeps_the_lowest_draws_in_any_order_of_arrival(seed, count, n_buckets):
    rng = np.random.default_rng(seed)
    hashes, keys = (rng.integers(2**32, size=size, dtype=np.uint32) for size in (count, (N_TABLES, count)))
    filled = offered(hashes, keys, n_buckets, rng.permutation(count))
    for table in 0, 7, N_TABLES - 1:
        by_draw = sorted(range(count), key=lambda n: (int(hashes[n]) - table * 2**32 // N_TABLES) % 2**32)
        for bucket in range(n_buckets):
            arrivals = [n for n in by_draw if int(keys[table, n]) * n_buckets >> 32 == bucket]
            assert numbers_in(filled[table, bucket]) == sorted(arrivals[:BUCKET_SIZE])


def test_early_and_late_arrivals_are_kept_equally_often():
    """Punctuation is in no n-gram and no sound, so all spellings of one word crowd one bucket of the last table."""
    n_arrivals, times_kept = 64, Counter()
    for phrase in phrases(300):
        index = RobustCache.build([phrase + "!" * n for n in range(n_arrivals)]).index
        stayed = numbers_in(index.tables[-1], index.number_bits)
        assert len(stayed) == BUCKET_SIZE
        times_kept.update(stayed)
    assert stats.chisquare([times_kept[n] for n in range(n_arrivals)]).pvalue > 0.01


def test_tables_favour_different_entries_so_that_a_crowd_loses_none():
    hashes = np.random.default_rng(0).integers(2**32, size=200, dtype=np.uint32)
    assert set(numbers_in(offered(hashes, np.zeros((N_TABLES, 200), np.uint32), 1))) == set(range(200))


@given(st.integers(0, 1000), st.integers(1, 1500), st.sampled_from([1, 3, 50]))
def test_votes_add_up_over_the_tables_and_ignore_other_keys(seed, count, n_keys):
    rng = np.random.default_rng(seed)
    hashes = rng.integers(2**32, size=count, dtype=np.uint32)
    keys = rng.integers(n_keys, size=(N_TABLES, count), dtype=np.uint32)
    filled, asked, expected = offered(hashes, keys, 1), keys[:, 0].copy(), Counter()
    for table in range(N_TABLES):
        sharing = [n for n in numbers_in(filled[table]) if keys[table, n] == asked[table]]
        expected.update({n: round(12 / len(sharing) ** 0.5) for n in sharing})
    numbers, votes = np.empty((2, MOST_FOUND), np.uint32)
    n_found = tables.count_collisions(filled, asked, BITS, numbers, votes)
    assert sorted(zip(numbers[:n_found].tolist(), votes[:n_found].tolist(), strict=True)) == sorted(expected.items())


@pytest.mark.parametrize(
    ("votes", "fewest", "aim", "expected"),
    [
        ([3, 9], 1, 5, [0, 1]),
        ([3, 432, 5, 7], 1, 2, [1, 3]),
        ([5, 9, 5, 3], 1, 2, [0, 1, 2]),  # a tie is kept whole
        ([5, 9, 5, 5, 5, 3], 1, 2, [1]),  # or dropped whole, if it is too large
        ([5, 9, 5, 5, 5, 3], 2, 2, [0, 1, 2, 3, 4]),  # and if enough are left
        ([5, 5, 5, 5, 5], 1, 2, [0, 1, 2, 3, 4]),
    ],
)
def test_the_most_voted_are_selected(votes, fewest, aim, expected):
    numbers = np.arange(len(votes), dtype=np.uint32)
    assert numbers[: tables.most_voted(numbers, np.array(votes, np.uint32), fewest, aim)].tolist() == expected
