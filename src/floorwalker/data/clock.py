"""Time. Outside it is a datetime in UTC with no zone, and inside it is microseconds since 1970."""

from datetime import UTC, datetime, timedelta


def wall_clock() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def micros(time: datetime) -> int:
    return (time - datetime(1970, 1, 1)) // timedelta(microseconds=1)
