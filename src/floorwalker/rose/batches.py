"""Check what a caller gives, and turn it into the lines that a cache stores."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import msgspec
import numpy as np

from floorwalker.data.errors import InputError
from floorwalker.rose.characters import MAX_LENGTH, NEWLINE, SPACE, key_of
from floorwalker.rose.machine import allocating
from floorwalker.text import normalise

BATCH_SIZE = 1 << 14
# The bytes that `normalise` leaves alone wherever they are. An ampersand may start an HTML entity.
_UNCHANGED = np.array([32 <= byte < 127 and not chr(byte).isupper() and chr(byte) != "&" for byte in range(256)])


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise InputError(f"A payload must be made of JSON values, not {type(value).__name__}.")


_to_json = msgspec.json.Encoder(enc_hook=_plain).encode


def iterate(values: Iterable[Any], name: str) -> Iterator[Any]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"The {name} must be a list or another iterable, not {type(values).__name__}.")
    return iter(values)


def strings(values: Iterable[str], name: str) -> list[str]:
    listed = list(iterate(values, name))
    _joined(listed, name)  # raises if one is no string, or cannot be encoded
    return listed


def amounts(values: Iterable[float] | None, name: str, count: int) -> np.ndarray:
    """`count` finite numbers, none negative. If none are given, each is 1."""
    if values is None:
        return np.ones(count)
    try:
        array = np.fromiter(iterate(values, name), np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"The {name} must be numbers: {error}") from error
    if len(array) != count:
        raise InputError(f"There are too {'few' if len(array) < count else 'many'} {name}: give one for each.")
    if not ((array >= 0) & (array < 1e30)).all():
        raise InputError(f"The {name} must be finite and not negative.")
    return array


def checked_limit(limit: int) -> int:
    if not isinstance(limit, int | np.integer) or limit < 1:
        raise InputError(f"The limit must be a whole number above 0, not {limit!r}.")
    return min(int(limit), 1 << 30)


def batches(
    queries: Iterable[str], payloads: Iterable[Any] | None, frequencies: Iterable[float] | None, budget: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The lines, as bytes, and the frequencies of one batch after another."""
    queries = iterate(queries, "queries")
    payloads = None if payloads is None else iterate(payloads, "payloads")
    frequencies = None if frequencies is None else iterate(frequencies, "frequencies")
    while True:
        batch = list(islice(queries, BATCH_SIZE))
        counts = amounts(frequencies and islice(frequencies, BATCH_SIZE), "frequencies", len(batch))
        own_payloads = None if payloads is None else list(islice(payloads, BATCH_SIZE))
        if own_payloads is not None and len(own_payloads) != len(batch):
            raise InputError("There must be one payload for each query.")
        if not batch:
            return
        yield _lines(batch, own_payloads, budget // 8), counts.astype(np.float32)


def _lines(queries: list[str], payloads: list[Any] | None, most_bytes: int) -> np.ndarray:
    text = _joined(queries, "queries")
    if payloads is not None:
        lines = list(map(_line, queries, payloads, strict=True))
    else:
        if not (odd := _irregular(queries, text)):
            return text
        lines = queries.copy()
        for i in odd:
            lines[i] = _line(queries[i], None)
    text = _joined(lines, "queries")
    # One such entry could push most others out.
    if len(text) > most_bytes and np.diff(np.flatnonzero(text == NEWLINE), prepend=-1).max() > most_bytes:
        raise InputError(f"A query with its payload may take an eighth of the budget: {most_bytes} bytes.")
    return text


def as_keys(queries: list[str]) -> list[str]:
    """`key_of` each query, as text."""
    keys = queries.copy()
    for i in _irregular(queries, _joined(queries, "queries")):
        keys[i] = key_of(queries[i]).decode()
    return keys


def _irregular(queries: list[str], text: np.ndarray) -> Sequence[int]:
    """The places of those that may not be normalised. Most queries are, and are spared the trip through Python."""
    regular = _regular_lines(text)
    return np.flatnonzero(~regular).tolist() if len(regular) == len(queries) else range(len(queries))


def _line(query: str, payload: Any) -> str:
    key = normalise(query)
    if len(key) > MAX_LENGTH:
        raise InputError(f"A query may have {MAX_LENGTH} characters at most: {key[:40]!r}... has more.")
    try:
        return key if key == query and payload is None else f"{key}\t{_to_json((query, payload)).decode()}"
    except (TypeError, OverflowError, UnicodeEncodeError, RecursionError) as error:
        raise InputError(f"The payload of {query!r} cannot be stored: {error}") from error


def _joined(lines: list[str], name: str) -> np.ndarray:
    """The lines in UTF-8, each ending in a newline."""
    try:
        text = bytearray("\n".join(lines), "utf-8")
    except TypeError:
        wrong = next(line for line in lines if not isinstance(line, str))
        raise InputError(f"The {name} must be strings, but one is {wrong!r}.") from None
    except UnicodeEncodeError as error:
        raise InputError(f"The {name} must be valid Unicode: {error}") from error
    text.append(NEWLINE)
    return np.frombuffer(text, np.uint8)


@allocating
def _regular_lines(text: np.ndarray) -> np.ndarray:
    """For each line, whether it is sure to be normalised and short enough already."""
    regular, n_lines, start = np.empty(len(text), np.bool_), 0, 0
    is_regular, after_space = True, True
    for position, byte in enumerate(text):
        if byte == NEWLINE:
            regular[n_lines] = is_regular and not after_space and position - start <= MAX_LENGTH
            n_lines, start, is_regular, after_space = n_lines + 1, position + 1, True, True
        else:
            is_regular &= _UNCHANGED[byte] & ~(after_space & (byte == SPACE))
            after_space = byte == SPACE
    return regular[:n_lines]
