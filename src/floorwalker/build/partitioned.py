"""A log too large to hold: a file of numbered events for each part, which workers join up and count."""

import shutil
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import polars as pl

from floorwalker.build.capping import trusted_files
from floorwalker.build.log import Part
from floorwalker.build.scratch import new_folder, scan, write
from floorwalker.build.workers import Workers
from floorwalker.data.activity import Activity
from floorwalker.data.history import FOREVER, Histories
from floorwalker.data.ids import IdMap
from floorwalker.data.numbering import histories_of, logins_of

_NOBODY = IdMap.of([])  # a part has no use for the owners' names


@dataclass(frozen=True)
class Joined:
    """A part's `Activity`, as far as counts need it. It is joined up once, and read for each count."""

    stem: Path
    unattributed: int

    @property
    def actions(self) -> pl.DataFrame:
        return scan(self.stem.with_suffix(".actions")).collect()

    @property
    def searches(self) -> pl.DataFrame:
        return scan(self.stem.with_suffix(".searches")).collect()

    @property
    def outcomes(self) -> pl.DataFrame:
        return scan(self.stem.with_suffix(".outcomes")).collect()


@dataclass(frozen=True)
class Partitioned:
    """Its methods are those of `Activity`."""

    files: list[Path]
    owners: IdMap
    n_products: int
    scratch: Path
    workers: Workers
    until: int = FOREVER
    latest: int = 0

    def trusted(self) -> Partitioned:
        files = list(self.workers.map(partial(_without_bots, new_folder(self.scratch, "people")), self.files))
        if "sender" in scan(files[0]).collect_schema():
            files = trusted_files(files, self.scratch, self.workers)
        return self if files == self.files else replace(self, files=files, latest=self.now)

    def activities(self) -> Iterator[Activity]:
        """Each part with all of its events, one at a time and in this process."""
        return (_activity(self.until, file) for file in self.files)

    def before(self, time: int) -> Partitioned:
        return replace(self, until=min(time, self.until), latest=0)

    @property
    def n_events(self) -> int:
        return self._extent[0]

    @property
    def now(self) -> int:
        return max(self.latest, self._extent[1])

    def histories(self) -> Histories:
        actions, logins = map(pl.concat, zip(*self.workers.map(partial(_own, self.until), self.files), strict=True))
        return histories_of(actions, logins_of(logins.sort("time", maintain_order=True)), self.owners)

    def map[R](self, count: Callable[[Part], R]) -> Iterator[R]:
        yield from self.workers.map(count, self._parts)  # as a generator, it keeps this log and its files alive

    @cached_property
    def _extent(self) -> tuple[int, int]:
        counts, times = zip(*self.workers.map(partial(_extent, self.until), self.files), strict=True)
        return sum(counts), max(times)

    @cached_property
    def _parts(self) -> list[Joined]:
        folder = new_folder(self.scratch, "joined")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return list(self.workers.map(partial(_join, self.until, folder), self.files))


def _activity(until: int, file: Path) -> Activity:
    return Activity(scan(file).filter(pl.col("time") < until).collect(), _NOBODY, 0)


def _without_bots(folder: Path, file: Path) -> Path:
    activity = _activity(FOREVER, file)
    if (people := activity.without_bots()) is activity:
        return file
    write(people.events, folder / file.name)
    return folder / file.name


def _extent(until: int, file: Path) -> tuple[int, int]:
    return scan(file).filter(pl.col("time") < until).select(pl.len(), pl.max("time").fill_null(0)).collect().row(0)


def _own(until: int, file: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    activity = _activity(until, file)
    return activity.actions.select("owner", "product", "strength", "rating", "time"), activity.links


def _join(until: int, folder: Path, file: Path) -> Joined:
    activity, stem = _activity(until, file), folder / file.name
    write(activity.actions.drop("search_id", "query"), stem.with_suffix(".actions"))
    write(activity.searches, stem.with_suffix(".searches"))
    write(activity.outcomes, stem.with_suffix(".outcomes"))
    return Joined(stem, activity.unattributed)
