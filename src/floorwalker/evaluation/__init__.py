"""How well the ranking does on a shop's own log, from a split by time."""

from floorwalker.evaluation.evaluating import evaluate
from floorwalker.evaluation.report import render
from floorwalker.evaluation.trial import Trial

__all__ = ["Trial", "evaluate", "render"]
