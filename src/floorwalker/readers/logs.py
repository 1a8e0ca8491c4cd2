"""An event log in any format, as a stream of cleaned batches."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from floorwalker.data import events
from floorwalker.data.errors import InputError
from floorwalker.data.events import clean_events
from floorwalker.data.imports import ImportOptions, Source
from floorwalker.data.table import Ambiguous, Table, column_name
from floorwalker.readers import algolia_insights, ga4, metarank, ubi
from floorwalker.readers.reading import Batch, Reading, Records
from floorwalker.readers.rejects import Rejects
from floorwalker.readers.sources import read_batches

FORMATS = ga4, ubi, metarank, algolia_insights
COLUMNS = frozenset([*events.COLUMNS, "title"])  # a title helps to match an item
NESTED_AT_ONCE = 5000  # rows of a frame that are turned into Python's objects


class Log:
    """One source, several paths, or a folder of files."""

    def __init__(self, source: Source, options: ImportOptions, rejects: Rejects) -> None:
        columns = {ours: theirs for ours, theirs in options.get("columns", {}).items() if column_name(ours) in COLUMNS}
        expected = COLUMNS | set(map(column_name, columns.values()))
        options, each = options | {"columns": columns}, _each(source)
        self.readings = [Reading(one, options, expected, rejects, may_be_empty=len(each) > 1) for one in each]
        self.ignored: dict[str, None] = {}
        self._rejects = rejects

    def batches(self) -> Iterator[pl.DataFrame]:
        """The usable events, in `data.events.COLUMNS` and `title`."""
        for reading in self.readings:
            for table in _tables(reading):
                self.ignored |= dict.fromkeys(name for name in table.frame.columns if name not in COLUMNS)
                table = self._dated(table) if reading.format == ubi.NAME else table
                batch = _settled(table, reading)
                self._rejects.add(table, COLUMNS)
                yield batch

    def _dated(self, table: Table) -> Table:
        """A UBI query need not have a time. It then takes that of its first event, in whichever file that is."""
        if not (times := table.text("time")).has_nulls():
            return table
        first = table.text("search_id").to_frame().join(self._starts, "search_id", "left", maintain_order="left")
        return replace(table, frame=table.frame.with_columns(times.fill_null(first["time"])))

    @cached_property
    def _starts(self) -> pl.DataFrame:
        found = [
            pl.DataFrame([table.text("search_id"), table.time("time")]).group_by("search_id").min()
            for reading in self.readings
            for table in _again(reading)
        ]
        none = pl.DataFrame(schema={name: events.COLUMNS[name] for name in ("search_id", "time")})
        return pl.concat([none, *found]).group_by("search_id").agg(pl.min("time").dt.to_string("%F %T%.6fZ"))


def _each(source: Source) -> list[Source]:
    if isinstance(source, list | tuple) and source and all(isinstance(one, str | os.PathLike) for one in source):
        return [found for one in source for found in _each(one)]
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        if not (paths := list(_files_in(Path(source)))):
            raise InputError(f"{source}: there are no files in this folder")
        return [*paths]
    return [source]


def _files_in(folder: Path) -> Iterator[Path]:
    """At any depth, since warehouses write a folder for each day. Their notes and leftovers begin with . or _."""
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not any(part.startswith((".", "_")) for part in path.relative_to(folder).parts):
            yield path


def _settled(table: Table, reading: Reading) -> pl.DataFrame:
    """A log that begins on the first of a month shows its order of day and month only later, so look ahead."""
    asked = set()
    while True:
        try:
            return _cleaned(table)
        except Ambiguous as doubt:
            if doubt.column in asked:
                raise
            asked.add(doubt.column)
            _look_ahead(reading, doubt.column)


def _look_ahead(reading: Reading, column: str) -> None:
    for table in _again(reading):
        with suppress(Ambiguous):
            table.time(column) if column == "time" else table.number(column, large=True)
        if reading.spelling.shown.get(column):
            return


def _again(reading: Reading) -> Iterator[Table]:
    """The same file from its start, with nothing counted twice."""
    if isinstance(reading.source, str | os.PathLike) and not Path(reading.source).is_file():
        return  # a pipe would give us the rows that the first reading has yet to see
    with closing(Rejects()) as unwanted:
        again = Reading(reading.source, reading.options, reading.expected, unwanted, reading.may_be_empty)
        again.spelling = reading.spelling
        yield from _tables(again)


def _cleaned(table: Table) -> pl.DataFrame:
    titles = table.text("title").to_frame()
    return clean_events(table).with_columns(table.usable(titles))


def _tables(reading: Reading) -> Iterator[Table]:
    """The file's rows as events in our columns, not yet cleaned."""
    told = {name.lower(): kind for name, kind in reading.options.get("event_names", {}).items()}
    nested, is_known = None, False
    for batch in read_batches(reading):
        if not is_known and (sample := _records(batch, 0, 100, reading).records):
            is_known, nested = True, _format_of(sample, reading)
        if nested is None:
            if (table := reading.table(batch)).frame.height:
                yield _with_kinds(table, told, reading.options.get("event"))
            continue
        reading.format, reading.row = nested.NAME, ga4.Row if nested is ga4 else None
        events_of = partial(nested.events_of, kinds=nested.KINDS | told, options=reading.options)
        size = batch.frame.height if isinstance(batch, Table) else len(batch.records)
        for start in range(0, size, NESTED_AT_ONCE):
            records = _records(batch, start, NESTED_AT_ONCE, reading)
            if (table := reading.flattened(records, events_of)).frame.height:
                yield table


def _format_of(sample: Any, reading: Reading) -> Any:
    """None for our own columns, and for those that we were told how to rename."""
    names = {column_name(str(name)) for name in sample[0]}
    if names & set(map(column_name, reading.options.get("columns", {}).values())):
        return None
    return next((found for found in FORMATS if any(map(found.recognises, sample))), None)


def _records(batch: Batch, start: int, size: int, reading: Reading) -> Records:
    if isinstance(batch, Records):
        return Records(batch.records[start : start + size], batch.numbers[start : start + size])
    rows, known = batch.frame.slice(start, size), None
    if reading.row and pl.Object not in rows.dtypes:  # by way of JSON, nested columns come out several times sooner
        known = reading.decoded(
            rows.select(cs.by_name(reading.row.__struct_fields__, require_all=False)).write_ndjson()
        )
    return Records(known or rows.to_dicts(), batch.rows.slice(start, size).to_list())


def _with_kinds(table: Table, told: dict[str, str], every_row: str | None) -> Table:
    if "event" not in table and every_row:
        return replace(table, frame=table.frame.with_columns(event=pl.lit(every_row)))
    if "event" in table and told:
        return replace(table, frame=table.frame.with_columns(table.text("event").str.to_lowercase().replace(told)))
    return table
