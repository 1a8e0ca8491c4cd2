"""Streams, inserts and merges all give the cache that one build gives, within the budget."""

import gc
import pickle
import random
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rose.planted import assert_same, kept, mistyped, phrases

from floorwalker import InputError, RobustCache
from floorwalker.rose import batches, index
from floorwalker.rose.budget import DEFAULT_BUDGET, MIN_BUDGET

QUERIES = phrases(3000)
ROWS = [(query, {"n": n}, 1 + n % 7) for n, query in enumerate(QUERIES)]
TIGHT = 200_000
BUDGETS = st.sampled_from([MIN_BUDGET, TIGHT, DEFAULT_BUDGET])
CUTS = st.lists(st.integers(0, len(ROWS)), max_size=5)


def columns(rows):
    return [[row[n] for row in rows] for n in range(3)]


def parts(seed, cuts):
    rows = random.Random(seed).sample(ROWS, len(ROWS))
    return [rows[start:end] for start, end in pairwise([0, *sorted(cuts), len(rows)])]


@pytest.mark.parametrize("budget", [TIGHT, DEFAULT_BUDGET])
def test_a_stream_in_small_batches_equals_one_build(monkeypatch, budget):
    whole = RobustCache.build(*columns(ROWS), budget=budget)
    monkeypatch.setattr(batches, "BATCH_SIZE", 100)
    monkeypatch.setattr(index, "_CHUNK_SIZE", 170)
    assert_same(RobustCache.build(*map(iter, columns(ROWS)), budget=budget), whole, QUERIES)


@settings(max_examples=12)
@given(st.integers(0, 99), CUTS, BUDGETS)
def test_inserts_in_any_order_equal_one_build(seed, cuts, budget):
    cache = RobustCache.build([], budget=budget)
    for part in parts(seed, cuts):
        cache.insert(*columns(part))
        assert cache.nbytes <= budget
    assert_same(cache, RobustCache.build(*columns(ROWS), budget=budget), QUERIES)


@pytest.mark.parametrize("budget", [MIN_BUDGET, DEFAULT_BUDGET])
def test_single_inserts_equal_one_build(budget):
    crowded = [f"steel shelf {query[:9]}" for query in QUERIES[:400]]
    cache = RobustCache.build([], budget=budget)
    for query in crowded:
        cache.insert([query])
        assert cache.nbytes <= budget
    assert_same(cache, RobustCache.build(crowded, budget=budget), crowded)


@settings(max_examples=12)
@given(st.integers(0, 99), CUTS, BUDGETS, st.sampled_from([None, QUERIES[0].split()]))
def test_merged_shards_equal_one_build(seed, cuts, budget, types):
    # The first rows are in every shard.
    rows = [part + ROWS[:20] for part in parts(seed, cuts)]
    shards = [RobustCache.build(*columns(part), product_types=types, budget=budget) for part in rows]
    before = [shard.lookup_many(QUERIES[:100]) for shard in shards]
    whole = RobustCache.build(*columns(ROWS), product_types=types, budget=budget)
    assert_same(RobustCache.merge(shards), whole, QUERIES)
    assert [shard.lookup_many(QUERIES[:100]) for shard in shards] == before


def test_a_used_shard_can_be_sent_to_another_process():
    shard = RobustCache.build(*columns(ROWS))
    assert shard.lookup(QUERIES[0])
    assert_same(pickle.loads(pickle.dumps(shard)), shard, QUERIES)


@pytest.mark.parametrize("other", [{"budget": TIGHT}, {"product_types": ["shoes"]}])
def test_unlike_shards_do_not_merge(other):
    with pytest.raises(InputError, match="same budget and product types"):
        RobustCache.merge([RobustCache.build(["a"]), RobustCache.build(["b"], **other)])


@given(
    st.lists(st.tuples(st.sampled_from(["oak", "Oak", "elm", "ash"]), st.text("ab\n", max_size=9), st.integers(0, 3)))
)
def test_of_two_rows_for_a_query_the_more_frequent_stays_or_else_the_later(rows):
    cache, expected = RobustCache.build([]), {}
    for query, payload, frequency in rows:
        cache.insert([query], [payload], [frequency])
        if frequency >= expected.get(query.lower(), [0])[-1]:
            expected[query.lower()] = query, payload, frequency
    assert len(cache) == len(expected)
    assert {key: cache.lookup(key)[:2] for key in expected} == {key: row[:2] for key, row in expected.items()}


@pytest.mark.parametrize("payload_size", [0, 100, 2000])
def test_the_budget_covers_text_and_payloads_on_disk(tmp_path, payload_size):
    cache = RobustCache.build(QUERIES, ["é" * payload_size] * len(QUERIES), budget=TIGHT)
    cache.save(tmp_path)
    on_disk = sum(np.load(path).nbytes for path in tmp_path.rglob("*.npy"))
    assert 0.7 * TIGHT < on_disk == cache.nbytes <= TIGHT
    survivors = kept(cache, QUERIES)
    assert len(survivors) == len(cache) < len(QUERIES)
    assert all(cache.lookup(mistyped(query)).payload == "é" * payload_size for query in survivors[:20])


def test_evicted_entries_free_their_memory():
    def filled():
        cache = RobustCache.build(QUERIES[:100], budget=TIGHT)
        for suffix in "abcdef":
            cache.insert([query + suffix for query in QUERIES], ["x" * 200] * len(QUERIES))
        return cache

    filled()  # loads the kernels
    tracemalloc.start()
    cache = filled()
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert cache.nbytes <= held < 1.1 * TIGHT


def test_replaced_payloads_do_not_use_up_the_budget():
    cache = RobustCache.build(["oak", "elm"], budget=MIN_BUDGET)
    for size in range(1000, 1100):
        cache.insert(["oak"], ["x" * size])
        assert cache.nbytes <= MIN_BUDGET
    assert (len(cache), cache.lookup("oak").payload) == (2, "x" * 1099)


def test_the_chance_of_staying_is_in_proportion_to_frequency():
    queries = phrases(12_000)
    stayed = set(kept(RobustCache.build(queries, frequencies=[1, 3, 3, 1000] * 3000, budget=1_300_000), queries))
    rare, common, frequent = (len(stayed.intersection(queries[n::4])) for n in (0, 1, 3))
    assert frequent == 3000
    assert common / rare == pytest.approx(3, rel=0.15)
