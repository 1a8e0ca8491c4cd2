"""What every model promises."""

from functools import partial

import numpy as np
import pytest
from merr.planted import CLUBS, club_of, clubs, shelf

from floorwalker import InputError
from floorwalker.merr import Climf, CofiRank, CoRating, MerrSvdpp, Svdpp, Xclimf

MODELS = {
    "default": MerrSvdpp,
    "paper": partial(MerrSvdpp, objective="paper"),
    **{kind.__name__: kind for kind in (Xclimf, Climf, Svdpp, CoRating, CofiRank)},
}
RATINGS, IMPLICIT = clubs()
# Their bound on ERR puts a worse-rated item first. test_bound.py holds them to what it does promise.
REVERSE_GRADES = {"paper", "Xclimf"}


def trained(name):
    options = {} if name == "CoRating" else {"passes": 40, "rate": 0.2, "penalty": 1}
    return MODELS[name](dimensions=8, **options).fit(RATINGS, IMPLICIT)


@pytest.fixture(scope="module", params=MODELS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def make(name):
    return partial(MODELS[name], dimensions=8)


@pytest.fixture(scope="module")
def model(name):
    return trained(name)


@pytest.mark.parametrize("kind", [name for name in MODELS if name not in REVERSE_GRADES])
def test_members_prefer_their_own_shelf_to_the_one_that_their_club_pans(kind):
    model, wins = trained(kind), []
    for user in RATINGS["user"].unique():
        rated, club = set(RATINGS.filter(user=user)["item"]), club_of(user)
        own, panned = (model.score(user, set(shelf(c)) - rated) for c in (club, (club + 1) % CLUBS))
        wins.append((own[:, None] > panned).mean())
    assert np.mean(wins) > 0.9


def test_similar_items_are_from_the_same_shelf(model):
    for club in range(CLUBS):
        similar = model.similar_items(f"c{club}-0", limit=5)
        assert [club_of(item) for item, _ in similar] == [club] * 5
        assert f"c{club}-0" not in dict(similar)


def test_recommendations_are_the_best_scored_items_outside_the_history(model):
    seen = {*RATINGS.filter(user="u0-0")["item"], *IMPLICIT.filter(user="u0-0")["item"]}
    others = sorted(set(RATINGS["item"]) - seen)
    expected = sorted(zip(others, model.score("u0-0", others), strict=True), key=lambda pair: -pair[1])
    assert model.recommend("u0-0", limit=5) == expected[:5]
    assert model.recommend("u0-0", limit=1000) == expected
    assert model.recommend("u0-0", limit=0) == []


def test_an_unknown_user_is_an_anonymous_one(model):
    assert len(model.recommend("stranger")) == 10
    assert model.recommend("stranger") == model.recommend(None)


def test_an_unknown_item_scores_lowest_and_is_like_nothing(model):
    known, unknown = model.score("u0-0", ["c1-0", "new"])
    assert np.isfinite(known) and unknown == -np.inf
    assert model.similar_items("new") == []
    assert model.recommend("u0-0", recent=["new"]) == model.recommend("u0-0")


def test_no_items_have_no_scores(model):
    assert model.score("u0-0", []).shape == (0,)


def test_a_loaded_model_answers_as_the_saved_one(model, tmp_path):
    model.save(tmp_path)
    loaded = type(model).load(tmp_path)
    assert loaded == model
    assert loaded.recommend("u1-3", recent=["c2-0"]) == model.recommend("u1-3", recent=["c2-0"])
    assert loaded.similar_items("c2-0") == model.similar_items("c2-0")


def test_the_seed_decides_the_model(make):
    first, again, other = (make(passes=2, seed=seed).fit(RATINGS, IMPLICIT) for seed in (1, 1, 2))
    assert first.recommend("u0-0") == again.recommend("u0-0") != other.recommend("u0-0")


def test_the_rating_scale_does_not_matter(make):
    percents = RATINGS.with_columns(rating=(RATINGS["rating"] - 1) * 25)
    first, second = (make(passes=2).fit(ratings, IMPLICIT) for ratings in (RATINGS, percents))
    assert first.recommend("u0-0") == second.recommend("u0-0")


@pytest.mark.parametrize("rating", [1, 5])
def test_one_user_with_one_item_is_enough(make, rating):
    model = make().fit({"user": [1], "item": [2], "rating": [rating]})
    assert np.isfinite(model.score(1, ["2"])).all()
    assert model.recommend(1) == model.similar_items(2) == []
    assert [item for item, _ in model.recommend(None)] == ["2"]


def test_an_unfitted_model_says_so(make):
    with pytest.raises(InputError, match="not fitted"):
        make().recommend("u0-0")
