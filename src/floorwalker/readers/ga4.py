"""Google Analytics 4, as BigQuery exports it. It has no ids for searches or events, so both are made here."""

import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import parse_qsl

import msgspec

from floorwalker.data.changes import digest
from floorwalker.data.imports import ImportOptions
from floorwalker.data.table import MISSING
from floorwalker.readers.reading import Record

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
_UNSET = None, "", "(not set)"
Plain = str | int | float | None


class _Value(msgspec.Struct):
    string_value: Plain = None
    int_value: Plain = None
    float_value: Plain = None
    double_value: Plain = None


class _Parameter(msgspec.Struct):
    key: str | None = None
    value: _Value | None = None


class _Item(msgspec.Struct):
    item_id: Plain = None
    item_name: Plain = None
    item_list_id: Plain = None
    item_list_name: Plain = None
    item_list_index: Plain = None
    price: Plain = None
    quantity: Plain = None


class _Sale(msgspec.Struct):
    transaction_id: Plain = None


class _Row(msgspec.Struct):
    event_timestamp: int
    user_id: Plain = None
    user_pseudo_id: Plain = None
    batch_event_index: int | None = None
    event_params: list[_Parameter] | None = None
    items: list[_Item] | None = None
    ecommerce: _Sale | None = None


def recognises(record: Record) -> bool:
    return "event_name" in record and "event_timestamp" in record and ("event_params" in record or "items" in record)


def events_of(record: Record, kinds: Mapping[str, str], options: ImportOptions) -> list[Record] | str:
    if not (kind := kinds.get(name := str(record.get("event_name")))):
        return name
    row = msgspec.convert(record, _Row, strict=False)
    values = {parameter.key: parameter.value for parameter in row.event_params or ()}

    def given(key: str) -> str | None:
        """One key may use different slots in different rows."""
        return _first(*msgspec.structs.astuple(value)) if (value := values.get(key)) else None

    visitor = _first(row.user_pseudo_id)
    session = visitor and f"{visitor} {given('ga_session_id')}"
    query = given("search_term") or _query_in(given("page_location") or "")
    # Its results may be logged before a search, so both name it alike, from what each knows alone.
    search_id = digest(f"{session} {query.casefold().split()}") if session and query else None
    event_id = f"ga4 {visitor} {row.event_timestamp} {name}"
    time = row.event_timestamp + (row.batch_event_index or 0)  # events sent together share a timestamp
    common = {"time": time, "user": _first(row.user_id), "visitor": visitor, "event": kind}
    if kind == "search":
        return [common | {"event_id": f"{event_id} {query}", "search_id": search_id, "query": query}] if query else name

    order = _first((row.ecommerce or _Sale()).transaction_id, given("transaction_id"))
    # A purchase is sent again whenever its page is loaded again. A faulty tag gives every order the id "undefined".
    origin = f"ga4 order {order}" if kind == "purchase" and order and order not in MISSING else event_id
    whole_list = given("item_list_name"), given("item_list_id")
    told = tuple(options.get("search_lists", ()))
    events: list[Record] = []
    lines: dict[str | None, int] = {}
    for place, item in enumerate(row.items or (), 1):
        title = _first(item.item_name)
        item_id = _first(item.item_id, title)
        line = lines[item_id] = lines.get(item_id, 0) + 1
        event: Record = {**common, "event_id": f"{origin} {item_id} {line}", "item": item_id, "title": title}
        if kind in ("impression", "click"):
            listed = item.item_list_name, item.item_list_id, *whole_list
            index = str(item.item_list_index)
            event["position"] = int(index) if _INDEX.fullmatch(index) else place if kind == "impression" else None
            if _is_search(listed, bool(query), told):
                event["search_id"], event["query"] = search_id, query if kind == "click" else None
            elif kind == "impression":
                continue
            else:  # with no id, it would be put down to the shopper's last search
                event["search_id"] = digest(f"{session} list {_first(*listed)}")
        elif kind in ("cart", "purchase"):
            event |= {"order_id": order, "quantity": _number(item.quantity), "price": _number(item.price)}
        events.append(event)
    return events or f"{name} {'outside a search' if row.items else 'with no items'}"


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


def _first(*values: Plain) -> str | None:
    for value in values:
        if value not in _UNSET:
            return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return None


def _number(value: Plain) -> float | None:
    """BigQuery may quote a number, but never groups its digits."""
    return None if value in _UNSET else msgspec.convert(value, float, strict=False)
