"""One source as it is being read: what we were told of it, and what has been set aside."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from floorwalker.data.errors import InputError
from floorwalker.data.imports import ImportOptions, Source
from floorwalker.data.rows import Problem
from floorwalker.data.spellings import Spelling
from floorwalker.data.table import Table, column_name
from floorwalker.readers.rejects import NOTES, Rejects

BATCH = 100_000  # rows of a frame
Record = dict[str, Any]


class Found(msgspec.Struct, gc=False):
    """An event in a record of a nested format, in our columns but not yet cleaned."""

    time: Any
    user: Any
    visitor: Any
    event: str
    event_id: Any = None
    item: Any = None
    title: Any = None
    search_id: Any = None
    position: Any = None
    query: Any = None
    rating: Any = None
    order_id: Any = None
    quantity: Any = None
    price: Any = None


class Records(NamedTuple):
    """Objects that may be nested, each with the number of its row."""

    records: Sequence[Any]  # dictionaries, or the structs of a reading's `row`
    numbers: Sequence[int]

    def numbered(self) -> Iterator[tuple[int, Record]]:
        return zip(self.numbers, self.records, strict=True)


Batch = Table | Records


@dataclass
class Reading:
    source: Source
    options: ImportOptions = field(default_factory=ImportOptions)
    expected: frozenset[str] = frozenset()  # the names by which its header is known
    rejects: Rejects | None = None  # with none, an unusable row is an error
    may_be_empty: bool = False  # as one shard of a log may
    format: str = ""
    skipped: Counter[str] = field(default_factory=Counter)
    mapped: set[str] = field(default_factory=set)  # those of the option `columns` that it has
    row: type[msgspec.Struct] | None = None  # what its records look like, once its format is known

    @cached_property
    def name(self) -> str:
        if isinstance(self.source, str | os.PathLike):
            return os.fspath(self.source)
        return "the records" if isinstance(self.source, list | tuple) else "the data frame"

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling(self.options.get("dates"), self.options.get("decimal"), self.options.get("time_zone"))

    def reject(self, number: int, cause: str, text: str) -> None:
        """Set aside a row that could not even be split into cells."""
        if self.rejects is None:
            raise InputError(f"{self.name}, row {number}: {cause}")
        self.rejects.add_text(self.name, number, Problem(cause), text)

    def decoded(self, block: str) -> list[Any] | None:
        """Lines of JSON, if each is one `row`. That skips the fields that are not read, which are most of them."""
        if self.row is None:
            return None
        try:
            rows = msgspec.json.Decoder(self.row, strict=False).decode_lines(block)
        except msgspec.DecodeError, RecursionError:
            return None
        return rows if len(rows) == block.count("\n") + (not block.endswith("\n")) else None

    def table(self, batch: Batch) -> Table:
        """With the columns renamed as we were told."""
        if isinstance(batch, Records):
            batch = Table.of_records(batch.records, self.name, batch.numbers)
        table = self._ours(batch)
        frame = table.frame.drop(NOTES, strict=False)
        told = {column_name(ours): column_name(theirs) for ours, theirs in self.options.get("columns", {}).items()}
        if told := {ours: theirs for ours, theirs in told.items() if theirs in table}:
            self.mapped |= told.keys()
            displaced = [
                frame[name].alias(f"own_{name}") for name in frame.columns if name in told.keys() - told.values()
            ]
            renamed = [table.frame[theirs].alias(ours) for ours, theirs in told.items()]
            frame = frame.drop(set(told.values()), strict=False).with_columns(*displaced, *renamed)
        return replace(table, frame=frame)

    def flattened(self, batch: Records, events_of: Callable[[Any], Sequence[msgspec.Struct] | str]) -> Table:
        """The events in the records of a nested format. `events_of` gives the kind of a record that has none."""
        events: list[msgspec.Struct] = []
        numbers: list[int] = []
        for number, record in batch.numbered():
            try:
                found = events_of(record)
            except (msgspec.ValidationError, InputError) as error:
                self.reject(number, str(error).replace("$.", ""), msgspec.json.encode(record, enc_hook=str).decode())
                continue
            if isinstance(found, str):
                self.skip(found)
            else:
                events += found
                numbers += [number] * len(found)
        names = events[0].__struct_fields__ if events else ()
        columns = ((name, list(map(attrgetter(name), events))) for name in names)
        return self._ours(Table.of_columns(columns, self.name, numbers))

    def skip(self, kind: str) -> None:
        kind = kind[:60]
        self.skipped[kind if kind in self.skipped or len(self.skipped) < 100 else "others"] += 1

    def _ours(self, table: Table) -> Table:
        return replace(table, spelling=self.spelling, problems=None if self.rejects is None else {})
