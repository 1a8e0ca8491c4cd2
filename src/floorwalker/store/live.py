"""Append live events to the log, unless they are stored already. This is the path of every click."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import compress
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from floorwalker.data.changes import Event
from floorwalker.data.clock import micros
from floorwalker.data.errors import ShopError
from floorwalker.store import identities
from floorwalker.store.folder import Folder
from floorwalker.store.identities import CONTENT, RECORD, identity
from floorwalker.store.log import Outdated
from floorwalker.store.manifest import Part

_after_time = attrgetter(*CONTENT[1:])


class Stored(NamedTuple):
    added: list[Event]
    repeated: int
    erased: int
    expired: int


def store_events(folder: Folder, events: Sequence[Event]) -> Stored:
    """The manifest is taken as last seen, and the write itself finds out if that is out of date."""
    edition, manifest = folder.log.edition(fresh=False)
    while True:
        recent = [event for event in events if event.time >= manifest.horizon]
        digests = [identity(event.event_id or (micros(event.time), *_after_time(event))) for event in recent]
        try:
            folded = set(compress(digests, _are_folded(folder, manifest.identities, digests)))
        except ShopError:
            if folder.log.edition()[0] == edition:  # else the file has been merged into another
                raise
        else:
            with suppress(Outdated):
                added, erased = folder.log.append_new(recent, digests, folded, edition)
                return Stored(added, len(recent) - len(added) - erased, erased, len(events) - len(recent))
        edition, manifest = folder.log.edition()


def _are_folded(folder: Folder, parts: tuple[Part, ...], digests: list[bytes]) -> np.ndarray:
    known, runs = folder.identities
    if known != parts:
        folder.identities = parts, (runs := [_opened(folder, part) for part in parts])
    wanted, found = identities.records(digests), np.zeros(len(digests), bool)
    for run in runs:
        found |= identities.holds(run, wanted)
    return found


def _opened(folder: Folder, part: Part) -> np.ndarray:
    """Only its size is checked, so that no click waits for a large file to be read. Folding checks all of it."""
    with folder.disk():
        path = folder.fetch(folder.tables / part.name)
        if path.stat().st_size != part.rows * RECORD.itemsize:
            raise ShopError(f"{path} is damaged. Restore a backup")
        return identities.mapped(path)
