"""The shop folder. A file is written whole under a new name, and counts only once the manifest names it."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock, Timeout

from floorwalker.data import arrays
from floorwalker.data.errors import ShopError
from floorwalker.data.settings import TEMPLATE, Settings, read_settings
from floorwalker.store.log import ChangeLog, Manifest

T = TypeVar("T")

SNAPSHOT_FORMAT = 1
SNAPSHOTS_KEPT = 2  # a worker may still be opening the one before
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
            with self._disk():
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
        with self._disk(), FileLock(self.path / "tables.lock"):
            try:
                yield self.log.manifest()
            finally:
                manifest = self.log.manifest()
                _prune(self.tables, {manifest.catalog, *manifest.events, *manifest.pages})

    @contextmanager
    def building(self) -> Iterator[None]:
        """The right to make a snapshot. What a failed or killed build left behind is removed."""
        with self._disk(), ExitStack() as held:
            try:
                held.enter_context(FileLock(self.path / "build.lock", blocking=False))
            except Timeout:
                raise ShopError(f"Another build of {self.path} is running") from None
            held.callback(lambda: _prune(self.snapshots, set(self.log.manifest().snapshots)))
            yield

    def publish(self, snapshot: object, name: str, position: int) -> None:
        """Write a snapshot, then switch to it in one transaction."""
        folder = self.snapshots / name
        arrays.save(snapshot, folder)
        # Kernels do not check bounds, so the files' sizes are noted: a half-copied snapshot must never be opened.
        sizes = [f"{path.relative_to(folder)} {path.stat().st_size}" for path in folder.rglob("*") if path.is_file()]
        (folder / "format").write_text("\n".join([str(SNAPSHOT_FORMAT), *sizes]))
        flush(*folder.rglob("*"), folder, self.snapshots)
        with self.writing() as manifest:
            kept = (*manifest.snapshots, name)[-SNAPSHOTS_KEPT:]
            self.log.publish(msgspec.structs.replace(manifest, snapshots=kept), position)

    def open_snapshot(self, kind: type[T]) -> T:
        if not (names := self.log.manifest().snapshots):
            raise ShopError(f"{self.path} has not been built yet. Build it first")
        folder = self.snapshots / names[-1]
        try:
            version, *sizes = (folder / "format").read_text().splitlines()
            if int(version) != SNAPSHOT_FORMAT:
                release = "a newer" if int(version) > SNAPSHOT_FORMAT else "an older"
                raise ShopError(f"{folder} was built by {release} Floorwalker. Build again with this one")
            for name, size in (line.rsplit(" ", 1) for line in sizes):
                if (folder / name).stat().st_size != int(size):
                    raise ValueError(f"{name} has changed in size")
            return arrays.load(kind, folder)
        except (OSError, ValueError, EOFError) as error:
            raise ShopError(f"The snapshot {folder} is damaged ({error}). Build again") from None

    @contextmanager
    def _disk(self) -> Iterator[None]:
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


def _prune(folder: Path, kept: set) -> None:
    for path in folder.glob("*"):
        if path.name not in kept and _OURS.fullmatch(path.name):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
