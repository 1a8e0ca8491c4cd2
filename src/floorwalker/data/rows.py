"""Rows as they came, each with its place in its file, and what is wrong with those that cannot be used."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple, Self
from unicodedata import normalize

import polars as pl

from floorwalker.data.cells import column_of
from floorwalker.data.errors import InputError
from floorwalker.data.spellings import Spelling

MAX_FIELDS = 1000  # of a list of records, each of which then has a cell for every one
_PATTERN = re.compile(r"\*|\^.*\$", re.DOTALL)  # Polars takes such a name for a choice of several columns
_OR = {"event": ", or say what every row is, as in --event purchase"}
Numbers = Sequence[int] | pl.Series  # of rows, as a spreadsheet or an editor shows them


@lru_cache(MAX_FIELDS)
def column_name(header: str) -> str:
    """`Group ID` and `groupId` are `group_id`."""
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", normalize("NFKC", header).strip()).lower()


class Problem(NamedTuple):
    cause: str
    column: str | None = None
    cell: str = ""

    def __str__(self) -> str:
        return f"{self.column} {self.cell!r} {self.cause}" if self.column else self.cause


@dataclass(frozen=True)
class Rows:
    """A bad row is an error, unless there is a dictionary of `problems` to note it in, by its place in the frame."""

    frame: pl.DataFrame
    source: str
    rows: pl.Series
    spelling: Spelling = field(default_factory=Spelling)
    problems: dict[int, Problem] | None = None

    @classmethod
    def of(cls, frame: pl.DataFrame, source: str, numbers: Numbers | None = None) -> Self:
        """Tidy the column names and drop empty rows."""
        columns = [column.alias(column_name(column.name)) for column in frame]
        names = [column.name for column in columns]
        if len(set(names)) < len(names):
            raise InputError(f"{source}: there is more than one column named {max(names, key=names.count)!r}")
        if patterns := [name for name in names if _PATTERN.fullmatch(name)]:
            raise InputError(f"{source}: a column cannot be named {patterns[0]!r}. Rename it")
        if not columns:
            return cls(pl.DataFrame(), source, pl.Series(dtype=pl.Int64))
        rows = pl.Series(range(1, frame.height + 1) if numbers is None else numbers, dtype=pl.Int64)
        frame, filled = pl.DataFrame(columns), pl.Series(dtype=pl.Boolean).clear(frame.height)
        for column in columns:
            filled |= column.str.contains(r"\S") if column.dtype == pl.String else column.is_not_null()
            if filled.all(ignore_nulls=False):
                return cls(frame, source, rows)
        return cls(frame.filter(filled), source, rows.filter(filled))

    @classmethod
    def of_columns(cls, columns: Iterable[tuple[Any, Any]], source: str, numbers: Numbers | None = None) -> Self:
        """Lists or arrays of values, each with the name of its column."""
        try:
            frame = pl.DataFrame([column_of(str(name), values) for name, values in columns])
        except (TypeError, ValueError, RecursionError, pl.exceptions.DuplicateError) as error:
            raise InputError(f"{source}: {error}") from None
        return cls.of(frame, source, numbers)

    @classmethod
    def of_records(cls, records: Iterable[Mapping[str, Any]], source: str, numbers: Numbers | None = None) -> Self:
        """Dictionaries, which need not all have the same keys."""
        records = list(records)
        if not all(issubclass(kind, Mapping) for kind in set(map(type, records))):
            raise InputError(f"{source}: expected a list of objects")
        names = dict.fromkeys(chain.from_iterable(records))
        if len(names) > MAX_FIELDS:
            raise InputError(f"{source}: there are more than {MAX_FIELDS:,} different fields")
        return cls.of_columns(((name, [record.get(name) for record in records]) for name in names), source, numbers)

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
                + self.hint(
                    f"If one of them is meant, name it with --column {missing[0]}=NAME" + _OR.get(missing[0], "")
                )
            )

    def hint(self, text: str) -> str:
        """Advice about an option, which only an import has."""
        return "" if self.problems is None else f". {text}"

    def refuse(self, bad: pl.Series, cause: str, name: str | None = None) -> None:
        """Note the rows that are `bad`, quoting their cells in the column `name`. A row keeps its first problem."""
        if not bad.any():
            return
        if self.problems is None:
            raise InputError(self.describe(bad, cause, name))
        places = bad.arg_true()
        for place, problem in zip(places, self._problems(places, cause, name), strict=True):
            self.problems.setdefault(place, problem)

    def describe(self, bad: pl.Series, cause: str, name: str | None) -> str:
        places = bad.arg_true()
        others = f" ({len(places) - 1:,} more like it)" if len(places) > 1 else ""
        return f"{self.source}, row {self.rows[places[0]]}: {self._problems(places[:1], cause, name)[0]}{others}"

    def _problems(self, places: pl.Series, cause: str, name: str | None) -> list[Problem]:
        if name not in self._columns:
            return [Problem(cause)] * len(places)
        return [Problem(cause, name, str(cell)[:60]) for cell in self.frame[name].gather(places).to_list()]

    def is_usable(self) -> pl.Series:
        return ~pl.int_range(self.frame.height, eager=True).is_in(list(self.problems or ()))

    def usable(self, cleaned: pl.DataFrame) -> pl.DataFrame:
        """Of a frame with a row for each of these, the rows that have no problem."""
        return cleaned.filter(self.is_usable()) if self.problems else cleaned
