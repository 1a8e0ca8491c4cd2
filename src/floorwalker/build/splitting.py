"""From the shop's files to a log: read whole if it is small, and otherwise dealt out into parts by shopper."""

import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from floorwalker.build.log import Log
from floorwalker.build.partitioned import Partitioned
from floorwalker.build.progress import Progress, tracked
from floorwalker.build.routes import EVENT_OWNER, PAGE_OWNER, Routes, ties_in
from floorwalker.build.scratch import new_folder, scan, write
from floorwalker.build.workers import Workers
from floorwalker.data import events, pages
from floorwalker.data.activity import Activity
from floorwalker.data.catalog import item_names
from floorwalker.data.numbering import count_products, distinct, numbered, owners_of

PART_EVENTS = 2_000_000  # A task on a part of this size takes about 1 GB.
LEAST_PART_EVENTS = 20_000  # Fewer are not worth a task, though a worker be idle.
PAGE_EVENTS = 20  # what a shown page is taken to amount to
_COLUMNS = {"events": events.COLUMNS, "pages": pages.COLUMNS}
_UNUSED = "event_id", "quantity", "price", "filters", "rewritten"


class Source(NamedTuple):
    """A Parquet file that stays as it is until the build ends."""

    table: str  # "events" or "pages"
    path: Path
    rows: int

    @property
    def n_events(self) -> int:
        return self.rows * (PAGE_EVENTS if self.table == "pages" else 1)


def read_log(
    catalog: pl.DataFrame,
    sources: Sequence[Source],
    scratch: Path,
    workers: Workers,
    progress: Progress,
    part_events: int | None = None,
) -> Log:
    size = part_events or PART_EVENTS
    n_events = sum(source.n_events for source in sources)
    n_parts = max(-(-n_events // size), min(workers.count, n_events // LEAST_PART_EVENTS))
    if n_parts <= 1:
        tables = ([source.path for source in sources if source.table == table] for table in _COLUMNS)
        return Activity.of(catalog, _events(*tables))

    batches, folder = list(enumerate(_batches(sources, size))), new_folder(scratch, "pieces")
    has_senders = max(workers.map(partial(_survey, folder), tracked(batches, "Finding shoppers", progress)))
    found = {name: [folder / f"{name}-{number}" for number, _ in batches] for name in ("user", "visitor", "ties")}
    for name in "user", "visitor":
        write(scan(found[name]).unique().collect(engine="streaming").sort(name), folder / name)
    write(item_names(catalog), folder / "names")
    deal = partial(_deal, folder, Routes.of(scan(found["ties"]), n_parts))
    pieces: list[list[tuple[str, Path]]] = [[] for _ in range(n_parts)]
    for dealt in workers.map(deal, tracked(batches, "Sorting events by shopper", progress)):
        for part, table, path in dealt:
            pieces[part].append((table, path))

    kept = new_folder(scratch, "events")
    files = [kept / str(part) for part in range(n_parts)]
    parts = tracked(list(zip(pieces, files, strict=True)), "Numbering events", progress)
    list(workers.map(partial(_assemble, folder, has_senders), parts))
    owners = owners_of(*(scan(folder / name).collect().to_series() for name in ("user", "visitor")))
    shutil.rmtree(folder)
    return Partitioned(files, owners, count_products(catalog), scratch, workers)


def _events(event_files: list[Path], page_files: list[Path]) -> pl.DataFrame:
    tables = zip((event_files, page_files), _COLUMNS.values(), strict=True)
    scans = (scan(files) if files else pl.LazyFrame(schema=columns) for files, columns in tables)
    return pages.with_pages(*(rows.drop(_UNUSED, strict=False) for rows in scans)).collect()


def _batches(sources: Sequence[Source], size: int) -> Iterator[list[Source]]:
    """Files of one table, in order, about a part's worth at a time."""
    batch: list[Source] = []
    for source in sources:
        if batch and (source.table != batch[0].table or sum(each.n_events for each in (*batch, source)) > size):
            yield batch
            batch = []
        batch.append(source)
    yield batch


def _opened(batch: list[Source]) -> tuple[pl.LazyFrame, pl.Expr]:
    return scan([source.path for source in batch]), PAGE_OWNER if batch[0].table == "pages" else EVENT_OWNER


def _survey(folder: Path, batch: tuple[int, list[Source]]) -> bool:
    """Note who is in these files and what ties them. Says whether the public sent any of it."""
    lazy, owner = _opened(batch[1])
    rows = lazy.select("user", "visitor", "search_id", "sender").collect()
    for name in "user", "visitor":
        write(distinct(rows[name]).to_frame(), folder / f"{name}-{batch[0]}")
    write(ties_in(rows, owner), folder / f"ties-{batch[0]}")
    return rows["sender"].count() > 0


def _deal(folder: Path, routes: Routes, batch: tuple[int, list[Source]]) -> list[tuple[int, str, Path]]:
    lazy, owner = _opened(batch[1])
    rows = lazy.drop(_UNUSED, strict=False).collect().with_columns(part=routes.part(owner))
    dealt = []
    for (part,), piece in rows.partition_by("part", as_dict=True, include_key=False).items():
        write(piece, path := folder / f"piece-{batch[0]}-{part}")
        dealt.append((part, batch[1][0].table, path))
    return dealt


def _assemble(folder: Path, has_senders: bool, part: tuple[list[tuple[str, Path]], Path]) -> None:
    pieces, file = part
    rows = _events(*([path for its, path in pieces if its == table] for table in _COLUMNS))
    names, users, visitors = (scan(folder / name).collect() for name in ("names", "user", "visitor"))
    write(numbered(rows, names, users.to_series(), visitors.to_series(), has_senders), file)
