"""Store events as they happen."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

from floorwalker.data.errors import InputError
from floorwalker.data.imports import EventsReport
from floorwalker.data.live import live_events
from floorwalker.store.folder import Folder
from floorwalker.store.live import store_events

MAX_BATCH = 100_000  # live changes at once; more are an import
Records = Iterable[Mapping[str, Any]]
Served = Callable[[set[str]], set[str]]  # keeps the names that the snapshot knows


def record(folder: Folder, events: Records, served: Served) -> EventsReport:
    if not (cleaned := live_events(batch_of(events, "events"))):
        return EventsReport(0, 0)
    added, repeated, erased, expired = store_events(folder, cleaned)
    items = [event.item for event in added if event.item]
    known = served(set(items))
    return EventsReport(len(added), repeated, erased, sum(item not in known for item in items), expired=expired)


def batch_of(records: Records, name: str) -> list[Mapping[str, Any]]:
    if not isinstance(records, Iterable):
        raise InputError(f"{name}: expected a list of objects")
    if len(batch := list(islice(records, MAX_BATCH + 1))) > MAX_BATCH:
        raise InputError(f"{name}: at most {MAX_BATCH:,} at once. Import a file for more")
    return batch
