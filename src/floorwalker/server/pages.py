"""Log the pages that the server shows, in batches and off the request path."""

import logging
from collections import deque
from threading import Event, Thread
from typing import Any, Self

from floorwalker.data.changes import Page
from floorwalker.data.errors import ShopError
from floorwalker.server.metrics import PAGES
from floorwalker.shop import Shop

INTERVAL = 0.2  # seconds between writes
BACKLOG = 100_000  # pages held while the log cannot be written

logger = logging.getLogger(__name__)


class PageWriter:
    """Writes from entering until leaving, and loses nothing on leaving."""

    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self._waiting: deque[Any] = deque()
        self._stopping = Event()
        self._thread = Thread(target=self._run, name="page-writer", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    def add(self, page: Page) -> None:
        if len(self._waiting) < BACKLOG:
            self._waiting.append(self._shop.packed(page))
        else:
            PAGES.labels("dropped").inc()

    def _run(self) -> None:
        while not self._stopping.wait(INTERVAL):
            self._write()
        self._write()

    def _write(self) -> None:
        if pages := [self._waiting.popleft() for _ in range(len(self._waiting))]:
            try:
                self._shop.log_pages(pages)
                PAGES.labels("stored").inc(len(pages))
            except ShopError as error:
                logger.warning("Shown pages could not be logged, and will be tried again: %s", error)
                self._waiting.extendleft(reversed(pages))
            except Exception:  # to try again would fail again, and to stop would lose every later page
                logger.exception("Shown pages could not be logged, and are dropped")
                PAGES.labels("dropped").inc(len(pages))
