"""Rows as they came, and the reading of their cells as text, numbers, flags and times."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn, Self

import msgspec
import polars as pl

from floorwalker.data.errors import InputError
from floorwalker.data.spellings import read_flags, read_numbers, read_times

TIME = pl.Datetime("us")
_BLANKS = ["", "null", "none", "nan", "n/a", "na", "\\n", "(not set)"]


def column_name(header: str) -> str:
    """`Group ID` is `group_id`."""
    return re.sub(r"[\s-]+", "_", header.strip().lower())


@dataclass(frozen=True)
class Table:
    """A frame that knows where each row came from, so that an error can point to it."""

    frame: pl.DataFrame
    source: str
    rows: pl.Series

    @classmethod
    def of(cls, frame: pl.DataFrame, source: str, first_row: int = 1) -> Self:
        """Tidy the column names and drop empty rows."""
        names = [column_name(header) for header in frame.columns]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise InputError(f"{source}: there is more than one column named {repeated[0]!r}")
        frame = frame.rename(dict(zip(frame.columns, names, strict=True)))
        rows = pl.int_range(first_row, first_row + frame.height, eager=True)
        if frame.is_empty():
            return cls(frame, source, rows)
        filled = frame.select(
            pl.any_horizontal(
                pl.col(pl.String).str.contains(r"\S").fill_null(False), pl.exclude(pl.String).is_not_null()
            ).alias("filled")
        ).to_series()
        return cls(frame.filter(filled), source, rows.filter(filled))

    @classmethod
    def of_records(cls, records: Iterable[Mapping[str, Any]], source: str) -> Self:
        """Dictionaries, read just as the lines of a JSON Lines file are."""
        records = list(records)
        if not all(isinstance(record, Mapping) for record in records):
            raise InputError(f"{source}: expected a list of objects")
        try:
            lines = msgspec.json.Encoder(enc_hook=_plain).encode_lines([dict(record) for record in records])
            frame = pl.read_ndjson(io.BytesIO(lines), infer_schema_length=None) if records else pl.DataFrame()
        except (TypeError, ValueError, RecursionError, pl.exceptions.PolarsError) as error:
            raise InputError(f"{source}: {error}") from None
        return cls.of(frame, source)

    def __contains__(self, name: str) -> bool:
        return name in self.frame.columns

    def require(self, *names: str) -> None:
        if missing := [name for name in names if name not in self]:
            raise InputError(
                f"{self.source}: there is no {' or '.join(map(repr, missing))} column. "
                f"Its columns are: {', '.join(self.frame.columns[:30]) or 'none'}"
            )

    def refuse(self, bad: pl.Series, cause: str, name: str | None = None) -> None:
        """Raise for the first row that is `bad`, quoting its cell in the column `name`."""
        if bad.any():
            self._fail(bad.arg_true(), cause, name)

    def _fail(self, places: pl.Series, cause: str, name: str | None) -> NoReturn:
        cell = f"{name} {str(self.frame[name][places[0]])[:60]!r} " if name else ""
        others = f" ({len(places) - 1:,} more rows are like it)" if len(places) > 1 else ""
        raise InputError(f"{self.source}, row {self.rows[places[0]]}: {cell}{cause}{others}")

    def text(self, name: str) -> pl.Series:
        """Trimmed text, null where empty. A number keeps the digits it was written with."""
        if name not in self:
            return self._nulls(name, pl.String())
        cells = self.frame[name]
        if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary):
            self.refuse(cells.is_not_null(), "should be one plain value", name)
            return self._nulls(name, pl.String())
        if cells.dtype.is_float():  # pandas stores whole numbers as floats once one is missing
            return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        return cells.cast(pl.String).str.strip_chars().replace("", None)

    def optional_text(self, name: str) -> pl.Series:
        """As `text`, but the words that exports write for a missing value are null too."""
        cells = self.text(name)
        return cells.set(cells.str.to_lowercase().is_in(_BLANKS), None) if name in self else cells

    def texts(self, name: str, separators: str) -> pl.Series:
        """A list of texts, given as a list or joined by one of `separators`."""
        if name in self and isinstance(self.frame[name].dtype, pl.List):
            inner = self.frame[name].explode()
            if inner.dtype.is_nested():
                self.refuse(self.frame[name].list.len() > 0, "should be a list of plain values", name)
            cells = self.frame[name].cast(pl.List(pl.String))
        else:
            cells = self.text(name).str.extract_all(f"[^{separators}]+")
        part = pl.element().str.strip_chars()
        return cells.list.eval(part.filter(part != ""))

    def number(self, name: str) -> pl.Series:
        if name not in self:
            return self._nulls(name, pl.Float64())
        cells = self.optional_text(name)
        numbers, ambiguous = read_numbers(cells)
        self.refuse(ambiguous, "is ambiguous: its mark may stand for decimals or for thousands", name)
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
        if isinstance(self.frame[name].dtype, pl.Datetime | pl.Date):
            return self.frame[name].dt.epoch("us").cast(TIME)
        cells = self.optional_text(name)
        times, ambiguous = read_times(cells)
        self.refuse(ambiguous, "is ambiguous: day or month may come first. Write it as 2025-01-31", name)
        self.refuse(cells.is_not_null() & times.is_null(), "is not a time, such as 2025-01-31T09:30:00Z", name)
        return times.alias(name)

    def _nulls(self, name: str, dtype: pl.DataType) -> pl.Series:
        return pl.Series(name, dtype=dtype).clear(self.frame.height)


def _plain(value: Any) -> Any:
    """NumPy's scalars and arrays as Python's own."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"a value of type {type(value).__name__} cannot be stored")
    return value.tolist()
