"""What it costs to type one text for another, in edits: 1 for an ordinary one, less for a likely slip."""

from itertools import pairwise, permutations

import numpy as np

from floorwalker.rose.characters import DIGIT, LETTER, SEPARATOR, kind_of
from floorwalker.rose.machine import count_ones, inlined, kernel

FORBIDDEN = 100.0
SEPARATOR_COST = 0.25
DOUBLING_COST = 0.45
TRANSPOSITION_COST = 0.6
SOUND_ALIKE_COST = 0.65
NEIGHBOUR_KEY_COST = 0.8
WEAK_OMISSION_COST = 0.65
OMISSION_COST = 0.8
WEAK_ADDITION_COST = 0.85
FIRST_LETTER_COST = 0.25  # added: people rarely get the start of a word wrong
IDEOGRAPH_COST = 3.0  # each is a word or a syllable, and was picked from a list, not typed

VOWELS = "aeiouy"
SOUND_ALIKES = [VOWELS, "ckq", "csz", "sx", "fv", "fp", "bp", "dt", "gj", "mn", "uw"]
_KEYBOARD = ["qwertyuiop", "asdfghjkl", "zxcvbnm"]
_FIRST_IDEOGRAPH = 0x2E80
_WEAK = np.isin(np.arange(129), [*map(ord, VOWELS + "h")])


def _letter_substitutions() -> np.ndarray:
    """Shape (129, 129), by code point. The last row and column stand for all beyond ASCII."""
    neighbours = [pair for row in _KEYBOARD for pair in pairwise(row)]
    for upper, lower in pairwise(_KEYBOARD):
        neighbours += [*zip(upper, lower, strict=False), *zip(upper[1:], lower, strict=False)]
    costs = np.ones((129, 129), np.float32)
    for groups, cost in (neighbours, NEIGHBOUR_KEY_COST), (SOUND_ALIKES, SOUND_ALIKE_COST):
        for group in groups:
            for a, b in permutations(map(ord, group), 2):
                costs[a, b] = cost
    return costs


_SUBSTITUTIONS = _letter_substitutions()


@inlined
def substitution_cost(typed: int, meant: int) -> float:
    if typed == meant:
        return 0.0
    if kind_of(typed) == DIGIT or kind_of(meant) == DIGIT:
        return FORBIDDEN
    if kind_of(typed) == SEPARATOR and kind_of(meant) == SEPARATOR:
        return SEPARATOR_COST
    if max(typed, meant) >= _FIRST_IDEOGRAPH:
        return IDEOGRAPH_COST
    return _SUBSTITUTIONS[min(typed, 128), min(meant, 128)]


@inlined
def first_letter_cost(codes: np.ndarray, i: int) -> float:
    starts_word = kind_of(codes[i]) == LETTER and (i == 0 or kind_of(codes[i - 1]) != LETTER)
    return FIRST_LETTER_COST if starts_word else 0.0


@inlined
def gap_cost(codes: np.ndarray, i: int, weak_cost: float, plain_cost: float) -> float:
    """The cost of `codes[i]` having no counterpart in the other text."""
    code = codes[i]
    if kind_of(code) != LETTER:
        return FORBIDDEN if kind_of(code) == DIGIT else SEPARATOR_COST
    if code >= _FIRST_IDEOGRAPH:
        return IDEOGRAPH_COST
    if i > 0 and codes[i - 1] == code:
        return DOUBLING_COST
    return (weak_cost if _WEAK[min(code, 128)] else plain_cost) + first_letter_cost(codes, i)


