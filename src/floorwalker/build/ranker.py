"""Train NAM, and serve it only if it beats the untrained ranking on the latest searches."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from floorwalker.build.lessons import Lessons
from floorwalker.build.progress import Progress
from floorwalker.build.replay import Replayed, replay
from floorwalker.metrics import ndcg
from floorwalker.nam import Items, Nam, Ranker
from floorwalker.search.rank import rank, untrained
from floorwalker.search.view import View


class Verdict(NamedTuple):
    ranker: Ranker | None
    reason: str
    validation: dict[str, float]


def train_ranker(lessons: Lessons, model: Nam, progress: Progress, stage: str = "Training NAM") -> Ranker | None:
    if not lessons.partitions or lessons.stopping is None:
        return None
    products, owners = lessons.snapshot.products, lessons.snapshot.histories.owners
    return model.fit_rows(
        lessons.partitions, lessons.stopping, Items(products.brands, products.categories), len(owners),
        on_step=lambda done, total: progress(stage, done, total),
    )  # fmt: skip


def judge_ranker(lessons: Lessons, ranker: Ranker | None) -> Verdict:
    if ranker is None:
        return Verdict(None, "Retrieval finds almost none of the products that shoppers chose.", {})
    searches = replay(View(replace(lessons.snapshot, ranker=ranker)), lessons.judging)
    scores = [_ndcgs(search) for search in searches if search.gains.any() or search.missed]
    if not scores:
        return Verdict(None, "Nothing was chosen in the latest searches, so NAM could not be checked.", {})
    nam, text = np.mean(scores, axis=0).tolist()
    outcome = "beat" if nam > text else "did not beat"
    figures = f"NDCG@10 {nam:.3f} against {text:.3f}"
    reason = f"NAM {outcome} the untrained ranking on the latest {len(scores):,} searches: {figures}."
    return Verdict(ranker if nam > text else None, reason, {"nam": nam, "text": text})


def _ndcgs(search: Replayed) -> list[float]:
    judged = np.concatenate([search.gains, np.ones(search.missed)])
    rankings = (order(search.matches, search.candidates, search.profile, 10) for order in (rank, untrained))
    return [float(ndcg(search.gains[ranking.places], 10, judged)) for ranking in rankings]
