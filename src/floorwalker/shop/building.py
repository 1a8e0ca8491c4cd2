"""Build, refresh, list and roll back snapshots. Only what makes one imports Polars."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from floorwalker.data.builds import BuildReport, BuildStatus, SnapshotInfo
from floorwalker.data.errors import InputError, ShopError
from floorwalker.shop.jobs import Job, Progress
from floorwalker.shop.tracks import IMPORTED
from floorwalker.store.folder import Folder
from floorwalker.store.snapshots import Snapshots

if TYPE_CHECKING:
    from floorwalker.data.evaluation import Evaluation


def build_and_publish(folder: Folder, progress: Progress | None) -> BuildReport:
    from floorwalker.shop import publishing

    return _job(folder).run(lambda noting: publishing.build_and_publish(folder, noting), progress)


def start_build(folder: Folder) -> BuildStatus:
    return _job(folder).start("floorwalker", "build", str(folder.path), "--json")


def build_status(folder: Folder) -> BuildStatus:
    return _job(folder).status()


def refresh(folder: Folder) -> None:
    """After a catalog import. When this returns, every worker's next request is answered from the new catalog."""
    from floorwalker.shop.publishing import catch_up

    try:
        folder.log.append([IMPORTED])  # even with no snapshot yet, since a first build may be running
        catch_up(folder)
    except ShopError as error:
        raise ShopError(f"The catalog is stored, but could not be served yet. {error}") from error


def snapshots(folder: Folder) -> list[SnapshotInfo]:
    """Newest first."""
    while True:
        names = folder.log.manifest().snapshots
        found = [_info(Snapshots(folder), name, name == names[-1]) for name in names]
        if folder.log.manifest().snapshots == names:  # else a folder may have been replaced while it was read
            return sorted(found, key=lambda info: info.built or datetime.max, reverse=True)


def rollback(folder: Folder, snapshot: str | None = None) -> SnapshotInfo:
    """Serve a kept build, by default the one that was built before the served one."""
    from floorwalker.shop.publishing import serve

    if not (kept := snapshots(folder)):
        raise ShopError(f"{folder.path} has not been built yet. Build it first")
    if snapshot is None:
        served = [info.served for info in kept].index(True)
        chosen = [info for info in kept[served + 1 :] if not info.problem]
        if not chosen:
            raise InputError(f"No build before {kept[served].name} is kept, so there is none to roll back to")
    elif not (chosen := [info for info in kept if info.name == snapshot]):
        names = ", ".join(info.name for info in kept)
        raise InputError(f"snapshot: no build {str(snapshot)[:80]!r} is kept. The kept ones are {names}")
    if chosen[0].problem:
        raise ShopError(chosen[0].problem)
    serve(folder, chosen[0].name)
    chosen[0].served = True
    return chosen[0]


def _job(folder: Folder) -> Job[BuildStatus]:
    return Job(folder, "build", BuildStatus)


def _info(snapshots: Snapshots, name: str, served: bool) -> SnapshotInfo:
    info = SnapshotInfo(name=name, served=served)
    try:
        label = snapshots.label(name)
        reported = {key: getattr(label.report, key) for key in ("products", "events", "ranker", "reason", "validation")}
        info = SnapshotInfo(name=label.build, served=served, built=label.built, **reported)
        snapshots.check(label)
    except ShopError as error:
        info.problem = str(error)
    return info


def evaluate_and_report(
    folder: Folder, encoders: Sequence[str], report: Path | None, progress: Progress | None
) -> Evaluation:
    import tempfile

    from floorwalker.build.progress import silently
    from floorwalker.evaluation import evaluate, render  # Matplotlib is slow to import
    from floorwalker.shop.publishing import stored

    if report is not None and (report.is_dir() or not report.parent.is_dir()):
        raise InputError(f"{report}: the report needs a file name in a folder that exists")
    catalog, events, _ = stored(folder)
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
