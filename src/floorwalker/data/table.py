"""The reading of a table's cells as text, numbers, flags and times."""

import re
from itertools import chain
from types import NoneType
from typing import Any

import polars as pl

from floorwalker.data.cells import EXACT_IN_A_FLOAT, as_text, is_nested
from floorwalker.data.errors import InputError
from floorwalker.data.rows import Rows, column_name
from floorwalker.data.spellings import from_zone, read_epochs, read_flags, read_numbers, read_times

__all__ = ["MISSING", "TIME", "Ambiguous", "Table", "column_name"]

TIME, TEXTS = pl.Datetime("us"), pl.List(pl.String)
# What databases, R and scripts write for a missing value. Case matters: Nan and Na are names.
MISSING = ["", "NULL", "null", "None", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "\\N", "undefined", "(not set)"]


class Ambiguous(InputError):
    """A column can be read in two ways. That puts the whole file in doubt, and not just a row."""

    column: str


class Table(Rows):
    """Each method reads one column, and refuses the rows whose cell it cannot read. An absent column is all null."""

    def text(self, name: str) -> pl.Series:
        """Trimmed text, null where empty. A whole number has no decimal point."""
        return self._text(name, [""])

    def optional_text(self, name: str) -> pl.Series:
        """As `text`, but the words that exports write for a missing value are null too."""
        return self._text(name, MISSING)

    def ids(self, name: str, may_be_missing: pl.Series | None = None) -> pl.Series:
        """As `optional_text`, in all rows or in those where the id `may_be_missing`."""
        cells = self.optional_text(name)
        if name in self and may_be_missing is not None:
            cells = cells.zip_with(may_be_missing, self.text(name))
        # Whole numbers with a gap among them come out of pandas as 42.0, which would match no id.
        # The gap of a long log may be in another batch, and its last batch may be short.
        is_suspect = name in self and (cells.has_nulls() or len(cells) > 1000 or name in self.spelling.padded)
        if not (is_suspect and cells.str.contains(r"^\d+\.0$").all()):
            return cells
        self.spelling.padded.add(name)
        return cells.str.strip_suffix(".0")

    def refuse_rounded(self, *names: str) -> None:
        """A spreadsheet saves a long id as 5.05123E+12, and so makes many ids one."""
        for name in names:
            if name in self and self._columns[name].dtype == pl.String:
                is_rounded = self._columns[name].str.contains(r"^\d[.,]\d+E\+\d\d$")
                self.refuse(is_rounded, "has been rounded by a spreadsheet. Export it again", name)

    def _text(self, name: str, blanks: list[str]) -> pl.Series:
        if name not in self:
            return self._nulls(name, pl.String())
        cells = self._columns[name]
        if cells.dtype.is_nested() or cells.dtype == pl.Object:
            values = cells.to_list()
            self.refuse(pl.Series(list(map(is_nested, values))), "should be one plain value", name)
            cells = pl.Series(name, list(map(as_text, values)), pl.String)
        elif cells.dtype.is_float():  # pandas stores whole numbers as floats once one is missing
            self.refuse(cells.fill_nan(0).abs() >= EXACT_IN_A_FLOAT, "is a float that has lost digits", name)
            return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        cells = cells.cast(pl.String).str.strip_chars()
        is_blank = cells.is_in(blanks)
        return cells.set(is_blank, None) if is_blank.any() else cells

    def texts(self, name: str, separators: str) -> pl.Series:
        """A list of texts, given as a list or joined by one of `separators`."""
        cells, pattern = self._columns[name], f"[^{separators}]+"
        if cells.dtype == pl.Object and _are_lists_of_text(values := cells.to_list()):
            cells = pl.Series(name, values, TEXTS)
        elif cells.dtype == pl.Object or (cells.dtype.is_nested() and cells.dtype != TEXTS):
            lists = [
                cell if is_nested(cell) or cell is None else re.findall(pattern, as_text(cell) or "")
                for cell in cells.to_list()
            ]
            is_deep = [isinstance(cell, dict) or any(map(is_nested, cell or ())) for cell in lists]
            self.refuse(pl.Series(is_deep), "should be a list of plain values", name)
            cells = pl.Series(name, [cell and list(map(as_text, cell)) for cell in lists], TEXTS)
        elif cells.dtype != TEXTS:
            cells = self.text(name).str.extract_all(pattern)
        part = pl.element().str.strip_chars()
        return cells.list.eval(part.filter(part != ""))

    def number(self, name: str, large: bool = False) -> pl.Series:
        if name not in self:
            return self._nulls(name, pl.Float64())
        cells = self._columns[name]
        if cells.dtype.is_numeric():
            numbers = _as_floats(cells)
            self.refuse(numbers.is_infinite(), "is not a number", name)
            return numbers
        typed, cells = self._typed_numbers(name), self.optional_text(name)
        numbers, ambiguous = read_numbers(cells.set(typed.is_not_null(), None), large, self.spelling)
        numbers = numbers.fill_null(typed)
        mend = self.hint("Name the decimal mark with --decimal . or --decimal ,") or ". Write 1234 or 1.2340"
        self._doubt(ambiguous, f"its mark may stand for decimals or thousands{mend}", name)
        self.refuse(cells.is_not_null() & ~numbers.is_finite().fill_null(False), "is not a number", name)
        return numbers

    def _typed_numbers(self, name: str) -> pl.Series:
        """The floats among a column's text. They have no spelling, and say nothing of the text's."""
        if (cells := self._columns[name]).dtype != pl.Object:
            return self._nulls(name, pl.Float64())
        return pl.Series(name, [cell if isinstance(cell, float) else None for cell in cells], pl.Float64).fill_nan(None)

    def flag(self, name: str) -> pl.Series:
        cells = self.optional_text(name)
        flags = read_flags(cells)
        self.refuse(cells.is_not_null() & flags.is_null(), "is neither true nor false", name)
        return flags

    def time(self, name: str) -> pl.Series:
        """Instants in UTC. A time without a zone is in UTC, unless we were told another."""
        if name not in self:
            return self._nulls(name, TIME)
        cells = self._columns[name]
        if isinstance(cells.dtype, pl.Datetime | pl.Date):
            times, zone = cells.dt.epoch("us").cast(TIME), self.spelling.time_zone
            return from_zone(times, zone) if zone and not getattr(cells.dtype, "time_zone", None) else times
        if cells.dtype.is_integer() or cells.dtype == pl.Float64:
            cells = self.number(name)
            times = read_epochs(cells)
        else:
            cells = self.optional_text(name)
            times, ambiguous = read_times(cells, self.spelling)
            mend = self.hint("Say which with --dates day-first or --dates month-first") or ". Write it as 2025-01-31"
            self._doubt(ambiguous, f"day or month may come first{mend}", name)
        if times.null_count() > cells.null_count():
            self.refuse(cells.is_not_null() & times.is_null(), "is not a time, such as 2025-01-31T09:30:00Z", name)
        return times.alias(name)

    def anything(self, name: str) -> pl.Series:
        """A column of the shop's own: numbers, flags, lists of texts or, whatever else it holds, text."""
        cells = self._columns[name]
        if cells.dtype.is_numeric():
            return cells if cells.dtype.is_integer() else _as_floats(cells)
        if cells.dtype in (pl.Boolean, pl.Null):
            return cells
        if not (cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary)):
            return self.text(name)
        values = cells.to_list()
        if cells.dtype == pl.Object and not any(map(is_nested, values)):
            return self.text(name)
        if all(cell is None or (isinstance(cell, list | tuple) and not any(map(is_nested, cell))) for cell in values):
            return self.texts(name, ",")
        return pl.Series(name, list(map(as_text, values)), pl.String)

    def _doubt(self, ambiguous: pl.Series, why: str, name: str) -> None:
        if ambiguous.any():
            doubt = Ambiguous(self.describe(ambiguous, f"is ambiguous: {why}", name))
            doubt.column = name
            raise doubt

    def _nulls(self, name: str, dtype: pl.DataType) -> pl.Series:
        return pl.Series(name, [None], dtype).new_from_index(0, self.frame.height)


def _as_floats(numbers: pl.Series) -> pl.Series:
    """A Float32 goes through text, so that 19.99 stays 19.99."""
    is_exact = numbers.dtype.is_integer() or numbers.dtype == pl.Float64
    return (numbers if is_exact else numbers.cast(pl.String)).cast(pl.Float64).fill_nan(None)


def _are_lists_of_text(values: list[Any]) -> bool:
    parts = chain.from_iterable(filter(None, values))
    return set(map(type, values)) <= {list, NoneType} and set(map(type, parts)) <= {str}
