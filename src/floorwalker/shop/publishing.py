"""Make snapshots and publish them: a build's, and refreshes that give a kept build today's catalog."""

import logging
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
from msgspec import structs

from floorwalker.build import build
from floorwalker.build.carrying import carried
from floorwalker.build.progress import Progress
from floorwalker.build.refreshing import refreshed
from floorwalker.build.splitting import Source
from floorwalker.build.workers import HERE, Workers
from floorwalker.data.builds import BuildReport
from floorwalker.data.changes import Erasure, ProductChange, Revision
from floorwalker.data.errors import ShopError
from floorwalker.data.experiments import DOCUMENT, Experiments
from floorwalker.search.snapshot import Snapshot
from floorwalker.shop.tracks import END, IMPORTED
from floorwalker.shop.upkeep import upkeep
from floorwalker.store.files import new_name
from floorwalker.store.folder import Folder, Scratch
from floorwalker.store.snapshots import Label, Snapshots
from floorwalker.store.tables import Tables, current_catalog, open_tables

_logger = logging.getLogger(__name__)


def build_and_publish(folder: Folder, progress: Progress, ray: str | None = None) -> BuildReport:
    """It takes the lock on snapshots only at the end, so products are refreshed all the while it trains."""
    settings, name, snapshots = folder.settings(), new_name(), Snapshots(folder)
    upkeep(folder, wait=True)
    with held(folder, "building") as (catalog, sources, position, scratch), _workers(ray, scratch) as workers:
        snapshot, report = build(catalog, sources, settings, name, _served(snapshots), scratch, progress, workers)
    snapshot = replace(snapshot, position=position)
    label = Label(folder=name, report=report, built=datetime.now(UTC), position=position, catalog_position=position)

    progress("Publishing the snapshot", 0, 1)
    with snapshots.changing():
        on_trial, earlier = _on_trial(folder), snapshots.labels()
        latest = earlier[::-1][: settings.builds_kept - 1]
        kept = [old for old in earlier if old in latest or old.build in on_trial]
        labels = [*_carried(folder, kept, snapshot, catalog), snapshots.write(snapshot, label)]
        labels = [_refreshed(folder, each) if each.build in {name, *on_trial} else each for each in labels]
        snapshots.publish([each.folder for each in labels], covered=position)
    return report


def catch_up(folder: Folder, builds: Collection[str] = (), blocking: bool = True) -> None:
    """Refresh the served build, those that an experiment compares, and any other `builds`, if products have changed."""
    snapshots = Snapshots(folder)
    with snapshots.changing(blocking):
        folders, wanted = list(folder.log.manifest().snapshots), {*_on_trial(folder), *builds}
        for label in reversed(snapshots.labels()):
            is_wanted = label.folder == folders[-1] or (label.build in wanted and _is_whole(snapshots, label))
            if is_wanted and (new := _refreshed(folder, label)) is not label:
                folders[folders.index(label.folder)] = new.folder
                snapshots.publish(folders)


def serve(folder: Folder, build: str) -> None:
    """Switch to a kept build. It has today's histories already, and gets today's catalog first."""
    snapshots = Snapshots(folder)
    with snapshots.changing():
        label = snapshots.find(build)
        snapshots.check(label, contents=True)
        others = [name for name in snapshots.folders() if name != label.folder]
        snapshots.publish([*others, _refreshed(folder, label).folder])


@contextmanager
def held(folder: Folder, job: Scratch) -> Iterator[tuple[pl.DataFrame, list[Source], int, Path]]:
    """The catalog, the files of events, the position in the change log that they reach, and a folder to work in.

    The files are links, so that writers need not wait for the job.
    """
    with folder.scratch(job) as scratch:
        with open_tables(folder) as tables:
            catalog, sources = _catalog(folder, tables), [Source(*file) for file in tables.linked(scratch)]
        yield catalog, sources, tables.manifest.folded, scratch


def _catalog(folder: Folder, tables: Tables) -> pl.DataFrame:
    if (catalog := tables.catalog()).is_empty():
        raise ShopError(f"{folder.path} has no catalog. Import one first")
    return catalog


def _workers(ray: str | None, scratch: Path) -> AbstractContextManager[Workers]:
    if ray is None:
        return nullcontext(HERE)
    from floorwalker.build.ray import connected

    return connected(ray, scratch)


def _refreshed(folder: Folder, label: Label) -> Label:
    """Written but not published, or the same label if no product has changed."""
    changes = folder.log.read(label.catalog_position, END, [ProductChange, Revision])
    if not any(isinstance(change, ProductChange) or change == IMPORTED for _, change in changes):
        return label
    snapshots = Snapshots(folder)
    old, (catalog, position) = snapshots.open(label, Snapshot), current_catalog(folder)
    new_label = structs.replace(label, folder=new_name(), catalog_position=position)
    return snapshots.write(refreshed(old, catalog, old.settings), new_label, (old, label))


def _carried(folder: Folder, labels: list[Label], new: Snapshot, catalog: pl.DataFrame) -> Iterator[Label]:
    """Earlier builds, written again with the new one's shoppers. The log may then drop all that the new one covers."""
    snapshots = Snapshots(folder)
    for label in labels:
        if _is_whole(snapshots, label, contents=True):
            old = snapshots.open(label, Snapshot)
            erasures = folder.log.read(label.position, new.position, [Erasure])
            snapshot = carried(old, new, catalog, {digest for _, erasure in erasures for digest in erasure.digests})
            moved = structs.replace(label, folder=new_name(), position=new.position, catalog_position=new.position)
            yield snapshots.write(snapshot, moved, (old, label))


def _is_whole(snapshots: Snapshots, label: Label, *, contents: bool = False) -> bool:
    """A kept build that is damaged is passed over, and the next build drops it."""
    try:
        snapshots.check(label, contents=contents)
    except ShopError as error:
        _logger.warning("%s", error)
        return False
    return True


def _served(snapshots: Snapshots) -> Snapshot | None:
    with suppress(ShopError), snapshots.changing():
        label = snapshots.find(None)
        snapshots.check(label, contents=True)
        return snapshots.open(label, Snapshot)
    return None


def _on_trial(folder: Folder) -> set[str]:
    running = folder.log.document(DOCUMENT, Experiments).running
    return running.snapshots if running else set()
