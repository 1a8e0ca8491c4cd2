import numpy as np
import pytest

from floorwalker.evaluation.figures import auc_figure, ratio_figure
from floorwalker.metrics import auc


def by_resampling(statistic, shoppers, rng):
    """The plain bootstrap: draw shoppers, and work the statistic out again."""
    rows = [np.flatnonzero(shoppers == shopper) for shopper in np.unique(shoppers)]
    draws = (np.concatenate([rows[n] for n in rng.integers(len(rows), size=len(rows))]) for _ in range(400))
    return np.quantile([statistic(drawn) for drawn in draws], [0.025, 0.975])


@pytest.fixture
def sample():
    """Rows whose scores and labels depend much on whose they are."""
    rng = np.random.default_rng(0)
    shoppers = rng.integers(150, size=3000)
    keenness = rng.normal(size=150)[shoppers]
    labels = rng.random(3000) < 1 / (1 + np.exp(1.5 - 1.5 * keenness))
    return labels, (labels + rng.normal(size=150)[shoppers] + rng.normal(size=3000)).round(1), shoppers, rng


def test_a_ratios_interval_is_that_of_the_plain_bootstrap(sample):
    labels, _, shoppers, rng = sample
    figure = ratio_figure(labels, np.ones(3000), shoppers)
    assert figure.value == pytest.approx(labels.mean())
    expected = by_resampling(lambda rows: labels[rows].mean(), shoppers, rng)
    assert [figure.low, figure.high] == pytest.approx(expected, abs=0.008)
    assert figure.high - figure.low > 2 * 2 * 1.96 * labels.std() / 3000**0.5  # twice what independent rows give


def test_so_is_an_aucs(sample):
    labels, scores, shoppers, rng = sample
    figure = auc_figure(labels, scores, shoppers)
    expected = by_resampling(lambda rows: auc(labels[rows], scores[rows]), shoppers, rng)
    assert [figure.low, figure.high] == pytest.approx(expected, abs=0.008)


def test_what_the_log_cannot_tell_is_left_blank():
    nothing, one = np.zeros(3), np.arange(3)
    assert ratio_figure(nothing, nothing, one).text() == auc_figure(nothing > 0, nothing, one).text() == ""
