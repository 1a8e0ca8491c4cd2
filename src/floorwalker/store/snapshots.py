"""A shop's snapshots on disk: writing, switching to, opening and pruning them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import msgspec
from filelock import FileLock, Timeout

from floorwalker.data import arrays
from floorwalker.data.errors import ShopError
from floorwalker.store.folder import Folder, flush, prune

T = TypeVar("T")

SNAPSHOT_FORMAT = 1
SNAPSHOTS_KEPT = 2  # a worker may still be opening the one before


class Snapshots:
    def __init__(self, folder: Folder) -> None:
        self._folder, self.path = folder, folder.snapshots

    @contextmanager
    def building(self) -> Iterator[None]:
        """The right to make a snapshot. What a failed or killed build left behind is removed."""
        with self._folder.disk(), ExitStack() as held:
            try:
                held.enter_context(FileLock(self._folder.path / "build.lock", blocking=False))
            except Timeout:
                raise ShopError(f"Another build of {self._folder.path} is running") from None
            held.callback(lambda: prune(self.path, set(self._folder.log.manifest().snapshots)))
            yield

    def publish(self, snapshot: object, name: str, position: int) -> None:
        """Write a snapshot, then switch to it in one transaction."""
        folder = self.path / name
        arrays.save(snapshot, folder)
        # Kernels do not check bounds, so the files' sizes are noted: a half-copied snapshot must never be opened.
        sizes = [f"{path.relative_to(folder)} {path.stat().st_size}" for path in folder.rglob("*") if path.is_file()]
        (folder / "format").write_text("\n".join([str(SNAPSHOT_FORMAT), *sizes]))
        flush(*folder.rglob("*"), folder, self.path)
        with self._folder.writing() as manifest:
            kept = (*manifest.snapshots, name)[-SNAPSHOTS_KEPT:]
            self._folder.log.publish(msgspec.structs.replace(manifest, snapshots=kept), position)

    def open(self, kind: type[T]) -> T:
        if not (names := self._folder.log.manifest().snapshots):
            raise ShopError(f"{self._folder.path} has not been built yet. Build it first")
        folder = self.path / names[-1]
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
