"""Algolia Insights events, alone or in the bodies of their requests. They are read as the server reads them."""

from collections.abc import Mapping

from floorwalker.data.imports import ImportOptions
from floorwalker.data.insights import insights_rows
from floorwalker.readers.reading import Record

NAME = "Algolia Insights"
KINDS: dict[str, str] = {}


def recognises(record: Record) -> bool:
    return "eventType" in record and any(name in record for name in ("objectIDs", "userToken", "eventName"))


def events_of(record: Record, kinds: Mapping[str, str], options: ImportOptions) -> list[Record] | str:
    return insights_rows(record) or str(record.get("eventName") or record.get("eventType"))
