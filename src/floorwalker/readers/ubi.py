"""User Behavior Insights: its queries and its events, in one file or several. They are joined by `query_id`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import msgspec

from floorwalker.data.errors import InputError
from floorwalker.data.imports import ImportOptions
from floorwalker.readers.reading import Found, Record

NAME = "UBI"
KINDS = {
    **{kind: kind for kind in ("search", "impression", "click", "view", "purchase")},
    "on_search": "search",
    "add_to_cart": "cart",
}
Id = str | int | None


class _Object(msgspec.Struct):
    object_id: Id = None


class _Position(msgspec.Struct):
    ordinal: Any = None


class _Attributes(msgspec.Struct):
    object: _Object | None = None
    position: _Position | None = None


class _Row(msgspec.Struct):
    """Loose, since real logs do not keep to the schema, and its own example does not."""

    timestamp: Any = None
    query_id: Id = None
    user_query: Id = None
    user_id: Id = None
    client_id: Id = None
    session_id: Id = None
    query_response_hit_ids: list[str | int] | None = None
    query_response_object_ids: list[str | int] | None = None
    query_response_objects_ids: list[str | int] | None = None
    event_attributes: _Attributes | None = None


def recognises(record: Record) -> bool:
    return "action_name" in record or ("user_query" in record and "event" not in record)


def events_of(record: Record, kinds: Mapping[str, str], options: ImportOptions) -> list[Found] | str:
    if record.keys() <= {"index", "create"}:  # a line of OpenSearch's bulk format, between two documents
        return "bulk instruction"
    if (action := record.get("action_name")) is None and "user_query" not in record:
        raise InputError("it has neither an action_name nor a user_query")
    if not (kind := "search" if action is None else kinds.get(str(action).strip().lower())):
        return str(action)
    row = msgspec.convert(record, _Row)
    event = partial(Found, row.timestamp, row.user_id, row.client_id or row.session_id, search_id=row.query_id)
    if kind == "search":
        hits = row.query_response_hit_ids or row.query_response_object_ids or row.query_response_objects_ids or []
        shown = [event("impression", item=item, position=place) for place, item in enumerate(hits, 1)]
        return [event(kind, query=row.user_query), *shown]
    attributes = row.event_attributes or _Attributes()
    item, ordinal = (attributes.object or _Object()).object_id, (attributes.position or _Position()).ordinal
    if item is None:  # of a button or a page
        return f"{action} with no object_id"
    position = ordinal.get("index") if isinstance(ordinal, dict) else ordinal
    return [event(kind, query=row.user_query, item=item, position=position)]
