"""The header of a sheet or a CSV file, which may have a title above it, and the rows under it."""

from collections.abc import Sequence

import polars as pl

from floorwalker.data.errors import InputError
from floorwalker.data.rows import MAX_FIELDS, Numbers
from floorwalker.data.table import Table, column_name
from floorwalker.readers.reading import Reading

HEADER_WITHIN = 30  # lines
Cells = Sequence[str | None]


def likeness(cells: Cells, reading: Reading) -> int:
    """How many of the columns that we expect a row names."""
    return len(reading.expected & {column_name(cell[:200]) for cell in cells if cell})


def check_header(header: Cells, number: int, reading: Reading) -> None:
    names = [column_name(name) for name in header if name and name.strip()]
    if len(names) > MAX_FIELDS:
        raise InputError(f"{reading.name}, row {number}: there are more than {MAX_FIELDS:,} columns")
    if len(set(names)) < len(names):
        raise InputError(
            f"{reading.name}, row {number}: two columns have the same name, {max(names, key=names.count)!r}"
        )


def under(header: Cells, cells: pl.DataFrame, numbers: Numbers, reading: Reading) -> Table:
    """Columns with no name are left out."""
    named = {name: column for column, name in zip(cells, header, strict=False) if name and name.strip()}
    # Files that were joined end to end repeat their header.
    is_text = bool(named) and all(column.dtype == pl.String for column in named.values())
    is_header = pl.repeat(is_text, cells.height, eager=True)
    for name, column in named.items():
        if not is_header.any():
            break
        is_header &= column.str.strip_chars_start("\ufeff ").eq_missing(name.lstrip())
    frame, rows = pl.DataFrame(named), pl.Series(numbers, dtype=pl.Int64)
    if is_header.any():
        frame, rows = frame.filter(~is_header), rows.filter(~is_header)
    return Table.of(frame, reading.name, rows)
