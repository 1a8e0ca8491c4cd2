import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwalker.metrics.sequential import Mean, difference_bounds, every_look_z, one_look_z, ratio_bounds

means = st.builds(Mean, st.floats(0.01, 10), st.floats(1e-6, 1))


def test_a_random_walk_seldom_crosses_the_boundary_however_often_it_is_watched():
    units = np.arange(1, 2001) * 25
    z = np.random.default_rng(0).normal(size=(1000, 2000)).cumsum(axis=1) / np.sqrt(np.arange(1, 2001))
    assert 0.02 < (abs(z) > [every_look_z(n, 0.05) for n in units]).any(axis=1).mean() <= 0.05
    assert (abs(z) > one_look_z(0.05)).any(axis=1).mean() > 0.5


@given(means, means)
def test_each_bound_of_the_ratio_is_one_that_the_test_of_a_difference_just_rejects(control, treatment):
    bounds = ratio_bounds(control, treatment, 2)
    assert (bounds is None) == (control.value**2 <= 4 * control.variance)
    for ratio in bounds or ():
        scaled = Mean(ratio * control.value, ratio**2 * control.variance)
        nearest = min(difference_bounds(scaled, treatment, 2), key=abs)
        assert nearest == pytest.approx(0, abs=1e-6 * max(1, abs(ratio)))
