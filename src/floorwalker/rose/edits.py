"""What it costs to type one text for another, in edits: 1 for an ordinary one, less for a likely slip."""

from itertools import pairwise, permutations

import numpy as np

from floorwalker.rose.characters import DIGIT, LETTER, MAX_LENGTH, SEPARATOR, kind_of, mix
from floorwalker.rose.machine import allocating, fill, inlined, kernel, on_stack

FORBIDDEN = 100.0
# Set from how people are known to mistype, and checked against real typos in Best Buy's log.
# Weak letters are vowels, h and w.
SEPARATOR_COST = 0.25
DOUBLING_COST = 0.45
TRANSPOSITION_COST = 0.6
SOUND_ALIKE_COST = 0.65
NEIGHBOUR_KEY_COST = 0.8
WEAK_OMISSION_COST = 0.65
OMISSION_COST = 0.8
WEAK_ADDITION_COST = 0.85
ADDITION_COST = 1.0
SUBSTITUTION_COST = 1.25
FIRST_LETTER_COST = 0.25  # added: people rarely get the start of a word wrong

VOWELS = "aeiouy"
SOUND_ALIKES = [VOWELS, "ckq", "csz", "sx", "fv", "fp", "bp", "dt", "gj", "mn", "uw"]
_KEYBOARD = ["qwertyuiop", "asdfghjkl", "zxcvbnm"]
_FIRST_IDEOGRAPH = 0x2E80  # each is a word or a syllable, picked from a list: another one is no slip
# A move is two octal digits: how many typed and how many meant characters it takes.
_ADD, _OMIT, _REPLACE, _SWAP = 0o10, 0o01, 0o11, 0o22
_WEAK = np.isin(np.arange(129), [*map(ord, VOWELS + "hw")])


def _letter_substitutions() -> np.ndarray:
    """Shape (129, 129), by code point. The last row and column stand for all beyond ASCII."""
    neighbours = [pair for row in _KEYBOARD for pair in pairwise(row)]
    for upper, lower in pairwise(_KEYBOARD):
        neighbours += [*zip(upper, lower, strict=False), *zip(upper[1:], lower, strict=False)]
    costs = np.full((129, 129), SUBSTITUTION_COST, np.float32)
    for groups, cost in (neighbours, NEIGHBOUR_KEY_COST), (SOUND_ALIKES, SOUND_ALIKE_COST):
        for group in groups:
            for a, b in permutations(map(ord, group), 2):
                costs[a, b] = cost
    return costs


def _sounds() -> np.ndarray:
    """Shape (128,): one letter for each group of consonants that sound alike, and 0 for weak letters."""
    sounds = np.where(_WEAK[:128], 0, np.arange(128))
    for group in "ckqszx", "fvp", "dt", "gj", "mn":
        sounds[[*map(ord, group)]] = ord(group[0])
    return sounds


_SUBSTITUTIONS, _SOUNDS = _letter_substitutions(), _sounds()


@inlined
def substitution_cost(typed: int, meant: int) -> float:
    """The cost of one character in place of a different one, if `gap_cost` forbids neither to go."""
    if kind_of(typed) == SEPARATOR and kind_of(meant) == SEPARATOR:
        return SEPARATOR_COST
    return _SUBSTITUTIONS[min(typed, 128), min(meant, 128)]


@inlined
def transposition_cost(a: int, b: int) -> float:
    return FORBIDDEN if max(a, b) >= _FIRST_IDEOGRAPH else TRANSPOSITION_COST


@inlined
def first_letter_cost(codes: np.ndarray, i: int) -> float:
    starts_word = kind_of(codes[i]) == LETTER and (i == 0 or kind_of(codes[i - 1]) != LETTER)
    return FIRST_LETTER_COST if starts_word else 0.0


@inlined
def _is_lone(codes: np.ndarray, i: int) -> bool:
    """Whether letter `i` stands alone, as in "vitamin d" and "6s". The s of "men's" does not."""
    alone = i == 0 or (kind_of(codes[i - 1]) != LETTER and codes[i - 1] != ord("'"))
    return alone and (i + 1 == len(codes) or kind_of(codes[i + 1]) != LETTER)


@inlined
def _holds_a_name(codes: np.ndarray, i: int) -> bool:
    """Whether a lone letter goes if letter `i` does. Without either c, "usb c cable" is "usb cable"."""
    after_twin = i > 1 and codes[i - 2] == codes[i] and _is_lone(codes, i - 2)
    before_twin = i + 2 < len(codes) and codes[i + 2] == codes[i] and _is_lone(codes, i + 2)
    return after_twin or before_twin or _is_lone(codes, i)


