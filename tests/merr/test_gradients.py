"""Each kernel against a plain statement of what it computes."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from merr.plain import err_bound

from floorwalker.merr import CoRating, Feedback
from floorwalker.merr.adagrad import Table, step
from floorwalker.merr.algebra import exp, multiply, transposed
from floorwalker.merr.examples import Entries
from floorwalker.merr.rated import backward, forward
from floorwalker.merr.slopes import USER_BIAS_PRIOR, err_bound_slopes, ndcg_bound_slopes, rating_errors
from floorwalker.merr.softmax import Weights, climb
from floorwalker.metrics import ndcg, stop_chance

generators = st.integers(0, 2**32).map(np.random.default_rng)
STEP = 1e-3


def slopes_of(function, x):
    """Central differences."""
    nudges = 1e-6 * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([(function(x + nudge) - function(x - nudge)) / 2e-6 for nudge in nudges], x.shape)


def gradients_of(function, arrays):
    exact = [array.astype(float) for array in arrays]
    return [slopes_of(lambda x, n=n: function(*exact[:n], x, *exact[n + 1 :]), exact[n]) for n in range(len(exact))]


def plain_ascent(vectors):
    """A table whose past gradients are so large that Adagrad is plain ascent with a rate of STEP."""
    return Table(vectors.copy(), np.full(len(vectors), 1e12, np.float32), np.float32(STEP * 1e6))


def test_the_papers_bound_on_a_worked_example():
    f, r = np.float32([0.5, -0.2, 1.0]), stop_chance([5, 3, 1], 5).astype(np.float32)
    assert err_bound(f.astype(float), r) == pytest.approx(-0.9848137489)
    assert err_bound_slopes(f, r) == pytest.approx([0.27922726, 0.20279517, 0.01240070], abs=1e-7)


def test_the_bounds_slopes_stay_finite_for_binary_relevance_and_wide_gaps():
    assert err_bound_slopes(np.float32([-500, 500]), np.float32([1, 1])) == pytest.approx([2, -1], abs=1e-3)


@given(generators, st.integers(1, 5), st.integers(0, 6))
def test_a_step_on_the_papers_objective_follows_its_gradient(rng, n_rated, n_history):
    u, y, v, b = (rng.standard_normal(shape, np.float32) / 2 for shape in [(2, 3), (6, 3), (6, 3), (6, 1)])
    rated, history = (rng.permutation(6)[:n].astype(np.int32) for n in (n_rated, n_history))
    r = stop_chance(rng.integers(1, 6, n_rated), 5).astype(np.float32)

    def objective(u, y, v, b):
        p = u[1] + y[history].sum(axis=0) / np.sqrt(n_history or 1)
        return err_bound(v[rated] @ p + b[rated, 0], r)

    tables = [plain_ascent(array) for array in (u, y, v, b)]
    taste, scores = forward(u, y, v, b[:, 0], 1, history, rated)
    backward(*tables, 1, history, rated, taste, err_bound_slopes(scores, r).astype(np.float32))
    for table, before, expected in zip(tables, (u, y, v, b), gradients_of(objective, (u, y, v, b)), strict=True):
        assert (table.vectors - before) / STEP == pytest.approx(expected, abs=2e-3)


@given(generators)
def test_a_step_on_the_default_objective_follows_its_gradient(rng):
    u, y, v = (rng.standard_normal(shape, np.float32) / 2 for shape in [(2, 3), (8, 3), (8, 3)])
    b, pulls, r, chances = rng.uniform(0.2, 1, (4, 8)).astype(np.float32)
    items = np.concatenate([rng.permutation(8)[:4] for _ in range(2)]).astype(np.int32)
    entries = Entries(np.array([0, 4, 8]), items, pulls, r, fades=np.float32([1, 0.5, 0.25]))
    batch = np.array([[0, 0, 2, 3, 3], [0, 0, 3, 4, 4], [1, 4, 5, 7, 8]])
    contexts = [([0, 1], [0.5, 1]), ([0, 1, 2], [0.25, 0.5, 1]), ([4, 7], [1, 1])]
    rivals = rng.permutation(8)[:6].astype(np.int32)

    def objective(u, y, v):
        total = 0
        for (user, _, first, last, _), (context, fades) in zip(batch, contexts, strict=True):
            c = pulls[context] * fades
            f = v @ (u[user] + c / np.linalg.norm(c) @ y[items[context]]) + b
            others = np.setdiff1d(rivals, items[4 * user : 4 * user + 4])
            for k in range(first, last):
                total -= r[k] * np.log(1 + (np.exp(f[others] - f[items[k]]) / chances[others]).sum())
        return total

    tables = [plain_ascent(array) for array in (u, y, v)]
    climb(Weights(*tables, b, np.float32(0), np.float32(0)), entries, batch, rivals, b - np.log(chances))
    for table, before, expected in zip(tables, (u, y, v), gradients_of(objective, (u, y, v)), strict=True):
        assert (table.vectors - before) / STEP == pytest.approx(expected, abs=1e-2)


@given(generators, st.integers(1, 6))
def test_svdpps_slopes_are_those_of_squared_error_under_the_best_user_bias(rng, n):
    scores, stars = rng.standard_normal((2, n), np.float32)

    def objective(f):
        rows, wanted = np.append(np.ones(n), USER_BIAS_PRIOR**0.5)[:, None], np.append(stars - f, 0)
        return -np.linalg.lstsq(rows, wanted)[1].sum() / 2

    assert rating_errors(scores, stars) == pytest.approx(slopes_of(objective, scores.astype(float)), abs=1e-4)


@given(generators, st.integers(1, 4))
def test_cofiranks_slopes_are_those_of_its_worst_order(rng, n):
    scores, stars = rng.standard_normal(n), rng.integers(1, 6, n).astype(float)
    c, ideal = np.arange(1, n + 1) ** -0.25, np.lexsort([-scores, -stars])

    def objective(f):
        orders = np.array([*permutations(range(n))])
        return -(1 - ndcg(2 ** stars[orders] - 1) + (f[orders] - f[ideal]) @ c).max()

    assert ndcg_bound_slopes(scores, stars) == pytest.approx(slopes_of(objective, scores), abs=1e-4)


def test_corating_ends_where_its_objective_is_flat():
    rng = np.random.default_rng(0)
    met = rng.random((7, 5)) < 0.6
    stars = np.where(met & (rng.random((7, 5)) < 0.6), rng.integers(1, 6, (7, 5)), np.nan)
    feedback = Feedback(*np.nonzero(met), stars[met], np.ones(met.sum()), None, 7, 5)
    factors = CoRating(dimensions=2, eta=0.5, penalty=0.3, passes=100).fit_numbers(feedback)

    def objective(u, v):
        errors = np.nansum(((stars - 1) / 4 - u @ v.T) ** 2) + 0.5 * ((met - u @ v.T) ** 2).sum()
        return errors + 0.3 * ((u**2).sum() + (v**2).sum())

    assert factors.item_vectors.any()
    for gradient in gradients_of(objective, (factors.user_vectors, factors.item_vectors)):
        assert gradient == pytest.approx(0, abs=1e-3)


def test_adagrad_divides_by_the_root_of_past_squares_and_shrinks_implicitly():
    table = Table(np.float32([[1, 1]]), np.float32([3]), np.float32(0.5))
    step(table, 0, np.float32([1, -1]), np.float32(4))
    assert table.vectors[0] == pytest.approx(np.array([1.25, 0.75]) / 2)
    table.shrink(4)
    assert table.vectors[0] == pytest.approx(np.array([1.25, 0.75]) / 4)


@given(generators, st.tuples(*[st.integers(0, 19)] * 3))
def test_multiply_is_the_matrix_product(rng, shape):
    a, b = rng.standard_normal(shape[:2], np.float32), rng.standard_normal(shape[1:], np.float32)
    assert multiply(a, b) == pytest.approx(a @ b, abs=1e-4)


@given(generators, st.tuples(*[st.integers(0, 40)] * 2))
def test_transposed_is_the_transpose(rng, shape):
    a = rng.standard_normal(shape, np.float32)
    assert np.array_equal(transposed(a), a.T)


@given(st.floats(-20, 20, width=32))
def test_exp_is_close(x):
    assert exp(np.float32(x)) == pytest.approx(np.exp(x), rel=3e-3)
