"""What the paper's bound on ERR promises, which is not a good order."""

from functools import partial

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from merr.plain import err_bound
from merr.planted import clubs

from floorwalker.merr import MerrSvdpp, Xclimf
from floorwalker.merr.slopes import err_bound_slopes
from floorwalker.metrics import stop_chance

RATINGS, IMPLICIT = clubs()
PAPER = partial(MerrSvdpp, objective="paper")
HIGH = 20  # a score at which ln g(f) has nothing left to gain

with_and_without_y = pytest.mark.parametrize("kind", [PAPER, Xclimf], ids=["paper", "Xclimf"])


def scores_and_stars(model):
    profiles = RATINGS.group_by("user").agg("item", "rating").rows()
    return [(model.score(user, items).astype(float), np.array(stars)) for user, items, stars in profiles]


@given(st.lists(st.tuples(st.integers(1, 5), st.floats(-HIGH, HIGH)), min_size=1, max_size=8))
def test_the_bound_is_highest_when_scores_reverse_the_ratings(profile):
    stars, any_scores = np.transpose(profile)
    r = stop_chance(stars, 5)
    reversed_scores = HIGH - np.log(r)
    assert err_bound_slopes(reversed_scores, r) == pytest.approx(0, abs=1e-6)
    assert err_bound(reversed_scores, r) >= err_bound(any_scores, r) - 1e-6


@with_and_without_y
def test_training_climbs_the_bound_and_so_ends_with_one_star_above_five(kind):
    fits = [kind(dimensions=8, rate=0.2, penalty=0.01, passes=n).fit(RATINGS, IMPLICIT) for n in (1, 10, 50, 200)]
    bounds = [sum(err_bound(f, stop_chance(stars, 5)) for f, stars in scores_and_stars(fit)) for fit in fits]
    assert (np.diff(bounds) > 0).all()
    for f, stars in scores_and_stars(fits[-1]):
        assert f[stars == 1].min() > f[stars == 5].max()


@with_and_without_y
def test_an_item_that_many_love_outranks_one_that_a_few_pan(kind):
    users = RATINGS["user"].unique().sort()
    loved = pl.DataFrame({"user": users[::2], "item": "loved", "rating": 5})
    panned = pl.DataFrame({"user": users[::40], "item": "panned", "rating": 1})
    model = kind(dimensions=8).fit(pl.concat([RATINGS, loved, panned], how="vertical_relaxed"), IMPLICIT)
    for user in users[1::2]:
        assert np.greater(*model.score(user, ["loved", "panned"]))


def test_through_y_a_stranger_with_a_members_history_is_scored_like_the_member():
    paper, xclimf = (kind(dimensions=8, rate=0.2, penalty=0.01).fit(RATINGS, IMPLICIT) for kind in (PAPER, Xclimf))
    history = [*RATINGS.filter(user="u2-0")["item"], *IMPLICIT.filter(user="u2-0")["item"]]
    member, stranger = paper.score("u2-0", history), paper.score(None, history, recent=history)
    assert np.corrcoef(member, stranger)[0, 1] > 0.99
    assert not paper.score(None, history).any()
    assert not xclimf.score(None, history, recent=history).any()
