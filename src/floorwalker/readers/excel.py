"""Excel workbooks (.xlsx)."""

import re
import zipfile
from collections.abc import Iterator
from typing import IO, NamedTuple

import fastexcel
import polars as pl

from floorwalker.data.errors import InputError
from floorwalker.data.table import Table
from floorwalker.readers.headers import HEADER_WITHIN, Cells, check_header, likeness, under
from floorwalker.readers.limits import MAX_CELLS, MAX_WORKBOOK, check_inflation
from floorwalker.readers.reading import BATCH, Reading

_FILLED_CELL = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")


class _Header(NamedTuple):
    likeness: int
    sheet: str
    number: int
    cells: Cells


def read_excel(file: IO[bytes], reading: Reading) -> Iterator[Table]:
    _check_size(file, reading.name)
    file.seek(0)
    try:
        book = fastexcel.read_excel(file.read())
        header = _choose_sheet(book, reading)
        sheet = book.load_sheet(header.sheet, header_row=None, skip_rows=header.number, schema_sample_rows=None)
        cells = pl.DataFrame([_whole(column) for column in sheet.to_polars()])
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


def _check_size(file: IO[bytes], name: str) -> None:
    """A sheet is loaded as a full rectangle, so one value in its far corner would take all the memory there is."""
    with zipfile.ZipFile(file) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{name}: this archive is not an .xlsx workbook. Unpack it, or save it as .xlsx or CSV")
        parts = archive.infolist()
        check_inflation(name, sum(part.compress_size for part in parts), size := sum(part.file_size for part in parts))
        if size > MAX_WORKBOOK:
            raise InputError(f"{name}: it unpacks to more than {MAX_WORKBOOK:,} bytes. Save it as CSV")
        for part in parts:
            try:
                cells = _rectangle(archive.open(part))
            except (NotImplementedError, RuntimeError, ValueError) as error:
                raise zipfile.BadZipFile(error) from None
            if cells > MAX_CELLS:
                raise InputError(
                    f"{name}: a sheet spans more than {MAX_CELLS:,} cells. Clear stray ones, or save as CSV"
                )


def _rectangle(xml: IO[bytes]) -> int:
    width = height = 0
    tail = b""
    while chunk := xml.read(2**22):
        if found := _FILLED_CELL.findall(tail + chunk):
            letters, digits = map(set, zip(*found, strict=True))
            width = max(width, *(sum((c & 31) * 26**n for n, c in enumerate(reversed(word))) for word in letters))
            height = max(height, *map(int, digits))
        tail = chunk[-200:]
    return width * height
