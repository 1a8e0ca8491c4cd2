"""CSV and its kin, with any common separator and perhaps a title above the header."""

import csv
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
    skipped, separator, header = _find_header(path)
    try:
        frame = pl.read_csv(path, separator=separator, skip_lines=skipped, infer_schema=False, glob=False)
    except pl.exceptions.ComputeError:
        # Polars is quick but strict, and does not say where it stopped.
        frame = _read_by_row(path, separator, skipped, len(header))
    named = {old: new for old, new in zip(frame.columns, header, strict=True) if new.strip()}
    if len(set(named.values())) < len(named):
        raise InputError(f"{path}, row {skipped + 1}: two columns have the same name")
    return Table.of(frame.select(list(named)).rename(named), str(path), first_row=skipped + 2)


def _find_header(path: Path) -> tuple[int, str, list[str]]:
    """The line that names most of our columns: how many lines are above it, its separator and its cells."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = [line[: csv.field_size_limit()] for line in islice(file, HEADER_WITHIN)]
    if not "".join(lines).strip():
        raise InputError(f"{path}: the file is empty")
    readings = [
        (number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in enumerate(lines)
        for separator in SEPARATORS
    ]
    return max(readings, key=lambda reading: len(OUR_COLUMNS & set(map(column_name, reading[2]))))


def _read_by_row(path: Path, separator: str, skipped: int, width: int) -> pl.DataFrame:
    rows: list[list[str]] = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(islice(file, skipped, None), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells[width:]):
                    raise csv.Error(f"it has {len(cells)} cells but the header has {width}")
                rows.append((cells + [""] * width)[:width])
        except csv.Error as error:
            raise InputError(f"{path}, row {skipped + len(rows) + 1}: {error}. Check its quotes") from None
    return pl.DataFrame(rows[1:], schema={str(place): pl.String for place in range(width)}, orient="row")
