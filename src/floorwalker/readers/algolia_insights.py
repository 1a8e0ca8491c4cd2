"""Algolia Insights events, alone or in the bodies of their requests. They are read as the server reads them."""

import math
from collections.abc import Mapping

from floorwalker.data.imports import ImportOptions
from floorwalker.data.insights import insights_rows
from floorwalker.readers.reading import Found, Record

NAME = "Algolia Insights"
KINDS: dict[str, str] = {}


def recognises(record: Record) -> bool:
    return "eventType" in record and any(name in record for name in ("objectIDs", "userToken", "eventName"))


def events_of(record: Record, kinds: Mapping[str, str], options: ImportOptions) -> list[Found] | str:
    if isinstance(time := record.get("timestamp"), int | float) and 1e9 < time < 1e19:
        # The API takes milliseconds, but a warehouse may have changed the unit.
        record = record | {"timestamp": time * 1000.0 ** (1 - math.log10(time / 1e9) // 3)}
    return [Found(**row) for row in insights_rows(record)] or str(record.get("eventName") or record.get("eventType"))
