"""Google Analytics 4, as BigQuery exports it. It has no ids for searches or events, so both are made here."""

import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import parse_qsl

import msgspec

from floorwalker.data.changes import digest
from floorwalker.data.imports import ImportOptions
from floorwalker.data.table import MISSING
from floorwalker.readers.reading import Found, Record

NAME = "GA4"
KINDS = {
    **dict.fromkeys(["view_search_results", "search"], "search"),
    "view_item_list": "impression",
    "select_item": "click",
    "view_item": "view",
    "add_to_cart": "cart",
    "purchase": "purchase",
}
QUERY_PARAMETERS = "q", "s", "search", "query", "keyword"  # those that GA4 itself takes for a site search
_OF_A_SEARCH = re.compile(r"search|such|recherche|b[uú]s[qc]|ricerca|zoek|pesquisa|szuka|sök|søg|result", re.IGNORECASE)
_BESIDE_A_SEARCH = re.compile(r"recomm|related|recent|popular|trending|similar|also|featured|best.?sell", re.IGNORECASE)
_INDEX = re.compile(r"[0-9]{1,6}")
_UNSET = {None, "", "(not set)"}
Plain = str | int | float | None


class _Value(msgspec.Struct, gc=False):
    string_value: Plain = None
    int_value: Plain = None
    float_value: Plain = None
    double_value: Plain = None


class _Parameter(msgspec.Struct, gc=False):
    key: str | None = None
    value: _Value | None = None


class _Item(msgspec.Struct, gc=False):
    item_id: Plain = None
    item_name: Plain = None
    item_list_id: Plain = None
    item_list_name: Plain = None
    item_list_index: Plain = None
    price: Plain = None
    quantity: Plain = None


class _Sale(msgspec.Struct, gc=False):
    transaction_id: Plain = None


class Row(msgspec.Struct, gc=False):
    event_timestamp: int
    event_name: Plain = None
    user_id: Plain = None
    user_pseudo_id: Plain = None
    batch_event_index: int | None = None
    event_params: list[_Parameter] | None = None
    items: list[_Item] | None = None
    ecommerce: _Sale | None = None


_Given = dict[str | None, _Value | None]  # a row's parameters


def recognises(record: Record) -> bool:
    return "event_name" in record and "event_timestamp" in record and ("event_params" in record or "items" in record)


def events_of(record: Record | Row, kinds: Mapping[str, str], options: ImportOptions) -> list[Found] | str:
    name = str(record.event_name if isinstance(record, Row) else record.get("event_name"))
    if not (kind := kinds.get(name)):
        return name
    row = record if isinstance(record, Row) else msgspec.convert(record, Row, strict=False)
    given = {parameter.key: parameter.value for parameter in row.event_params or ()}
    user, visitor = _first(row.user_id), _first(row.user_pseudo_id)
    time = row.event_timestamp + (row.batch_event_index or 0)  # events sent together share a timestamp
    origin = f"ga4 {visitor} {row.event_timestamp} {name}"
    if kind == "search":
        _, query, search_id = _search_of(visitor, given)
        event_id = f"{origin} {query}"
        return [Found(time, user, visitor, kind, event_id, search_id=search_id, query=query)] if query else name
    if not row.items:
        return f"{name} with no items"

    order = None
    if is_sale := kind in ("cart", "purchase"):
        order = _first((row.ecommerce or _Sale()).transaction_id, _text(given.get("transaction_id")))
        # A purchase is sent again whenever its page is. A faulty tag gives every order the id "undefined".
        origin = f"ga4 order {order}" if kind == "purchase" and order and order not in MISSING else origin
    events = []
    lines: dict[str | None, int] = {}
    for item in row.items:
        title = _first(item.item_name)
        item_id = _first(item.item_id, title)
        line = lines[item_id] = lines.get(item_id, 0) + 1
        events.append(event := Found(time, user, visitor, kind, f"{origin} {item_id} {line}", item_id, title))
        if is_sale:
            event.order_id, event.quantity, event.price = order, _number(item.quantity), _number(item.price)
    if kind in ("impression", "click"):
        events = _placed(events, row.items, given, tuple(options.get("search_lists", ())))
    return events or f"{name} outside a search"


def _placed(events: list[Found], items: list[_Item], given: _Given, told: tuple[str, ...]) -> list[Found]:
    """The impressions or clicks of one row, each with its place and its search. Other lists' impressions go."""
    session, query, search_id = _search_of(events[0].visitor, given)
    whole_list = _text(given.get("item_list_name")), _text(given.get("item_list_id"))
    is_click, placed = events[0].event == "click", []
    for place, (event, item) in enumerate(zip(events, items, strict=True), 1):
        index = _index(item.item_list_index)
        event.position = place if index is None and not is_click else index
        if _is_search(listed := (item.item_list_name, item.item_list_id, *whole_list), bool(query), told):
            event.search_id, event.query = search_id, query if is_click else None
        elif is_click:  # with no id, it would be put down to the shopper's last search
            event.search_id = digest(f"{session} list {_first(*listed)}")
        else:
            continue
        placed.append(event)
    return placed


def _search_of(visitor: str | None, given: _Given) -> tuple[str | None, str | None, str | None]:
    """The session, the query and an id. Results may be logged before their search, so each works it out alone."""
    session = visitor and f"{visitor} {_text(given.get('ga_session_id'))}"
    query = _text(given.get("search_term")) or _query_in(_text(given.get("page_location")) or "")
    return session, query, _search_id(session, query) if session and query else None


@lru_cache(1024)
def _search_id(session: str, query: str) -> str:
    return digest(f"{session} {query.casefold().split()}")


@lru_cache(1024, typed=True)
def _index(given: Plain) -> int | None:
    return int(index) if _INDEX.fullmatch(index := str(given)) else None


@lru_cache(1024)
def _is_search(listed: tuple[Plain, ...], on_a_search_page: bool, told: tuple[str, ...]) -> bool:
    given = [name.casefold() for name in map(_first, listed) if name]
    if told:
        return any(name.casefold() in given for name in told)
    names = " ".join(given)
    return not _BESIDE_A_SEARCH.search(names) and (on_a_search_page or not names or bool(_OF_A_SEARCH.search(names)))


@lru_cache(1024)
def _query_in(url: str) -> str | None:
    found = dict(parse_qsl(url.partition("?")[2].partition("#")[0]))
    return _first(*map(found.get, QUERY_PARAMETERS))


def _text(value: _Value | None) -> str | None:
    """One key may use different slots in different rows."""
    return _first(*msgspec.structs.astuple(value)) if value else None


def _first(*values: Plain) -> str | None:
    for value in values:
        if value not in _UNSET:
            return value if isinstance(value, str) else str(value).removesuffix(".0")
    return None


def _number(value: Plain) -> float | None:
    """BigQuery may quote a number, but never groups its digits."""
    return None if value in _UNSET else msgspec.convert(value, float, strict=False)
