"""Build, refresh, list and roll back snapshots. Only what makes one imports Polars."""

import logging
import math

from floorwalker.data.builds import BuildReport, BuildStatus, SnapshotInfo
from floorwalker.data.errors import InputError, ShopError
from floorwalker.shop.jobs import Job, Progress
from floorwalker.shop.tracks import IMPORTED
from floorwalker.store.folder import Folder
from floorwalker.store.snapshots import Snapshots

_logger = logging.getLogger(__name__)


def build_and_publish(folder: Folder, progress: Progress | None, ray: str | None = None) -> BuildReport:
    from floorwalker.shop import publishing

    return _job(folder).run(lambda noting: publishing.build_and_publish(folder, noting, ray), progress)


def start_build(folder: Folder) -> BuildStatus:
    return _job(folder).start("floorwalker", "build", str(folder.path), "--json")


def build_status(folder: Folder) -> BuildStatus:
    return _job(folder).status()


def refresh(folder: Folder) -> None:
    """After a catalog import. When this returns, every worker's next request is answered from the new catalog."""
    try:
        folder.log.append([IMPORTED])
        with folder.lock("snapshots"):  # a first build that is running either sees that entry, or has published
            served = [info for info in snapshots(folder) if info.served]
        if not served:
            return
        if served[0].problem:  # a build is the cure, so this must not fail the import before it
            _logger.warning("%s", served[0].problem)
            return
        from floorwalker.shop.publishing import catch_up

        catch_up(folder)
    except ShopError as error:
        raise ShopError(f"The catalog is stored, but could not be served yet. {error}") from error


def snapshots(folder: Folder) -> list[SnapshotInfo]:
    """Newest first."""
    while True:
        names = folder.log.manifest().snapshots
        found = [_info(Snapshots(folder), name, name == names[-1]) for name in names]
        if folder.log.manifest().snapshots == names:  # else a folder may have been replaced while it was read
            return sorted(found, key=lambda info: -info.built.timestamp() if info.built else -math.inf)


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
