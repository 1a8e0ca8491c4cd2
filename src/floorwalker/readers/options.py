"""Check an import's options, since one that is misspelt would be passed over in silence."""

from collections.abc import Sequence
from zoneinfo import available_timezones

import msgspec

from floorwalker.data.errors import InputError
from floorwalker.data.events import KINDS
from floorwalker.data.imports import ImportOptions
from floorwalker.data.table import column_name
from floorwalker.readers.reading import Reading


def check_options(options: ImportOptions) -> None:
    if unknown := [name for name in options if name not in ImportOptions.__annotations__]:
        raise InputError(f"{unknown[0]!r} is not one of the options {', '.join(ImportOptions.__annotations__)}")
    try:
        msgspec.convert({name: value for name, value in options.items() if name != "items"}, ImportOptions)
        "a".encode(options.get("encoding", "utf-8"))
    except (msgspec.ValidationError, LookupError, ValueError) as error:
        raise InputError(str(error).replace("$.", "")) from None
    for kind in (options.get("event", KINDS[0]), *options.get("event_names", {}).values()):
        if kind not in KINDS:
            raise InputError(f"{kind!r} is not one of the events {', '.join(KINDS)}")
    if "time_zone" in options and options["time_zone"] not in available_timezones():
        raise InputError(f"{options['time_zone']!r} is not a time zone, such as Europe/Berlin")


def check_used(options: ImportOptions, readings: Sequence[Reading]) -> None:
    for ours, theirs in options.get("columns", {}).items():
        if not any(column_name(ours) in reading.mapped for reading in readings):
            raise InputError(f"--column {ours}={theirs}: no file has a column {theirs!r} that could be {ours!r}")
