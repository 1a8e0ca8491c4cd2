import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwalker.metrics import dcg, err, mrr, ndcg, stop_chance

grades = st.lists(st.integers(0, 5), max_size=12)


def test_dcg_discounts_each_place_by_its_logarithm():
    assert dcg([3, 0, 2]) == pytest.approx(3 + 2 / 2)
    assert dcg([3, 0, 2], k=2) == 3


def test_ndcg_counts_relevant_items_that_the_list_missed():
    assert ndcg([1, 0]) == 1
    assert ndcg([1, 0], judged=[1, 1]) == pytest.approx(1 / (1 + 1 / np.log2(3)))


@pytest.mark.parametrize("gains", [[], [0, 0]])
def test_a_list_with_nothing_relevant_scores_zero(gains):
    assert ndcg(gains) == err(gains) == mrr(gains) == 0


@given(grades)
def test_no_order_beats_the_sorted_one(gains):
    best = sorted(gains, reverse=True)
    assert ndcg(gains, 5) <= ndcg(best, 5) == pytest.approx(int(any(gains)))
    assert err(stop_chance(gains, 5)) <= err(stop_chance(best, 5)) + 1e-12


@given(grades)
def test_err_follows_a_reader_down_the_list(stars):
    expected, still_reading = 0.0, 1.0
    for rank, grade in enumerate(stars[:5], 1):
        stops = (2**grade - 1) / 32
        expected += still_reading * stops / rank
        still_reading *= 1 - stops
    assert err(stop_chance(stars, 5), 5) == pytest.approx(expected)


def test_mrr_averages_the_first_hit_of_each_list():
    lists = [[0, 2, 1], [1, 0, 0], [0, 0, 1]]
    assert mrr(lists) == pytest.approx((1 / 2 + 1 + 1 / 3) / 3)
    assert mrr(lists, k=2) == pytest.approx((1 / 2 + 1) / 3)


@pytest.mark.parametrize("metric", [dcg, ndcg, err])
def test_many_lists_score_as_each_does_alone(metric):
    lists = np.random.default_rng(0).random((4, 7))
    assert metric(lists, 3) == pytest.approx([metric(row, 3) for row in lists])