@inlined
def gap_cost(codes: np.ndarray, i: int, weak_cost: float, plain_cost: float) -> float:
    """The cost of `codes[i]` having no counterpart in the other text."""
    code = codes[i]
    if kind_of(code) != LETTER:
        return FORBIDDEN if kind_of(code) == DIGIT else SEPARATOR_COST
    if code >= _FIRST_IDEOGRAPH or _holds_a_name(codes, i):
        return FORBIDDEN
    if i > 0 and codes[i - 1] == code:
        return DOUBLING_COST
    return (weak_cost if _WEAK[min(code, 128)] else plain_cost) + first_letter_cost(codes, i)


@inlined
def is_plural_s(codes: np.ndarray, i: int) -> bool:
    ends_word = i + 1 == len(codes) or kind_of(codes[i + 1]) != LETTER
    follows_stem = i > 2 and kind_of(codes[i - 1]) == kind_of(codes[i - 2]) == kind_of(codes[i - 3]) == LETTER
    return codes[i] == ord("s") and ends_word and follows_stem and codes[i - 1] != ord("s")


@allocating
def typing_cost(typed: np.ndarray, meant: np.ndarray, charges: np.ndarray) -> float:
    """The weighted Damerau-Levenshtein distance, leaving out what both texts start and end with.

    `charges` (len(typed) + 1,) is set to the cost met at each typed character, an omission counting with the
    character after it. Separators and plurals leave a word what it was, and are not charged.
    """
    start, n, m = 0, len(typed), len(meant)
    while min(n, m) > start and typed[start] == meant[start]:
        start += 1
    while min(n, m) > start and typed[n - 1] == meant[m - 1]:
        n, m = n - 1, m - 1
    # One shared character is put back at the end, so that a letter that is doubled there is seen to be.
    if n < len(typed):
        n, m = n + 1, m + 1
    i, j = n - start, m - start
    costs, moves = np.empty((i + 1, j + 1), np.float32), np.empty((i + 1, j + 1), np.uint8)
    _align(typed, meant, start, costs, moves)
    fill(charges, 0)
    while i or j:
        move = moves[i, j]
        cost = costs[i, j] - costs[i - (move >> 3), j - (move & 7)]
        i, j = i - (move >> 3), j - (move & 7)
        added_s = move == _ADD and is_plural_s(typed, start + i)
        omitted_s = move == _OMIT and is_plural_s(meant, start + j)
        if cost > SEPARATOR_COST + 0.01 and not added_s and not omitted_s:
            charges[start + i] += cost
    return costs[n - start, m - start]


@kernel
def _align(typed: np.ndarray, meant: np.ndarray, start: int, costs: np.ndarray, moves: np.ndarray) -> None:
    """Write the least cost, and the last move, that turn each `meant[start:][:j]` into `typed[start:][:i]`."""
    n, m, omissions = costs.shape[0] - 1, costs.shape[1] - 1, on_stack(MAX_LENGTH, np.float32)
    costs[0, 0] = 0
    for j in range(m):
        omissions[j] = gap_cost(meant, start + j, WEAK_OMISSION_COST, OMISSION_COST)
        costs[0, j + 1], moves[0, j + 1] = costs[0, j] + omissions[j], _OMIT
    for i in range(n):
        a, at_start = typed[start + i], first_letter_cost(typed, start + i)
        addition = gap_cost(typed, start + i, WEAK_ADDITION_COST, ADDITION_COST)
        costs[i + 1, 0], moves[i + 1, 0] = costs[i, 0] + addition, _ADD
        for j in range(m):
            b = meant[start + j]
            # A character that may not be dropped may not be replaced either.
            replacement = FORBIDDEN if max(addition, omissions[j]) == FORBIDDEN else substitution_cost(a, b) + at_start
            best, move = costs[i, j] + (replacement if a != b else 0.0), _REPLACE
            if costs[i, j + 1] + addition < best:
                best, move = costs[i, j + 1] + addition, _ADD
            if costs[i + 1, j] + omissions[j] < best:
                best, move = costs[i + 1, j] + omissions[j], _OMIT
            swapped = i > 0 and j > 0 and a == meant[start + j - 1] and b == typed[start + i - 1]
            if swapped and costs[i - 1, j - 1] + transposition_cost(a, b) < best:
                best, move = costs[i - 1, j - 1] + transposition_cost(a, b), _SWAP
            costs[i + 1, j + 1], moves[i + 1, j + 1] = best, move


@kernel
def sound_hash(codes: np.ndarray) -> int:
    """A hash of the consonant sounds and digits, without repeats: `siccsers` has that of `scissors`."""
    sounds, last = np.uint64(0), 0
    for code in codes:
        if kind_of(code) != SEPARATOR:
            heard = _SOUNDS[code] if code < 128 else code
            more = (sounds + np.uint64(heard)) * np.uint64(0x100000001B3)
            sounds, last = more if (heard != 0) & (heard != last) else sounds, heard
    return mix(sounds, 0)
