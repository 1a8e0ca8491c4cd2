"""`Shop`: import, build, change and report on one folder. Searching and recommending are in `floor`."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Unpack

import msgspec

from floorwalker.data.builds import BuildReport, BuildStatus, SnapshotInfo
from floorwalker.data.copies import Backup, Export, ExportFormat, Restored, Sharing
from floorwalker.data.health import Health
from floorwalker.data.imports import CatalogReport, EventsReport, ImportOptions
from floorwalker.data.overview import EvaluationStatus
from floorwalker.data.requests import (
    Id,
    KeyName,
    checked,
)
from floorwalker.data.settings import Settings
from floorwalker.data.traffic import Traffic, TrafficRequest
from floorwalker.shop import building, evaluating
from floorwalker.shop.floor import Floor
from floorwalker.shop.merchandising import Merchandising
from floorwalker.shop.schedule import kept_current
from floorwalker.shop.traffic import ExperimentBook, report_traffic
from floorwalker.store.folder import Folder
from floorwalker.store.keys import Keys, read_keys, rotate_key

if TYPE_CHECKING:
    from floorwalker.data.evaluation import Evaluation
    from floorwalker.data.imports import Source


class _Customer(msgspec.Struct):
    user: Id
    hours: Annotated[float, msgspec.Meta(gt=0, le=24 * 366)] = 24


class _Visitor(msgspec.Struct):
    visitor: Id


class _Rotation(msgspec.Struct):
    name: KeyName
    overlap_hours: Annotated[float, msgspec.Meta(ge=0, le=24 * 366)]


class Shop(Floor):
    """A shop in a folder, which the first import makes. Threads and processes may share one folder."""

    def import_catalog(
        self, source: Source, *, merge: bool = False, force: bool = False, **options: Unpack[ImportOptions]
    ) -> CatalogReport:
        """Replace the catalog with a file or a data frame, or `merge` it in. A built shop serves it at once.

        Removing more than half of the products takes `force`.
        """
        report, _ = self.import_data(catalog=source, merge=merge, force=force, **options)
        assert report is not None
        return report

    def import_events(self, source: Source, **options: Unpack[ImportOptions]) -> EventsReport:
        """Add the events of a file or a data frame that the shop does not have yet. The next build learns from them."""
        _, report = self.import_data(events=source, **options)
        assert report is not None
        return report

    def import_data(
        self,
        catalog: Source | None = None,
        events: Source | None = None,
        *,
        merge: bool = False,
        force: bool = False,
        **options: Unpack[ImportOptions],
    ) -> tuple[CatalogReport | None, EventsReport | None]:
        """Import a catalog and events together: if either cannot be used, neither is stored."""
        from floorwalker.shop.importing import import_data

        merge = merge and Folder.exists(self.path)  # into nothing, a catalog must be whole
        reports = import_data(lambda: Folder(self.path, create=True), catalog, events, merge, force, options)
        if catalog is not None:
            building.refresh(self._folder)
        return reports

    def check(self) -> Health:
        """How well the events fit the catalog and the searches, what they can train, and what to send next."""
        from floorwalker.shop.checking import check

        return check(self._folder)

    def build(self, progress: Callable[[str, int, int], None] | None = None, ray: str | None = None) -> BuildReport:
        """Index, train, validate and publish a snapshot. `progress` is told the stage, steps done and steps in all.

        `ray` spreads the work: over the Ray cluster at that address, or with "local" over this machine's cores.
        """
        report = building.build_and_publish(self._folder, progress, ray)
        self.warm_up()  # Numba keeps what it compiles now, so other processes start at once
        return report

    def start_build(self) -> BuildStatus:
        """Start a build in a process of its own, at low priority, and return at once."""
        return building.start_build(self._folder)

    def build_status(self) -> BuildStatus:
        """The running build or else the last one, whichever process started it."""
        return building.build_status(self._folder)

    def snapshots(self) -> list[SnapshotInfo]:
        """The kept builds, newest first."""
        return building.snapshots(self._folder)

    def rollback(self, snapshot: str | None = None) -> SnapshotInfo:
        """Serve an earlier build's models, with today's catalog, histories and erasures, until the next build."""
        served = building.rollback(self._folder, snapshot)
        self.warm_up()
        return served

    def evaluate(
        self,
        *,
        encoders: Sequence[str] = (),
        report: str | os.PathLike | None = None,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> Evaluation:
        """Train on the earlier events and test on the latest searches. Nothing that is served changes.

        Other `encoders` are compared with the shop's own. An HTML page with plots is written to `report`.
        """
        return evaluating.evaluate_and_report(
            self._folder, encoders, None if report is None else Path(report), progress
        )

    def start_evaluation(self) -> EvaluationStatus:
        """Evaluate in a process of its own, and return at once."""
        return evaluating.start_evaluation(self._folder)

    def evaluation_status(self) -> EvaluationStatus:
        """The running evaluation, or else the last one, with the last result."""
        return evaluating.evaluation_status(self._folder)

    def record(self, events: Iterable[Mapping[str, Any]]) -> EventsReport:
        """Store events, all or none. When this returns they are on the disk, and count in their shoppers' searches."""
        from floorwalker.shop.recording import record

        return record(self._folder, events, self._follower.known)

    def update_products(self, changes: Iterable[Mapping[str, Any]]) -> None:
        """Change the given columns of products or variants. Price, stock and `hidden` hold from the next request."""
        from floorwalker.shop.updating import update_products

        update_products(self._folder, changes, self._follower.known)

    def erase_user(self, user: str) -> int:
        """Remove a customer from the stored events and from serving, and say how many rows that was."""
        from floorwalker.shop.erasing import erase_user

        return erase_user(self._folder, checked(_Customer, user=user).user)

    def erase_visitor(self, visitor: str) -> int:
        """As `erase_user`, for an anonymous browser."""
        from floorwalker.shop.erasing import erase_visitor

        return erase_visitor(self._folder, checked(_Visitor, visitor=visitor).visitor)

    def backup(self, path: str | os.PathLike) -> Backup:
        """Copy the shop, while it runs, to a new folder that opens as a shop."""
        from floorwalker.shop.copying import backup

        return backup(self._folder, path)

    def restore(self, backup: str | os.PathLike, path: str | os.PathLike) -> Restored:
        """Make a new folder from a backup, with this shop's erasures and keys, to serve in this shop's place."""
        from floorwalker.shop.copying import restore

        return restore(self.path, backup, path)

    def export(self, path: str | os.PathLike, format: ExportFormat = "parquet") -> Export:
        """Write the catalog, events, shown pages and rules to a new folder, as files that can be imported."""
        from floorwalker.shop.copying import export

        return export(self._folder, path, format)

    def import_pages(self, path: str | os.PathLike) -> EventsReport:
        """Add the shown pages of an export."""
        from floorwalker.shop.copying import import_pages

        return import_pages(self._folder, path)

    def share(self, database: str, files: str | os.PathLike) -> Sharing:
        """Move the shop to PostgreSQL, and its files to a shared folder or to S3, for several machines to serve."""
        from floorwalker.shop.sharing import share

        report = share(self._folder, database, files)
        for stale in ("_folder", "_follower"):
            vars(self).pop(stale, None)
        return report

    @property
    def rules(self) -> Merchandising:
        """Pins, boosts, burying, hiding, redirects and synonyms. They hold from the next request, with no build."""
        return Merchandising(self._folder.log, self._follower.view)

    def analytics(
        self, *, days: int = 30, until: date | str | None = None, timezone: str = "UTC", limit: int = 20
    ) -> Traffic:
        """What shoppers searched for in the `days` up to `until`, or the newest event, and what came of it."""
        request = checked(TrafficRequest, days=days, until=until, timezone=timezone, limit=limit)
        return report_traffic(self._folder, request, self._follower)

    @property
    def experiments(self) -> ExperimentBook:
        """A/B tests: `start`, `stop`, `list` and `report`."""
        return ExperimentBook(self._folder)

    def settings(self) -> Settings:
        return self._folder.settings()

    def keys(self) -> Keys:
        return read_keys(self._folder.path)

    def rotate_key(self, name: KeyName, *, overlap_hours: float = 0) -> Keys:
        """Make a new key, which running servers take within a second. The old one lasts for the overlap."""
        checked(_Rotation, name=name, overlap_hours=overlap_hours)
        return rotate_key(self._folder.path, name, overlap_hours)

    def token_for(self, user: str, *, hours: float = 24) -> str:
        """What a customer's browser sends in place of the search key, to search and record events as them."""
        from floorwalker.shop.tokens import sign

        checked(_Customer, user=user, hours=hours)
        return sign(self.keys().token, user, hours)

    def kept_current(self) -> AbstractContextManager[None]:
        """For a process that stays up: snapshots are refreshed, loaded and rebuilt in the background."""
        return kept_current(self._folder, self._follower)
