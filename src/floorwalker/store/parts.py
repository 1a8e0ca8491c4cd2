"""The files of a table: writing one, and opening it only if it is as it was written."""

import zlib
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import numpy as np
import polars as pl

from floorwalker.data.errors import ShopError
from floorwalker.store.files import checksum, new_name
from floorwalker.store.folder import Folder
from floorwalker.store.manifest import Part


def write_rows(folder: Folder, rows: pl.DataFrame, dated: bool = True) -> Part:
    rows.write_parquet(packed := BytesIO())
    path = _new_path(folder, ".parquet")
    path.write_bytes(packed.getbuffer())
    span = rows.select(oldest=pl.min("time"), newest=pl.max("time")).row(0) if dated else ()
    return Part(path.name, rows.height, zlib.crc32(packed.getbuffer()), *span)


def write_identities(folder: Folder, ranges: Iterable[np.ndarray]) -> tuple[Part, ...]:
    """One part, or none if there are no records."""
    path, rows, crc, days = _new_path(folder, ".digests"), 0, 0, []
    with path.open("wb") as file:
        for records in filter(len, ranges):
            file.write(records.data)
            rows, crc = rows + len(records), zlib.crc32(records.data, crc)
            days += [int(records["day"].min()), int(records["day"].max())]
    return (Part(path.name, rows, crc, _date(min(days)), _date(max(days))),) if rows else ()


def scan(folder: Folder, parts: Sequence[Part], schema: dict | None = None) -> pl.LazyFrame:
    paths = [checked(folder, part) for part in parts]
    return pl.scan_parquet(paths, glob=False, hive_partitioning=False) if paths else pl.LazyFrame(schema=schema)


def checked(folder: Folder, part: Part) -> Path:
    """Damaged Parquet may well be read, wrongly and with no error."""
    path = folder.fetch(folder.tables / part.name)
    if not path.exists():
        raise ShopError(f"{path} is missing. Restore a backup")
    if _checksum(path, path.stat().st_ctime_ns) != part.checksum:
        raise ShopError(f"{path} is damaged. Restore a backup")
    return path


@lru_cache(maxsize=4096)
def _checksum(path: Path, _changed_at: int) -> int:
    return checksum(path)


def _new_path(folder: Folder, suffix: str) -> Path:
    folder.tables.mkdir(exist_ok=True)
    return folder.tables / (new_name() + suffix)


def _date(day: int) -> datetime:
    return datetime(1970, 1, 1) + timedelta(days=day)
