"""Keep one machine's copies of a shared shop's files in step with the manifest, off the request path."""

import logging
from contextlib import suppress
from datetime import datetime
from threading import Lock, Thread, main_thread
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from floorwalker.store import files, rejected

if TYPE_CHECKING:
    from floorwalker.store.folder import Folder

LONGEST_WAIT = 2  # seconds

logger = logging.getLogger(__name__)


class Mirror:
    """It fetches what requests will need, and removes the copies that may hold an erased shopper."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._working = Lock()
        self._last_erasure: datetime | None = None

    def wake(self) -> None:
        Thread(target=self._catch_up, name="mirror", daemon=False).start()

    def _catch_up(self) -> None:
        folder = self._folder
        try:
            with self._working, folder.disk():
                manifest = folder.log.manifest()
                for name in manifest.snapshots[-1:]:
                    folder.fetch(folder.snapshots / name)
                for part in manifest.identities:
                    folder.fetch(folder.tables / part.name)
                self._tidy()
        except RuntimeError as error:  # a ShopError, or the process is ending and starts no more threads
            if main_thread().is_alive():
                logger.warning("This machine's copies of the shop's files are not up to date: %s", error)

    def _tidy(self) -> None:
        """A writer on this machine holds the same locks, so its unfinished files are safe. It prunes when it ends."""
        folder = self._folder
        with suppress(Timeout), FileLock(folder.path / "tables.lock", timeout=LONGEST_WAIT):
            files.prune(folder.tables, folder.log.manifest().table_names())
            last = max(folder.log.erased().values(), default=None) if rejected.saved(folder) else None
            if last != self._last_erasure:
                rejected.forget_erased(folder)
                self._last_erasure = last
        with suppress(Timeout), FileLock(folder.path / "snapshots.lock", timeout=LONGEST_WAIT):
            files.prune(folder.snapshots, folder.log.manifest().snapshots)
