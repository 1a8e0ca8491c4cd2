"""Quick tests that rule out most candidates before their typing cost is worked out."""

import numpy as np

from floorwalker.rose.characters import DIGIT, LETTER, NEWLINE, SEPARATOR, TAB, kind_of
from floorwalker.rose.machine import count_ones, fill, inlined, kernel

# What an unmatched letter is taken to cost at least. Only a run of doubled letters costs less.
COST_PER_UNMATCHED = 0.6
TOO_MANY = 255  # unmatched letters
_ALPHABET = 26
_LETTER_BITS = 2 * _ALPHABET
# Which bytes of UTF-8 start a letter or a digit. 0xC2 starts signs such as ° and £.
_COUNTED = np.array([bytes([byte]).isalnum() or byte > 0xC2 for byte in range(256)], np.uint8)


@inlined
def _is_suffix(codes: np.ndarray, i: int) -> bool:
    """Whether a `+` or `#` ends a name here, as in "s8+", "c++" and "c#", and not as in "black+decker" or "#8"."""
    ends_word = i + 1 == len(codes) or kind_of(codes[i + 1]) == SEPARATOR
    return ends_word and i > 0 and kind_of(codes[i - 1]) != SEPARATOR


@kernel
def numbers_hash(codes: np.ndarray) -> int:
    """Equal for texts with the same numbers in the same order. `1/2`, `1.2`, `12`, `1 2` and `12+` all differ."""
    hashed = np.uint64(0)
    for i in range(len(codes)):
        if kind_of(codes[i]) == DIGIT or ((codes[i] == ord("+") or codes[i] == ord("#")) and _is_suffix(codes, i)):
            before = codes[i - 1] if i else 0
            joined = i > 1 and ord(".") <= before <= ord("/") and kind_of(codes[i - 2]) == DIGIT
            mark = before if joined or before == ord(".") or kind_of(before) == DIGIT else 0
            hashed = (hashed ^ np.uint64(mark << 21 | codes[i])) * np.uint64(0x9E3779B97F4A7C15)
    return hashed  # type: ignore[return-value]


@kernel
def outline_of(codes: np.ndarray) -> int:
    """A text in 64 bits: which letters it has, which it has twice, and the top of its `numbers_hash`."""
    once = twice = np.int64(0)
    for code in codes:
        letter = np.int64(kind_of(code) == LETTER) << np.uint32(code) % np.uint32(_ALPHABET)
        once, twice = once | letter, twice | once & letter
    return np.int64(numbers_hash(codes)) >> _LETTER_BITS << _LETTER_BITS | twice << _ALPHABET | once  # type: ignore[return-value]


@inlined
def fewest_unmatched(a: int, b: int) -> int:
    """From two outlines, the fewest letters of one text that can be outside a subsequence common to both."""
    return TOO_MANY if (a ^ b) >> _LETTER_BITS else max(count_ones(a & ~b), count_ones(b & ~a))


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
        if TAB <= byte <= NEWLINE:
            break
        matches = row & positions[byte]
        row = (row + matches) | (row - matches)
        n_meant += _COUNTED[byte]
    return min(max(n_typed, n_meant), 64) - count_ones(~row)
