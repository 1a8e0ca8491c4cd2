"""Parquet."""

from collections.abc import Iterator
from typing import IO

import polars as pl

from floorwalker.data.table import Table
from floorwalker.readers.reading import BATCH, Reading


def read_parquet(file: IO[bytes], reading: Reading) -> Iterator[Table]:
    rows = pl.scan_parquet(file)
    for start in range(0, max(rows.select(pl.len()).collect().item(), 1), BATCH):
        frame = rows.slice(start, BATCH).collect()
        yield Table.of(frame, reading.name, range(start + 1, start + 1 + frame.height))
