"""What one task writes and others read."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl

from floorwalker.data import arrays


def new_folder(within: Path, purpose: str) -> Path:
    folder = within / f"{purpose}-{secrets.token_hex(4)}"
    folder.mkdir(parents=True)
    return folder


def write(frame: pl.DataFrame, path: Path) -> None:
    """Whole or not at all, since a task that was given up for dead may still be writing beside its second try."""
    unfinished = path.with_name(f"{path.name}.{secrets.token_hex(4)}")
    frame.write_parquet(packed := BytesIO(), compression="lz4")  # so that a full disk is an OSError
    unfinished.write_bytes(packed.getbuffer())
    unfinished.replace(path)


def scan(paths: Path | Sequence[Path]) -> pl.LazyFrame:
    return pl.scan_parquet(paths if isinstance(paths, Path) else list(paths), glob=False, hive_partitioning=False)


@dataclass(frozen=True)
class Shared:
    """Gives a saved value, which each process maps and prepares only once."""

    kind: type
    path: Path
    prepare: Callable

    def __call__(self) -> Any:
        return _opened(self.kind, self.path, self.prepare)


@lru_cache(maxsize=1)
def _opened(kind: type, path: Path, prepare: Callable) -> Any:
    return prepare(arrays.load(kind, path))
