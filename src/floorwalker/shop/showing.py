"""Answer a shopper for real: under the running experiment, and with a record of the page."""

import time
from datetime import datetime
from typing import Any, NamedTuple

from msgspec.structs import replace

from floorwalker.data.changes import Page, Placement
from floorwalker.data.clock import wall_clock
from floorwalker.data.requests import RecommendRequest, Request, SearchRequest, filters_as_json
from floorwalker.data.results import Results
from floorwalker.search.answers import answer
from floorwalker.shop.following import Follower
from floorwalker.store.log import ChangeLog

PAGES_RECALLED = 20  # of one shopper, among which a later page's first one is looked for
LONGEST_FILTERS = 4096  # characters that a page keeps, or anyone could fill the disk by searching


class Shown(NamedTuple):
    answer: Any
    page: Page | None  # to be logged


def show(follower: Follower, log: ChangeLog, request: Request, in_experiment: bool, at: datetime | None) -> Shown:
    started, view = time.perf_counter(), follower.view()
    at = at or wall_clock()
    experiment = follower.experiments.at(at) if in_experiment else None
    arm_name, arm = (experiment and experiment.arm_of(request.user, request.visitor)) or (None, None)
    if arm:
        flags = {"personalize", "rewrite", "product_type"} & set(request.__struct_fields__)
        request = replace(request, **{flag: getattr(request, flag) and getattr(arm, flag) for flag in flags})
        view = follower.view(arm.snapshot) if arm.snapshot else view
    if isinstance(request, SearchRequest) and request.limit and request.offset and not request.search_id:
        # The first page may have come from another worker.
        for page in (
            log.latest_pages(request.user, request.visitor, PAGES_RECALLED) if request.user or request.visitor else ()
        ):
            view.note_search(request, page.search_id)

    found = answer(view, request)
    if not (isinstance(request, SearchRequest | RecommendRequest) and request.log and request.limit) or request.explain:
        return Shown(found, None)
    page = _page_of(request, found, at)
    page.ms = 1000 * (time.perf_counter() - started)
    if experiment and arm:
        page.experiment, page.arm = experiment.name, arm_name
    return Shown(found, page)


def _page_of(request: SearchRequest | RecommendRequest, found: Results, at: datetime) -> Page:
    offset, filters = getattr(request, "offset", 0), filters_as_json(request.filters)
    return Page(
        search_id=found.search_id,
        time=at,
        user=request.user,
        visitor=request.visitor,
        query=getattr(request, "query", None),
        rewritten=found.rewritten,
        filters=f'{{"omitted":{len(filters)}}}' if filters and len(filters) > LONGEST_FILTERS else filters,
        sort=getattr(request, "sort", None),
        offset=offset,
        total=found.total,
        ranker=found.ranker,
        snapshot=found.snapshot,
        redirected=found.redirect is not None,
        shown=[
            Placement(hit.id, position, hit.fields.get("price"), hit.pinned)
            for position, hit in enumerate(found.hits, offset + 1)
        ],
    )
