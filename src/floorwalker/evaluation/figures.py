"""Intervals that resample shoppers, since one shopper's searches are not independent."""

import numpy as np
from scipy.stats import rankdata

from floorwalker.data.evaluation import Figure
from floorwalker.metrics import auc, bootstrap_interval

UNKNOWABLE = Figure(np.nan, np.nan, np.nan)


def ratio_figure(above: np.ndarray, below: np.ndarray, shoppers: np.ndarray) -> Figure:
    """sum(above) / sum(below), for arrays of one shape."""
    if not below.any():
        return UNKNOWABLE
    value = above.sum() / below.sum()
    return _around(value, (above - value * below) / below.sum(), shoppers)


def auc_figure(labels: np.ndarray, scores: np.ndarray, shoppers: np.ndarray) -> Figure:
    """A row's influence is the share of the other label's rows that it is rightly ordered with (DeLong)."""
    if np.isnan(value := auc(labels, scores)):
        return UNKNOWABLE
    influences, ranks = np.empty(len(labels)), rankdata(scores)
    below = (ranks[labels] - rankdata(scores[labels])) / (~labels).sum()
    above = 1 - (ranks[~labels] - rankdata(scores[~labels])) / labels.sum()
    influences[labels], influences[~labels] = (below - value) / len(below), (above - value) / len(above)
    return _around(value, influences, shoppers)


def _around(value: float, influences: np.ndarray, shoppers: np.ndarray) -> Figure:
    """The bootstrap of a statistic's linear part, which spares working it out again for each resample."""
    by_shopper = np.bincount(np.unique(shoppers, return_inverse=True)[1], influences)
    return Figure(float(value), *bootstrap_interval(value + len(by_shopper) * by_shopper)[1:])
