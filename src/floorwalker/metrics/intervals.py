"""How far a measured mean can be trusted."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 1000


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def bootstrap_interval(values: ArrayLike, confidence: float = 0.95, seed: int = 0) -> Interval:
    """The mean of independent values, with its percentile bootstrap interval. All NaN if there are none.

    To compare two systems on the same cases, pass the differences.
    """
    sample = np.asarray(values, float)
    if not sample.size:
        return Interval(np.nan, np.nan, np.nan)
    rng = np.random.default_rng(seed)
    means = [rng.choice(sample, sample.size).mean() for _ in range(RESAMPLES)]
    low, high = np.quantile(means, [(1 - confidence) / 2, (1 + confidence) / 2])
    return Interval(float(sample.mean()), float(low), float(high))
