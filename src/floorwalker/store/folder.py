"""The shop folder. A file is written whole under a new name, and counts only once the manifest names it."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from floorwalker.data.errors import ShopError
from floorwalker.data.settings import TEMPLATE, Settings, read_settings
from floorwalker.store.log import ChangeLog, Manifest

FLUSHED_AT_ONCE = 16  # files: the disk serves waiting flushes together, and a snapshot has hundreds
_OURS = re.compile(r"\d{8}-\d{6}-[0-9a-f]{8}(\.parquet)?")


def new_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(4)}"


class Folder:
    def __init__(self, path: Path, create: bool = False) -> None:
        self.path, self.tables, self.snapshots = path, path / "tables", path / "snapshots"
        if not self.exists(path):
            # A new manifest would name none of these files, and they would be removed.
            if any(_OURS.fullmatch(table.name) for table in self.tables.glob("*")):
                raise ShopError(f"{path / 'shop.db'} is missing. Restore it, or import into a new folder")
            if not create:
                raise ShopError(f"There is no shop at {path}. Import a catalog first")
            with self.disk():
                path.mkdir(mode=0o700, parents=True, exist_ok=True)  # it will hold customers' histories
                if not (path / "settings.toml").exists():
                    (path / "settings.toml").write_text(TEMPLATE)
        self.log = ChangeLog(path / "shop.db")

    @staticmethod
    def exists(path: Path) -> bool:
        return os.path.exists(path / "shop.db")  # noqa: PTH110  # Path.exists raises where it may not look

    def settings(self) -> Settings:
        return read_settings(self.path / "settings.toml")

    @contextmanager
    def writing(self) -> Iterator[Manifest]:
        """The right to change the manifest. Tables that it does not name afterwards are removed."""
        with self.disk(), FileLock(self.path / "tables.lock"):
            try:
                yield self.log.manifest()
            finally:
                manifest = self.log.manifest()
                prune(self.tables, {manifest.catalog, *manifest.events, *manifest.pages})

    @contextmanager
    def disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ShopError(f"{self.path}: {error}") from error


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
