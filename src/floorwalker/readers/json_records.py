"""JSON: one object on each line, which streams, or a document that is read whole."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any

import msgspec

from floorwalker.data.errors import InputError
from floorwalker.readers.limits import MAX_DOCUMENT
from floorwalker.readers.lines import Lines, split
from floorwalker.readers.reading import BATCH, Reading, Record, Records

BLOCK = 2**21  # characters, which take ten times the room as objects
WRAPPERS = "events", "products", "items", "records", "rows", "results", "hits", "data"  # as in {"products": [...]}
_WRAPPING = {*WRAPPERS, "_source"}
_OF_A_ROW = {"id", "title", "event", "event_name", "time"}
_ON_ONE_LINE = re.compile(r"^\{.*\}[ \t\r]*$", re.MULTILINE)
_NOT_JSON = msgspec.DecodeError, RecursionError
_decode = msgspec.json.Decoder(dict).decode


def read_json(file: IO[bytes], reading: Reading) -> Iterator[Records]:
    lines = Lines(file, reading)
    start = lines.first(BLOCK)
    whole_lines = start if len(start) < BLOCK - 1 else start.rpartition("\n")[0]
    if start.lstrip().startswith("[") or not _ON_ONE_LINE.search(whole_lines):
        yield from _read_document(start + lines.text.read(MAX_DOCUMENT), reading)
    else:
        yield from _read_lines(start + lines.line(), lines, reading)


def _read_lines(block: str, lines: Lines, reading: Reading) -> Iterator[Records]:
    first = 1
    while block:
        if known := reading.decoded(block):
            yield Records(known, range(first, first := first + len(known)))
        else:
            texts = split(block)
            yield _all_unwrapped(_decoded(texts, range(first, first := first + len(texts)), reading))
        block = lines.block(4 * BLOCK if known else BLOCK)  # structs take less room, and each batch has its cost


def _decoded(lines: list[str], numbers: range, reading: Reading) -> Records:
    with suppress(*_NOT_JSON):
        return Records(list(map(_decode, lines)), numbers)
    found = {}
    for number, line in zip(numbers, lines, strict=True):
        try:
            if line.strip():
                found[number] = _decode(line.lstrip("\ufeff"))
        except _NOT_JSON as error:
            reading.reject(number, f"this is not one JSON object ({_why(error, line)})", line)
    return Records(list(found.values()), list(found))


def _read_document(text: str, reading: Reading) -> Iterator[Records]:
    """Its rows are numbered by their place in it."""
    if len(text) > MAX_DOCUMENT:
        raise InputError(f"{reading.name}: past {MAX_DOCUMENT:,} characters, JSON must have one object on each line")
    try:
        values = msgspec.json.Decoder(list[dict] | dict).decode_lines(text)
    except _NOT_JSON as error:
        raise InputError(f"{reading.name}: this is not a JSON object or a list of them ({_why(error, text)})") from None
    objects = (found for value in values for found in (value if isinstance(value, list) else [value]))
    records = [record for found in objects for record in _unwrapped(found)]
    for start in range(0, len(records), BATCH):
        yield Records(part := records[start : start + BATCH], range(start + 1, start + 1 + len(part)))


def _all_unwrapped(batch: Records) -> Records:
    if _WRAPPING.isdisjoint(chain.from_iterable(batch.records)):
        return batch
    found = list(map(_unwrapped, batch.records))
    numbers = [number for number, records in zip(batch.numbers, found, strict=True) for _ in records]
    return Records(list(chain.from_iterable(found)), numbers)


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
