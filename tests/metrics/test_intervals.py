import numpy as np
import pytest

from floorwalker.metrics import bootstrap_interval


def test_the_interval_of_a_large_sample_is_the_normal_one():
    values = np.random.default_rng(0).normal(3, 2, 2500)
    mean, low, high = bootstrap_interval(values)
    assert mean == values.mean()
    assert (mean - low, high - mean) == pytest.approx((1.96 * 2 / 50,) * 2, rel=0.15)


def test_less_confidence_gives_a_narrower_interval():
    wide, narrow = bootstrap_interval(range(50)), bootstrap_interval(range(50), confidence=0.5)
    assert wide.low < narrow.low < narrow.high < wide.high


def test_one_value_has_no_width_and_none_has_no_mean():
    assert bootstrap_interval([2]) == (2, 2, 2)
    assert np.isnan(bootstrap_interval([])).all()
