"""One match, the best few, the nearest few, and many at once."""

import doctest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from rose import reference
from rose.planted import mistyped, phrases

from floorwalker import RobustCache
from floorwalker.rose import Match
from floorwalker.rose import cache as cache_module

QUERIES = phrases(3000)
TYPOS = list(map(mistyped, QUERIES))


@pytest.fixture(scope="module")
def cache():
    return RobustCache.build(QUERIES, payloads=range(len(QUERIES)))


def texts(matches):
    return [match.query for match in matches]


def test_the_examples_in_the_docs_run(tmp_path, monkeypatch):
    manual = Path(__file__).parents[2] / "docs/rose.md"
    monkeypatch.chdir(tmp_path)
    for failed, attempted in doctest.testmod(cache_module), doctest.testfile(str(manual), module_relative=False):
        assert attempted and not failed


def test_every_cached_query_finds_itself(cache):
    assert list(map(cache.lookup, QUERIES)) == [Match(query, n, 1.0) for n, query in enumerate(QUERIES)]


def test_every_typo_finds_its_query_and_payload(cache):
    matches = list(map(cache.lookup, TYPOS))
    assert [match.payload for match in matches] == list(range(len(QUERIES)))
    assert all(0.9 < match.similarity < 1 for match in matches)


def test_unrelated_queries_miss(cache):
    assert not any(map(cache.lookup, phrases(500, seed=1)))


def test_a_query_comes_back_as_it_was_given():
    cache = RobustCache.build(["Große  Kühlbox", "ＴＶ\tstand\n"], [{"ids": ["p1", 2.5, None]}, "a\tb\nc"])
    assert cache.lookup("grosse kuhlbox") == ("Große  Kühlbox", {"ids": ["p1", 2.5, None]}, 1.0)
    assert cache.lookup("tv stnad")[:2] == ("ＴＶ\tstand\n", "a\tb\nc")


@pytest.mark.parametrize(("frequencies", "expected"), [([9, 1], "garden hose"), ([1, 9], "garden hase")])
def test_frequency_breaks_ties(frequencies, expected):
    cache = RobustCache.build(["garden hose", "garden hase"], frequencies=frequencies)
    assert cache.lookup("garden huse").query == expected


def test_top_ranks_the_verified_matches():
    cache = RobustCache.build(["garden hammocks", "garden hammock", "garden hammock 2", "garden hammer", "sofa"])
    found = cache.top("garden hamock")
    assert texts(found) == ["garden hammock", "garden hammocks"]
    assert found[0].similarity > found[1].similarity
    assert cache.top("garden hamock", limit=1) == found[:1]


def test_top_starts_with_what_lookup_gives(cache):
    assert all(cache.top(query)[:1] == [cache.lookup(query)] for query in [*QUERIES[:200], *TYPOS[:200]])
    assert RobustCache.build(["x"]).top("x") == [("x", None, 1.0)]


def test_a_query_is_its_own_best_match_though_crowded_buckets_forget_it():
    crowd = [
        f"heavy duty stainless steel outdoor storage cabinet with shelves {'-' * a}.{'-' * b}"
        for a in range(40)
        for b in range(40)
    ]
    cache = RobustCache.build(crowd)
    assert all(texts(cache.top(query, 1)) == texts(cache.neighbours(query, 1)) == [query] for query in crowd[::16])


def test_neighbours_are_ranked_by_jaccard_similarity():
    queries = ["iphone 12 case", "iphone 12 pro case", "iphone case", "garden hose"]
    found = RobustCache.build(queries).neighbours("iphone 13 case", limit=3)
    expected = sorted(((reference.jaccard("iphone 13 case", query), query) for query in queries), reverse=True)[:3]
    assert [(match.similarity, match.query) for match in found] == expected


def test_a_large_tie_does_not_leave_too_few_neighbours():
    cache = RobustCache.build(["oak table", *(f"oak table lamp{'.' * n}" for n in range(1, 15))])
    assert len(cache.neighbours("oak tables", limit=2)) == 2


@pytest.mark.parametrize("product_types", [["Shoes", None, "jacket"], {"shoes": 1, "rain jacket": 1}])
def test_weighted_hashing_puts_the_type_before_the_brand(product_types):
    queries = ["nike shoes", "patagonia jacket"]
    assert texts(RobustCache.build(queries).neighbours("patagonia shoes", 1)) == ["patagonia jacket"]
    weighted = RobustCache.build(queries, product_types=product_types)
    assert texts(weighted.neighbours("patagonia shoes", 1)) == ["nike shoes"]
    assert texts(weighted.neighbours("nike jacket", 1)) == ["patagonia jacket"]
    assert weighted.lookup("patagonia shoes") is None


@pytest.mark.parametrize("count", [0, 1, 256, 257, 1000])
def test_a_batch_equals_single_lookups(cache, count):
    asked = [query for row in zip(TYPOS, QUERIES, ["", "x" * 999, "日本語"] * 1000, strict=True) for query in row][
        :count
    ]
    assert cache.lookup_many(iter(asked)) == list(map(cache.lookup, asked))


def test_threads_do_not_disturb_each_other(cache):
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: list(map(cache.lookup, TYPOS)), range(4)))
    assert answers == [cache.lookup_many(TYPOS)] * 4
