"""What a caller may ask and record. Both our own API and Algolia's come through here."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from litestar.exceptions import PermissionDeniedException
from msgspec.structs import replace

from floorwalker.data.changes import digest
from floorwalker.data.errors import InputError
from floorwalker.data.imports import EventsReport
from floorwalker.data.requests import Request
from floorwalker.server import metrics
from floorwalker.server.access import Caller, needs_admin
from floorwalker.server.pages import PageWriter
from floorwalker.server.rates import Rates
from floorwalker.shop import Shop

MAX_DEPTH = 10_000  # hits, without the admin key
# What counts as one more request, so that a big batch is no way around the rate limit.
QUERIES_PER_REQUEST, HITS_PER_REQUEST, EVENTS_PER_REQUEST = 10, 100, 20
MAX_SECONDS = 1.0  # of computing, for a call of many requests: what they cost depends on the catalog's size


class Storefront:
    def __init__(self, shop: Shop, pages: PageWriter, rates: Rates) -> None:
        self._shop, self._pages, self._rates = shop, pages, rates

    def answer(self, caller: Caller, requests: Sequence[Request]) -> list[Any]:
        """The pages are logged only if every request could be answered."""
        requests = [_allowed(caller, request) for request in requests]
        hits = sum(getattr(request, "limit", 0) for request in requests)
        self._charge(caller, len(requests) // QUERIES_PER_REQUEST + hits // HITS_PER_REQUEST)
        shown, deadline = [], time.thread_time() + MAX_SECONDS
        for number, request in enumerate(requests):
            if number >= QUERIES_PER_REQUEST and not caller.is_admin and time.thread_time() > deadline:
                raise InputError(f"These requests take too long together. Send at most {QUERIES_PER_REQUEST} at once")
            # What the shop's own staff try out is no part of an experiment.
            shown.append(self._shop.show(request, in_experiment=request.log or not caller.is_admin))
        for request, (found, page) in zip(requests, shown, strict=True):
            metrics.count_answer(request, found)
            if page:
                page.sender = caller.sender
                self._pages.add(page)
        return [found for found, _ in shown]

    def record(self, caller: Caller, events: Sequence[Mapping[str, Any]]) -> EventsReport:
        """Blocks until the events are on the disk."""
        self._charge(caller, len(events) // EVENTS_PER_REQUEST)
        report = self._shop.record(events if caller.is_admin else [_vouched(caller, event) for event in events])
        metrics.EVENTS.inc(report.added)
        return report

    def _charge(self, caller: Caller, requests: int) -> None:
        if requests:
            self._rates.charge(caller.address, requests)


def _allowed(caller: Caller, request: Request) -> Request:
    if caller.is_admin:
        return request
    if getattr(request, "explain", False):
        needs_admin(caller, "An explanation, which shows sales figures,")
    if getattr(request, "offset", 0) + getattr(request, "limit", 0) > MAX_DEPTH:
        raise InputError(f"Pages end at hit {MAX_DEPTH:,}, except with the admin key")
    _check_user(caller, request.user)
    return replace(request, user=caller.user) if caller.user else request


def _vouched(caller: Caller, given: Mapping[str, Any]) -> dict[str, Any]:
    """A public event, with what the server knows of its sender in place of what it claims."""
    from floorwalker.data.table import column_name

    event = {column_name(name): value for name, value in given.items()}
    if len(event) < len(given):
        raise InputError("events: a field is given twice")
    _check_user(caller, event.get("user"))
    if event.get("event_id") not in (None, ""):
        # Or a stranger could take the id of a customer's event before it came, or learn that it had.
        event["event_id"] = digest(repr((caller.user, event.get("visitor"), str(event["event_id"]))))
    return event | {"user": caller.user, "sender": caller.sender}


def _check_user(caller: Caller, user: object) -> None:
    if user is not None and str(user) != caller.user:
        raise PermissionDeniedException("Naming a user needs that customer's signed token, or the admin key")
