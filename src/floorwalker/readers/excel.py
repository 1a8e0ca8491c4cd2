"""Excel workbooks (.xlsx)."""

import logging
from collections.abc import Iterator
from functools import partial
from typing import IO, NamedTuple

import fastexcel
import polars as pl

from floorwalker.data.cells import column_of
from floorwalker.data.errors import InputError
from floorwalker.data.table import Table
from floorwalker.readers.headers import HEADER_WITHIN, Cells, check_header, likeness, under
from floorwalker.readers.reading import BATCH, Reading
from floorwalker.readers.workbooks import checked_copy

_MARKED = r"^\D{0,4}\d{1,3}[.,]\d{3}\D{0,4}$"  # for decimals, or for thousands


class _Header(NamedTuple):
    likeness: int
    sheet: str
    number: int
    cells: Cells


def read_excel(file: IO[bytes], reading: Reading) -> Iterator[Table]:
    logging.getLogger("fastexcel").setLevel(logging.ERROR)  # it warns of every empty column
    try:
        book = fastexcel.read_excel(checked_copy(file, reading.name))
        header = _choose_sheet(book, reading)
        load = partial(book.load_sheet, header.sheet, header_row=None, skip_rows=header.number)
        cells = pl.DataFrame([_whole(column) for column in load(schema_sample_rows=None).to_polars()])
        if doubtful := [column for column in cells if column.dtype == pl.String and column.str.contains(_MARKED).any()]:
            flags = load(dtypes="boolean").to_polars()  # the library reads a number as a flag, and text as null
            cells = cells.with_columns(_mixed(column, flags[column.name].is_not_null()) for column in doubtful)
    except fastexcel.FastExcelError as error:
        raise InputError(f"{reading.name}: {str(error).splitlines()[0]}") from None
    check_header(header.cells, header.number, reading)
    for start in range(0, max(cells.height, 1), BATCH):
        part, first = cells.slice(start, BATCH), header.number + 1 + start
        yield under(header.cells, part, range(first, first + part.height), reading)


def _choose_sheet(book: fastexcel.ExcelReader, reading: Reading) -> _Header:
    """The sheet that we were told, or the one whose header names most of our columns."""
    names = ", ".join(map(repr, book.sheet_names))
    if (told := reading.options.get("sheet")) and told not in book.sheet_names:
        raise InputError(f"{reading.name}: there is no sheet {told!r}. Its sheets are {names}")
    headers = []
    for name in [told] if told else book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=HEADER_WITHIN, dtypes="string")
        rows = sheet.to_polars().rows() if told or sheet.visible == "visible" else []
        found = [_Header(likeness(row, reading), name, number, row) for number, row in enumerate(rows, 1) if any(row)]
        headers += [max(found, key=lambda header: header.likeness)] if found else []
    if not headers:
        raise InputError(f"{reading.name}: the file is empty")
    best = max(headers, key=lambda header: header.likeness)
    # A sheet of notes may name a column or two. Two sheets with much the same header are both data.
    if sum(2 * header.likeness > best.likeness and header.likeness > 1 for header in headers) > 1:
        raise InputError(f"{reading.name}: more than one of {names} could be meant. Name it with --sheet")
    return best


def _whole(cells: pl.Series) -> pl.Series:
    """Excel has only floats."""
    is_whole = cells.dtype == pl.Float64 and ((cells % 1 == 0) & (cells.abs() < 2**53)).all()
    return cells.cast(pl.Int64) if is_whole else cells


def _mixed(cells: pl.Series, is_number: pl.Series) -> pl.Series:
    """The library makes text of the numbers in a column that has any text. Here they are numbers again."""
    numbers = cells.set(~is_number, None).cast(pl.Float64, strict=False)
    numbers = numbers.set(numbers % 1 == 0, None)  # a whole number reads the same as text
    values = [text if number is None else number for text, number in zip(cells, numbers, strict=True)]
    return column_of(cells.name, values)
