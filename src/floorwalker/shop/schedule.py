"""What a shop that stays open does by itself: index edited products, tidy its store, and build again."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from time import monotonic

from floorwalker.data.clock import wall_clock
from floorwalker.data.errors import ShopError
from floorwalker.shop.building import build_status, start_build
from floorwalker.shop.chores import Chores
from floorwalker.shop.following import Follower
from floorwalker.store.database import Busy
from floorwalker.store.folder import Folder

TICK = 0.25  # seconds; also the least pause between refreshes, in which edits gather
UPKEEP_EVERY = 60.0
LOOK_FOR_BUILD_EVERY = 2.0
RETRY = 30.0
RETRY_BUILD_HOURS = 1.0

_logger = logging.getLogger(__name__)


@contextmanager
def kept_current(folder: Folder, follower: Follower) -> Iterator[None]:
    """Any number of processes may do this at once. One leads, and another takes over if it dies."""
    schedule = _Schedule(folder, follower)
    with follower.attended():
        thread = Thread(target=schedule.run, name="schedule", daemon=True)
        thread.start()
        try:
            yield
        finally:
            schedule.stopping.set()
            while thread.is_alive():
                schedule.chores.stop()
                thread.join(TICK)


class _Schedule:
    def __init__(self, folder: Folder, follower: Follower) -> None:
        self._folder, self._follower, self._hours = folder, follower, folder.settings().rebuild_hours
        self.chores, self.stopping = Chores(folder.path), Event()

    def run(self) -> None:
        while not self.stopping.is_set():
            with suppress(ShopError), self._folder.lock("schedule", blocking=False):
                self._lead()
            self.stopping.wait(TICK)
        self.chores.stop()

    def _lead(self) -> None:
        pauses: dict[Callable[[], None], float] = {self._refresh: 0, self._tidy: UPKEEP_EVERY}
        if self._hours:
            pauses[self._rebuild] = LOOK_FOR_BUILD_EVERY
        due = {task: monotonic() + pause for task, pause in pauses.items()}
        while not self.stopping.wait(TICK):
            for task in (task for task in pauses if due[task] <= monotonic() and not self.stopping.is_set()):
                try:
                    task()
                    due[task] = monotonic() + pauses[task]
                except Exception as error:
                    if not self.stopping.is_set():
                        _logger.error("%s", error, exc_info=not isinstance(error, ShopError))
                    due[task] = monotonic() + RETRY

    def _refresh(self) -> None:
        if self._follower.needs_refresh:
            self.chores.do("refresh")

    def _tidy(self) -> None:
        self.chores.do("upkeep")

    def _rebuild(self) -> None:
        """Counted from the end of the last build, whoever ran it, so a restart neither skips one nor adds one."""
        assert self._hours
        last = build_status(self._folder)
        hours = min(self._hours, RETRY_BUILD_HOURS) if last.state == "failed" else self._hours
        if last.state != "running" and (
            not last.finished or (wall_clock() - last.finished).total_seconds() > 3600 * hours
        ):
            with suppress(Busy):
                start_build(self._folder)
