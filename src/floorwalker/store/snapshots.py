"""A shop's snapshots on disk: writing, switching to, opening and pruning them.

The manifest names one folder for each kept build, the served one last. A folder never changes: a refresh writes
another in its place, and links the files that stay the same.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from floorwalker.data import arrays
from floorwalker.data.builds import BuildReport
from floorwalker.data.errors import ShopError
from floorwalker.store.files import checksum, link
from floorwalker.store.folder import Folder

SNAPSHOT_FORMAT = 3


class Label(msgspec.Struct, frozen=True, kw_only=True):
    """What is in a snapshot's folder."""

    folder: str
    report: BuildReport
    built: datetime
    position: int  # in the change log: its histories reach here
    catalog_position: int  # and its catalog here
    files: dict[str, tuple[int, int]] = {}  # each one's size and checksum

    @property
    def build(self) -> str:
        return self.report.snapshot


class Snapshots:
    def __init__(self, folder: Folder) -> None:
        self._folder, self.path = folder, folder.snapshots

    def folders(self) -> tuple[str, ...]:
        """In the order in which they were last served."""
        if not (names := self._folder.log.manifest().snapshots):
            raise ShopError(f"{self._folder.path} has not been built yet. Build it first")
        return names

    def labels(self) -> list[Label]:
        """Of those that can be read."""
        found = []
        for name in self._folder.log.manifest().snapshots:
            with suppress(ShopError):
                found.append(self.label(name))
        return found

    def find(self, build: str | None) -> Label:
        """The label of a kept build, or else of the one that is served."""
        while True:
            folders = self.folders()
            try:
                if build is None:
                    return self.label(folders[-1])
                if found := [label for label in self.labels() if label.build == build]:
                    return found[0]
                raise ShopError(f"No build {build!r} is kept")
            except ShopError:
                if self.folders() == folders:  # else its folder was replaced meanwhile
                    raise

    def label(self, name: str) -> Label:
        with self._reading(name) as folder:
            if (version := int(self._folder.read(folder / "format"))) != SNAPSHOT_FORMAT:
                release = "a newer" if version > SNAPSHOT_FORMAT else "an older"
                raise ShopError(f"{folder} was built by {release} Floorwalker. Build again with this one")
            return msgspec.json.decode(self._folder.read(folder / "label.json"), type=Label)

    def check(self, label: Label, *, contents: bool = False) -> None:
        """Kernels do not check bounds, so a half-copied snapshot must never be opened."""
        with self._reading(label.folder) as folder:
            self._folder.fetch(folder)
            for name, (size, expected) in label.files.items():
                if (folder / name).stat().st_size != size or (contents and checksum(folder / name) != expected):
                    raise ValueError(f"{name} has changed")

    def open[T](self, label: Label, kind: type[T], **given: Any) -> T:
        """Once open, it can be read even if its folder is pruned."""
        self.check(label)
        with self._reading(label.folder) as folder:
            return arrays.load(kind, folder, **given)

    @contextmanager
    def changing(self, blocking: bool = True) -> Iterator[None]:
        """The right to `write` and `publish`. Whatever is not published by the end is removed, whoever wrote it."""
        with self._folder.disk(), self._folder.lock("snapshots", blocking):
            try:
                yield
            finally:
                self._folder.prune(self.path, lambda manifest: manifest.snapshots)

    def write(self, snapshot: object, label: Label, source: tuple[object, Label] | None = None) -> Label:
        """The parts that it shares with the `source`, a snapshot that was opened here, are linked."""
        folder, files = self.path / label.folder, {}
        shared = arrays.shared(snapshot, source[0]) if source else []
        arrays.save(snapshot, folder, {folder / path for path in shared})
        for path in filter(Path.is_file, folder.rglob("*")):
            files[path.relative_to(folder).as_posix()] = path.stat().st_size, checksum(path)
        if source:
            _, old = source
            for name in (name for name in old.files if any(map(Path(name).is_relative_to, shared))):
                link(self.path / old.folder / name, folder / name)
                files[name] = old.files[name]
        label = replace(label, files=files)
        (folder / "label.json").write_bytes(msgspec.json.encode(label))
        (folder / "format").write_text(str(SNAPSHOT_FORMAT))
        self._folder.keep(folder)
        return label

    def publish(self, folders: Sequence[str], covered: int = 0) -> None:
        """Keep these and serve the last, in one transaction. The log drops the entries that they have all `covered`."""
        with self._folder.writing() as manifest:
            self._folder.log.publish(replace(manifest, snapshots=tuple(folders)), covered)

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        try:
            yield self.path / name
        except (OSError, ValueError, EOFError) as error:
            raise ShopError(
                f"The snapshot {self.path / name} is damaged ({error}). Build again, or roll back"
            ) from None
