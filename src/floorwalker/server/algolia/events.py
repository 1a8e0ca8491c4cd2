"""Insights events, as they arrive."""

from datetime import datetime
from typing import Any

from litestar.exceptions import HTTPException
from msgspec import UNSET

from floorwalker.data.clock import wall_clock
from floorwalker.data.errors import InputError
from floorwalker.data.insights import insights_rows
from floorwalker.server.access import Caller
from floorwalker.server.storefront import Storefront

MAX_EVENTS = 1000  # and as many products over all of them
FAULTS_NAMED = 5


def record(storefront: Storefront, caller: Caller, events: list[Any]) -> None:
    """A beacon is never sent again, so a bad event is refused alone and the good ones beside it are stored."""
    rows, faults, now = [], [], wall_clock()
    for number, event in enumerate(events):
        try:
            rows += _rows(event, caller, now)
        except InputError as error:
            faults.append(f"events[{number}]: {error}")
        if len(rows) > MAX_EVENTS:
            raise InputError(f"At most {MAX_EVENTS:,} objectIDs at once, over all the events")
    if rows:
        storefront.store(caller, rows)
    if faults:
        named = "; ".join(faults[:FAULTS_NAMED])
        raise HTTPException(status_code=422, detail=f"Refused {len(faults)} of {len(events)} events: {named}")


def _rows(event: object, caller: Caller, now: datetime) -> list[dict[str, Any]]:
    from floorwalker.data.events import CLOCK_SKEW  # with Polars, which searching does not need

    # Any page can write an authenticatedUserToken, so only the key says who the customer is.
    rows = insights_rows(event, now, UNSET if caller.is_admin else caller.user)
    if rows and rows[0]["time"] > now + CLOCK_SKEW:
        raise InputError("its timestamp is in the future")
    return [row | {"sender": caller.sender} for row in rows]
