"""The store's own files on this machine: naming, flushing, checking and removing them."""

import os
import re
import secrets
import shutil
import time
import zlib
from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FLUSHED_AT_ONCE = 16  # files: the disk serves waiting flushes together, and a snapshot has hundreds
CHECKED_AT_ONCE = 2**20  # bytes
_OURS = re.compile(r"\d{8}-\d{6}-[0-9a-f]{8}(\.parquet|\.digests)?")


def new_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(4)}"


def ours(folder: Path) -> list[Path]:
    """What the store has named. Anything else in its folders is the owner's, and is left alone."""
    return [path for path in folder.glob("*") if _OURS.fullmatch(path.name)]


def prune(folder: Path, kept: Container[str]) -> None:
    for path in ours(folder):
        if path.name not in kept:
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def flush(*paths: Path) -> None:
    """Put files and folders on the disk, so that a power cut cannot leave the manifest naming empty ones."""
    with ThreadPoolExecutor(FLUSHED_AT_ONCE) as pool:
        list(pool.map(_flush_one, paths))


def write_secret(path: Path, content: bytes) -> None:
    """Whole or not at all, and open to its owner alone."""
    unfinished = path.with_suffix(".new")
    unfinished.touch(0o600)
    unfinished.write_bytes(content)
    flush(unfinished)
    unfinished.replace(path)
    flush(path.parent)


def checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(CHECKED_AT_ONCE):
            total = zlib.crc32(block, total)
    return total


def link(source: Path, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.hardlink_to(source)
    except OSError:  # some network and container mounts have no hard links
        shutil.copyfile(source, path)


def _flush_one(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
