"""Train NAM, and serve it only if it beats the untrained ranking on the latest searches."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from floorwalker.build.lessons import Lessons
from floorwalker.build.progress import Progress
from floorwalker.build.replay import Replayed, debiased, replay
from floorwalker.build.workers import HERE, Workers
from floorwalker.data.errors import InputError
from floorwalker.metrics import ndcg
from floorwalker.nam import ENCODERS, Items, Nam, Ranker
from floorwalker.search.rank import rank, untrained
from floorwalker.search.view import View

ABLATIONS: dict[str, dict] = {"no-masks": {"masks": False}, "no-gate": {"gate": False}}


class Verdict(NamedTuple):
    ranker: Ranker | None
    reason: str
    validation: dict[str, float]


def model_named(encoder: str) -> Nam:
    """A baseline, NAM, or NAM without one of its parts."""
    if encoder not in (*ENCODERS, *ABLATIONS):
        raise InputError(f"The encoder {encoder!r} is not one of {', '.join([*ENCODERS, *ABLATIONS])}")
    return Nam(**ABLATIONS.get(encoder, {"encoder": encoder}))


def train_ranker(
    lessons: Lessons, model: Nam, progress: Progress, stage: str = "Training NAM", workers: Workers = HERE
) -> Ranker | None:
    if not lessons.partitions or lessons.stopping is None:
        return None
    products, learned, vectors = lessons.snapshot.products, lessons.snapshot.learned, None
    if factors := learned.factors:
        vectors = np.zeros((len(products), factors.item_vectors.shape[1]), np.float32)
        vectors[learned.factor_products] = factors.item_vectors + factors.history_vectors
    items = Items(products.brands, products.categories, vectors)
    return workers.fit_ranker(
        model, lessons.partitions, lessons.stopping, items, len(lessons.snapshot.histories.owners),
        on_step=lambda done, total: progress(stage, done, total),
    )  # fmt: skip


def judge_ranker(lessons: Lessons, ranker: Ranker | None) -> Verdict:
    if ranker is None:
        return Verdict(None, "Retrieval finds almost none of the products that shoppers chose.", {})
    searches = replay(View(replace(lessons.snapshot, ranker=ranker)), lessons.judging)
    scores = [_ndcgs(search, ranker.examination) for search in searches if search.gains.any() or search.missed]
    if not scores:
        return Verdict(None, "Nothing was chosen in the latest searches, so NAM could not be checked.", {})
    ndcgs, weights = zip(*scores, strict=True)
    nam, text = np.average(ndcgs, axis=0, weights=weights).tolist()
    outcome = "beat" if nam > text else "did not beat"
    figures = f"NDCG@10 {nam:.3f} against {text:.3f}"
    reason = f"NAM {outcome} the untrained ranking on the latest {len(scores):,} searches: {figures}."
    return Verdict(ranker if nam > text else None, reason, {"nam": nam, "text": text})


def _ndcgs(search: Replayed, examination: np.ndarray) -> tuple[list[float], float]:
    """Those of NAM and of the untrained ranking, and the search's weight."""
    gains, weight = debiased(search.gains, examination.take(search.positions, mode="clip"), search.missed)
    judged = np.concatenate([gains, np.ones(search.missed)])
    rankings = (order(search.matches, search.candidates, search.profile, 10) for order in (rank, untrained))
    return [float(ndcg(gains[ranking.places], 10, judged)) for ranking in rankings], float(weight)
