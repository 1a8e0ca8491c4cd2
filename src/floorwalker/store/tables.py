"""The shop's catalog, events and shown pages as Parquet files, and the folding of the change log into them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, time, timedelta
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from floorwalker.data.catalog import COLUMNS as CATALOG_COLUMNS
from floorwalker.data.changes import Event, Page, ProductChange
from floorwalker.data.clock import micros, wall_clock
from floorwalker.data.errors import ShopError
from floorwalker.data.history import DAY
from floorwalker.store import identities, parts
from floorwalker.store.database import Busy
from floorwalker.store.files import link, new_name
from floorwalker.store.folder import Folder
from floorwalker.store.intake import EVENTS, PAGES, Counts, Intake, Kind
from floorwalker.store.manifest import Manifest, Part, crowded
from floorwalker.store.products import changed

FOLDED_AT_ONCE = 20_000  # positions of the log
_ALIASES = dict.fromkeys(["item", "title", "name"], pl.String)


@contextmanager
def open_tables(folder: Folder, blocking: bool = True) -> Iterator[Tables]:
    """The tables, up to date with the log. What is done to them takes effect all together, or not at all."""
    with folder.writing(blocking) as manifest:
        tables = Tables(folder, manifest)
        tables.fold()
        yield tables
        tables.commit()


def read_tables[T](folder: Folder, read: Callable[[Tables], T], fold: bool = True) -> T:
    """Read without holding up a writer or waiting for one. With `fold`, all that the log has so far is included."""
    is_behind = fold and not _try_folding(folder)
    while True:
        edition, manifest = folder.log.edition()
        try:
            tables = _WithLog(folder, manifest) if is_behind else Tables(folder, manifest)
            if not is_behind or folder.log.edition()[0] == edition:  # else the writer may have trimmed the log
                with folder.disk():
                    return read(tables)
        except ShopError, pl.exceptions.PolarsError:
            if folder.log.edition()[0] == edition:  # else a file was replaced under the reader
                raise


def _try_folding(folder: Folder) -> bool:
    with suppress(Busy), open_tables(folder, blocking=False):
        return True
    return False


def current_catalog(folder: Folder) -> tuple[pl.DataFrame, int]:
    """The catalog with every product change so far, and the position in the log that it reaches."""

    def read(tables: Tables) -> tuple[pl.DataFrame, int]:
        last = folder.log.last()
        catalog = tables.changed_catalog(last)
        if folder.log.manifest().catalog != tables.manifest.catalog:
            raise ShopError("The catalog was replaced")
        return tables.catalog() if catalog is None else catalog, last

    return read_tables(folder, read, fold=False)


def stored_columns(folder: Folder) -> list[str]:
    """The catalog's columns."""
    return read_tables(folder, lambda tables: tables.scan_catalog().collect_schema().names(), fold=False)


