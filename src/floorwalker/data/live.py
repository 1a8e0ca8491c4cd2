"""Live events. Those that need no cleaning, which is nearly all, skip Polars: it takes longer than storing them."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from floorwalker.data.changes import Event
from floorwalker.data.clock import wall_clock
from floorwalker.data.events import CLOCK_SKEW, KINDS, MAX_POSITION, MAX_RATING, MAX_TEXT, clean_live_events
from floorwalker.data.table import MISSING, Table

# Not padded, not a word for a missing value, not a whole number that pandas wrote, and all of it Unicode.
_PLAIN = rf"\A(?!\s|(?:{'|'.join(map(re.escape, MISSING))})\Z)[^\ud800-\udfff]*(?<!\s)(?<!\.0)\Z"
# `fromisoformat` takes hour 24, which the general cleaning refuses.
_ISO = re.compile(r"\d{4}-\d\d-\d\dT(?!24)\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[+-]\d\d:[0-5]\d)?", re.ASCII)
_EARLIEST = datetime(2000, 1, 1)

_Text = Annotated[str, Meta(max_length=MAX_TEXT, pattern=_PLAIN)]
_Amount = Annotated[float, Meta(ge=0, le=1e12)]


class _Plain(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, gc=False):
    event_id: _Text | None = None
    time: Any = None
    user: _Text | None = None
    visitor: _Text | None = None
    event: str
    search_id: _Text | None = None
    query: _Text | None = None
    item: _Text | None = None
    position: Annotated[int, Meta(ge=0, le=MAX_POSITION)] | None = None
    rating: Annotated[float, Meta(ge=-MAX_RATING, le=MAX_RATING)] | None = None
    order_id: _Text | None = None
    quantity: _Amount | None = None
    price: _Amount | None = None
    sender: _Text | None = None


def live_events(records: Sequence[Mapping[str, Any]]) -> list[Event]:
    events = plain_events(records)
    return cleaned_events(records) if events is None else events


def cleaned_events(records: Sequence[Mapping[str, Any]]) -> list[Event]:
    """As an import would read them. This alone refuses, and words the errors."""
    table = Table.of_records(records, "events")
    return [] if table.frame.is_empty() else [Event(**row) for row in clean_live_events(table).iter_rows(named=True)]


def plain_events(records: Sequence[Mapping[str, Any]]) -> list[Event] | None:
    """The events, if cleaning would neither change nor refuse any."""
    now = wall_clock()
    try:
        plain = msgspec.convert(records, list[_Plain])
        for event in plain:
            event.time = now if event.time is None else _time(event.time, now + CLOCK_SKEW)
    except ValueError, OverflowError:
        return None
    return msgspec.convert(plain, list[Event], from_attributes=True) if all(map(_is_whole, plain)) else None


def _time(given: object, latest: datetime) -> datetime:
    time = datetime.fromisoformat(given) if isinstance(given, str) and _ISO.fullmatch(given) else given
    if type(time) is not datetime:
        raise ValueError
    time = time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    if not _EARLIEST <= time <= latest:
        raise ValueError
    return time


def _is_whole(event: _Plain) -> bool:
    has_item = event.item is not None or event.event == "search"
    return event.event in KINDS and has_item and (event.rating is not None or event.event != "rating")
