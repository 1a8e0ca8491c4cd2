"""The rows that an import cannot use: counted by cause, and kept to be saved for mending."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

import msgspec
import polars as pl

from floorwalker.data.cells import as_text
from floorwalker.data.imports import Cause
from floorwalker.data.rows import Problem
from floorwalker.data.spreadsheet import guarded
from floorwalker.data.table import Table

WHY, TEXT = NOTES = "rejected_because", "rejected_text"  # columns of the saved file, which an import passes over
IN_MEMORY = 2**23  # bytes; the rest waits in a nameless file
CAUSES_SHOWN = 10
LONGEST_CELL = 50_000  # characters that are saved
_DIGITS = re.compile(r"\d+")


class Rejects:
    def __init__(self) -> None:
        self.count = 0
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._columns: dict[str, None] = {WHY: None}
        self._digest = blake2b(digest_size=6)
        self._rows = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115

    def close(self) -> None:
        self._rows.close()

    def add(self, table: Table, columns: Collection[str]) -> None:
        """The rows of a table that have a problem, with their cells in these columns."""
        if table.problems:
            places = sorted(table.problems)
            rows = table.frame.select(name for name in table.frame.columns if name in columns)[places]
            for place, number, cells in zip(places, table.rows[places], rows.to_dicts(), strict=True):
                self._add(table.source, number, table.problems[place], cells)

    def add_text(self, source: str, number: int, problem: Problem, text: str) -> None:
        self._add(source, number, problem, {TEXT: text.rstrip("\r\n")})

    def _add(self, source: str, number: int, problem: Problem, cells: dict[str, Any]) -> None:
        why = f"{source}, row {number}: {problem}"
        kind = f"{problem.column} {_DIGITS.sub('', problem.cause)[:40]}"
        self.count += 1
        if kind in self._counts or len(self._counts) < 100 * CAUSES_SHOWN:
            self._counts[kind] += 1
            self._examples.setdefault(kind, why)
        row = {name: _cell(value) for name, value in ({WHY: why} | cells).items() if value is not None}
        self._columns |= dict.fromkeys(cells)
        self._digest.update(line := msgspec.json.encode(row) + b"\n")
        self._rows.write(line)

    def causes(self) -> list[Cause]:
        return [Cause(count, self._examples[kind]) for kind, count in self._counts.most_common(CAUSES_SHOWN)]

    def rows(self) -> Iterator[dict[str, str]]:
        self._rows.seek(0)
        return map(msgspec.json.decode, self._rows)

    def save(self, folder: Path, kind: str) -> Path:
        """The file is named by its content, so importing the same source again makes no second one."""
        folder.mkdir(mode=0o700, exist_ok=True)
        path = folder / f"{kind}-{self._digest.hexdigest()}.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            rows, schema = self.rows(), dict.fromkeys(self._columns, pl.String)
            csv.writer(file, lineterminator="\n").writerow(
                pl.select(guarded(pl.lit(pl.Series(list(schema))))).to_series()
            )
            while some := list(islice(rows, 10_000)):
                file.write(pl.from_dicts(some, schema).select(guarded(pl.all())).write_csv(include_header=False))
        return path


def _cell(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return ",".join(value)
    text = as_text(value) if isinstance(value, str | int | float | list | dict) else str(value)
    return (text or "")[:LONGEST_CELL].encode(errors="replace").decode()
