"""What a shop that stays open does by itself: index edited products, tidy its store, and build again."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Event, Thread
from time import monotonic

from floorwalker.data.errors import ShopError
from floorwalker.shop.building import build_status, start_build
from floorwalker.shop.following import Follower
from floorwalker.shop.jobs import spawn
from floorwalker.store.database import Busy
from floorwalker.store.folder import Folder

TICK = 0.25  # seconds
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
                schedule.helper.stop()
                thread.join(TICK)


class _Schedule:
    def __init__(self, folder: Folder, follower: Follower) -> None:
        self._folder, self._follower, self._hours = folder, follower, folder.settings().rebuild_hours
        self.helper, self.stopping = _Helper(folder.path), Event()
        self._has_refreshed = False

    def run(self) -> None:
        while not self.stopping.is_set():
            with suppress(ShopError), self._folder.lock("schedule", blocking=False):
                self._lead()
            self.stopping.wait(TICK)
        self.helper.stop()

    def _lead(self) -> None:
        pauses: dict[Callable[[], None], float] = {self._refresh: 0, self._tidy: UPKEEP_EVERY}
        if self._hours:
            pauses[self._rebuild] = LOOK_FOR_BUILD_EVERY
        due = {task: monotonic() + pause for task, pause in pauses.items()}
        while not self.stopping.wait(TICK):
            self._folder.log.last()  # it fails if the lock went with a lost connection, and the lead is sought again
            for task in (task for task in pauses if due[task] <= monotonic() and not self.stopping.is_set()):
                try:
                    started = monotonic()
                    task()
                    # Resting as long as it ran lets edits gather, so a stream of them takes half a core at most.
                    due[task] = monotonic() + max(pauses[task], monotonic() - started)
                except Exception as error:
                    if not self.stopping.is_set():
                        _logger.error("%s", error, exc_info=not isinstance(error, ShopError))
                    due[task] = monotonic() + RETRY

    def _refresh(self) -> None:
        if self._follower.needs_refresh:
            self._has_refreshed = True
            self.helper.do("refresh")

    def _tidy(self) -> None:
        try:
            self.helper.do("upkeep")
        finally:
            if not self._has_refreshed:  # where products are not edited, it would only hold memory
                self.helper.stop()

    def _rebuild(self) -> None:
        """Counted from the end of the last build, whoever ran it, so a restart neither skips one nor adds one."""
        assert self._hours
        last = build_status(self._folder)
        hours = min(self._hours, RETRY_BUILD_HOURS) if last.state == "failed" else self._hours
        is_due = not last.finished or (datetime.now(UTC) - last.finished).total_seconds() > 3600 * hours
        if is_due and last.state != "running":
            with suppress(Busy):
                start_build(self._folder)


class _Helper:
    """The process of `chores`. It starts when needed and stays until stopped, since it is slow to start."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._process: Popen[str] | None = None

    def do(self, chore: str) -> None:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = spawn(
                "floorwalker.shop.chores", str(self._path), stdin=PIPE, stdout=PIPE, text=True, start_new_session=True
            )
        orders, answers = self._process.stdin, self._process.stdout
        assert orders and answers
        with suppress(BrokenPipeError):
            print(chore, file=orders, flush=True)
        if (answer := answers.readline()) != "\n":
            raise ShopError(f"The {chore} failed: {answer.strip() or 'its process ended'}")

    def stop(self) -> None:
        """At any moment, since all that it does is atomic."""
        if process := self._process:
            process.kill()
            process.wait()
