"""Is the typed query a misspelling of this cached one, or does it ask for something else?

A word is real if cached queries use it. The constants were tuned to put right simulated typos in Home Depot's
queries and real ones in Best Buy's log, while changing at most 1.6% of held-out Home Depot queries.
"""

import math

import numpy as np

from floorwalker.rose.characters import MAX_LENGTH
from floorwalker.rose.edits import FORBIDDEN, typing_cost
from floorwalker.rose.machine import inlined, kernel, on_stack
from floorwalker.rose.vocabulary import count_of, fits_context, words_of

BASE_ALLOWANCE, LENGTH_ALLOWANCE = -0.5, 1.5
REAL_WORD_SURCHARGE = 0.85  # for the first edit in a real word
SLIGHT_RATE = 0.1  # edits per letter that any real word may take: "brinkman", "brinkmann"
COMMONER = 3  # a word this many times as common as a real one may be what was meant
SMALL_CACHE_RATE, LARGE_CACHE_RATE = 0.35, 1.5  # edits per letter after the first
OUT_OF_PLACE_COST = 2.0  # the most that a large cache spends on a real word that does not fit its context
HALF_TRUSTED_SIZE = 1000

_N_CHARGES = MAX_LENGTH + 1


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


@kernel
def _new_word(typed_words: np.ndarray, meant: np.ndarray, word_counts: np.ndarray) -> tuple[int, int]:
    """The count and the length of the commonest word that is meant but not typed, or zeros."""
    words, starts = on_stack(MAX_LENGTH, np.int64), on_stack(MAX_LENGTH, np.int64)
    ends, commonest = on_stack(MAX_LENGTH, np.int64), (0, 0)
    for i in range(words_of(meant, words, starts, ends)):
        is_new = True
        for j in range(len(typed_words)):
            is_new &= typed_words[j] != words[i]
        if is_new and count_of(words[i], word_counts) > commonest[0]:
            commonest = count_of(words[i], word_counts), ends[i] - starts[i]
    return commonest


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
        new_count, new_length = _new_word(words, meant, word_counts) if count or n_letters == 1 else (0, 0)
        # A lone letter, as in "usb c" or "iphone x", is a name. Only a longer word can be what was meant.
        if spent > allowed_in_word(n_letters, trust) or (n_letters == 1 and 0 < new_length <= 2):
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
