"""Excel workbooks (.xlsx)."""

import io
import logging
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

_FILLED_CELL = re.compile(rb"""\br\s*=\s*["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]{0,500}+(?<!/)>""")
_ERROR_CELL = re.compile(rb'(<c [^<>]{0,100}\bt=)"e"')


class _Header(NamedTuple):
    likeness: int
    sheet: str
    number: int
    cells: Cells


def read_excel(file: IO[bytes], reading: Reading) -> Iterator[Table]:
    logging.getLogger("fastexcel").setLevel(logging.ERROR)  # it warns of every empty column
    try:
        with zipfile.ZipFile(file) as archive:
            _check_size(archive, reading.name)
            content = _with_errors_as_text(archive, reading.name)
    except (NotImplementedError, RuntimeError, UnicodeError) as error:  # of zipfile, for what it cannot unpack
        raise zipfile.BadZipFile(error) from None
    try:
        book = fastexcel.read_excel(content)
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


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(f"{name}: this archive is not an .xlsx workbook. Unpack it, or save it as .xlsx or CSV")
    size = sum(part.file_size for part in archive.infolist())
    check_inflation(name, sum(part.compress_size for part in archive.infolist()), size)
    if size > MAX_WORKBOOK:
        raise InputError(f"{name}: it unpacks to more than {MAX_WORKBOOK:,} bytes. Save it as CSV")


def _with_errors_as_text(archive: zipfile.ZipFile, name: str) -> bytes:
    """A copy in which #REF! is text, as in a CSV file. The library would read it as an empty cell.

    The copy holds only what the archive's sizes declare, and what has been checked here.
    """
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as copy:
        for part in dict.fromkeys(archive.namelist()):
            if not part.startswith("xl/media/"):
                with archive.open(part) as file:
                    xml = file.read(archive.getinfo(part).file_size)
                # A sheet is loaded as a full rectangle, so one value in its far corner would take all the memory.
                if _rectangle(xml) > MAX_CELLS:
                    raise InputError(f"{name}: a sheet spans more than {MAX_CELLS:,} cells. Clear the stray ones")
                copy.writestr(part, _ERROR_CELL.sub(rb'\1"str"', xml) if b't="e"' in xml else xml)
    return content.getvalue()


def _rectangle(xml: bytes) -> int:
    letters, height = set(), 0
    for cell in _FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        height = max(height, int(cell[2]))
    widths = (sum((letter & 31) * 26**place for place, letter in enumerate(reversed(word))) for word in letters)
    return max(widths, default=0) * height
