"""The shop folder. A file is written whole under a new name, and counts only once the manifest names it."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import numpy as np

from floorwalker.data.errors import ShopError
from floorwalker.data.settings import TEMPLATE, Settings, read_settings
from floorwalker.store import schema
from floorwalker.store.database import Sqlite
from floorwalker.store.log import ChangeLog
from floorwalker.store.manifest import Manifest, Part

FLUSHED_AT_ONCE = 16  # files: the disk serves waiting flushes together, and a snapshot has hundreds
_OURS = re.compile(r"\d{8}-\d{6}-[0-9a-f]{8}(\.parquet|\.digests)?")


def new_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(4)}"


class Folder:
    def __init__(self, path: Path, create: bool = False) -> None:
        self.path, self.tables, self.snapshots = path, path / "tables", path / "snapshots"
        self.rejected = path / "rejected"
        self.identities: tuple[tuple[Part, ...], list[np.ndarray]] = (), []  # the files that live events last opened
        if not self.exists(path):
            self._refuse_orphans("missing")
            if not create:
                raise ShopError(f"There is no shop at {path}. Import a catalog first")
            with self.disk():
                path.mkdir(mode=0o700, parents=True, exist_ok=True)  # it will hold customers' histories
                if not (path / "settings.toml").exists():
                    (path / "settings.toml").write_text(TEMPLATE)
        database = Sqlite(path / "shop.db")
        if not schema.exists(database):
            self._refuse_orphans("empty")
            schema.create(database)
        self.log = ChangeLog(database)

    @staticmethod
    def exists(path: Path) -> bool:
        return os.path.exists(path / "shop.db")  # noqa: PTH110  # Path.exists raises where it may not look

    def settings(self) -> Settings:
        return read_settings(self.path / "settings.toml")

    def lock(self, name: str, blocking: bool = True) -> AbstractContextManager[None]:
        """Held by one thread of all that have the shop open. If not `blocking`, it raises `Busy`."""
        return self.log.database.lock(name, blocking)

    @contextmanager
    def writing(self, blocking: bool = True) -> Iterator[Manifest]:
        """The right to change the manifest. Tables that it does not name afterwards are removed."""
        with self.disk(), self.lock("tables", blocking):
            try:
                yield self.log.manifest()
            except BaseException:
                with suppress(ShopError, OSError):  # the first error says more
                    self._prune_tables()
                raise
            self._prune_tables()

    def keep(self, *paths: Path) -> None:
        """Make finished files and folders safe, before the manifest names them."""
        inner = [each for path in paths for each in path.rglob("*")]
        flush(*inner, *paths, *{path.parent for path in paths})

    def fetch(self, path: Path) -> Path:
        """Have a file or folder that the manifest names on this machine."""
        return path

    def prune(self, within: Path, kept: Callable[[Manifest], Collection[str]]) -> None:
        """Remove our files and folders but those `kept`. It takes the lock under which they are made."""
        prune(within, set(kept(self.log.manifest())))

    @contextmanager
    def disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ShopError(f"{self.path}: {error}") from error

    def _prune_tables(self) -> None:
        named = {part.name for part in self.log.manifest().tables()}
        # Beside an older copy of the database, the tables that it does not know are the only ones there are.
        if all((self.tables / name).exists() for name in named):
            self.prune(self.tables, lambda _: named)

    def _refuse_orphans(self, state: str) -> None:
        """A new manifest would name none of the tables, and they would be removed."""
        if any(_OURS.fullmatch(table.name) for table in self.tables.glob("*")):
            raise ShopError(f"{self.path / 'shop.db'} is {state}. Restore a backup, or import into a new folder")


def flush(*paths: Path) -> None:
    """Put files and folders on the disk, so that a power cut cannot leave the manifest naming empty ones."""
    with ThreadPoolExecutor(FLUSHED_AT_ONCE) as pool:
        list(pool.map(_flush_one, paths))


def _flush_one(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def prune(folder: Path, kept: set) -> None:
    for path in folder.glob("*"):
        if path.name not in kept and _OURS.fullmatch(path.name):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
