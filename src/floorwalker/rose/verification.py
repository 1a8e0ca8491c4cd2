"""Is the typed query a misspelling of this cached one, or does it ask for something else?

A word is real if cached queries use it. The constants were tuned to put right simulated typos in Home Depot's
queries and real ones in Best Buy's log, while changing at most 1.6% of held-out Home Depot queries.
"""

import math

import numpy as np

from floorwalker.rose.characters import DIGIT, MAX_LENGTH, kind_of
from floorwalker.rose.edits import FORBIDDEN, VOWELS, typing_cost
from floorwalker.rose.machine import inlined, kernel, on_stack
from floorwalker.rose.vocabulary import count_of, fits_context, words_of

BASE_ALLOWANCE, LENGTH_ALLOWANCE = -0.5, 1.5
REAL_WORD_SURCHARGE = 0.85  # for the first edit in a real word
SLIGHT_RATE = 0.1  # edits per letter that any real word may take: "brinkman", "brinkmann"
COMMONER = 3  # a word this many times as common as a real one may be what was meant
SMALL_CACHE_RATE, LARGE_CACHE_RATE = 0.35, 1.5  # edits per letter after the first
OUT_OF_PLACE_COST = 2.0  # the most that a large cache spends on a real word that does not fit its context
HALF_TRUSTED_SIZE = 1000
SHORT = 2  # letters

_N_CHARGES = MAX_LENGTH + 1
_IS_VOWEL = np.isin(np.arange(129), [*map(ord, VOWELS)])
# Roman numerals, and sizes of clothes and batteries: one slip apart, and never the same thing.
_ONES = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_NUMERALS = ["x" * tens + ones for tens in range(4) for ones in _ONES]
_SIZES = ["x" * extra + size for extra in range(5) for size in "sl"] + ["aa", "aaa", "aaaa"]
_CODES = np.array([int.from_bytes(code.encode()) for code in _NUMERALS + _SIZES if code], np.int64)


@inlined
def allowed_cost(length: int) -> float:
    """The most that a whole query may cost. The longer it is, the less likely a near match is by chance."""
    return BASE_ALLOWANCE + LENGTH_ALLOWANCE * math.log(max(length, 1))


@inlined
def trust_in(n_entries: int) -> float:
    """From 0 to 1: how much it means that a cache lacks a word or a pair. A small one lacks nearly all."""
    return n_entries / (n_entries + HALF_TRUSTED_SIZE)


@inlined
def allowed_in_word(n_letters: int, trust: float) -> float:
    """The most that one word may cost."""
    return max(n_letters - 1, 1) * (SMALL_CACHE_RATE + trust * (LARGE_CACHE_RATE - SMALL_CACHE_RATE))


@inlined
def _is_code(word: np.ndarray) -> bool:
    packed, found = 0, False
    for letter in word:
        packed = packed << 8 | min(letter, 0xFF)
    for code in _CODES:
        found |= code == packed
    return found


@inlined
def _is_name(codes: np.ndarray, start: int, end: int) -> bool:
    """Whether a short word is a name, as in "usb c", "iphone xs" and "5ah", and not a word such as "or"."""
    if end - start == 1 or (start > 0 and kind_of(codes[start - 1]) == DIGIT):
        return True
    return not (_IS_VOWEL[min(codes[start], 128)] or _IS_VOWEL[min(codes[start + 1], 128)])


@kernel
def _new_words(typed_words: np.ndarray, meant: np.ndarray, word_counts: np.ndarray) -> tuple[int, bool, bool]:
    """Of the words meant but not typed: the highest count, and whether any is short, or is a code."""
    words, starts = on_stack(MAX_LENGTH, np.int64), on_stack(MAX_LENGTH, np.int64)
    ends, highest = on_stack(MAX_LENGTH, np.int64), 0
    any_short = any_code = False
    for i in range(words_of(meant, words, starts, ends)):
        is_new = True
        for j in range(len(typed_words)):
            is_new &= typed_words[j] != words[i]
        if is_new:
            highest = max(highest, count_of(words[i], word_counts))
            any_short |= ends[i] - starts[i] <= SHORT
            any_code |= _is_code(meant[starts[i] : ends[i]])
    return highest, any_short, any_code


@kernel
def verified_cost(
    typed: np.ndarray, meant: np.ndarray, word_counts: np.ndarray, word_pairs: np.ndarray, n_entries: int
) -> float:
    """The typing cost, more for edits in real words, or `FORBIDDEN` if a word changes too much for a slip."""
    charges, words = on_stack(_N_CHARGES, np.float32)[: len(typed) + 1], on_stack(MAX_LENGTH, np.int64)
    starts, ends = on_stack(MAX_LENGTH, np.int64), on_stack(MAX_LENGTH, np.int64)
    cost, trust = typing_cost(typed, meant, charges), trust_in(n_entries)
    if cost > allowed_cost(len(typed)):
        return FORBIDDEN
    words = words[: words_of(typed, words, starts, ends)]
    for i in range(len(words)):
        n_letters, spent = ends[i] - starts[i], 0.0
        for position in range(starts[i], ends[i] + 1):
            spent, charges[position] = spent + charges[position], 0
        if not spent:
            continue
        count = count_of(words[i], word_counts)
        if spent > allowed_in_word(n_letters, trust):
            return FORBIDDEN
        is_short, is_code = n_letters <= SHORT, _is_code(typed[starts[i] : ends[i]])
        if not (count or is_short or is_code):
            continue
        new_count, to_short, to_code = _new_words(words, meant, word_counts)
        # Only an ordinary word can be what was meant by a name.
        if (is_code and to_code) or (is_short and to_short and _is_name(typed, starts[i], ends[i])):
            return FORBIDDEN
        if count:
            is_slight = spent <= SLIGHT_RATE * n_letters
            is_rarer = n_letters > 3 and new_count >= COMMONER * count
            is_out_of_place = spent <= trust * OUT_OF_PLACE_COST and not fits_context(words, i, word_pairs)
            if not (is_slight or is_rarer or is_out_of_place):
                return FORBIDDEN
            cost += REAL_WORD_SURCHARGE * min(spent, 1.0)
    # What is still charged lies outside the typed words: letters that would be added to a number.
    for charge in charges:
        if charge:
            return FORBIDDEN
    return cost
