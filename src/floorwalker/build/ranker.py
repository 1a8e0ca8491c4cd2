"""Train NAM on replayed searches, and serve it only if it beats the untrained ranking on the latest ones."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from floorwalker.build.progress import Progress, tracked
from floorwalker.build.replay import Replayed, replay
from floorwalker.data import arrays
from floorwalker.metrics import ndcg
from floorwalker.nam import Items, Nam, Ranker, Rows
from floorwalker.search.rank import rank, untrained
from floorwalker.search.snapshot import Snapshot
from floorwalker.search.view import View

LEAST_SEARCHES = 300  # with a click or a purchase, in the window that trains and tests the ranker
HELD_OUT, MOST_HELD_OUT = 0.1, 3000  # once to stop training, and once more to judge the result
PARTITION = 2000  # searches


class Verdict(NamedTuple):
    ranker: Ranker | None
    reason: str
    validation: dict[str, float]


def train_ranker(earlier: Snapshot, searches: pl.DataFrame, scratch: Path, progress: Progress) -> Verdict:
    """`searches` are replayable, and all come after the events that `earlier` learned from."""
    held = min(int(HELD_OUT * searches.height), MOST_HELD_OUT)
    training, stopping, judging = searches[: -2 * held], searches[-2 * held : -held], searches[-held:]
    view = View(earlier)
    partitions = write_rows(view, training, scratch, progress)
    validation = _rows(view, stopping, None)
    if not partitions or validation is None:
        return Verdict(None, "Retrieval finds almost none of the products that shoppers chose.", {})

    items = Items(earlier.products.brands, earlier.products.categories)
    ranker = Nam().fit_rows(
        partitions, validation, items, len(earlier.histories.owners),
        on_step=lambda done, total: progress("Training NAM", done, total),
    )  # fmt: skip
    progress("Checking NAM on the latest searches", 0, 1)
    scores = [
        _ndcgs(search)
        for search in replay(View(replace(earlier, ranker=ranker)), judging)
        if search.gains.any() or search.missed
    ]
    if not scores:
        return Verdict(None, "Nothing was chosen in the latest searches, so NAM could not be checked.", {})
    nam, text = np.mean(scores, axis=0).tolist()
    outcome = "beat" if nam > text else "did not beat"
    figures = f"NDCG@10 {nam:.3f} against {text:.3f}"
    reason = f"NAM {outcome} the untrained ranking on the latest {len(scores):,} searches: {figures}."
    return Verdict(ranker if nam > text else None, reason, {"nam": nam, "text": text})


def write_rows(view: View, searches: pl.DataFrame, folder: Path, progress: Progress) -> list[Rows]:
    """Training rows, written in partitions and mapped back, so that they need not fit in memory."""
    partitions = []
    for start in tracked(range(0, searches.height, PARTITION), "Replaying past searches", progress):
        if (rows := _rows(view, searches[start : start + PARTITION], np.random.default_rng(start))) is not None:
            arrays.save(rows, folder / f"part-{start}")
            partitions.append(arrays.load(Rows, folder / f"part-{start}"))
    return partitions


def _rows(view: View, searches: pl.DataFrame, rng: np.random.Generator | None) -> Rows | None:
    # A page that was shown teaches even if nothing on it was chosen. Retrieved candidates do not.
    rows = [search.row(rng) for search in replay(view, searches) if search.shown or search.gains.any()]
    return Rows.stack(rows) if rows else None


def _ndcgs(search: Replayed) -> list[float]:
    judged = np.concatenate([search.gains, np.ones(search.missed)])
    rankings = (order(search.matches, search.candidates, search.profile, 10) for order in (rank, untrained))
    return [float(ndcg(search.gains[ranking.places], 10, judged)) for ranking in rankings]
