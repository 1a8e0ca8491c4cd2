"""Search ids, which let any worker give a later page the history that the first page had.

An id is 32 hexadecimal digits: the position in the change log, a digest of what was asked, and random ones.
"""

import re
import secrets

from floorwalker.data.changes import digest

_POSITION_DIGITS, _TOPIC_DIGITS = 10, 8
_RANDOM_BYTES = (32 - _POSITION_DIGITS - _TOPIC_DIGITS) // 2

is_search_id = re.compile("[0-9a-f]{32}").fullmatch


def topic(query: str, filters: str | None, sort: str | None) -> str:
    """What the pages of one search have in common. `filters` are JSON."""
    return digest(repr((query, filters, sort)))[:_TOPIC_DIGITS]


def new_search_id(position: int, topic: str = "0" * _TOPIC_DIGITS) -> str:
    return f"{position:0{_POSITION_DIGITS}x}{topic}{secrets.token_hex(_RANDOM_BYTES)}"


def position_of(search_id: str) -> int:
    return int(search_id[:_POSITION_DIGITS], 16)


def topic_of(search_id: str) -> str:
    return search_id[_POSITION_DIGITS : _POSITION_DIGITS + _TOPIC_DIGITS]
