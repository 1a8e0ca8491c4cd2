"""Parquet."""

import os
from collections.abc import Iterator
from typing import IO

import polars as pl

from floorwalker.data.errors import InputError
from floorwalker.data.table import Table
from floorwalker.readers.limits import INFLATION_FROM, MAX_INFLATION, PARQUET_TEXT_FROM
from floorwalker.readers.reading import BATCH, Reading


def read_parquet(file: IO[bytes], reading: Reading) -> Iterator[Table]:
    """A value that repeats takes almost no room in the file, so rows and text are counted against its size."""
    size, text = file.seek(0, os.SEEK_END), 0
    file.seek(0)
    rows = pl.scan_parquet(file)
    height = rows.select(pl.len()).collect().item()
    if height * max(len(rows.collect_schema()), 1) > max(INFLATION_FROM, MAX_INFLATION * size):
        raise InputError(f"{reading.name}: it has over {MAX_INFLATION} cells for each byte. Save it as CSV")
    for start in range(0, max(height, 1), BATCH):
        frame = rows.slice(start, BATCH).collect()  # the cells of a repeated text share it, until they are cleaned
        text += sum(int(cells.str.len_bytes().cast(pl.Int64).sum()) for cells in frame if cells.dtype == pl.String)
        if text > max(PARQUET_TEXT_FROM, MAX_INFLATION * size):
            raise InputError(f"{reading.name}: its text is over {MAX_INFLATION} times its size. Save it as CSV")
        yield Table.of(frame, reading.name, range(start + 1, start + 1 + frame.height))
