"""Check what a caller gives, and turn it into the lines that a cache stores."""

from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from typing import Any

import msgspec
import numpy as np

from floorwalker.data.errors import InputError
from floorwalker.rose.characters import MAX_LENGTH
from floorwalker.text import normalise

BATCH_SIZE = 1 << 14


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
    if not all(map(isinstance, listed, repeat(str))):
        wrong = next(value for value in listed if not isinstance(value, str))
        raise InputError(f"The {name} must be strings, but one is {wrong!r}.")
    return listed


def amounts(values: Iterable[float] | None, name: str, count: int) -> np.ndarray:
    """`count` finite numbers, none negative. If none are given, each is 1."""
    if values is None:
        return np.ones(count)
    try:
        array = np.fromiter(iterate(values, name), np.float64)
    except (TypeError, ValueError) as error:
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
        batch = strings(islice(queries, BATCH_SIZE), "queries")
        counts = amounts(frequencies and islice(frequencies, BATCH_SIZE), "frequencies", len(batch))
        own_payloads = [None] * len(batch) if payloads is None else list(islice(payloads, BATCH_SIZE))
        if len(own_payloads) != len(batch):
            raise InputError("There must be one payload for each query.")
        if not batch:
            return
        yield _lines(batch, own_payloads, budget // 8), counts.astype(np.float32)


def _lines(queries: list[str], payloads: list[Any], most_bytes: int) -> np.ndarray:
    keys = list(map(normalise, queries))
    if len(longest := max(keys, key=len)) > MAX_LENGTH:
        raise InputError(f"A query may have {MAX_LENGTH} characters at most: {longest[:40]!r}... has more.")
    try:
        lines = [
            key if key == query and payload is None else f"{key}\t{_to_json((query, payload)).decode()}"
            for key, query, payload in zip(keys, queries, payloads, strict=True)
        ]
        text = bytearray("\n".join([*lines, ""]), "utf-8")
    except (TypeError, UnicodeEncodeError, RecursionError) as error:
        raise InputError(f"A query or payload cannot be stored: {error}") from error
    # One such entry could push most others out.
    if len(text) > most_bytes and max(map(len, lines)) > most_bytes:
        raise InputError(f"A query with its payload may take an eighth of the budget: {most_bytes} bytes.")
    return np.frombuffer(text, np.uint8)
