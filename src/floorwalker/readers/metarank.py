"""Metarank's events. Its `item` events are a catalog, and its rankings and interactions are a log."""

from collections.abc import Mapping
from typing import Any

import msgspec

from floorwalker.data.catalog import VALUE_SEPARATOR
from floorwalker.data.imports import ImportOptions
from floorwalker.data.table import column_name
from floorwalker.readers.reading import Found, Reading, Record, Records

NAME = "Metarank"
KINDS = {
    **{kind: kind for kind in ("impression", "click", "view", "cart", "purchase", "rating")},
    "pageview": "view",
    "add_to_cart": "cart",
}
Id = str | int | None


class _Field(msgspec.Struct):
    name: str
    value: Any = None


class _Ranked(msgspec.Struct):
    id: str | int


class _Row(msgspec.Struct):
    event: str
    id: Id = None
    timestamp: Any = None
    user: Id = None
    session: Id = None
    item: Id = None
    type: str | None = None
    ranking: Id = None
    fields: list[_Field] | None = None
    items: list[_Ranked] | None = None


class _Edit(msgspec.Struct):
    time: Any
    fields: str  # as JSON


def recognises(record: Record) -> bool:
    return record.get("event") in ("item", "user", "ranking", "interaction")


def events_of(record: Record, kinds: Mapping[str, str], options: ImportOptions) -> list[Found] | str:
    if record.get("event") in ("item", "user"):
        return record["event"]
    row = msgspec.convert(record, _Row)
    fields = {field.name: field.value for field in row.fields or ()}

    def event(kind: str, item: Id, **columns: Any) -> Found:
        # One id may be used for events of several kinds.
        event_id = None if row.id is None else f"metarank {row.id} {kind} {item}"
        return Found(row.timestamp, row.user, row.session, kind, event_id, item, **columns)

    if row.event == "ranking":
        found = [event("search", None, search_id=row.id, query=fields["query"])] if fields.get("query") else []
        shown = enumerate(row.items or (), 1)
        found += [event("impression", item.id, search_id=row.id, position=place) for place, item in shown]
        return found or "ranking with no query or items"
    if not (kind := kinds.get(name := (row.type or row.event).strip().lower())):
        return name
    amounts = {"quantity": fields.get("count", fields.get("quantity")), "rating": fields.get("rating")}
    return [event(kind, row.item, search_id=row.ranking, **amounts)]


def products(batch: Records, reading: Reading) -> Records:
    """Each item with the latest value of each of its fields."""

    def item_of(record: Record) -> list[_Edit] | str:
        if record.get("event") != "item":
            return str(record.get("event"))
        row = msgspec.convert(record, _Row)
        fields = {column_name(field.name): field.value for field in row.fields or ()}
        for name in fields.keys() & {"brand", "color", "size", "material"}:
            if isinstance(fields[name], list):
                fields[name] = VALUE_SEPARATOR.join(map(str, fields[name]))
        return [_Edit(row.timestamp, msgspec.json.encode(fields | {"id": row.item}).decode())]

    table = reading.flattened(batch, item_of)
    latest: dict[str, tuple[Record, int]] = {}
    for place in table.time("time").arg_sort(nulls_last=False).to_list() if table.frame.height else ():
        fields = msgspec.json.decode(table.frame["fields"][place])
        latest[str(fields["id"])] = latest.get(str(fields["id"]), ({}, 0))[0] | fields, table.rows[place]
    return Records([fields for fields, _ in latest.values()], [number for _, number in latest.values()])
