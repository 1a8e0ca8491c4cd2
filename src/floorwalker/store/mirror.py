"""Keep one machine's copies of a shared shop's files in step with the manifest, off the request path."""

from __future__ import annotations

import logging
from datetime import datetime
from threading import Lock, Thread
from typing import TYPE_CHECKING

from filelock import FileLock

from floorwalker.data.errors import ShopError
from floorwalker.store import files, rejected

if TYPE_CHECKING:
    from floorwalker.store.folder import Folder

logger = logging.getLogger(__name__)


class Mirror:
    """It fetches what requests will need, and removes the copies that may hold an erased shopper."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._working = Lock()
        self._last_erasure: datetime | None = None

    def wake(self) -> None:
        Thread(target=self._catch_up, name="mirror", daemon=True).start()

    def _catch_up(self) -> None:
        folder = self._folder
        try:
            with self._working, folder.disk():
                manifest = folder.log.manifest()
                for part in manifest.identities:
                    folder.fetch(folder.tables / part.name)
                for name in manifest.snapshots[-1:]:
                    folder.fetch(folder.snapshots / name)
                self.tidy()
        except ShopError as error:
            logger.warning("This machine's copies of the shop's files could not be brought up to date: %s", error)

    def tidy(self) -> None:
        """A writer on this machine holds the same locks, so its unfinished files are safe."""
        folder = self._folder
        with FileLock(folder.path / "tables.lock"):
            files.prune(folder.tables, folder.log.manifest().table_names())
            if (
                rejected.saved(folder)
                and (last := max(folder.log.erased().values(), default=None)) != self._last_erasure
            ):
                rejected.forget_erased(folder)
                self._last_erasure = last
        with FileLock(folder.path / "snapshots.lock"):
            files.prune(folder.snapshots, folder.log.manifest().snapshots)
