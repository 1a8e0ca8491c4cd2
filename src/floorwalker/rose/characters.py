"""Text as the kernels see it: arrays of code points, read from UTF-8 and hashed alike in every process."""

import numpy as np

from floorwalker.data.errors import InputError
from floorwalker.rose.machine import inlined, kernel
from floorwalker.text import normalise

MAX_LENGTH = 256
TAB, NEWLINE, SPACE = map(ord, "\t\n ")
LETTER, DIGIT, SEPARATOR = range(3)

_PLANE = np.arange(0x10000, dtype=np.uint32).view("U1")
_KINDS = np.select(
    [np.strings.isdecimal(_PLANE), ~np.strings.isalpha(_PLANE) & (_PLANE < "\u0300")], [DIGIT, SEPARATOR]
).astype(np.uint8)


def key_of(query: str) -> bytes:
    """The normalised query in UTF-8. It is empty, and so matches nothing, if the query is too long."""
    if not isinstance(query, str):
        raise InputError(f"A query must be a string, not {query!r}.")
    key = normalise(query) if len(query) <= 8 * MAX_LENGTH else ""
    return key.encode(errors="replace") if len(key) <= MAX_LENGTH else b""


@inlined
def kind_of(code: int) -> int:
    """`LETTER`, `DIGIT` or `SEPARATOR`: a space or a punctuation mark."""
    return _KINDS[min(np.uint32(code), np.uint32(0xFFFF))]


@kernel
def decode(utf8: np.ndarray, start: int, end: int, codes: np.ndarray) -> int:
    """Read `utf8[start:end]`, up to any tab or newline, into `codes` (MAX_LENGTH,). Returns the length."""
    length = 0
    for position in range(start, end):
        byte = utf8[position]
        if byte & 0xC0 == 0x80:
            codes[length - 1] = codes[length - 1] << 6 | byte & 0x3F
        elif TAB <= byte <= NEWLINE or length == len(codes):
            break
        else:
            codes[np.uint64(length)] = byte if byte < 0x80 else byte & (0x1F if byte < 0xE0 else 0x0F)
            length += 1
    return length


@inlined
def mix(a: int, b: int) -> int:
    """A 32-bit hash of two integers."""
    bits = (np.uint64(a) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(b)) ^ np.uint64(0x2545F4914F6CDD1D)
    bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64(bits >> np.uint64(32))  # type: ignore[return-value]


@inlined
def hash_of(codes: np.ndarray, start: int, end: int) -> int:
    """A 32-bit hash of `codes[start:end]`."""
    bits = np.uint64(0xCBF29CE484222325)
    for position in range(start, end):
        bits = (bits ^ np.uint64(codes[np.uint64(position)])) * np.uint64(0x100000001B3)
    return mix(bits, 0)


@inlined
def place(hashed: int, n_places: int) -> int:
    """Scale a 32-bit hash to `range(n_places)`, by its high bits."""
    return np.int64(hashed) * n_places >> 32  # type: ignore[return-value]


@inlined
def word_end(codes: np.ndarray, start: int) -> int:
    """The position of the first space from `start` on, or the length."""
    while start < len(codes) and codes[np.uint64(start)] != SPACE:
        start += 1
    return start


@inlined
def count_letters(codes: np.ndarray) -> int:
    """How many characters are letters or digits."""
    count = 0
    for code in codes:
        count += kind_of(code) != SEPARATOR
    return count
