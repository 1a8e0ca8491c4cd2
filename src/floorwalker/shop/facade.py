"""`Shop`: import, build, search and recommend, over one folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import msgspec

from floorwalker.data.builds import BuildReport
from floorwalker.data.changes import Page
from floorwalker.data.errors import ShopError
from floorwalker.data.imports import CatalogReport, EventsReport, ImportOptions
from floorwalker.data.requests import (
    Id,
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
from floorwalker.search.recommend import recommend
from floorwalker.search.searching import rerank, search, understand
from floorwalker.search.suggest import suggest
from floorwalker.shop.following import Follower
from floorwalker.store.folder import Folder
from floorwalker.store.keys import Keys, read_keys

if TYPE_CHECKING:
    from floorwalker.data.evaluation import Evaluation
    from floorwalker.readers import Source

_ANSWERS: dict[type, Callable] = {
    SearchRequest: search,
    RecommendRequest: recommend,
    RerankRequest: rerank,
    UnderstandRequest: understand,
    SuggestRequest: suggest,
}


class _Customer(msgspec.Struct):
    user: Id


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
        """Replace the catalog with a file or a data frame, or `merge` it in. It is served after the next build.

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
        return import_data(lambda: Folder(self.path, create=True), catalog, events, merge, force, options)

    def build(self, progress: Callable[[str, int, int], None] | None = None) -> BuildReport:
        """Index, train, validate and publish a snapshot. `progress` is told the stage, steps done and steps in all."""
        from floorwalker.shop.building import build_and_publish

        report = build_and_publish(self._folder, progress)
        self.warm_up()  # Numba keeps what it compiles now, so other processes start at once
        return report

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
        from floorwalker.shop.building import evaluate_and_report

        return evaluate_and_report(self._folder, encoders, None if report is None else Path(report), progress)

    def record(self, events: Iterable[Mapping[str, Any]]) -> EventsReport:
        """Store events, all or none. When this returns they are on the disk, and count in their shoppers' searches."""
        from floorwalker.shop.recording import record

        return record(self._folder, events, self._served)

    def update_products(self, changes: Iterable[Mapping[str, Any]]) -> None:
        """Change the given columns of products or variants. Price, stock and `hidden` hold from the next request."""
        from floorwalker.shop.updating import update_products

        update_products(self._folder, changes, self._served)

    def erase_user(self, user: str) -> int:
        """Remove a customer from the stored events and from serving, and say how many rows that was."""
        from floorwalker.shop.erasing import erase_user

        return erase_user(self._folder, checked(_Customer, user=user).user)

    # Requests

    def search(
        self,
        query: str = "",
        *,
        user: str | None = None,
        visitor: str | None = None,
        filters: dict[str, Any] | None = None,
        facets: Sequence[str] | None = None,
        sort: str | None = None,
        limit: int = 10,
        offset: int = 0,
        search_id: str | None = None,
        rewrite: bool = True,
        prefix: bool = False,
        highlight: bool = False,
        explain: bool = False,
    ) -> Results:
        """Find products, the ones that this shopper is likeliest to buy first. Nothing is logged."""
        request = checked(
            SearchRequest,
            query=query, user=user, visitor=visitor, filters=filters, facets=facets or (), sort=sort,
            limit=limit, offset=offset, search_id=search_id,
            rewrite=rewrite, prefix=prefix, highlight=highlight, explain=explain,
        )  # fmt: skip
        return self.answer(request)

    def search_many(self, requests: Iterable[SearchRequest]) -> list[Results]:
        """Answer several searches from one view. Those with the same query share their matching."""
        view = self._follower.view()
        return [search(view, request) for request in requests]

    def recommend(
        self,
        *,
        user: str | None = None,
        visitor: str | None = None,
        item: str | None = None,
        kind: Kind | None = None,
        filters: dict[str, Any] | None = None,
        limit: int = 10,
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
        return _ANSWERS[type(request)](self._follower.view(), request)

    # For servers

    def keys(self) -> Keys:
        return read_keys(self._folder.path)

    def warm_up(self) -> None:
        """Load the snapshot and its kernels, so that no request waits for them."""
        snapshot = self._follower.view().snapshot
        product = snapshot.products.ids[0]
        title = snapshot.products.record(0)["title"][:100]
        regular = snapshot.histories.owners[0][2:] if len(snapshot.histories.owners) else None
        self.search(f"{title} misspeltt", user=regular, facets=["brand"], filters={"not": {"brand": ""}})
        self.recommend(user=regular)
        self.recommend(item=product)

    def log_pages(self, pages: Sequence[Page]) -> None:
        self._folder.log.append(pages)

    @cached_property
    def _folder(self) -> Folder:
        return Folder(self.path)

    @cached_property
    def _follower(self) -> Follower:
        return Follower(self._folder)

    def _served(self, names: set[str]) -> set[str]:
        """Those that name a product, variant or SKU of the snapshot, if there is one."""
        try:
            return set(filter(self._follower.view().snapshot.products.variants_named, names))
        except ShopError:
            return set()
