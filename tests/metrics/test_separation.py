import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwalker.metrics import auc, gauc

rows = st.lists(st.tuples(st.booleans(), st.integers(0, 4), st.sampled_from("abc")), max_size=30)


def plain_auc(rows):
    wins = [(a > b) + (a == b) / 2 for good, a, _ in rows if good for bad, b, _ in rows if not bad]
    return np.mean(wins) if wins else np.nan


def columns(rows):
    return [[row[n] for row in rows] for n in range(3)]


@given(rows)
def test_auc_is_the_share_of_pairs_in_the_right_order(rows):
    assert auc(*columns(rows)[:2]) == pytest.approx(plain_auc(rows), nan_ok=True)


@given(rows)
def test_gauc_weighs_the_groups_with_both_labels_by_their_rows(rows):
    groups = [[row for row in rows if row[2] == name] for name in "abc"]
    mixed = [group for group in groups if not np.isnan(plain_auc(group))]
    expected = np.average([*map(plain_auc, mixed)], weights=[*map(len, mixed)]) if mixed else np.nan
    assert gauc(*columns(rows)) == pytest.approx(expected, nan_ok=True)


def test_gauc_ignores_differences_between_groups():
    labels, scores = [0, 1, 0, 1], [1, 2, 11, 12]
    assert auc(labels, scores) == 0.75
    assert gauc(labels, scores, [7, 7, 8, 8]) == 1
