"""JSON: one object on each line, which streams, or a document that is read whole."""

import re
from collections.abc import Iterator
from typing import IO, Any

import msgspec

from floorwalker.data.errors import InputError
from floorwalker.readers.limits import MAX_DOCUMENT
from floorwalker.readers.lines import Lines, split
from floorwalker.readers.reading import BATCH, Reading, Record, Records

BLOCK = 2**21  # characters, which take ten times the room as objects
WRAPPERS = "events", "products", "items", "records", "rows", "results", "hits", "data"  # as in {"products": [...]}
_OF_A_ROW = {"id", "title", "event", "event_name", "time"}
_ON_ONE_LINE = re.compile(r"^\{.*\}[ \t\r]*$", re.MULTILINE)


def read_json(file: IO[bytes], reading: Reading) -> Iterator[Records]:
    lines = Lines(file, reading)
    start = lines.first(BLOCK)
    whole_lines = start if len(start) < BLOCK - 1 else start.rpartition("\n")[0]
    if start.lstrip().startswith("[") or not _ON_ONE_LINE.search(whole_lines):
        yield from _read_document(start + lines.text.read(MAX_DOCUMENT), reading)
    else:
        yield from _read_lines(start + lines.line(), lines, reading)


def _read_lines(block: str, lines: Lines, reading: Reading) -> Iterator[Records]:
    decode, number = msgspec.json.Decoder(dict).decode, 0
    while block:
        records: list[Record] = []
        numbers: list[int] = []
        for line in split(block):
            number += 1
            try:
                found = _unwrapped(decode(line.lstrip("\ufeff"))) if line.strip() else []
            except (msgspec.DecodeError, RecursionError) as error:
                reading.reject(number, f"this is not one JSON object ({_why(error, line)})", line)
                continue
            records += found
            numbers += [number] * len(found)
        yield Records(records, numbers)
        block = lines.block(BLOCK)


def _read_document(text: str, reading: Reading) -> Iterator[Records]:
    """Its rows are numbered by their place in it."""
    if len(text) > MAX_DOCUMENT:
        raise InputError(f"{reading.name}: past {MAX_DOCUMENT:,} characters, JSON must have one object on each line")
    try:
        values = msgspec.json.Decoder(list[dict] | dict).decode_lines(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{reading.name}: this is not a JSON object or a list of them ({_why(error, text)})") from None
    objects = (found for value in values for found in (value if isinstance(value, list) else [value]))
    records = [record for found in objects for record in _unwrapped(found)]
    for start in range(0, len(records), BATCH):
        yield Records(part := records[start : start + BATCH], range(start + 1, start + 1 + len(part)))


def _unwrapped(found: Record) -> list[Any]:
    if "_source" in found and isinstance(found["_source"], dict):  # a dump of an OpenSearch index
        return [found["_source"]]
    if _OF_A_ROW.isdisjoint(found):
        for inner in map(found.get, WRAPPERS):
            if isinstance(inner, list) and all(isinstance(record, dict) for record in inner):
                return inner
    return [found]


def _why(error: Exception, text: str) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return f"{error}. Write null for NaN" if re.search(r":\s*NaN\b", text) else str(error)
