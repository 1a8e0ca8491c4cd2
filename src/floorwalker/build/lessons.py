"""What the ranker learns from: past searches, each replayed with only what was known before it."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from floorwalker.build.learning import recounted
from floorwalker.build.log import Log
from floorwalker.build.progress import Progress, tracked
from floorwalker.build.queries import QueryKeys
from floorwalker.build.replay import replay, shopper_at
from floorwalker.build.scratch import new_folder
from floorwalker.build.workers import HERE, Workers
from floorwalker.data import arrays
from floorwalker.data.ids import UNKNOWN
from floorwalker.nam import Rows
from floorwalker.search.snapshot import Snapshot
from floorwalker.search.view import View

HELD_OUT, MOST_HELD_OUT = 0.1, 2000  # searches: once to stop training, and once more to judge the result
WINDOWS = 8  # A ranker that trained on stale counts would not trust the fresh ones that it is served.
# Each window costs a count of the whole log. In a long one, these searches are a brief spell, and little goes stale.
MOST_RECOUNTED = 40_000_000  # events, over all windows
LEAST_WINDOW = 500  # searches
PARTITION = 2000
LEAST_STRANGERS, STRANGER_EVERY = 0.02, 20  # a share of the searches; and one search in so many


class Lessons(NamedTuple):
    partitions: list[Rows]  # mapped from files, so that they need not fit in memory
    stopping: Rows | None
    snapshot: Snapshot  # as it stood before the searches to judge on
    judging: pl.DataFrame


def prepare_lessons(
    earlier: Snapshot, log: Log, searches: pl.DataFrame, folder: Path, progress: Progress, workers: Workers = HERE
) -> Lessons:
    """`searches` are replayable, and all come after the events that `earlier` learned from."""
    held = min(int(HELD_OUT * searches.height), MOST_HELD_OUT)
    training, stopping, judging = searches[: -2 * held], searches[-2 * held : -held], searches[-held:]
    training = _with_strangers(earlier, training)
    n_windows = min(WINDOWS, max(2, MOST_RECOUNTED // log.n_events))
    windows = list(training.iter_slices(max(LEAST_WINDOW, -(-training.height // n_windows))))
    snapshots = _snapshots(earlier, log, [window["time"][0] for window in (*windows, stopping)], workers)
    paths: list[Path | None] = []
    for window in tracked(windows, "Replaying past searches", progress):
        task = partial(_write_rows, workers.share(next(snapshots), View), folder)
        paths += workers.map(task, enumerate(window.iter_slices(PARTITION), len(paths)))
    partitions, snapshot = [arrays.load(Rows, path) for path in paths if path], next(snapshots)
    return Lessons(partitions, rows_of(View(snapshot), stopping), snapshot, judging)


def _write_rows(view: Callable[[], View], folder: Path, numbered: tuple[int, pl.DataFrame]) -> Path | None:
    number, searches = numbered
    if (rows := rows_of(view(), searches, np.random.default_rng(number))) is None:
        return None
    arrays.save(rows, path := new_folder(folder, "rows"))
    return path


def _with_strangers(snapshot: Snapshot, searches: pl.DataFrame) -> pl.DataFrame:
    """A log of regulars teaches nothing about a first visit, so some of its searches are replayed as by nobody."""
    sample = searches.gather_every(1 + searches.height // 1000).select("user", "visitor", "time").rows()
    if np.mean([shopper_at(snapshot, *who).is_empty for who in sample]) >= LEAST_STRANGERS:
        return searches
    is_kept = pl.int_range(pl.len()) % STRANGER_EVERY > 0
    return searches.with_columns(pl.when(is_kept).then(pl.col("user", "visitor")).otherwise(UNKNOWN))


def _snapshots(earlier: Snapshot, log: Log, times: list[int], workers: Workers) -> Iterator[Snapshot]:
    """The shop as it would have been served from each of these times on. `earlier` is that for the first."""
    keys = QueryKeys(earlier.index, earlier.learned.rewrites, workers)
    yield earlier
    for time in times[1:]:
        yield recounted(earlier, keys, log.before(time))


def rows_of(view: View, searches: pl.DataFrame, rng: np.random.Generator | None = None) -> Rows | None:
    # A page that was shown teaches even if nothing on it was chosen. Retrieved candidates do not.
    rows = [search.row(rng) for search in replay(view, searches) if search.shown or search.gains.any()]
    return Rows.stack(rows) if rows else None