class Tables:
    def __init__(self, folder: Folder, manifest: Manifest) -> None:
        self._folder, self.manifest, self._committed = folder, manifest, manifest

    def catalog(self) -> pl.DataFrame:
        return self.scan_catalog().collect()

    def scan_catalog(self) -> pl.LazyFrame:
        return parts.scan(self._folder, [self.manifest.catalog] if self.manifest.catalog else [], CATALOG_COLUMNS)

    def aliases(self) -> pl.DataFrame:
        return parts.scan(self._folder, [self.manifest.aliases] if self.manifest.aliases else [], _ALIASES).collect()

    def events(self) -> pl.LazyFrame:
        return parts.scan(self._folder, self.manifest.events, EVENTS.columns)

    def pages(self) -> pl.LazyFrame:
        return parts.scan(self._folder, self.manifest.pages, PAGES.columns)

    def by_file(self, kind: Kind) -> list[pl.LazyFrame]:
        return [parts.scan(self._folder, [part]) for part in self._parts(kind)] or [pl.LazyFrame(schema=kind.columns)]

    def items(self) -> pl.DataFrame:
        """(`item`, `len`): how many events name each."""
        return self.events().drop_nulls("item").group_by("item").len().collect(engine="streaming")

    def linked(self, scratch: Path) -> list[tuple[str, Path, int]]:
        """The table, path and rows of each file of events and pages, as links that outlast any writer."""
        files = []
        for kind in (EVENTS, PAGES):
            for part in self._parts(kind):
                link(parts.checked(self._folder, part), path := scratch / new_name())
                files.append((kind.name, path, part.rows))
        return files

    def put_catalog(self, catalog: pl.DataFrame) -> None:
        self.manifest = replace(self.manifest, catalog=parts.write_rows(self._folder, catalog, dated=False))

    def put_aliases(self, aliases: pl.DataFrame) -> None:
        self.manifest = replace(self.manifest, aliases=parts.write_rows(self._folder, aliases, dated=False))

    def add_events(self, batches: Iterable[pl.DataFrame]) -> Counts:
        """Store the events that are new, and neither expired nor an erased shopper's."""
        return self._add(EVENTS, batches, self.horizon())

    def add_pages(self, batches: Iterable[pl.DataFrame]) -> Counts:
        return self._add(PAGES, batches, self.horizon())

    def fold(self) -> None:
        if (last := self._folder.log.last()) > self.manifest.folded:
            for kind, entry in ((EVENTS, Event), (PAGES, Page)):
                self._add(kind, self._logged(kind, entry, last), self.manifest.horizon)
            if (catalog := self.changed_catalog(last)) is not None:
                self.put_catalog(catalog)
            self.manifest = replace(self.manifest, folded=last)

    def changed_catalog(self, until: int) -> pl.DataFrame | None:
        """The catalog with the changes that are not folded yet, if there are any."""
        changes = self._folder.log.read(self.manifest.folded, until, [ProductChange])
        return changed(self.catalog(), [change for _, change in changes]) if changes else None

    def horizon(self) -> datetime:
        """The midnight `retention_days` before the newest event or page. It is never later than by the clock."""
        days = self._folder.settings().retention_days
        newest = max(
            (part.newest for part in (*self.manifest.events, *self.manifest.pages) if part.newest), default=None
        )
        if days is None or newest is None:
            return datetime.min
        return datetime.combine(min(newest, wall_clock()) - timedelta(days), time())

    def expire(self, horizon: datetime) -> None:
        """Remove what is older. Its identities go too, so that it can be imported again if the horizon goes back."""
        self.manifest = replace(self.manifest, horizon=horizon)
        self.remove(pl.col("time") < horizon, lambda part: part.oldest is not None and part.oldest < horizon)
        if old := [part for part in self.manifest.identities if part.oldest and part.oldest < horizon]:
            self._merge_identities(old, first_day=micros(horizon) // DAY)

    def remove(self, unwanted: pl.Expr, may_have: Callable[[Part], bool] = lambda _: True) -> int:
        """Remove events and pages, a file at a time, and say how many."""
        removed = 0
        for kind in (EVENTS, PAGES):
            for part in filter(may_have, self._parts(kind)):
                rows = parts.scan(self._folder, [part])
                if count := rows.select(unwanted.sum()).collect().item():
                    self._rewrite(kind, [part], rows.filter(~unwanted).collect())
                    removed += count
        return removed

    def commit(self) -> None:
        if self.manifest != self._committed:
            self.switch(self._folder.log.commit)

    def switch(self, write: Callable[[Manifest], None]) -> None:
        """Switch to these tables, by a transaction that must `write` their manifest."""
        self._compact()
        new = set(self.manifest.tables()) - set(self._committed.tables())
        self._folder.keep(*(self._folder.tables / part.name for part in new))
        write(self.manifest)
        before, self._committed = self._committed, self.manifest
        self._folder.log.trim(before.folded, self.manifest.folded)

    def _add(self, kind: Kind, batches: Iterable[pl.DataFrame], horizon: datetime) -> Counts:
        intake = Intake(self._folder, self.manifest, kind)
        files, known = intake.take(batches, horizon)
        grown = {kind.name: (*self._parts(kind), *files), "identities": self.manifest.identities + known}
        self.manifest = replace(self.manifest, **grown)
        return intake.counts

    def _logged(self, kind: Kind, entry: type, last: int) -> Iterator[pl.DataFrame]:
        log = self._folder.log
        for after in range(self.manifest.folded, last, FOLDED_AT_ONCE):
            if lines := log.read_lines(after, min(after + FOLDED_AT_ONCE, last), entry):
                try:
                    yield pl.read_ndjson(lines, schema=kind.columns)
                except pl.exceptions.ComputeError:
                    raise ShopError(f"{log.database.name} is damaged. Restore a backup") from None

    def _compact(self) -> None:
        for kind in (EVENTS, PAGES):
            while small := crowded(self._parts(kind), kind.full / 2):
                self._rewrite(kind, small, parts.scan(self._folder, small).collect())
        while small := crowded(self.manifest.identities, math.inf):
            self._merge_identities(small)

    def _rewrite(self, kind: Kind, old: Sequence[Part], rows: pl.DataFrame) -> None:
        """Put the rows where the first of the `old` parts is, and drop those."""
        files = self._parts(kind)
        place, new = files.index(old[0]), [parts.write_rows(self._folder, rows)] if rows.height else []
        later = [part for part in files[place:] if part not in old]
        self.manifest = replace(self.manifest, **{kind.name: (*files[:place], *new, *later)})

    def _merge_identities(self, old: Sequence[Part], first_day: float = -math.inf) -> None:
        ranges = identities.by_range([parts.checked(self._folder, part) for part in old], sum(p.rows for p in old))
        new = parts.write_identities(self._folder, (found[found["day"] >= first_day] for found in ranges))
        others = [part for part in self.manifest.identities if part not in old]
        self.manifest = replace(self.manifest, identities=(*others, *new))

    def _parts(self, kind: Kind) -> tuple[Part, ...]:
        return getattr(self.manifest, kind.name)


class _WithLog(Tables):
    """For reading while someone else writes: the events and pages that are not folded yet are held in memory."""

    def __init__(self, folder: Folder, manifest: Manifest) -> None:
        super().__init__(folder, manifest)
        last = folder.log.last()
        self._events, self._pages = [*self._logged(EVENTS, Event, last)], [*self._logged(PAGES, Page, last)]

    def events(self) -> pl.LazyFrame:
        return pl.concat([super().events(), *(rows.lazy() for rows in self._events)])

    def pages(self) -> pl.LazyFrame:
        return pl.concat([super().pages(), *(rows.lazy() for rows in self._pages)])

    def linked(self, scratch: Path) -> list[tuple[str, Path, int]]:
        files = super().linked(scratch)
        for kind, logged in (EVENTS, self._events), (PAGES, self._pages):
            for rows in logged:
                rows.write_parquet(path := scratch / new_name())
                files.append((kind.name, path, rows.height))
        return files
