"""Minhashes collide as often as the queries' tokens overlap."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rose import reference
from rose.planted import codes, phrases

from floorwalker.rose import hashing, lookups
from floorwalker.rose.hashing import MAX_TOKENS, N_BINS, N_TABLES

WORDS = phrases(3000)
TEXTS = st.lists(st.text("abcd1", min_size=1, max_size=5), min_size=1, max_size=4).map(" ".join)


def table(type_words):
    return hashing.table_of_type_words(dict.fromkeys(type_words, 1.0))


def tokens(text, type_words=()):
    written = np.empty(MAX_TOKENS, np.uint32)
    return written[: hashing.weighted_tokens(codes(text), table(type_words), written)]


def minhashes(hashed_tokens):
    written = np.empty(N_BINS, np.uint32)
    hashing.one_permutation_minhashes(hashed_tokens, written)
    return written


def keys(text, type_words=(), scale=1.0):
    written = np.empty(N_TABLES, np.uint32)
    hashing.bucket_keys(codes(text), table(type_words), scale, written)
    return written


def pairs(pattern_a, pattern_b, count=300):
    """Two queries made from the same six invented words, and the last of the words."""
    for first, second in zip(WORDS[:count], WORDS[count:], strict=False):
        words = f"{first} {second}".split()
        yield pattern_a.format(*words), pattern_b.format(*words), words[5]


@given(TEXTS, TEXTS, st.sets(st.sampled_from(["a", "b", "ab", "cd"])))
def test_hashed_tokens_overlap_as_the_plain_ones_do(a, b, type_words):
    similarity = lookups.jaccard(tokens(a, type_words), tokens(b, type_words))
    assert similarity == pytest.approx(reference.jaccard(a, b, type_words))


@given(st.lists(st.integers(0, 2**32 - 2), min_size=1, max_size=200))
def test_an_empty_bin_copies_the_first_filled_one_along_its_probes(hashed):
    expected = reference.densified_minhashes(hashed, N_BINS, hashing._PROBE_STEPS.tolist())
    assert minhashes(np.array(hashed, np.uint32)).tolist() == expected


PATTERNS = [
    ("{0} {5}", "{1} {5}"),
    ("{0} {1} {5}", "{0} {1} {4}"),
    ("{0} {1} {2} {3} {5}", "{0} {1} {2} {4} {5}"),
    ("{5:.3}", "{5:.2}x"),  # so short that nearly all bins are empty
]


@pytest.mark.parametrize("patterns", PATTERNS)
@pytest.mark.parametrize("weighted", [False, True])
def test_minhashes_collide_at_the_jaccard_similarity(patterns, weighted):
    rates, similarities = [], []
    for a, b, last in pairs(*patterns):
        type_words = [last] if weighted else []
        rates.append(np.mean(minhashes(tokens(a, type_words)) == minhashes(tokens(b, type_words))))
        similarities.append(reference.jaccard(a, b, type_words))
    assert np.mean(rates) == pytest.approx(np.mean(similarities), abs=0.02)


def test_weighted_keys_collide_at_the_similarity_cubed():
    made = list(pairs("{0} {5}", "{1} {5}"))
    # The last table is keyed by sound.
    rate = np.mean([keys(a, [last])[:-1] == keys(b, [last])[:-1] for a, b, last in made])
    assert rate == pytest.approx(np.mean([reference.jaccard(a, b, [last]) ** 3 for a, b, last in made]), abs=0.02)
    assert rate > 5 * np.mean([keys(a)[:-1] == keys(b)[:-1] for a, b, _ in made])


@pytest.mark.parametrize("length", [2, 3, 4])
def test_lexical_keys_collide_at_the_similarity_to_the_power_of_their_length(length):
    made, scale = list(pairs("{0} {1} {2} {5}", "{0} {1} {3} {5}")), length / hashing.lexical_key_length(24, 1.0)
    rate = np.mean([keys(a, scale=scale)[:-1] == keys(b, scale=scale)[:-1] for a, b, _ in made])
    assert rate == pytest.approx(np.mean([reference.jaccard(a, b) ** length for a, b, _ in made]), abs=0.02)


def test_spelling_by_ear_shares_the_last_key():
    assert keys("siccsers")[-1] == keys("scissors")[-1] != keys("sisters")[-1]
