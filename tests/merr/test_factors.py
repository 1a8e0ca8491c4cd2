"""The number-level layer: feedback in, tastes and scores out."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from merr.planted import purchases, walks

from floorwalker import InputError
from floorwalker.data import arrays
from floorwalker.merr import Factors, Feedback, MerrSvdpp
from floorwalker.merr.examples import BEGIN, END, FIRST, Entries, coefficients, in_order
from floorwalker.merr.factors import RECALLED
from floorwalker.merr.feedback import FIVE_STARS, Histories

N_ITEMS = 150
RANDOM = Factors(
    *(
        np.random.default_rng(n).standard_normal(shape, np.float32)
        for n, shape in enumerate([(2, 5), (N_ITEMS, 5), (N_ITEMS, 5), N_ITEMS])
    ),
    scale=FIVE_STARS,
    graded=True,
    fading=1.0,
)
actions = st.lists(
    st.tuples(st.integers(-1, 8) | st.just(N_ITEMS), st.sampled_from([np.nan, 1, 2, 3, 5]), st.sampled_from([0.25, 1])),
    max_size=25,
)


def plain_taste(factors, actions, user):
    latest = {}
    for item, rating, weight in actions:
        old_rating, old_weight = latest.pop(item, (np.nan, 0))
        if 0 <= item < N_ITEMS:
            latest[item] = old_rating if np.isnan(rating) else rating, max(weight, old_weight)
    c = np.zeros(N_ITEMS)
    for newness, (item, (rating, weight)) in enumerate(reversed(latest.items()), 1):
        liking = {1: 0, 2: 1 / 3}.get(rating, 1)
        c[item] = weight * liking * newness**-factors.fading if factors.graded else 1
    own = factors.user_vectors[user] if user >= 0 else 0
    return own + c / (np.linalg.norm(c) or 1) @ factors.history_vectors


@given(actions, st.integers(-1, 1), st.sampled_from([(True, 1.0), (True, 0.0), (False, 0.0)]))
def test_taste_is_the_svdpp_vector_of_the_merged_history(actions, user, kind):
    factors = replace(RANDOM, graded=kind[0], fading=kind[1])
    items, ratings, weights = np.array(actions, np.float32).reshape(-1, 3).T
    taste = factors.taste(items.astype(np.int32), ratings, weights, user)
    assert taste.dtype == np.float32
    assert taste == pytest.approx(plain_taste(factors, actions, user), abs=1e-5)


def test_taste_leaves_its_arguments_alone():
    items, ratings, weights = np.int32([3, 3]), np.float32([1, np.nan]), np.float32([1, 0.25])
    RANDOM.taste(items, ratings, weights)
    assert np.isnan(ratings[1]) and weights[1] == 0.25


def test_training_sees_the_taste_that_serving_computes():
    feedback = walks(n_users=1, n_items=N_ITEMS, steps=RECALLED + 30)
    entries = Entries.of(Histories.of(feedback, FIVE_STARS), RANDOM.fading)
    for example in in_order(entries, np.random.default_rng(0)):
        context = entries.items[example[BEGIN] : example[END]]
        trained = coefficients(entries, example) @ RANDOM.history_vectors[context]
        assert trained == pytest.approx(RANDOM.taste(*purchases(feedback.items[: example[FIRST]])), abs=1e-5)


def test_scores_are_products_with_the_item_vectors():
    taste = RANDOM.taste(*purchases([1, 2]))
    everything = RANDOM.scores(taste)
    assert everything == pytest.approx(RANDOM.item_vectors @ taste + RANDOM.item_biases, abs=1e-5)
    assert RANDOM.scores(taste, np.array([7, -1, N_ITEMS])).tolist() == [everything[7], -np.inf, -np.inf]


def test_factors_survive_saving(tmp_path):
    arrays.save(RANDOM, tmp_path)
    loaded, history = arrays.load(Factors, tmp_path), purchases([1, 2])
    assert (loaded.scores(loaded.taste(*history, 1)) == RANDOM.scores(RANDOM.taste(*history, 1))).all()


@pytest.mark.parametrize(("n_users", "n_items"), [(0, 0), (0, 3), (2, 3)])
@pytest.mark.parametrize("times", [None, np.empty(0, np.int64)])
def test_no_actions_give_a_model_with_no_preferences(n_users, n_items, times):
    factors = MerrSvdpp().fit_numbers(Feedback(np.empty(0, np.int32), *purchases([]), times, n_users, n_items))
    assert factors.scores(factors.taste(*purchases([]))).tolist() == [0] * n_items


def test_items_that_nobody_met_rank_last_and_pull_nothing():
    factors = MerrSvdpp().fit_numbers(replace(walks(200, 20), n_items=30))
    scores = factors.scores(factors.taste(*purchases([25])))
    assert scores[20:].max() < scores[:20].min()
    assert not factors.taste(*purchases([25])).any()


@pytest.mark.parametrize(
    ("ratings", "scale"),
    [
        ([], (1, 5)),
        ([4, 5], (1, 5)),
        ([1], (1, 5)),
        ([0, 1], (0, 1)),
        ([6, 10], (1, 10)),
        ([-1, 1], (-1, 1)),
        ([0], (0, 1)),
    ],
)
def test_the_scale_is_inferred(ratings, scale):
    items, _, weights = purchases([0] * len(ratings))
    assert Feedback(items, items, np.float32(ratings), weights, None, 1, 1).likely_scale() == scale


def test_arrays_that_do_not_fit_are_refused():
    with pytest.raises(InputError, match="item number"):
        replace(walks(5, 9), n_items=3)
    with pytest.raises(InputError, match="differ in length"):
        replace(walks(5, 9), times=np.arange(2))
    with pytest.raises(InputError, match="differ in length"):
        RANDOM.taste(np.int32([1, 2]), np.float32([5]), np.float32([1]))
    with pytest.raises(InputError, match="vector of 5"):
        RANDOM.scores(np.zeros(4, np.float32))
