"""Files and frames, read into tables. Each outside format has one file here."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from floorwalker.data.errors import InputError
from floorwalker.data.table import Table
from floorwalker.readers.delimited import read_delimited
from floorwalker.readers.json_lines import read_json_lines
from floorwalker.readers.pandas_frames import read_pandas
from floorwalker.readers.parquet import read_parquet

Source = str | os.PathLike | Any  # a path, a Polars or pandas frame, or a list of dictionaries
# An object at the start, or on a later line. In a quoted CSV cell, its quotes would be doubled.
_JSON = re.compile(rb'\A(?:\xef\xbb\xbf)?[\s\[]*\{|\n\{"\w')


def read_table(source: Source) -> Table:
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source))
    if isinstance(source, list | tuple):
        return Table.of_records(source, "the records")
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        return Table.of(source, "the data frame")
    if hasattr(source, "reset_index") and hasattr(source, "columns"):
        return read_pandas(source)
    raise InputError(f"expected a path, a Polars or pandas frame or a list, not {type(source).__name__}")


def _read_file(path: Path) -> Table:
    try:
        return _reader_for(path)(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as CSV UTF-8, JSON Lines or Parquet") from None
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from None


def _reader_for(path: Path) -> Callable[[Path], Table]:
    """The content decides, since files are often misnamed."""
    with path.open("rb") as file:
        start = file.read(1024)
    if start.startswith(b"PAR1"):
        return read_parquet
    return read_json_lines if _JSON.search(start) else read_delimited
