"""Scores for rankings and classifiers, and intervals around their means. Pure functions of arrays."""

from floorwalker.metrics.intervals import Interval, bootstrap_interval
from floorwalker.metrics.ranking import dcg, err, mrr, ndcg, stop_chance
from floorwalker.metrics.separation import auc, gauc, group_aucs

__all__ = ["Interval", "auc", "bootstrap_interval", "dcg", "err", "gauc", "group_aucs", "mrr", "ndcg", "stop_chance"]
