"""The two long jobs that learn from everything stored: a build, and an evaluation."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from floorwalker.build import build
from floorwalker.build.progress import Progress, silently
from floorwalker.data.builds import BuildReport
from floorwalker.data.errors import InputError, ShopError
from floorwalker.data.evaluation import Evaluation
from floorwalker.data.pages import with_pages
from floorwalker.search.snapshot import Snapshot
from floorwalker.store.folder import Folder, new_name
from floorwalker.store.snapshots import Snapshots
from floorwalker.store.tables import open_tables


def build_and_publish(folder: Folder, progress: Progress | None) -> BuildReport:
    progress = progress or silently
    snapshots = Snapshots(folder)
    with snapshots.building():
        settings, name = folder.settings(), new_name()
        catalog, events, position = _stored(folder)
        (folder.snapshots / name).mkdir(parents=True)
        with tempfile.TemporaryDirectory(dir=folder.snapshots / name) as scratch:
            snapshot, report = build(catalog, events, settings, name, _served(folder), Path(scratch), progress)
        progress("Publishing the snapshot", 0, 1)
        snapshots.publish(replace(snapshot, position=position), name, position)
    return report


def evaluate_and_report(
    folder: Folder, encoders: Sequence[str], report: Path | None, progress: Progress | None
) -> Evaluation:
    from floorwalker.evaluation import evaluate, render  # Matplotlib is slow to import

    if report is not None and (report.is_dir() or not report.parent.is_dir()):
        raise InputError(f"{report}: the report needs a file name in a folder that exists")
    catalog, events, _ = _stored(folder)
    # Training rows hold shoppers' histories, so they stay in the shop's private folder.
    with tempfile.TemporaryDirectory(prefix="evaluation-", dir=folder.path) as scratch:
        found = evaluate(catalog, events, folder.settings(), encoders, Path(scratch), progress or silently)
    if report is not None:
        try:
            report.write_text(render(found, folder.path.name), "utf-8")
        except OSError as error:
            raise InputError(f"{report}: {error.strerror}") from None
        found.report = str(report)
    return found


def _stored(folder: Folder) -> tuple[pl.DataFrame, pl.DataFrame, int]:
    """The catalog and the events, and the position in the change log that they reach."""
    with open_tables(folder) as tables:
        catalog, events = tables.catalog(), with_pages(tables.events(), tables.pages()).collect()
    if catalog.is_empty():
        raise ShopError(f"{folder.path} has no catalog. Import one first")
    return catalog, events, tables.manifest.folded


def _served(folder: Folder) -> Snapshot | None:
    """A build is also the cure for a snapshot that cannot be opened."""
    try:
        return Snapshots(folder).open(Snapshot)
    except ShopError:
        return None
