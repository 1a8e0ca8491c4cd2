"""Algolia's Insights events as rows of our own. The server and the file reader share this mapping."""

import math
import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from floorwalker.data.changes import digest
from floorwalker.data.errors import InputError
from floorwalker.data.history import user_key, visitor_key

MAX_PRODUCTS = 200  # in one event; Algolia takes 20
MOST_VIEWED = 3  # a view of more products at once is of a list
LIST_VIEWS = ("Hits Viewed", "Items Viewed")  # what InstantSearch and Autocomplete send by themselves
SUGGESTIONS = "_suggestions"  # ends the name of an index of queries
_ABOUT_BUYING = re.compile(r"purchas|\border(ed)?\b|bought", re.IGNORECASE)

_Number = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Name = Annotated[str, Meta(max_length=512, pattern=r"\S")] | _Number
OptionalName = Annotated[str, Meta(max_length=512)] | _Number | None


class _Line(msgspec.Struct):
    query_id: OptionalName = msgspec.field(name="queryID", default=None)
    price: float | str | None = None
    quantity: float | str | None = None


class _Event(msgspec.Struct, rename="camel"):
    event_type: Literal["click", "view", "conversion"]
    event_subtype: Literal["addToCart", "purchase"] | None = None
    event_name: str = ""
    index: str = ""
    user_token: OptionalName = None
    authenticated_user_token: OptionalName = None
    timestamp: Annotated[float, Meta(ge=1e12, le=1e13)] | None = None  # milliseconds, and not before 2001
    query_id: OptionalName = msgspec.field(name="queryID", default=None)
    items: Annotated[list[Name], Meta(max_length=MAX_PRODUCTS)] = msgspec.field(name="objectIDs", default=[])
    positions: list[Annotated[int, Meta(ge=0, le=1_000_000)] | None] | None = None
    object_data: list[_Line | None] | None = None
    filters: list[str] | None = None


def insights_rows(
    event: object, received: datetime | None = None, vouched: str | UnsetType | None = UNSET
) -> list[dict[str, Any]]:
    """A row for each product that a shopper acted on. An event without a timestamp happened when it was `received`.

    The customer is the event's own claim, unless one is `vouched` for in its place, or None is.
    """
    if isinstance(event, dict) and event.get("eventType") == "instantsearch":
        return []  # telemetry
    try:
        given = msgspec.convert(event, _Event, strict=False)  # a warehouse exports 7 as 7.0 or "7"
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise InputError(str(error).replace("$.", "")) from None
    if not given.items and not given.filters:
        raise InputError("it has neither objectIDs nor filters")
    if not given.items or not (kind := _kind(given)):
        return []
    time = datetime(1970, 1, 1) + timedelta(milliseconds=given.timestamp) if given.timestamp else received
    if time is None:
        raise InputError("it has no timestamp")

    claimed, token = _text(given.authenticated_user_token), _text(given.user_token)
    user = claimed if vouched is UNSET else vouched
    visitor = None if token == claimed else token  # a customer's id can be guessed, so it names no browser
    lines = [line or _Line() for line in _one_each(given, given.object_data, "objectData")]
    rows = [
        {
            "event": kind,
            "search_id": _text(line.query_id) or _text(given.query_id),
            "item": str(item),
            "position": position,
            "quantity": _amount(line.quantity),
            "price": _amount(line.price),
        }
        for item, position, line in zip(given.items, _one_each(given, given.positions, "positions"), lines, strict=True)
    ]
    # The browser comes first, since a file believes the claim of a customer and the server may not.
    whose = visitor_key(visitor) if visitor else user and user_key(user)
    identity = digest(repr((whose, _occasion(given, time, whose), given.event_name, rows)))
    common = {"time": time, "user": user, "visitor": visitor, "order_id": identity if kind == "purchase" else None}
    return [row | common | {"event_id": f"{identity}-{number}"} for number, row in enumerate(rows)]


def _kind(event: _Event) -> str | None:
    if event.index.endswith(SUGGESTIONS):
        return None
    match event.event_type, event.event_subtype:
        case "click", _:
            return "click"
        case "view", _:
            return None if event.event_name in LIST_VIEWS or len(event.items) > MOST_VIEWED else "view"
        case _, None:  # from before there were subtypes, or a wish list
            return "purchase" if _ABOUT_BUYING.search(event.event_name) else "cart"
    return "purchase" if event.event_subtype == "purchase" else "cart"


def _occasion(event: _Event, time: datetime, whose: str | None) -> str:
    """Events have no id, so a repeat is the same content on the same occasion: a search, or else a clock hour.

    The exact time will not do, since browsers seldom send one, and a file of their events has its own.
    """
    if event.timestamp and not whose:  # these may be different people
        return time.isoformat()
    return "" if event.query_id else f"{time:%F %H}"


def _one_each(event: _Event, values: list[Any] | None, name: str) -> list[Any]:
    if values and len(values) != len(event.items):
        raise InputError(f"it has {len(event.items)} objectIDs, but {len(values)} in {name}")
    return values or [None] * len(event.items)


def _text(name: str | int | None) -> str | None:
    return None if name is None else str(name).strip() or None


def _amount(given: float | str | None) -> float | None:
    """Algolia takes any text for a price. One that is no number is left out, and the event is kept."""
    with suppress(TypeError, ValueError):
        amount = float(given)  # type: ignore[arg-type]
        return amount if math.isfinite(amount) and 0 <= amount < 1e12 else None
    return None
