"""The files that replicas share, in a folder or an S3-compatible store. Each machine works on copies of its own."""

import hashlib
import shutil
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from threading import Lock
from typing import Any

import msgspec
from cachetools import LRUCache, cached
from filelock import FileLock
from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from floorwalker.data.errors import InputError, ShopError
from floorwalker.store import files

MOVED_AT_ONCE = 8  # files
_RETRIES: Any = {"max_retries": 4, "retry_timeout": timedelta(seconds=20)}
_INDEX = "index.json"


class Bucket:
    """A file lies under its path in the shop. A folder is an index of its files, which lie under their hashes.

    A snapshot has most of its files in common with the one before, and those are neither sent nor fetched again.
    """

    def __init__(self, address: str, root: Path) -> None:
        self.name, self._root = address, root
        self._store: LocalStore | S3Store
        if not (Path(address).is_absolute() or (address.startswith("s3://") and not {*"@?"} & {*address})):
            raise InputError("The files must be a folder or s3://bucket/prefix, with any keys in the environment")
        self._check_mounted()
        with self._plain_errors():
            is_folder = Path(address).is_absolute()
            self._store = LocalStore(address) if is_folder else S3Store.from_url(address, retry_config=_RETRIES)

    def put(self, path: Path, others: Collection[Path] = ()) -> int:
        """Says how many bytes were sent. A folder may use the files of `others` that are here already."""
        with self._plain_errors():
            key = self._key(path)
            if path.is_file():
                return self._send({key: path})
            held = {Path(each).name: each for other in others for each in self._index(self._key(other)).values()}
            hashes = _hashes(path)
            size = self._send({f"{key}/{hashed}": path / name for name, hashed in hashes.items() if hashed not in held})
            index = {name: held.get(hashed, f"{key}/{hashed}") for name, hashed in hashes.items()}
            self._send({f"{key}/{_INDEX}": msgspec.json.encode(index)})
            return size

    def get(self, path: Path) -> None:
        """It appears whole, or not at all if the bucket lacks it."""
        unfinished = path.with_name(".unfinished")
        with self._plain_errors(), FileLock(path.with_name(".fetching.lock")), suppress(FileNotFoundError):
            if path.exists():  # another worker was quicker
                return
            shutil.rmtree(unfinished, ignore_errors=True)
            try:
                copy = unfinished / path.name
                self._receive(self._key(path), copy) if path.suffix else self._receive_folder(path, copy)
                files.flush(*unfinished.rglob("*"))
                copy.rename(path)
            finally:
                shutil.rmtree(unfinished, ignore_errors=True)

    def read(self, path: Path) -> bytes:
        """One file of a folder."""
        with self._plain_errors():
            if not (key := self._index(self._key(path.parent)).get(path.name)):
                raise FileNotFoundError(f"{self._key(path)} is missing")
            return bytes(self._store.get(key).bytes())

    def prune(self, within: Path, kept: Callable[[], Collection[str]], only_if_whole: bool) -> None:
        """`kept` is asked after listing. If the caller still has its lock then, no later writer's file is listed."""
        with self._plain_errors():
            prefix = self._key(within)
            listed = {found["path"] for batch in self._store.list(prefix) for found in batch}
            wanted = {f"{prefix}/{name}" for name in kept()}
            if only_if_whole and not wanted <= listed:
                return
            for key in wanted - listed:
                wanted |= {f"{key}/{_INDEX}", *self._index(key).values()}
            if unwanted := sorted(listed - wanted):
                self._store.delete(unwanted)
            if isinstance(self._store, LocalStore):
                for folder in {Path(self.name, key).parent for key in unwanted} - {Path(self.name, prefix)}:
                    with suppress(OSError):  # it has files that are still in use
                        folder.rmdir()

    def _send(self, sources: dict[str, Any]) -> int:
        self._check_mounted()  # or the folder would be made anew, on this machine alone
        with ThreadPoolExecutor(MOVED_AT_ONCE) as pool:
            list(pool.map(self._store.put, sources, sources.values()))
        if isinstance(self._store, LocalStore):
            written = {self.name / each for key in map(Path, sources) for each in (key, *key.parents)}
            files.flush(*written)
        return sum(source.stat().st_size for source in sources.values() if isinstance(source, Path))

    def _receive(self, key: str, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.writelines(self._store.get(key).stream())

    def _receive_folder(self, path: Path, copy: Path) -> None:
        if not (index := self._index(self._key(path))):
            raise FileNotFoundError
        here: dict[str, Path] = {}
        for other in files.ours(path.parent):
            with suppress(FileNotFoundError):  # it is being written or pruned
                here |= {hashed: other / name for name, hashed in _hashes(other).items()}

        def receive(name: str, key: str) -> None:
            try:
                files.link(here[Path(key).name], copy / name)
            except KeyError, FileNotFoundError:
                self._receive(key, copy / name)

        with ThreadPoolExecutor(MOVED_AT_ONCE) as pool:
            list(pool.map(receive, index, index.values()))

    def _index(self, key: str) -> dict[str, str]:
        """Empty if it is missing or damaged, so that a new build can take its place."""
        try:
            return msgspec.json.decode(self._store.get(f"{key}/{_INDEX}").bytes(), type=dict[str, str])
        except FileNotFoundError, msgspec.DecodeError:
            return {}

    def _check_mounted(self) -> None:
        if Path(self.name).is_absolute() and not Path(self.name).is_dir():
            raise ShopError(f"{self.name} is missing. Is it mounted?")

    def _key(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise ShopError(f"{self.name}: {cause}") from None


def _hashes(folder: Path) -> dict[str, str]:
    return {path.relative_to(folder).as_posix(): _hash(path) for path in folder.rglob("*") if path.is_file()}


def _same_file(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


@cached(LRUCache(10_000), key=_same_file, lock=Lock())
def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
