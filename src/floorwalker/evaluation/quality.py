"""Ranking metrics for each ranker, on all the tested searches and on segments of them."""

from collections.abc import Container, Iterator

import numpy as np

from floorwalker.build.replay import debiased
from floorwalker.data.evaluation import ALL, FREQUENT, Quality
from floorwalker.data.ids import UNKNOWN
from floorwalker.evaluation.figures import auc_figure, ratio_figure
from floorwalker.evaluation.trial import Tested
from floorwalker.metrics import err, group_aucs, ndcg, stop_chance
from floorwalker.search.kernels import TIER_GAP

TOP = 10


def qualities(
    tested: Tested, converted: np.ndarray, examination: np.ndarray, only: Container[str] | None = None
) -> Iterator[Quality]:
    """For every segment that has a choice, or `only` for these."""
    missed, shoppers = tested.searches["missed"].to_numpy(), tested.searches["chooser"].to_numpy()
    gains, weights = debiased(tested.gains, examination.take(tested.positions, mode="clip"), missed)
    metrics = {name: _per_search(tested, scores, gains, missed) for name, scores in tested.scores.items()}
    for segment, within in _segments(tested).items():
        rows = within[:, None] & (tested.products != UNKNOWN)
        labels, owners, counted = converted[rows], shoppers[rows.nonzero()[0]], weights * within
        if not counted.any() or (only and segment not in only):
            continue
        for name, (ndcgs, errs, mrrs) in metrics.items():
            scores, lifts = tested.scores[name][rows], ndcgs - metrics["untrained"][0]
            aucs, sizes = group_aucs(labels, scores, owners)
            yield Quality(
                name,
                segment,
                searches=int(np.count_nonzero(counted)),
                ndcg=ratio_figure(ndcgs * counted, counted, shoppers),
                lift=ratio_figure(lifts * counted, counted, shoppers),
                err=ratio_figure(errs * counted, counted, shoppers),
                mrr=ratio_figure(mrrs * counted, counted, shoppers),
                auc=auc_figure(labels, scores, owners),
                gauc=ratio_figure(aucs * sizes, sizes, np.arange(len(sizes))),
            )


def _per_search(tested: Tested, scores: np.ndarray, gains: np.ndarray, missed: np.ndarray) -> list[np.ndarray]:
    """NDCG, ERR and the reciprocal rank, of the order that would be served."""
    keys = np.where(tested.products == UNKNOWN, -np.inf, scores - TIER_GAP * tested.tiers.astype(float))
    # Ties go by product number. The logged order would bring the position bias back in.
    order = np.lexsort([tested.products, -keys])
    grades = np.take_along_axis(tested.gains, order, 1)
    judged = np.hstack([gains, (np.arange(TOP) < missed[:, None]) * max(1, tested.gains.max())])
    return [ndcg(np.take_along_axis(gains, order, 1), TOP, judged), err(stop_chance(grades, 2), TOP), err(grades > 0)]


def _segments(tested: Tested) -> dict[str, np.ndarray]:
    volumes, is_new = tested.searches["volume"].fill_null(0).to_numpy(), tested.searches["last"].to_numpy() == UNKNOWN
    return {
        ALL: np.ones(len(volumes), bool),
        "frequent queries": volumes >= FREQUENT,
        "rare queries": (volumes > 0) & (volumes < FREQUENT),
        "unseen queries": volumes == 0,
        "new shoppers": is_new,
        "returning shoppers": ~is_new,
    }
