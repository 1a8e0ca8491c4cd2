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
# What counts as one more request, so that a heavy call is no way around the rate limit.
SECONDS_PER_REQUEST, EVENTS_PER_REQUEST = 0.01, 20
MAX_SECONDS, ALWAYS_ANSWERED = 1.0, 10  # of computing, for a call of more than so many requests


class Storefront:
    def __init__(self, shop: Shop, pages: PageWriter, rates: Rates) -> None:
        self._shop, self._pages, self._rates = shop, pages, rates

    def answer(self, caller: Caller, requests: Sequence[Request]) -> list[Any]:
        """The pages are logged only if every request could be answered."""
        requests = [_allowed(caller, request) for request in requests]
        shown, started = [], time.thread_time()
        try:
            for number, request in enumerate(requests):
                if number >= ALWAYS_ANSWERED and not caller.is_admin and time.thread_time() > started + MAX_SECONDS:
                    raise InputError(f"These requests take too long together. Send at most {ALWAYS_ANSWERED} at once")
                # What the shop's own staff try out is no part of an experiment.
                shown.append(self._shop.show(request, in_experiment=request.log or not caller.is_admin))
        finally:
            self._rates.owe(caller.address, (time.thread_time() - started) // SECONDS_PER_REQUEST)
        for request, (found, page) in zip(requests, shown, strict=True):
            metrics.count_answer(request, found)
            if page:
                page.sender = caller.sender
                self._pages.add(page)
        return [found for found, _ in shown]

    def record(self, caller: Caller, events: Sequence[Mapping[str, Any]]) -> EventsReport:
        return self.store(caller, events if caller.is_admin else [_vouched(caller, event) for event in events])

    def store(self, caller: Caller, events: Sequence[Mapping[str, Any]]) -> EventsReport:
        """Events that have been vouched for. Blocks until they are on the disk."""
        self._rates.charge(caller.address, len(events) // EVENTS_PER_REQUEST)
        report = self._shop.record(events)
        metrics.EVENTS.inc(report.added)
        return report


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
