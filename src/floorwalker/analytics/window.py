"""The days that a report covers, as the shop's own clocks show them."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from floorwalker.data.errors import InputError
from floorwalker.data.traffic import TrafficRequest

HOURLY_DAYS = 2  # a window no longer than this is told by the hour
YEARS = range(1970, 3000)


@dataclass(frozen=True)
class Window:
    since: date
    until: date  # inclusive
    zone: ZoneInfo

    @classmethod
    def of(cls, request: TrafficRequest, newest: datetime) -> Self:
        zone = _zone_named(request.timezone)
        if request.until and request.until.year not in YEARS:
            raise InputError(f"until: the year must be from {YEARS[0]} to {YEARS[-1]}")
        until = request.until or max(newest, datetime(YEARS[0], 1, 1)).replace(tzinfo=UTC).astimezone(zone).date()
        return cls(until - timedelta(days=request.days - 1), until, zone)

    @property
    def start(self) -> datetime:
        return self._midnight(self.since)

    @property
    def end(self) -> datetime:
        return self._midnight(self.until + timedelta(days=1))

    @property
    def step(self) -> Literal["hour", "day"]:
        return "hour" if (self.until - self.since).days < HOURLY_DAYS else "day"

    def period_starts(self) -> list[datetime]:
        """In UTC. A day on which the clocks change has 23 or 25 hours."""
        if self.step == "day":
            return [self._midnight(self.since + timedelta(days=n)) for n in range((self.until - self.since).days + 1)]
        hour = timedelta(hours=1)
        return [self.start + n * hour for n in range((self.end - self.start) // hour)]

    def local(self, utc: datetime) -> datetime:
        return utc.replace(tzinfo=UTC).astimezone(self.zone)

    def _midnight(self, day: date) -> datetime:
        return datetime.combine(day, time(), self.zone).astimezone(UTC).replace(tzinfo=None)


def _zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise InputError(f"{name!r} is not a time zone. Give a name such as Europe/Paris") from None
