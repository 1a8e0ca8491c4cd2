"""Log the pages that the server shows, in batches and off the request path."""

import logging
from collections import deque
from threading import Event, Thread
from typing import Self

import msgspec

from floorwalker.data.changes import Page, Placement
from floorwalker.data.clock import wall_clock
from floorwalker.data.errors import ShopError
from floorwalker.data.requests import Request
from floorwalker.data.results import Results
from floorwalker.shop import Shop

INTERVAL = 0.2  # seconds between writes
BACKLOG = 100_000  # pages held while the log cannot be written; the oldest are dropped beyond that

logger = logging.getLogger(__name__)


def page_of(request: Request, found: Results) -> Page:
    filters = getattr(request, "filters", None)
    return Page(
        search_id=found.search_id,
        time=wall_clock(),
        user=request.user,
        visitor=request.visitor,
        query=getattr(request, "query", None),
        rewritten=found.rewritten,
        filters=msgspec.json.encode(filters).decode() if filters else None,
        sort=getattr(request, "sort", None),
        total=found.total,
        ranker=found.ranker,
        snapshot=found.snapshot,
        shown=[
            Placement(hit.id, position, hit.fields.get("price"))
            for position, hit in enumerate(found.hits, getattr(request, "offset", 0) + 1)
        ],
    )


class PageWriter:
    """Writes from entering until leaving, and loses nothing on leaving."""

    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self._waiting: deque[Page] = deque(maxlen=BACKLOG)
        self._stopping = Event()
        self._thread = Thread(target=self._run, name="page-writer", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    def add(self, page: Page) -> None:
        self._waiting.append(page)

    def _run(self) -> None:
        while not self._stopping.wait(INTERVAL):
            self._write()
        self._write()

    def _write(self) -> None:
        if pages := [self._waiting.popleft() for _ in range(len(self._waiting))]:
            try:
                self._shop.log_pages(pages)
            except ShopError as error:
                logger.warning("Shown pages could not be logged, and will be tried again: %s", error)
                self._waiting.extend(pages)
