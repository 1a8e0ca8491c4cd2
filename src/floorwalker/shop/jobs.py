"""Long jobs, such as a build: one of each kind at a time, with a status that any process can read."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from threading import Thread
from typing import Any

from msgspec.structs import replace

from floorwalker.data.builds import JobStatus
from floorwalker.data.errors import InputError, ShopError
from floorwalker.store.database import Busy
from floorwalker.store.folder import Folder

Progress = Callable[[str, int, int], None]

STARTING = "Starting"  # the stage between `start` and the new process taking the lock
LONGEST_START = timedelta(minutes=2)
PROGRESS_EVERY, LONGEST_LETTING_GO = 1.0, 2.0  # seconds
NICENESS = 10


def spawn(module: str, *arguments: str, **options: Any) -> subprocess.Popen:
    """Run a module in a process that yields the processor to those that answer requests."""
    process = subprocess.Popen([sys.executable, "-P", "-m", module, *arguments], **options)
    with suppress(OSError):  # some sandboxes forbid it
        os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + NICENESS)
    return process


class Job[S: JobStatus]:
    """`name` is a noun for messages, and names the lock and the document. `kind` has a `report` field."""

    def __init__(self, folder: Folder, name: str, kind: type[S]) -> None:
        self._folder, self._name, self._kind = folder, name, kind

    def status(self) -> S:
        status = self._read()
        if status.state != "running" or _is_starting(status):
            return status
        try:
            with self._folder.lock(self._name, blocking=False):  # free only if the job has died, or has just ended
                return self._note_death(lambda status: not _is_starting(status))
        except Busy:
            return status

    def start(self, module: str, *arguments: str) -> S:
        """Spawn a module that calls `run`, and return at once. It outlives this process."""
        with self._alone():
            if _is_starting(self._read()):
                raise self._busy()
            begun = self._begin(STARTING)
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        process = spawn(module, *arguments, **quiet, start_new_session=True)

        def reap() -> None:
            process.wait()
            with suppress(ShopError):
                self._note_death(lambda status: status.started == begun.started)

        Thread(target=reap, daemon=True).start()
        return begun

    def run[R](self, work: Callable[[Progress], R], progress: Progress | None = None) -> R:
        """Do the job here and now. What `work` returns is its report."""
        noted_stage, noted_at = "", 0.0

        def note(stage: str, done: int, total: int) -> None:
            nonlocal noted_stage, noted_at
            if stage != noted_stage or time.monotonic() > noted_at + PROGRESS_EVERY:
                noted_stage, noted_at = stage, time.monotonic()
                self._write(stage=stage, done=done, total=total)
            if progress:
                progress(stage, done, total)

        with self._alone():
            self._begin("Reading the shop's data")
            try:
                report = work(note)
            except BaseException as error:
                cause = str(error) if isinstance(error, InputError | ShopError) else repr(error)
                with suppress(ShopError):  # a full disk may refuse this too
                    self._write(state="failed", finished=datetime.now(UTC), error=cause)
                raise
            self._write(state="done", stage=None, done=0, total=0, finished=datetime.now(UTC), report=report)
        return report

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """One that has just said that it is done may still hold the lock, and so may a refused `start`."""
        deadline = time.monotonic() + LONGEST_LETTING_GO
        with ExitStack() as held:
            while True:
                with suppress(Busy):
                    held.enter_context(self._folder.lock(self._name, blocking=False))
                    break
                status = self._read()
                if (status.state == "running" and not _is_starting(status)) or time.monotonic() > deadline:
                    raise self._busy()
                time.sleep(0.01)
            yield

    def _busy(self) -> Busy:
        return Busy(f"Another {self._name} of {self._folder.path} is running")

    def _begin(self, stage: str) -> S:
        return self._write(
            state="running", stage=stage, done=0, total=0, started=datetime.now(UTC), finished=None, error=None
        )

    def _note_death(self, is_meant: Callable[[S], bool]) -> S:
        def dead(status: S) -> S:
            if status.state != "running" or not is_meant(status):
                return status
            cause = f"The {self._name} was killed before it finished, perhaps for lack of memory"
            return replace(status, state="failed", finished=datetime.now(UTC), error=cause)

        status = self._read()
        return status if dead(status) is status else self._folder.log.revise(self._name, self._kind, dead)

    def _read(self) -> S:
        return self._folder.log.document(self._name, self._kind)

    def _write(self, **changes: Any) -> S:
        return self._folder.log.revise(self._name, self._kind, lambda status: replace(status, **changes))


def _is_starting(status: JobStatus) -> bool:
    if (status.state, status.stage) != ("running", STARTING) or status.started is None:
        return False
    return datetime.now(UTC) < status.started + LONGEST_START
