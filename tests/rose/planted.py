"""Simulated queries, and ways to tell whether two caches are the same."""

import random
from functools import cache

import numpy as np


@cache
def phrases(count, seed=0):
    """Distinct queries of three invented words, too far apart to be taken for each other."""
    rng = random.Random(seed)
    words = ["".join(rng.choice("bcdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3)) for _ in range(2000)]
    made = {}
    while len(made) < count:
        made[" ".join(rng.sample(words, 3))] = None
    return tuple(made)


def mistyped(query):
    """With its third and fourth characters swapped."""
    return query[:2] + query[3] + query[2] + query[4:]


def codes(text):
    return np.array([*map(ord, text)], np.int32)


def kept(cache, queries):
    return [
        query
        for query, match in zip(queries, cache.lookup_many(queries), strict=True)
        if match and match.query == query
    ]


def assert_same(a, b, queries):
    """The same entries in the same buckets, and the same answers, however the entries are numbered."""
    assert len(a) == len(b)
    np.testing.assert_array_equal(_hashes_by_bucket(a.index), _hashes_by_bucket(b.index))
    typos = list(map(mistyped, queries))
    assert a.lookup_many([*queries, *typos]) == b.lookup_many([*queries, *typos])
    assert [a.neighbours(typo) for typo in typos[:50]] == [b.neighbours(typo) for typo in typos[:50]]


def _hashes_by_bucket(index):
    hashes = np.append(0, index.hashes[: index.n_entries])
    return np.sort(hashes[index.tables & (1 << index.number_bits) - 1])
