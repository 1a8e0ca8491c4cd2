from datetime import UTC, datetime, timedelta, timezone

from hypothesis import given, settings
from hypothesis import strategies as st

from floorwalker.data.events import KINDS
from floorwalker.data.live import cleaned_events, plain_events

ODD_TEXTS = ["", " a", "a\n", "\u2003a", "a\x1c", "NA", "null", "42.0", "a" * 513, "\ud800", "a\x00b", "é", 42, None]
ODD_NUMBERS = [0, -1, 2.5, 101, 10**7, 2**60, 1.299, "1.299", float("nan"), float("inf"), True, None]
ODD_TIMES = [
    *("2025-01-31T09:30:00Z", "2025-01-31T09:30:00.25+02:00", "2025-01-31T09:30:00.123456789Z", "2025-02-30T09:30:00"),
    *("2025-01-31", "1980-01-01T00:00:00", "2999-01-01T00:00:00", "2025-01-31T24:00:00", 1738315800),
    *(datetime(2025, 1, 31, 9, 30, 0, 7), datetime(2025, 1, 31, tzinfo=timezone(timedelta(hours=-5)))),
    datetime.min.replace(tzinfo=UTC),
]
TEXTS = "event_id", "user", "visitor", "search_id", "query", "item", "order_id", "sender"
WHOLE = {"event": "rating", "time": "2025-01-31T09:30:00", "item": "p1", "rating": 4}
ODDITIES = [
    *({name: text} for name in TEXTS for text in ODD_TEXTS),
    *({name: number} for name in ("position", "rating", "quantity", "price") for number in ODD_NUMBERS),
    *({"time": time} for time in ODD_TIMES),
    *({"event": kind} for kind in (*KINDS, "Click", "tap", None)),
    {"colour": "red"},
]


def test_no_odd_value_is_taken_as_plain_unless_cleaning_agrees():
    plain = [[WHOLE | oddity] for oddity in ODDITIES if plain_events([WHOLE | oddity])]
    assert len(plain) > 40
    for records in plain:
        assert plain_events(records) == cleaned_events(records)


FIELDS = dict.fromkeys(TEXTS, st.text(min_size=1, max_size=4)) | {
    "price": st.floats(0, 1e6),
    "position": st.integers(0, 9),
}
TIMES = st.datetimes(datetime(2020, 1, 1), datetime(2025, 1, 1), timezones=st.none() | st.just(UTC))
NEEDED = {"event": st.sampled_from(KINDS), "time": TIMES | TIMES.map(datetime.isoformat)}


@settings(max_examples=40)
@given(st.lists(st.fixed_dictionaries(NEEDED, optional=FIELDS).map(lambda fields: WHOLE | fields), max_size=3))
def test_plain_batches_are_what_cleaning_gives(records):
    records = [record for record in records if plain_events([record])]
    assert plain_events(records) == cleaned_events(records)
