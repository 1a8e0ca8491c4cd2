"""Compare two groups whose data is looked at again and again. An interval is an estimate ± z standard errors."""

from math import log, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

TIGHTEST_AT = 2000  # units; another value moves the width a little, and never the error rate


class Mean(NamedTuple):
    value: float
    variance: float  # of the mean, not of one unit


def one_look_z(alpha: float) -> float:
    """Misses with probability `alpha` at one look whose time was fixed beforehand."""
    return NormalDist().inv_cdf(1 - alpha / 2)


def every_look_z(units: int, alpha: float) -> float:
    """Misses with probability at most `alpha` over all looks together: Robbins' normal mixture boundary."""
    surprise = -2 * log(alpha)
    information = units * (surprise + log(1 + surprise)) / TIGHTEST_AT
    return sqrt((1 + 1 / information) * (surprise + log(1 + information)))


def means_of(control: np.ndarray, treatment: np.ndarray) -> tuple[Mean, Mean]:
    """Neither variance is taken to be below the pooled one: an arm that chanced on few buyers only looks steady."""
    pooled = np.concatenate([control, treatment]).var(ddof=1)
    first, second = (Mean(float(arm.mean()), float(max(arm.var(), pooled)) / len(arm)) for arm in (control, treatment))
    return first, second


def difference_bounds(control: Mean, treatment: Mean, z: float) -> tuple[float, float]:
    difference, margin = treatment.value - control.value, z * sqrt(control.variance + treatment.variance)
    return difference - margin, difference + margin


def ratio_bounds(control: Mean, treatment: Mean, z: float) -> tuple[float, float] | None:
    """Fieller's interval for treatment / control. It leaves out 1 just when the difference's leaves out 0.

    There is none while the control's mean may be zero.
    """
    (below, below_variance), (above, above_variance) = control, treatment
    scale = below**2 - z**2 * below_variance
    if scale <= 0:
        return None
    margin = z * sqrt(above**2 * below_variance + scale * above_variance)
    return (above * below - margin) / scale, (above * below + margin) / scale
