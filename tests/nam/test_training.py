"""Planted answers, found from rows."""

from dataclasses import replace

import numpy as np
import pytest
from nam.planted import BRANDS, ITEMS, PAGE, SHOPPERS, by_feature, fit, score, scores, searches

from floorwalker import InputError
from floorwalker.data import arrays
from floorwalker.metrics import auc, gauc
from floorwalker.nam import Nam, Rows, word_numbers
from floorwalker.nam.batches import shuffled


def same_brand(rows):
    return rows.candidates % BRANDS == rows.history[:, :1] % BRANDS


def separation(ranker, rows, labels):
    groups = np.arange(len(rows)).repeat(PAGE)
    return gauc(labels.ravel(), scores(ranker, rows).ravel(), groups)


@pytest.mark.parametrize(("encoder", "low", "high"), [("nam", 0.95, 1), ("zam", 0.95, 1), ("qem", 0.4, 0.6)])
def test_a_taste_that_only_the_history_reveals(encoder, low, high):
    ranker = fit(searches(1500, lambda rows: 0.05 + 0.5 * same_brand(rows), n_features=0), encoder=encoder)
    fresh = searches(200, same_brand, seed=1, n_features=0)
    assert low < separation(ranker, fresh, fresh.clicked) <= high


def test_drawn_negatives_teach_an_order_but_no_probabilities():
    def named_brand(rows):
        return rows.candidates % BRANDS == rows.words[:, :1] - 1

    ranker = fit(searches(1000, lambda rows: 0.4 * named_brand(rows), shown=False))
    fresh = searches(200, named_brand, seed=1)
    assert separation(ranker, fresh, fresh.clicked) > 0.95
    assert not ranker.calibrated
    assert score(ranker, fresh).click is score(ranker, fresh).buy is None


def test_noise_teaches_nothing():
    def noise(rows):
        return 0.2

    ranker, fresh = fit(searches(1000, noise)), searches(600, noise, seed=1)
    assert auc(fresh.clicked.ravel(), scores(ranker, fresh).ravel()) == pytest.approx(0.5, abs=0.03)
    assert scores(ranker, fresh, "click", at_positions=True).std() < 0.04


def test_position_bias_is_removed():
    """The old engine sorted by a feature that means nothing to shoppers, so that feature predicts clicks."""
    rows = searches(4000, lambda rows: by_feature(rows) / rows.positions)
    rows.features[..., 1] = -np.sort(-rows.features[..., 1])
    ranker, fresh = fit(rows), searches(300, seed=1)
    at_the_top, truth = scores(ranker, fresh, "click"), by_feature(fresh)
    favoured = fresh.features[..., 1] > 0
    for group in favoured, ~favoured:
        assert at_the_top[group].mean() == pytest.approx(truth[group].mean(), rel=0.2)
    as_logged = scores(ranker, rows.take(slice(1000)), "click", at_positions=True)
    assert as_logged.mean() == pytest.approx(rows.clicked.mean(), rel=0.06)


def test_the_rank_follows_purchases_when_there_are_many():
    def cheap(rows):
        return 0.05 + 0.7 * (rows.features[..., 1] < 0)

    ranker, fresh = fit(searches(2000, lambda rows: 0.3, cheap)), searches(300, seed=1)
    assert separation(ranker, fresh, fresh.features[..., 1] < 0) > 0.95
    assert scores(ranker, fresh, "buy", at_positions=True).mean() == pytest.approx(0.3 * 0.4, rel=0.1)


def test_the_rank_follows_clicks_when_purchases_are_few():
    ranker, fresh = fit(searches(1000, buy=lambda rows: 0.003)), searches(100, seed=1)
    assert separation(ranker, fresh, fresh.features[..., 0] > 0) > 0.98


def test_one_kind_of_action_trains_one_tower():
    rows = searches(600)
    nothing = np.zeros_like(rows.clicked)
    clicks = score(fit(replace(rows, bought=nothing)), rows)
    purchases = score(fit(replace(rows, clicked=nothing, bought=rows.clicked)), rows)
    assert clicks.buy is purchases.click is None
    np.testing.assert_array_equal(clicks.click, purchases.buy)


def test_mixed_partitions_from_disk_train_quietly_and_reproducibly(tmp_path, capfd, recwarn):
    drawn = searches(150, shown=False, seed=1)
    narrow = replace(drawn, candidates=np.where(np.arange(PAGE) < 6, drawn.candidates, -1))
    for number, rows in enumerate([searches(400), narrow, drawn.take(slice(0))]):
        arrays.save(rows, tmp_path / str(number))
    partitions = [arrays.load(Rows, folder) for folder in sorted(tmp_path.iterdir())]
    validation, progress = searches(100, seed=2), []
    first, second = (
        Nam().fit_rows(partitions, validation, ITEMS, SHOPPERS, lambda *step: progress.append(step)) for _ in range(2)
    )
    np.testing.assert_array_equal(scores(first, validation), scores(second, validation))
    assert first.calibrated
    assert separation(first, validation, validation.features[..., 0] > 0) > 0.95
    assert progress[0][0] == 1
    assert progress[-1][0] == progress[-1][1]
    assert capfd.readouterr() == ("", "")
    assert not recwarn


def test_features_may_have_any_scale():
    def stretched(rows):
        signal = rows.features[..., :1]
        return replace(rows, features=np.concatenate([1.7e9 + 1e6 * signal, np.ones_like(signal)], -1))

    fresh = searches(100, seed=1)
    assert separation(fit(stretched(searches(600))), stretched(fresh), fresh.features[..., 0] > 0) > 0.95


def test_a_pass_visits_every_search_once():
    rows = replace(searches(50), shoppers=np.arange(50))
    batches = shuffled([rows.take(slice(20)), rows.take(slice(20, 50))], 10, np.random.default_rng(0))
    assert sorted(np.concatenate([next(batches).shoppers for _ in range(5)])) == list(range(50))


def test_single_searches_are_padded_when_stacked():
    def single(history, candidates):
        ones = np.ones(len(candidates))
        features = np.ones((len(candidates), 2))
        return Rows(word_numbers(["a"]), 3, history, history, candidates, ones, features, [1], [], [], True)

    rows = Rows.stack([single([], [4]), single([7, 8], [5, 6])])
    assert rows.history.tolist() == [[-1, -1], [7, 8]]
    assert rows.candidates.tolist() == [[4, -1], [5, 6]]
    assert rows.clicked.tolist() == [[True, False]] * 2
    assert (rows.features.shape, rows.features.dtype) == ((2, 2, 2), np.float32)


def test_word_numbers_are_the_same_in_every_process():
    assert word_numbers(["shoe"]).tolist() == [1 + 0xC1B7A849 % 2**15] + [0] * 7
    assert word_numbers(["shoe"] * 20).shape == word_numbers([]).shape


@pytest.mark.parametrize(
    ("training", "validation", "message"),
    [
        (searches(20, lambda rows: 0), searches(5), "nothing to learn"),
        (searches(0), searches(5), "nothing to learn"),
        (searches(20), searches(0), "validate"),
        (searches(20), searches(5, n_features=3), "same features"),
        (replace(searches(20), features=np.full((20, PAGE, 2), np.nan)), searches(5), "finite"),
    ],
)
def test_rows_that_cannot_train_are_refused(training, validation, message):
    with pytest.raises(InputError, match=message):
        Nam().fit_rows([training], validation, ITEMS, SHOPPERS)


@pytest.mark.parametrize("options", [{"encoder": "din"}, {"epochs": 0}, {"towers": ()}, {"colour": "red"}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        Nam(**options)
