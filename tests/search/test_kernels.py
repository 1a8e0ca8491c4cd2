"""Each kernel against a plain version."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shops import titled

from floorwalker.search import relevance
from floorwalker.search.index import Clause
from floorwalker.search.kernels import densely, dot_rows, spread, tally, tally_rows, top, top_in_tiers

WORDS = ["oak", "ash", "elm", "fir", "yew"]
TITLES = [" ".join(word for bit, word in enumerate(WORDS) if n >> bit & 1) for n in range(1, 32)]
small = st.lists(st.integers(-1, 70), max_size=100)


@pytest.fixture(scope="module")
def index(make_shop):
    return make_shop(titled(*TITLES))._follower.view().snapshot.index


@given(small, small)
def test_tally(wanted, keys):
    weights = np.arange(len(keys), dtype=np.float32)
    expected = [sum(weight for key, weight in zip(keys, weights, strict=True) if key == one >= 0) for one in wanted]
    wanted, keys = np.array(wanted, np.int32), np.array(keys, np.int32)
    assert tally(wanted, keys, weights).tolist() == expected
    assert tally_rows(wanted, keys, np.stack([weights, -weights])).tolist() == [expected, [-one for one in expected]]


@given(st.lists(st.integers(0, 30)), st.lists(st.integers(0, 9), max_size=20))
def test_dot_rows_and_densely(keys, rows):
    rng = np.random.default_rng(0)
    row_keys, row_weights = rng.integers(-1, 31, (10, 4), np.int32), rng.random((10, 4), np.float32)
    keys, rows, weights = np.array(keys, np.int32), np.array(rows, np.int32), rng.random(len(keys), np.float32)
    dense = np.bincount(keys, weights, 32)  # the last entry is for -1
    assert densely(keys, weights, 32) == pytest.approx(dense, 1e-5)
    expected = (dense[row_keys] * row_weights).sum(1)[rows]
    assert dot_rows(rows, row_keys, row_weights, keys, weights) == pytest.approx(expected, 1e-5)


@given(st.lists(st.integers(0, 5) | st.just(-math.inf), max_size=80), st.integers(0, 8) | st.integers(0, 90))
def test_top_is_a_stable_sort_cut_short(keys, k):
    assert top(np.array(keys, float), k).tolist() == sorted(range(len(keys)), key=lambda place: -keys[place])[:k]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(-9, 9)), max_size=80), st.integers(0, 12))
def test_top_in_tiers(rows, k):
    tiers, scores = np.array([row[0] for row in rows], np.int8), np.array([row[1] for row in rows], np.float32)
    expected = sorted(range(len(rows)), key=lambda place: (tiers[place], -scores[place]))[:k]
    assert top_in_tiers(scores, tiers, k).tolist() == expected


@given(
    st.integers(0, 10_000), st.sampled_from([relevance.MATCHING, relevance.LOOSER, relevance.GIVEN]), st.integers(1, 40)
)
def test_appraise(seed, which, most):
    rng = np.random.default_rng(seed)
    found, chosen = (rng.permutation(30)[: rng.integers(size)].astype(np.int32) for size in (20, 6))
    related, exact = rng.integers(0, 30, rng.integers(9), np.int32), found[: rng.integers(2)]
    scores, votes, shares, season = (
        rng.random(size, np.float32) for size in (len(found), len(chosen), len(related), 30)
    )
    words, types, is_often = rng.integers(1, 3, len(found), np.int8), rng.integers(0, 2, 30, np.int32), votes > 0.5
    expected = {}
    for product in {*found, *(() if which == relevance.GIVEN else [*chosen[is_often], *related])}:
        text, has, share = (
            scores[found == product].sum() / 2,
            words[found == product].sum(),
            shares[related == product].sum(),
        )
        is_match = has == 2 or product in chosen[is_often]
        tier = relevance.EXACT_CODE if product in exact else relevance.MATCH if is_match else relevance.PARTIAL
        if which == relevance.GIVEN or (tier == relevance.PARTIAL) == (which == relevance.LOOSER):
            total = 4 * text + 4 * has / 3 + 2 * 0.5 * types[product] + 0.4 * season[product] + 4 * share
            expected[product] = text, has / 3, share, total + votes[chosen == product].sum(), tier
    products, columns, tiers = relevance.appraise(
        found,
        scores,
        words,
        2.0,
        2,
        3,
        types,
        1,
        0.5,
        season,
        chosen,
        votes,
        is_often,
        related,
        shares,
        exact,
        which,
        most,
    )
    assert sorted(products) == sorted(sorted(expected, key=lambda product: -expected[product][3])[:most])
    for product, *row in zip(products, *columns, tiers, strict=True):
        assert row == pytest.approx(expected[product], 1e-5)


@given(st.lists(st.sampled_from(WORDS), max_size=4))
def test_spread(index, words):
    postings, terms = index.postings, index.terms.numbers(words)
    products, weights = spread(postings.starts, postings.columns, postings.weights, terms, np.full(len(terms), 2, "f"))
    expected = [(product, 2 * weight) for term in terms for product, weight in zip(*postings[term], strict=True)]
    assert list(zip(products, weights, strict=True)) == expected


@given(st.sampled_from(WORDS), st.sampled_from(WORDS))
def test_overlap(index, one, other):
    assert index.overlap(*index.terms.numbers([one, other]).tolist()) == sum(one in t and other in t for t in TITLES)


@given(st.lists(st.sampled_from(WORDS), min_size=1, unique=True))
def test_scores_are_bm25(index, words):
    k1, b, mean_length = 1.2, 0.75, np.mean([len(title.split()) for title in TITLES])
    idf = math.log(1 + (31 - 16 + 0.5) / (16 + 0.5))
    expected = {
        product: n * idf * (k1 + 1) / (1 + k1 * (1 - b + b * len(title.split()) / mean_length))
        for product, title in enumerate(TITLES)
        if (n := sum(word in title for word in words))
    }
    clauses = [Clause(index.terms.number(word), 1 << place, 1.0) for place, word in enumerate(words)]
    scored = index.score(clauses, [index.idf(index.count(clause.term)) for clause in clauses])
    assert dict(zip(scored.products.tolist(), scored.scores.tolist(), strict=True)) == pytest.approx(expected, 1e-5)
    assert scored.words.tolist() == [sum(word in TITLES[product] for word in words) for product in scored.products]


@given(st.lists(st.sampled_from(WORDS), min_size=1, unique=True), st.integers(0, 31))
def test_passive_clauses_add_to_the_scores_of_what_the_others_find(index, words, passive):
    clauses = [Clause(index.terms.number(word), 1 << place, 1.0) for place, word in enumerate(words)]
    whole, part = (index.score(clauses, [1.0] * len(words), mask) for mask in (0, passive % 2 ** len(words)))
    active = [word for place, word in enumerate(words) if not passive >> place & 1]
    expected = {row for row in zip(*whole[:3], strict=True) if any(word in TITLES[row[0]] for word in active)}
    assert set(zip(*part[:3], strict=True)) == expected
