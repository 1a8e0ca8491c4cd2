"""Tables as files for other programs, in our own columns, and shown pages read back from those."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
import polars.selectors as cs

from floorwalker.data import pages
from floorwalker.data.errors import InputError
from floorwalker.data.spreadsheet import guarded, unguarded

_TIME = "%Y-%m-%dT%H:%M:%S%.6fZ"
_PAGES_AS_TEXT = pages.COLUMNS | {"time": pl.String()}
_NEEDED = "search_id", "time", "total", "ranker", "snapshot", "shown"


def write_table(pieces: Sequence[pl.LazyFrame], path: Path) -> None:
    """In the format that the suffix names."""
    if path.suffix == ".parquet":
        pl.concat(pieces).sink_parquet(path)
        return
    with path.open("wb") as file:
        for number, piece in enumerate(pieces):  # or Polars would read far ahead of the slow writing of text
            rows = piece.with_columns(cs.datetime().dt.to_string(_TIME))
            if path.suffix == ".jsonl":
                rows.sink_ndjson(file)
            else:
                _as_cells(rows).sink_csv(file, include_bom=not number, include_header=not number)


def _as_cells(rows: pl.LazyFrame) -> pl.LazyFrame:
    as_json = pl.format("[{}]", cs.list(cs.struct()).list.eval(pl.element().struct.json_encode()).list.join(","))
    rows = rows.with_columns(cs.list(cs.string()).list.join(","), as_json.name.keep())
    # A fourth decimal says that the point of 1.299 is not for thousands.
    numbers = cs.float().cast(pl.String).str.replace(r"\.\d{3}$", "${0}0")
    return rows.with_columns(guarded(cs.string().as_expr()), numbers)


def read_pages(path: Path) -> Iterator[pl.DataFrame]:
    try:
        for rows in _scan_pages(path).select(*pages.COLUMNS).cast(pl.Schema(pages.COLUMNS)).collect_batches():
            if missing := [name for name in _NEEDED if rows[name].has_nulls()]:
                raise InputError(f"{path}: a page has no {missing[0]}. Give the pages file of an export")
            yield rows
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}. Give the pages file of an export") from None


def _scan_pages(path: Path) -> pl.LazyFrame:
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PAR1":
        return pl.scan_parquet(path, glob=False, hive_partitioning=False)
    if not start:
        return pl.LazyFrame(schema=pages.COLUMNS)
    if start.startswith(b"{"):
        rows = pl.scan_ndjson(path.open("rb"), schema=_PAGES_AS_TEXT)
    else:
        rows = pl.scan_csv(path, schema_overrides=_PAGES_AS_TEXT | {"shown": pl.String()}, glob=False)
        rows = rows.with_columns(unguarded(cs.string().as_expr()))
        rows = rows.with_columns(pl.col("shown").str.json_decode(pages.COLUMNS["shown"]))
    return rows.with_columns(pl.col("time").str.to_datetime(_TIME, time_unit="us"))
