"""The half of `Shop` that faces shoppers: it answers requests from this process's view."""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from floorwalker.data.changes import Page
from floorwalker.data.filters import Columns
from floorwalker.data.overview import Overview, ShopperRecord
from floorwalker.data.requests import (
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
from floorwalker.search.answers import answer
from floorwalker.search.facets import columns_of
from floorwalker.search.overview import look_up, overview
from floorwalker.search.shoppers import find_shoppers
from floorwalker.shop.following import Follower
from floorwalker.shop.showing import Shown, show
from floorwalker.store.folder import Folder
from floorwalker.store.writer import Row, row_of


class Floor:
    def __init__(self, path: str | os.PathLike) -> None:
        self.path = Path(path).absolute()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"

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
            user=user, visitor=visitor, item=item, kind=kind, filters=filters, limit=limit,
            personalize=personalize, fill=fill, explain=explain,
        )  # fmt: skip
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

    def show(self, request: Request, *, in_experiment: bool = True, at: datetime | None = None) -> Shown:
        """As `answer`, but in the shopper's arm of the running experiment, and with the page to give `log_pages`.

        To replay past traffic, give the time that it was `at`, in UTC.
        """
        return show(self._follower, self._folder.log, request, in_experiment, at)

    def packed(self, page: Page) -> Row:
        """The page as it is stored, for `log_pages`. Packing each as it is shown spares a batch a long pause."""
        return row_of(page)

    def log_pages(self, pages: Sequence[Page | Row]) -> None:
        self._folder.log.append(pages)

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

    @cached_property
    def _folder(self) -> Folder:
        return Folder(self.path)

    @cached_property
    def _follower(self) -> Follower:
        return Follower(self._folder)
