"""Each kernel against a plain version."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shops import titled

from floorwalker.search import relevance, scoring
from floorwalker.search.kernels import dot_rows, foremost, spread, tally, tally_rows, top, top_in_tiers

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
def test_dot_rows(keys, rows):
    rng = np.random.default_rng(0)
    row_keys, row_weights = rng.integers(-1, 31, (10, 4), np.int32), rng.random((10, 4), np.float32)
    keys, rows, weights = np.array(keys, np.int32), np.array(rows, np.int32), rng.random(len(keys), np.float32)
    dense = np.bincount(keys, weights, 32)  # the last entry is for -1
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


@given(st.lists(st.floats(-9, 9, width=32) | st.just(0.0), max_size=80), st.integers(1, 40))
def test_foremost_has_the_largest_and_few_more(keys, k):
    places = foremost(np.array(keys, np.float32), k).tolist()
    assert min(k, len(keys)) <= len(set(places)) == len(places) <= k + k // 4
    assert sorted(keys[place] for place in places) == sorted(keys)[len(keys) - len(places) :]


@given(st.integers(0, 10_000), st.integers(0, 60), st.integers(0, 3000))
def test_shared(seed, n_few, n_many):
    rng = np.random.default_rng(seed)
    few, many = (np.sort(rng.permutation(4000)[:size]).astype(np.int32) for size in (n_few, n_many))
    places = np.empty(n_few + 1, np.uint32)
    assert many[places[: scoring.shared(few, many, places)]].tolist() == sorted({*few} & {*many})


@given(
    st.integers(0, 10_000), st.sampled_from([relevance.MATCHING, relevance.LOOSER, relevance.GIVEN]), st.integers(2, 40)
)
def test_appraise(seed, which, most):
    rng = np.random.default_rng(seed)
    found, chosen = (np.sort(rng.permutation(30)[: rng.integers(size)]).astype(np.int32) for size in (20, 6))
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
    assert len(products) >= min(most if which == relevance.LOOSER else math.inf, len(expected))
    assert sorted(products) == sorted(sorted(expected, key=lambda product: -expected[product][3])[: len(products)])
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
    clauses = [(index.terms.number(word), 1 << place, scoring.TYPED) for place, word in enumerate(words)]
    scored = index.score(clauses, scoring.ALL)
    assert dict(zip(scored.products.tolist(), scored.scores.tolist(), strict=True)) == pytest.approx(expected, 1e-5)
    assert scored.words.tolist() == [sum(word in TITLES[product] for word in words) for product in scored.products]


SIZES = [3, 40, 900, 2500, 6000, 15_000, 19_000]  # of the postings of some terms, among 20,000 products


@pytest.fixture(scope="module")
def postings():
    rng = np.random.default_rng(0)
    products = np.concatenate([np.sort(rng.permutation(20_000)[:size]) for size in SIZES]).astype(np.int32)
    return np.cumsum([0, *SIZES]), products, rng.random(len(products), np.float32)


ways = st.sampled_from([scoring.TYPED, scoring.PAIRED, scoring.STANDING_IN])


@given(st.lists(st.tuples(st.integers(0, 6), st.sampled_from([1, 2, 4, 8, 3, 6]), ways), max_size=5), st.integers(0, 2))
def test_no_reach_misses_a_best_match_or_changes_a_score(postings, clauses, reach):
    starts, products, strengths = postings
    scores, has = np.zeros(20_000), np.zeros((20_000, 4), bool)
    sizes = [max([SIZES[term] for term, covers, _ in clauses if covers >> word & 1], default=0) for word in range(4)]
    weights = np.array([math.log(1 + (20_000 - size + 0.5) / (size + 0.5)) for size in sizes])
    for term, covers, way in clauses:
        span, words = slice(starts[term], starts[term + 1]), (covers >> np.arange(4) & 1) == 1
        share, bonus = scoring.EARNINGS[way]
        earned = share * (words & ~has[products[span]]) @ weights + bonus * words @ weights
        scores[products[span]] += strengths[span] * earned
        has[products[span]] |= words
    counts = has.sum(axis=1)

    scored = scoring.Scored(*scoring.score(*postings, 20_000, np.array(clauses, np.int64).reshape(-1, 3), reach))
    assert (np.diff(scored.products) > 0).all()
    assert np.allclose(scored.scores, scores[scored.products], 1e-4)
    assert (scored.words == counts[scored.products]).all()
    assert scored.most_words == counts.max()
    assert np.isin(np.flatnonzero(counts >= (1 if reach == scoring.ALL else counts.max() or 1)), scored.products).all()
