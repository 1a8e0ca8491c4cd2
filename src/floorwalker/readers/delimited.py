"""CSV and its kin, with any common separator and perhaps a title above the header."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import polars as pl

from floorwalker.data.errors import InputError
from floorwalker.data.spreadsheet import unguarded
from floorwalker.data.table import Table
from floorwalker.readers.headers import HEADER_WITHIN, check_header, likeness, under
from floorwalker.readers.limits import MAX_ROW
from floorwalker.readers.lines import Lines, split
from floorwalker.readers.reading import Reading

SEPARATORS = ",;\t|"
BLOCK, LONGEST_HEADER = 2**23, 2**17  # characters
_SPLIT_NUMBER = re.compile(r"(?:^|,)[^\d,]{0,4}[\d.]{1,7},\d{1,3}(?:\.\d+)?[^\d,]{0,4},")  # 12,50 or $1,299.00


def read_delimited(file: IO[bytes], reading: Reading) -> Iterator[Table]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))  # descriptions hold whole pictures
    lines = Lines(file, reading)
    start = split(lines.first(100) + "".join(lines.line() for _ in range(HEADER_WITHIN)))
    if not start and reading.may_be_empty:
        return
    above, separator, header = _find_header(start[:HEADER_WITHIN], reading)
    check_header(header, above + 1, reading)
    rows = _Rows(lines, separator, len(header), above + 1, reading)
    block = "".join(start[above + 1 :]) + lines.block(BLOCK)
    while True:
        cells, numbers = rows.at_once(block) or rows.one_by_one(block)
        if '="' in block:  # exports write ="0042", so that a spreadsheet keeps the zeros
            cells = cells.select(pl.all().str.replace(r'^="([^"]*)"$', "$1"))
        yield under(header, cells.select(unguarded(pl.all())) if "'" in block else cells, numbers, reading)
        if not (block := lines.block(BLOCK)):
            return


def _find_header(lines: list[str], reading: Reading) -> tuple[int, str, list[str]]:
    """The line that names most of our columns: how many lines are above it, its separator, and its cells."""
    readings = [
        (number, separator, next(csv.reader([line[:LONGEST_HEADER]], delimiter=separator, skipinitialspace=True)))
        for number, line in enumerate(lines)
        if line.strip()
        for separator in SEPARATORS
    ]
    if not readings:
        raise InputError(f"{reading.name}: the file is empty")
    return max(readings, key=lambda found: (likeness(found[2], reading), -found[0], len(found[2])))


class _Rows:
    """Splits blocks of text into cells, and numbers the rows as a spreadsheet would."""

    def __init__(self, lines: Lines, separator: str, width: int, number: int, reading: Reading) -> None:
        self._lines, self._reading = lines, reading
        self._separator, self._width, self._number = separator, width, number
        self._widest: int | None = None  # how many cells a row may have, as the first rows show
        self._schema = {str(place): pl.String for place in range(width)}
        mark = f"\\x{ord(separator):02x}"
        self._well_formed = rf'\A(?:(?:"(?:[^"]|"")*"|[^"\r\n{mark}]*)(?:{mark}|\r?\n))*\z'

    def at_once(self, block: str) -> tuple[pl.DataFrame, range] | None:
        """Polars is quick, but misreads loose quoting and does not say where it stopped. None leaves those blocks."""
        block = block if block.endswith("\n") else block + "\n"
        if ('"' in block or "\r" in block) and not pl.Series([block]).str.contains(self._well_formed).item():
            return None
        if block.count("\n") * self._width > 4 * len(block) + 10**6:  # empty lines would take a cell in every column
            return None
        with suppress(pl.exceptions.ComputeError, pl.exceptions.SchemaError):
            text = self._separator.join(self._schema) + "\n" + block
            cells = pl.read_csv(text.encode(), separator=self._separator, schema=self._schema)
            self._number += cells.height
            self._widest = self._widest or self._width
            return cells, range(self._number - cells.height + 1, self._number + 1)
        return None

    def one_by_one(self, block: str) -> tuple[pl.DataFrame, list[int]]:
        found, rows, numbers = list(self._split(block)), [], []
        self._widest = self._widest or self._habit([cells for _, cells, _ in found])
        for number, cells, text in found:
            if len(cells) > self._widest or "".join(cells[self._width :]).strip():
                mend = f"Put quotes around any cell that holds a {self._separator!r}"
                self._reading.reject(number, f"{self._misfit(cells)}. {mend}", text)
            else:
                rows.append((cells + [""] * self._width)[: self._width])
                numbers.append(number)
        return pl.DataFrame(rows, schema=self._schema, orient="row"), numbers

    def _habit(self, rows: list[list[str]]) -> int:
        """Some programs end every row with a separator. An unquoted 12,50 before an empty last cell looks the same."""
        least = min((len(cells) for cells in rows if len(cells) >= self._width), default=self._width)
        narrowest = (",".join(cells) for cells in rows if len(cells) == least)
        return self._width if self._separator == "," and all(map(_SPLIT_NUMBER.search, narrowest)) else least

    def _misfit(self, cells: list[str]) -> str:
        return f"it has {len(cells)} cells but the header has {self._width}"

    def _split(self, block: str) -> Iterator[tuple[int, list[str], str]]:
        """The number, cells and text of each row that is not empty."""
        lines = split(block)
        place = doubted = 0
        while place < len(lines):
            # After a quote that never closed, the lines that it ran over are each read alone.
            is_alone = place < doubted
            reader = csv.reader(
                lines[place : place + 1] if is_alone else self._from(lines, place),
                delimiter=self._separator, skipinitialspace=True, strict=True,
            )  # fmt: skip
            self._number += 1
            try:
                cells, taken = next(reader), reader.line_num
                is_good, cause = not (is_alone and 1 < len(cells) < self._width), self._misfit(cells)
            except csv.Error as error:
                doubted, taken, cause = max(doubted, place + reader.line_num - 1), 1, str(error)
                # Tab-separated feeds seldom quote, so a title may well begin with a quotation.
                cells = lines[place].rstrip("\r\n").split("\t")
                is_good = self._separator == "\t" and len(cells) == self._width
            text = "".join(lines[place : place + taken])
            if not is_good:
                self._reading.reject(self._number, f"{cause}. Check its quotes", text)
            elif any(map(str.strip, cells)):
                yield self._number, cells, text
            place += taken

    def _from(self, lines: list[str], start: int) -> Iterator[str]:
        """The lines that one row may take. It may run on past its block."""
        length = 0
        for place in range(start, start + MAX_ROW):
            if place == len(lines) and (line := self._lines.line()):
                lines.append(line)
            if place == len(lines) or (length := length + len(lines[place])) > 2 * MAX_ROW:
                return
            yield lines[place]
