"""Quick tests that rule out most candidates before their typing cost is worked out."""

import numpy as np

from floorwalker.rose.characters import DIGIT, NEWLINE, SEPARATOR, kind_of
from floorwalker.rose.machine import count_ones, fill, inlined, kernel

# What an unmatched letter is taken to cost at least. Only a run of doubled letters costs less.
COST_PER_UNMATCHED = 0.6
# Which bytes of UTF-8 start a letter or a digit.
_COUNTED = np.array([bytes([byte]).isalnum() or byte >= 0xC0 for byte in range(256)], np.uint8)


@kernel
def numbers_hash(codes: np.ndarray) -> int:
    """Equal for texts with the same numbers in the same order. `1/2`, `1.2`, `12` and `1 2` all differ."""
    hashed = np.uint64(0)
    for i in range(len(codes)):
        if kind_of(codes[i]) == DIGIT:
            before = codes[i - 1] if i else 0
            joined = i > 1 and ord(".") <= before <= ord("/") and kind_of(codes[i - 2]) == DIGIT
            mark = before if joined or before == ord(".") or kind_of(before) == DIGIT else 0
            hashed = (hashed ^ np.uint64(mark << 21 | codes[i])) * np.uint64(0x9E3779B97F4A7C15)
    return hashed  # type: ignore[return-value]


@kernel
def letter_positions(typed: np.ndarray, positions: np.ndarray) -> None:
    """For each byte, write to `positions` (256,) a bit mask of where it is among the first 64 letters.

    Digits count as letters. Beyond ASCII, the last byte of a character stands for it.
    """
    fill(positions, 0)
    bit = np.uint64(1)
    for code in typed:
        if kind_of(code) != SEPARATOR:
            positions[code if code < 0x80 else code & 0x3F | 0x80] |= bit
            bit <<= np.uint64(1)


@inlined
def unmatched_letters(positions: np.ndarray, n_typed: int, utf8: np.ndarray, start: int, end: int) -> int:
    """A quick screen: how many letters of the longer text are outside the longest common subsequence.

    `positions` describes the `n_typed` letters typed. The other text is in `utf8[start:end]`, up to any tab
    or newline. This is the bit-parallel method of Allison and Dix.
    """
    row, n_meant = ~np.uint64(0), 0
    for position in range(start, end):
        byte = utf8[np.uint64(position)]
        if byte <= NEWLINE:
            break
        matches = row & positions[byte]
        row = (row + matches) | (row - matches)
        n_meant += _COUNTED[byte]
    return min(max(n_typed, n_meant), 64) - count_ones(~row)
