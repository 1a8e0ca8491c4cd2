"""Parquet."""

from pathlib import Path

import polars as pl

from floorwalker.data.table import Table


def read_parquet(path: Path) -> Table:
    return Table.of(pl.read_parquet(path, glob=False), str(path))
