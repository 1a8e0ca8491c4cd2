"""Take rows into a table, without repeats, in memory that grows with neither them nor the table.

Rows are written as they come, each file with its identities in order. Merging those finds the repeats, and only the
files that have some are written again.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from floorwalker.data import events, pages
from floorwalker.store import erasures, identities, parts
from floorwalker.store.files import new_name
from floorwalker.store.folder import Folder
from floorwalker.store.identities import CONTENT, RECORD, identity
from floorwalker.store.manifest import Manifest, Part

_PLACED = np.dtype([*RECORD.descr, ("file", "<u4"), ("row", "<u4")])
_RECORD_FIELDS: Any = ["high", "low", "day"]
_HASHED_AT_ONCE = 20_000  # rows, as Python objects


@dataclass
class Counts:
    added: int = 0
    repeated: int = 0
    erased: int = 0
    expired: int = 0


@dataclass(frozen=True)
class Kind:
    name: str  # in the manifest
    columns: dict[str, pl.DataType]
    full: int  # rows in a file, which is the most that is held in memory
    identify: Callable[[pl.DataFrame], Iterable[object]]


def _identify_events(rows: pl.DataFrame) -> Iterable[object]:
    ids = rows["event_id"].to_list()
    contents = _values(rows.filter(pl.col("event_id").is_null()).select(CONTENT))
    return [next(contents) if id_ is None else id_ for id_ in ids]


def _identify_pages(rows: pl.DataFrame) -> Iterable[object]:
    first = pl.col("shown").list.first().struct.field("item", "position")
    return _values(rows.select("search_id", "time", "user", "visitor", "query", "filters", first))


def _values(rows: pl.DataFrame) -> Iterator[tuple]:
    return zip(*(column.to_physical().to_list() for column in rows), strict=True)


EVENTS = Kind("events", events.COLUMNS, 500_000, _identify_events)
PAGES = Kind("pages", pages.COLUMNS, 50_000, _identify_pages)


class Intake:
    def __init__(self, folder: Folder, manifest: Manifest, kind: Kind) -> None:
        self._folder, self._stored, self._kind = folder, manifest.identities, kind
        self._scratch = folder.tables / new_name()  # it is pruned with all else that the manifest does not name
        self._files: list[Part] = []
        self.counts = Counts()

    def take(self, batches: Iterable[pl.DataFrame], horizon: datetime) -> tuple[list[Part], tuple[Part, ...]]:
        """The files of the new rows, and of their identities."""
        erased = self._folder.log.erased()
        for rows in _regrouped(batches, self._kind):
            kept = without_erased(rows, erased)
            recent = kept.filter(pl.col("time") >= horizon)
            self.counts.erased += rows.height - kept.height
            self.counts.expired += kept.height - recent.height
            if recent.height:
                self._spill(recent)
            del rows, kept, recent  # before the next are read
        if not self._files:
            return [], ()
        known = parts.write_identities(self._folder, self._new_identities())
        files = [part for number in range(len(self._files)) if (part := self._without_repeats(number))]
        self.counts.added = sum(part.rows for part in files)
        return files, known

    def _spill(self, rows: pl.DataFrame) -> None:
        digests = (b"".join(map(identity, self._kind.identify(some))) for some in rows.iter_slices(_HASHED_AT_ONCE))
        placed: np.ndarray = np.empty(rows.height, _PLACED)
        placed[_RECORD_FIELDS] = identities.records(digests, rows["time"].to_physical().to_numpy())
        placed["file"], placed["row"] = len(self._files), np.arange(rows.height)
        self._scratch.mkdir(parents=True, exist_ok=True)
        self._note(len(self._files), "identities").write_bytes(placed[identities.order(placed)].data)
        self._files.append(parts.write_rows(self._folder, rows))

    def _new_identities(self) -> Iterator[np.ndarray]:
        """In order. The rows of the others are noted beside their files."""
        runs = [self._note(number, "identities") for number in range(len(self._files))]
        stored = [parts.checked(self._folder, part) for part in self._stored]
        for placed in identities.by_range(runs, sum(part.rows for part in (*self._files, *self._stored)), _PLACED):
            is_repeat = identities.repeats(placed)
            for path in stored:
                is_repeat |= identities.holds(identities.mapped(path), placed)
            repeats = pl.DataFrame({name: placed[name][is_repeat] for name in ("file", "row")})
            self.counts.repeated += repeats.height
            for (number,), theirs in repeats.group_by("file"):
                with self._note(number, "repeats").open("ab") as file:
                    file.write(theirs["row"].to_numpy().data)
            yield placed[_RECORD_FIELDS][~is_repeat].astype(RECORD)

    def _without_repeats(self, number: int) -> Part | None:
        part, note = self._files[number], self._note(number, "repeats")
        if not note.exists():
            return part
        is_new = np.ones(part.rows, bool)
        is_new[np.fromfile(note, np.uint32)] = False
        rows = parts.scan(self._folder, [part]).collect().filter(is_new) if is_new.any() else None
        (self._folder.tables / part.name).unlink()
        return None if rows is None else parts.write_rows(self._folder, rows)

    def _note(self, number: int, name: str) -> Path:
        return self._scratch / f"{number}.{name}"


def without_erased(rows: pl.DataFrame, erased: Mapping[str, datetime]) -> pl.DataFrame:
    """Leave out what erased shoppers did before their erasure, so that an old file cannot bring them back."""
    if not erased:
        return rows

    def is_erased(column: str, digest_of: Callable[[str], str]) -> pl.Expr:
        ids = rows[column].drop_nulls().unique().to_list()
        until = {id_: time for id_ in ids if (time := erased.get(digest_of(id_)))}
        times = pl.col(column).replace_strict(until, default=None, return_dtype=rows.schema["time"])
        return (pl.col("time") <= times).fill_null(False)

    as_visitor = pl.col("user").is_null() & is_erased("visitor", erasures.of_visitor)
    return rows.filter(~(is_erased("user", erasures.of_user) | as_visitor | is_erased("visitor", erasures.of_browser)))


def _regrouped(batches: Iterable[pl.DataFrame], kind: Kind) -> Iterator[pl.DataFrame]:
    """A file's worth at a time."""
    waiting: list[pl.DataFrame] = []
    room = kind.full
    for batch in batches:
        batch = batch.select(*kind.columns).cast(pl.Schema(kind.columns))
        while batch.height >= room:
            waiting.append(batch.head(room))
            yield pl.concat(waiting)
            waiting, batch, room = [], batch.slice(room), kind.full
        if batch.height:
            waiting.append(batch)
            room -= batch.height
    if waiting:
        yield pl.concat(waiting)
