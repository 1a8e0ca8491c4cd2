"""Store events as they happen."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

from floorwalker.data.changes import Event, digest
from floorwalker.data.errors import InputError
from floorwalker.data.events import IDENTITY, clean_live_events
from floorwalker.data.imports import EventsReport
from floorwalker.data.table import Table
from floorwalker.store.folder import Folder
from floorwalker.store.tables import without_erased

MAX_BATCH = 100_000  # live changes at once; more are an import
Records = Iterable[Mapping[str, Any]]
Served = Callable[[set[str]], set[str]]  # keeps the names that the snapshot knows


def record(folder: Folder, events: Records, served: Served) -> EventsReport:
    table = Table.of_records(batch_of(events, "events"), "events")
    if table.frame.is_empty():
        return EventsReport(0, 0)
    given = clean_live_events(table)
    kept = without_erased(folder, given).with_columns(IDENTITY)
    distinct: dict[str, Event] = {}
    for row in kept.iter_rows(named=True):
        distinct.setdefault(digest(row.pop("identity")), Event(**row))
    added = folder.log.append_new(distinct)
    items = [event.item for event in added if event.item]
    known = served(set(items))
    unmatched = sum(item not in known for item in items)
    return EventsReport(len(added), kept.height - len(added), given.height - kept.height, unmatched)


def batch_of(records: Records, name: str) -> list[Mapping[str, Any]]:
    if not isinstance(records, Iterable):
        raise InputError(f"{name}: expected a list of objects")
    if len(batch := list(islice(records, MAX_BATCH + 1))) > MAX_BATCH:
        raise InputError(f"{name}: at most {MAX_BATCH:,} at once. Import a file for more")
    return batch
