"""`Shop`: import, build, search and recommend, over one folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Unpack

import msgspec

from floorwalker.data.builds import BuildReport, BuildStatus, SnapshotInfo
from floorwalker.data.changes import Page
from floorwalker.data.copies import Backup, Export, ExportFormat, Sharing
from floorwalker.data.filters import Columns
from floorwalker.data.health import Health
from floorwalker.data.imports import CatalogReport, EventsReport, ImportOptions
from floorwalker.data.overview import EvaluationStatus, Overview, ShopperRecord
from floorwalker.data.requests import (
    Id,
    KeyName,
    Kind,
    RecommendRequest,
    Request,
    RerankRequest,
    SearchRequest,
    SuggestRequest,
    UnderstandRequest,
    checked,
)
from floorwalker.data.results import Results, Understanding
from floorwalker.data.settings import Settings
from floorwalker.data.traffic import Traffic, TrafficRequest
from floorwalker.search.answers import answer
from floorwalker.search.facets import columns_of
from floorwalker.search.overview import look_up, overview
from floorwalker.search.shoppers import find_shoppers
from floorwalker.shop import building, evaluating
from floorwalker.shop.following import Follower
from floorwalker.shop.merchandising import Merchandising
from floorwalker.shop.schedule import kept_current
from floorwalker.shop.showing import Shown, show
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


class Shop:
    """A shop in a folder, which the first import makes. Threads and processes may share one folder."""

    def __init__(self, path: str | os.PathLike) -> None:
        self.path = Path(path).absolute()

    def __repr__(self) -> str:
        return f"Shop({str(self.path)!r})"

    # Data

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

    # Requests

    def search(
        self,
        query: str = "",
        *,
        user: str | None = None,
        visitor: str | None = None,
        filters: dict[str, Any] | None = None,
        facets: Sequence[str] | None = None,
        facet_query: str | None = None,
        facet_limit: int = 1000,
        sort: str | None = None,
        limit: int = 10,
        offset: int = 0,
        search_id: str | None = None,
        rewrite: bool = True,
        product_type: bool = True,
        personalize: bool = True,
        prefix: bool = False,
        fill: bool = True,
        highlight: bool = False,
        explain: bool = False,
    ) -> Results:
        """Find products, the ones that this shopper is likeliest to buy first. Nothing is logged."""
        request = checked(
            SearchRequest,
            query=query, user=user, visitor=visitor, filters=filters, facets=facets or (),
            facet_query=facet_query, facet_limit=facet_limit, sort=sort, limit=limit, offset=offset,
            search_id=search_id, rewrite=rewrite, product_type=product_type, personalize=personalize,
            prefix=prefix, fill=fill, highlight=highlight, explain=explain,
        )  # fmt: skip
        return self.answer(request)

    def search_many(self, requests: Iterable[SearchRequest]) -> list[Results]:
        """Answer several searches from one view. Those with the same query share their matching."""
        view = self._follower.view()
        return [answer(view, request) for request in requests]

    def recommend(
        self,
        *,
        user: str | None = None,
        visitor: str | None = None,
        item: str | None = None,
        kind: Kind | None = None,
        filters: dict[str, Any] | None = None,
        limit: int = 10,
        personalize: bool = True,
        fill: bool = True,
        explain: bool = False,
    ) -> Results:
        """In stock: `for-you` or `buy-again`, `similar` to or `bought-together` with an item, or `trending`."""
        request = checked(
            RecommendRequest,
            user=user,
            visitor=visitor,
            item=item,
            kind=kind,
            filters=filters,
            limit=limit,
            personalize=personalize,
            fill=fill,
            explain=explain,
        )
        return self.answer(request)

    def rerank(
        self,
        items: Sequence[str],
        *,
        query: str = "",
        user: str | None = None,
        visitor: str | None = None,
        explain: bool = False,
    ) -> Results:
        """Order the candidates that another engine found."""
        return self.answer(
            checked(RerankRequest, items=items, query=query, user=user, visitor=visitor, explain=explain)
        )

    def understand(self, query: str) -> Understanding:
        """The rewrite and the product type alone."""
        return self.answer(checked(UnderstandRequest, query=query))

    def suggest(self, query: str, *, limit: int = 5) -> list[str]:
        """Phrases that complete what has been typed."""
        return self.answer(checked(SuggestRequest, query=query, limit=limit))

    def answer(self, request: Request) -> Any:
        """Answer any of the typed requests."""
        return answer(self._follower.view(), request)

    # Traffic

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

    # For servers

    def show(self, request: Request, *, in_experiment: bool = True, at: datetime | None = None) -> Shown:
        """As `answer`, but in the shopper's arm of the running experiment, and with the page to give `log_pages`.

        To replay past traffic, give the time that it was `at`, in UTC.
        """
        return show(self._follower, self._folder.log, request, in_experiment, at)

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

    def columns(self) -> Columns:
        """The public columns that can be filtered, counted and sorted by."""
        return columns_of(self._follower.view().snapshot.products)

    def overview(self) -> Overview:
        """The served snapshot's size, and the columns to filter and sort by."""
        return overview(self._follower.view())

    def products(self, names: Iterable[str]) -> dict[str, dict[str, Any]]:
        """The public columns of the products, variants or SKUs that the catalog has, hidden ones too."""
        return look_up(self._follower.view(), names)

    def shoppers(self, prefix: str = "") -> list[ShopperRecord]:
        """The busiest shoppers whose ids begin so, each with their latest actions."""
        return find_shoppers(self._follower.view(), prefix)

    def warm_up(self) -> None:
        """Load the snapshot and its kernels, so that no request waits for them."""
        self._follower.warm_up()

    def kept_current(self) -> AbstractContextManager[None]:
        """For a process that stays up: snapshots are refreshed, loaded and rebuilt in the background."""
        return kept_current(self._folder, self._follower)

    def log_pages(self, pages: Sequence[Page]) -> None:
        self._folder.log.append(pages)

    @cached_property
    def _folder(self) -> Folder:
        return Folder(self.path)

    @cached_property
    def _follower(self) -> Follower:
        return Follower(self._folder)
