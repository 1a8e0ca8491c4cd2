"""What the default model promises beyond the contract."""

import subprocess
import sys
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from merr.planted import club_of, clubs, shelf

from floorwalker import InputError, MerrSvdpp
from floorwalker.merr import Action, Xclimf

RATINGS, IMPLICIT = clubs()


@pytest.fixture(scope="module")
def model():
    return MerrSvdpp().fit(RATINGS, IMPLICIT)


def clubs_in(recommended):
    return {club_of(item) for item, _ in recommended}


@pytest.mark.parametrize("given", [(RATINGS, IMPLICIT), (RATINGS, None), (None, IMPLICIT.lazy())])
def test_either_kind_of_feedback_ranks_the_whole_catalog(given):
    model = MerrSvdpp().fit(*given)
    for user in IMPLICIT["user"].unique():
        assert clubs_in(model.recommend(user, limit=3)) == {club_of(user)}


def test_a_new_history_takes_effect_without_training(model):
    recommended = model.recommend("stranger", limit=5, recent=["c2-0", "c2-1"])
    assert clubs_in(recommended) == {2}
    assert not {"c2-0", "c2-1"} & dict(recommended).keys()


def test_a_changed_history_takes_effect_without_training(model):
    regrets = [Action(item, rating=1) for item in shelf(0)[:9]]
    assert clubs_in(model.recommend("u0-0", limit=3, recent=regrets + shelf(2)[:6])) == {2}


def test_a_one_star_rating_pulls_in_nothing_even_after_a_purchase(model):
    regretted = [Action("c2-0", weight=0.25), Action("c2-0"), Action("c2-0", rating=1), Action("c2-0")]
    assert model.score(None, shelf(2), regretted).tolist() == model.score(None, shelf(2)).tolist()


def test_one_star_ratings_teach_no_liking(model):
    assert (model.score("u0-0", shelf(1)).mean() - model.score("u0-0", shelf(2)).mean()) < 0.5


def test_a_purchase_counts_more_than_a_view(model):
    for bought, viewed in (0, 2), (2, 0):
        recent = [Action(f"c{bought}-0"), Action(f"c{viewed}-0", weight=0.25)]
        assert clubs_in(model.recommend(None, limit=3, recent=recent)) == {bought}


def test_with_no_history_the_best_loved_come_first():
    stars = {"loved": 5, "fair": 3, "panned": 1}
    ratings = pl.DataFrame({"user": range(20)}).join(
        pl.DataFrame({"item": list(stars), "rating": list(stars.values())}), how="cross"
    )
    assert [item for item, _ in MerrSvdpp().fit(ratings).recommend(None)] == list(stars)


@pytest.mark.parametrize(
    "time_of",
    [float, int, lambda n: datetime(2024, 1, 1) + timedelta(n), lambda n: f"2024-01-0{n + 1} 10:00:00"],
)
def test_times_teach_what_comes_next(time_of):
    rows = [(user, (user + step) % 20, time_of(step)) for user in range(400) for step in (3, 1, 0, 2)]
    model = MerrSvdpp().fit(implicit=pl.DataFrame(rows, ["user", "item", "time"], orient="row"))
    assert model.recommend(None, limit=1, recent=[5])[0].item == "6"
    assert model.recommend(7, limit=1)[0].item == "11"


def test_pandas_frames_give_the_same_model(model):
    pandas = pytest.importorskip("pandas")
    frames = (pandas.DataFrame(frame.to_dict(as_series=False)) for frame in (RATINGS, IMPLICIT))
    assert MerrSvdpp().fit(*frames).recommend("u0-0") == model.recommend("u0-0")


def test_whole_numbers_and_their_strings_are_the_same_ids():
    model = MerrSvdpp().fit({"user": [1], "item": [7], "rating": [5]}, {"user": ["1", "2"], "item": ["8", "9"]})
    assert [item for item, _ in model.recommend(1)] == ["9"]
    model = MerrSvdpp().fit(implicit={"user": [1.0, 2.0], "item": [8.0, 9.0]})
    assert [item for item, _ in model.recommend(1)] == ["9"]


def test_loading_and_scoring_import_no_fitting_libraries(model, tmp_path):
    model.save(tmp_path)
    script = f"""
import sys
from floorwalker import MerrSvdpp
assert MerrSvdpp.load({str(tmp_path)!r}).recommend("u0-0")
assert not {{"polars", "torch", "scipy.sparse", "scipy.optimize"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_folder_that_holds_something_else_is_refused(model, tmp_path):
    with pytest.raises(InputError, match="Cannot load"):
        MerrSvdpp.load(tmp_path)
    model.save(tmp_path)
    with pytest.raises(InputError, match="holds MerrSvdpp"):
        Xclimf.load(tmp_path)
    header = tmp_path / "model.json"
    header.write_text(header.read_text().replace('"format":1', '"format":2'))
    with pytest.raises(InputError, match="format 2"):
        MerrSvdpp.load(tmp_path)


ONE = {"user": ["u"], "item": ["i"]}


@pytest.mark.parametrize(
    ("ratings", "implicit", "message"),
    [
        (None, None, "nothing to learn"),
        (RATINGS.clear(), None, "nothing to learn"),
        (ONE, None, "lacks the column `rating`"),
        (3, None, "must be a data frame"),
        (ONE | {"rating": ["good"]}, None, "`rating` of `ratings` cannot be read"),
        (ONE | {"rating": [np.nan]}, None, "empty values"),
        (ONE | {"rating": [np.inf]}, None, "finite"),
        (None, ONE | {"user": [None]}, "empty values"),
        (None, ONE | {"weight": [0]}, "above 0"),
        (None, ONE | {"time": ["soon"]}, "`time` of `implicit` cannot be read"),
        (ONE | {"rating": [3], "time": [1]}, ONE, "both frames or in neither"),
    ],
)
def test_bad_frames_are_refused(ratings, implicit, message):
    with pytest.raises(InputError, match=message):
        MerrSvdpp().fit(ratings, implicit)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("dimensions", [0, None]),
        ("passes", [1.5]),
        ("threads", [-1]),
        ("seed", [-1, None]),
        ("scale", [(5, 1), 5, ("bad", "good"), (1, 2, 3)]),
        ("rate", [0]),
        ("objective", ["x"]),
    ],
)
def test_bad_options_are_refused_by_name(name, values):
    for value in values:
        with pytest.raises(InputError, match=name):
            MerrSvdpp(**{name: value})


def test_ratings_that_an_objective_cannot_use_are_refused():
    with pytest.raises(InputError, match="outside the scale of 0 to 1"):
        MerrSvdpp(scale=(0, 1)).fit(RATINGS)
    with pytest.raises(InputError, match="learns from ratings"):
        MerrSvdpp(objective="paper").fit(None, IMPLICIT)


def test_bad_requests_are_refused(model):
    with pytest.raises(InputError, match="list of ids"):
        model.score("u0-0", "c0-0")
    with pytest.raises(InputError, match="list of ids"):
        model.recommend("u0-0", recent="c0-0")
    with pytest.raises(InputError, match="weight"):
        model.recommend("u0-0", recent=[Action("c0-0", weight=-1)])
    with pytest.raises(InputError, match="must be numbers"):
        model.recommend("u0-0", recent=[Action("c0-0", rating="good")])
    for limit in -1, 2.5:
        with pytest.raises(InputError, match="limit"):
            model.recommend("u0-0", limit=limit)