@kernel
def typing_cost(typed: np.ndarray, meant: np.ndarray, charges: np.ndarray) -> float:
    """The weighted Damerau-Levenshtein distance, leaving out what both texts start and end with.

    `charges` (len(typed) + 1,) is set to the cost met at each typed character; an omission is charged to the
    character that it precedes.
    """
    start, n, m = 0, len(typed), len(meant)
    while min(n, m) > start and typed[start] == meant[start]:
        start += 1
    while min(n, m) > start and typed[n - 1] == meant[m - 1]:
        n, m = n - 1, m - 1
    # One shared character is put back at the end, so that a letter that is doubled there is seen to be.
    if n < len(typed):
        n, m = n + 1, m + 1
    n, m = n - start, m - start
    costs, moves = np.empty((n + 2, m + 1), np.float32), np.empty((n + 1, m + 1), np.uint8)
    omissions = costs[n + 1]
    costs[0, 0] = 0
    for j in range(m):
        omissions[j] = gap_cost(meant, start + j, WEAK_OMISSION_COST, OMISSION_COST)
        costs[0, j + 1], moves[0, j + 1] = costs[0, j] + omissions[j], 0o01
    # A move is two octal digits: how many typed and how many meant characters it takes.
    for i in range(n):
        a, at_start = typed[start + i], first_letter_cost(typed, start + i)
        addition = gap_cost(typed, start + i, WEAK_ADDITION_COST, 1.0)
        costs[i + 1, 0], moves[i + 1, 0] = costs[i, 0] + addition, 0o10
        for j in range(m):
            b = meant[start + j]
            best, move = costs[i, j] + (substitution_cost(a, b) + at_start if a != b else 0.0), 0o11
            if costs[i, j + 1] + addition < best:
                best, move = costs[i, j + 1] + addition, 0o10
            if costs[i + 1, j] + omissions[j] < best:
                best, move = costs[i + 1, j] + omissions[j], 0o01
            swapped = i > 0 and j > 0 and a == meant[start + j - 1] and b == typed[start + i - 1]
            if swapped and costs[i - 1, j - 1] + TRANSPOSITION_COST < best:
                best, move = costs[i - 1, j - 1] + TRANSPOSITION_COST, 0o22
            costs[i + 1, j + 1], moves[i + 1, j + 1] = best, move
    for i in range(len(typed) + 1):
        charges[i] = 0
    i, j = n, m
    while i or j:
        before_i, before_j = i - (moves[i, j] >> 3), j - (moves[i, j] & 7)
        charges[start + before_i] += costs[i, j] - costs[before_i, before_j]
        i, j = before_i, before_j
    return costs[n, m]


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
def letter_positions(typed: np.ndarray) -> np.ndarray:
    """For each byte, a bit mask of where it is among the first 64 bytes of letters and digits. Shape (256,).

    Beyond ASCII, the last byte of a character stands for it.
    """
    positions, bit = np.zeros(256, np.uint64), np.uint64(1)
    for code in typed:
        if kind_of(code) != SEPARATOR:
            positions[code if code < 0x80 else code & 0x3F | 0x80] |= bit
            bit <<= np.uint64(1)
    return positions


@inlined
def unmatched_letters(positions: np.ndarray, n_typed: int, utf8: np.ndarray, start: int, end: int) -> int:
    """A quick screen: how many letters of the longer text are outside the longest common subsequence.

    `positions` describes the `n_typed` letters typed. The other text is in `utf8[start:end]`, up to any tab
    or newline. This is the bit-parallel method of Allison and Dix.
    """
    row, n_meant = ~np.uint64(0), 0
    for position in range(start, end):
        byte = utf8[np.uint64(position)]
        if byte <= ord("\n"):
            break
        matches = row & positions[byte]
        row = (row + matches) | (row - matches)
        n_meant += _COUNTED[byte]
    return min(max(n_typed, n_meant), 64) - count_ones(~row)


@inlined
def count_letters(codes: np.ndarray) -> int:
    """How many characters are letters or digits."""
    count = 0
    for code in codes:
        count += kind_of(code) != SEPARATOR
    return count


_COUNTED = np.array([bytes([byte]).isalnum() or byte >= 0xC0 for byte in range(256)], np.uint8)
