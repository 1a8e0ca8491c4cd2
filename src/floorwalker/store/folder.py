"""The shop folder. A file is written whole under a new name, and counts only once the manifest names it.

A shop that several machines share has its log in PostgreSQL and its files in a bucket. The folder then holds copies.
"""

import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
from filelock import FileLock, Timeout

from floorwalker.data.errors import ShopError
from floorwalker.data.settings import TEMPLATE, Settings, read_settings
from floorwalker.store import schema
from floorwalker.store.database import Database, Sqlite
from floorwalker.store.files import flush, ours, prune
from floorwalker.store.log import ChangeLog
from floorwalker.store.manifest import Manifest, Part
from floorwalker.store.mirror import Mirror
from floorwalker.store.shared import SHARED, Shared

if TYPE_CHECKING:
    from floorwalker.store.bucket import Bucket

Scratch = Literal["building", "checking", "evaluating"]


class Folder:
    def __init__(self, path: Path, create: bool = False) -> None:
        self.path, self.tables, self.snapshots = path, path / "tables", path / "snapshots"
        self.rejected = path / "rejected"
        self.identities: tuple[tuple[Part, ...], list[np.ndarray]] = (), []  # the files that live events last opened
        self.bucket: Bucket | None = None
        if self.exists(path) and (shared := Shared.read(path)):
            database, self.bucket = shared.open_database(), shared.open_bucket(path)
            if not schema.exists(database):
                raise ShopError(f"{database.name} holds no shop. Restore it, or mend {path / SHARED}")
            self.log = ChangeLog(database)
            database.on_edition = Mirror(self).wake
        else:
            self.log = ChangeLog(self._embedded(create))

    @staticmethod
    def exists(path: Path) -> bool:
        return any(os.path.exists(path / name) for name in ("shop.db", SHARED))  # noqa: PTH110  # Path.exists may raise

    def settings(self) -> Settings:
        return read_settings(self.path / "settings.toml")

    @contextmanager
    def lock(self, name: str, blocking: bool = True) -> Iterator[None]:
        """Held by one thread of all that have the shop open. If not `blocking`, it raises `Busy`.

        If PostgreSQL restarts the lock is lost, and until it is let go every use of the log in its thread fails.
        """
        is_mirrored = self.bucket and name in (self.tables.name, self.snapshots.name)
        against_mirror = FileLock(self.path / f"{name}.lock") if is_mirrored else nullcontext()
        with self.log.database.lock(name, blocking), against_mirror:
            yield

    @contextmanager
    def writing(self, blocking: bool = True) -> Iterator[Manifest]:
        """The right to change the manifest. Tables that it does not name afterwards are removed."""
        with self.disk(), self.lock("tables", blocking):
            before = self.log.manifest()
            named, here = before.table_names(), {path.name for path in ours(self.tables)}
            # If named tables are missing, the database may be an older copy, and the others all that is left.
            spared = set() if self.bucket or named <= here else here - named
            try:
                yield before
            except BaseException:
                with suppress(ShopError, OSError):  # the first error says more
                    self.prune(self.tables, lambda manifest: manifest.table_names() | spared)
                raise
            self.prune(self.tables, lambda manifest: manifest.table_names() | spared)

    def keep(self, *paths: Path) -> None:
        """Make finished files and folders safe, before the manifest names them."""
        flush(*(each for path in paths for each in path.rglob("*")), *paths, *{path.parent for path in paths})
        if self.bucket:
            published = [self.snapshots / name for name in self.log.manifest().snapshots]
            for path in paths:
                self.bucket.put(path, published)

    def fetch(self, path: Path) -> Path:
        """Have on this machine a file or folder that the manifest names."""
        if self.bucket and not path.exists():
            self.bucket.get(path)
        return path

    def read(self, path: Path) -> bytes:
        """One small file of a snapshot, without waiting for the rest to be fetched."""
        return self.bucket.read(path) if self.bucket and not path.parent.exists() else path.read_bytes()

    def prune(self, within: Path, kept: Callable[[Manifest], Collection[str]]) -> None:
        """Remove our files and folders but those `kept`. The caller holds the lock under which they are made."""
        prune(within, kept(self.log.manifest()))
        if self.bucket:
            self.bucket.prune(within, lambda: kept(self.log.manifest()), only_if_whole=within == self.tables)

    @contextmanager
    def scratch(self, name: Scratch) -> Iterator[Path]:
        """An empty folder for one job at a time. Its files hold shoppers' histories, so it is inside the shop's."""
        path = self.path.absolute() / name
        with self.disk(), FileLock(self.path / f"{name}.lock"):
            shutil.rmtree(path, ignore_errors=True)
            path.mkdir()
            try:
                yield path
            finally:
                shutil.rmtree(path, ignore_errors=True)

    def sweep(self) -> None:
        """Remove the scratch of jobs that were killed."""
        for name in get_args(Scratch):
            with suppress(Timeout), FileLock(self.path / f"{name}.lock", blocking=False):
                shutil.rmtree(self.path / name, ignore_errors=True)

    @contextmanager
    def disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ShopError(f"{self.path}: {error}") from error

    def _embedded(self, create: bool) -> Database:
        file = self.path / "shop.db"
        if not self.exists(self.path):
            self._refuse_orphans(f"{file} is missing")
            if not create:
                raise ShopError(f"There is no shop at {self.path}. Import a catalog first")
            with self.disk():
                self.path.mkdir(mode=0o700, parents=True, exist_ok=True)  # it will hold customers' histories
                if not (self.path / "settings.toml").exists():
                    (self.path / "settings.toml").write_text(TEMPLATE)
        database = Sqlite(file)
        has_tables = bool(ours(self.tables))  # asked first: whoever wrote them had made the schema by then
        if not schema.exists(database):
            if has_tables:
                self._refuse_orphans(f"{file} is empty")
            schema.create(database)
        return database

    def _refuse_orphans(self, cause: str) -> None:
        """A new manifest would name none of the tables, and they would be removed."""
        if ours(self.tables):
            raise ShopError(f"{cause}. Restore a backup, or import into a new folder")
