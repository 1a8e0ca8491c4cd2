"""Rows as they came, and the reading of their cells as text, numbers, flags and times."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Self

import polars as pl

from floorwalker.data.cells import EXACT_IN_A_FLOAT, as_text, column_of, is_nested
from floorwalker.data.errors import InputError
from floorwalker.data.spellings import read_epochs, read_flags, read_numbers, read_times

TIME = pl.Datetime("us")
MAX_FIELDS = 1000  # of a list of records, each of which then has a cell for every one
_PATTERN = re.compile(r"\*|\^.*\$")  # Polars takes such a name for a choice of several columns
# What databases, R and scripts write for a missing value. Case matters: Nan and Na are names.
_MISSING = ["", "NULL", "null", "None", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "\\N", "undefined", "(not set)"]


def column_name(header: str) -> str:
    """`Group ID` and `groupId` are `group_id`."""
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", header.strip()).lower()


@dataclass(frozen=True)
class Table:
    """A frame that knows where each row came from, so that an error can point to it."""

    frame: pl.DataFrame
    source: str
    rows: pl.Series

    @classmethod
    def of(cls, frame: pl.DataFrame, source: str, first_row: int = 1) -> Self:
        """Tidy the column names and drop empty rows."""
        columns = [column.alias(column_name(column.name)) for column in frame]
        names = [column.name for column in columns]
        if len(set(names)) < len(names):
            raise InputError(f"{source}: there is more than one column named {max(names, key=names.count)!r}")
        if patterns := [name for name in names if _PATTERN.fullmatch(name)]:
            raise InputError(f"{source}: a column cannot be named {patterns[0]!r}. Rename it")
        frame, rows = pl.DataFrame(columns), pl.int_range(first_row, first_row + frame.height, eager=True)
        filled = pl.Series(dtype=pl.Boolean).clear(frame.height)
        for column in columns:
            filled |= column.str.contains(r"\S") if column.dtype == pl.String else column.is_not_null()
            if filled.all(ignore_nulls=False):
                return cls(frame, source, rows)
        return cls(frame.filter(filled) if columns else frame, source, rows.filter(filled))

    @classmethod
    def of_columns(cls, columns: Iterable[tuple[Any, Any]], source: str) -> Self:
        """Lists or arrays of values, each with the name of its column."""
        try:
            frame = pl.DataFrame([column_of(str(name), values) for name, values in columns])
        except (TypeError, ValueError, RecursionError, pl.exceptions.DuplicateError) as error:
            raise InputError(f"{source}: {error}") from None
        return cls.of(frame, source)

    @classmethod
    def of_records(cls, records: Iterable[Mapping[str, Any]], source: str) -> Self:
        """Dictionaries, which need not all have the same keys."""
        records = list(records)
        if not all(issubclass(kind, Mapping) for kind in set(map(type, records))):
            raise InputError(f"{source}: expected a list of objects")
        names = dict.fromkeys(chain.from_iterable(records))
        if len(names) > MAX_FIELDS:
            raise InputError(f"{source}: there are more than {MAX_FIELDS:,} different fields")
        return cls.of_columns(((name, [record.get(name) for record in records]) for name in names), source)

    @cached_property
    def _columns(self) -> dict[str, pl.Series]:
        return self.frame.to_dict()

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def require(self, *names: str) -> None:
        if missing := [name for name in names if name not in self]:
            raise InputError(
                f"{self.source}: there is no {' or '.join(map(repr, missing))} column. "
                f"Its columns are: {', '.join(name[:40] for name in self.frame.columns[:30]) or 'none'}"
            )

    def refuse(self, bad: pl.Series, cause: str, name: str | None = None) -> None:
        """Raise for the first row that is `bad`, quoting its cell in the column `name`."""
        if bad.any():
            places = bad.arg_true()
            cell = f"{name} {str(self.frame[name].gather(places[0]).to_list()[0])[:60]!r} " if name else ""
            others = f" ({len(places) - 1:,} more like it)" if len(places) > 1 else ""
            raise InputError(f"{self.source}, row {self.rows[places[0]]}: {cell}{cause}{others}")

    def text(self, name: str) -> pl.Series:
        """Trimmed text, null where empty. A whole number has no decimal point."""
        return self._text(name, [""])

    def optional_text(self, name: str) -> pl.Series:
        """As `text`, but the words that exports write for a missing value are null too."""
        return self._text(name, _MISSING)

    def ids(self, name: str, may_be_missing: pl.Series | None = None) -> pl.Series:
        """As `optional_text`, in all rows or in those where the id `may_be_missing`."""
        cells = self.optional_text(name)
        if name in self and may_be_missing is not None:
            cells = cells.zip_with(may_be_missing, self.text(name))
        # Whole numbers with a gap among them come out of pandas as 42.0, which would match no id.
        is_padded = name in self and cells.has_nulls() and cells.str.contains(r"^\d+\.0$").all()
        return cells.str.strip_suffix(".0") if is_padded else cells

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
        if cells.dtype.is_nested() or cells.dtype == pl.Object:
            lists = [
                cell if is_nested(cell) or cell is None else re.findall(pattern, as_text(cell) or "")
                for cell in cells.to_list()
            ]
            is_deep = [isinstance(cell, dict) or any(map(is_nested, cell or ())) for cell in lists]
            self.refuse(pl.Series(is_deep), "should be a list of plain values", name)
            cells = pl.Series(name, [cell and list(map(as_text, cell)) for cell in lists], pl.List(pl.String))
        else:
            cells = self.text(name).str.extract_all(pattern)
        part = pl.element().str.strip_chars()
        return cells.list.eval(part.filter(part != ""))

    def number(self, name: str, large: bool = False) -> pl.Series:
        if name not in self:
            return self._nulls(name, pl.Float64())
        cells = self._columns[name]
        if cells.dtype.is_integer():
            return cells.cast(pl.Float64)
        if cells.dtype == pl.Float64:
            self.refuse(cells.is_infinite(), "is not a number", name)
            return cells.fill_nan(None)
        large &= not cells.dtype.is_numeric()
        cells = self.optional_text(name)  # a Float32 comes this way too, so that 19.99 stays 19.99
        numbers, ambiguous = read_numbers(cells, large)
        self.refuse(ambiguous, "is ambiguous: its mark may stand for decimals or thousands. Write 1234 or 1.2340", name)
        self.refuse(cells.is_not_null() & ~numbers.is_finite().fill_null(False), "is not a number", name)
        return numbers

    def flag(self, name: str) -> pl.Series:
        cells = self.optional_text(name)
        flags = read_flags(cells)
        self.refuse(cells.is_not_null() & flags.is_null(), "is neither true nor false", name)
        return flags

    def time(self, name: str) -> pl.Series:
        """Instants in UTC. A time without a zone is taken to be in UTC."""
        if name not in self:
            return self._nulls(name, TIME)
        cells = self._columns[name]
        if isinstance(cells.dtype, pl.Datetime | pl.Date):
            return cells.dt.epoch("us").cast(TIME)
        if cells.dtype.is_integer() or cells.dtype == pl.Float64:
            cells = self.number(name)
            times = read_epochs(cells)
        else:
            cells = self.optional_text(name)
            times, ambiguous = read_times(cells)
            self.refuse(ambiguous, "is ambiguous: day or month may come first. Write it as 2025-01-31", name)
        if times.null_count() > cells.null_count():
            self.refuse(cells.is_not_null() & times.is_null(), "is not a time, such as 2025-01-31T09:30:00Z", name)
        return times.alias(name)

    def anything(self, name: str) -> pl.Series:
        """A column of the shop's own: numbers, flags, lists of texts or, whatever else it holds, text."""
        cells = self._columns[name]
        if cells.dtype.is_numeric():
            return cells if cells.dtype.is_integer() else cells.cast(pl.String).cast(pl.Float64).fill_nan(None)
        if cells.dtype in (pl.Boolean, pl.Null):
            return cells
        if not (cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary)):
            return self.text(name)
        values = cells.to_list()
        if all(cell is None or (isinstance(cell, list | tuple) and not any(map(is_nested, cell))) for cell in values):
            return self.texts(name, ",")
        return pl.Series(name, list(map(as_text, values)), pl.String)

    def _nulls(self, name: str, dtype: pl.DataType) -> pl.Series:
        return pl.Series(name, [None], dtype).new_from_index(0, self.frame.height)
