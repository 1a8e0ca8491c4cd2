"""CSV and its kin, with any common separator and perhaps a title above the header."""

import csv
import mmap
from contextlib import suppress
from itertools import islice
from pathlib import Path

import polars as pl

from floorwalker.data import catalog, events
from floorwalker.data.errors import InputError
from floorwalker.data.table import Table, column_name

SEPARATORS = ",;\t|"
HEADER_WITHIN = 30  # lines
OUR_COLUMNS = catalog.COLUMNS.keys() | events.COLUMNS.keys()


def read_delimited(path: Path) -> Table:
    skipped, separator = _find_header(path)
    cells = _read_at_once(path, separator, skipped)
    cells = _read_by_row(path, separator, skipped) if cells is None else cells
    header = {place: name for place, name in zip(cells.columns, cells.row(0), strict=True) if name and name.strip()}
    if len(set(header.values())) < len(header):
        raise InputError(f"{path}, row {skipped + 1}: two columns have the same name")
    # Files that were joined end to end repeat their header. It is blanked, to keep the rows' numbers.
    is_header = pl.all_horizontal(True, *(pl.col(place).eq_missing(name) for place, name in header.items()))
    rows = cells.select(pl.when(~is_header).then(place).alias(name) for place, name in header.items())
    return Table.of(rows.slice(1), str(path), first_row=skipped + 2)


def _find_header(path: Path) -> tuple[int, str]:
    """The line that names most of our columns: how many lines are above it, and its separator."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = [line[: csv.field_size_limit()] for line in islice(file, HEADER_WITHIN)]

    def likeness(reading: tuple[int, str]) -> tuple[int, int, int]:
        number, separator = reading
        cells = next(csv.reader([lines[number]], delimiter=separator, skipinitialspace=True))
        return len(OUR_COLUMNS & set(map(column_name, cells))), -number, len(cells)

    readings = [(number, separator) for number, line in enumerate(lines) if line.strip() for separator in SEPARATORS]
    if not readings:
        raise InputError(f"{path}: the file is empty")
    return max(readings, key=likeness)


def _read_at_once(path: Path, separator: str, skipped: int) -> pl.DataFrame | None:
    """Polars is quick, but does not say where it stopped, and misreads some quoting. None leaves those files alone."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        if text.find(b"\n") < 0 or text.find(b'\\"') >= 0 or text.find(f'{separator} "'.encode()) >= 0:
            return None
    with suppress(pl.exceptions.ComputeError, pl.exceptions.NoDataError):
        return pl.read_csv(
            path, has_header=False, separator=separator, skip_lines=skipped, infer_schema=False, glob=False
        )
    return None


def _read_by_row(path: Path, separator: str, skipped: int) -> pl.DataFrame:
    rows: list[list[str]] = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(islice(file, skipped, None), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                width = len(rows[0] if rows else cells)
                if any(cell.strip() for cell in cells[width:]):
                    raise csv.Error(f"it has {len(cells)} cells but the header has {width}")
                rows.append((cells + [""] * width)[:width])
        except csv.Error as error:
            raise InputError(f"{path}, row {skipped + len(rows) + 1}: {error}. Check its quotes") from None
    return pl.DataFrame(rows, schema={str(place): pl.String for place in range(width)}, orient="row")
