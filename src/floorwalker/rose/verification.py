"""Is the typed query a misspelling of this cached one, or does it ask for something else?"""

import numpy as np

from floorwalker.rose.characters import hash_of, letters_end, mix, place
from floorwalker.rose.edits import FORBIDDEN, SEPARATOR_COST, typing_cost
from floorwalker.rose.machine import inlined, kernel


@kernel
def count_words(codes: np.ndarray, word_counts: np.ndarray) -> None:
    """Add a cached query's words to `word_counts`, a count-min sketch of bytes."""
    start = 0
    while start < len(codes):
        end = letters_end(codes, start)
        if end > start:
            hashed = hash_of(codes, start, end)
            for cell in place(hashed, len(word_counts)), place(mix(hashed, 1), len(word_counts)):
                word_counts[cell] += word_counts[cell] < 255
        start = end + 1


@inlined
def _count_of(hashed: int, word_counts: np.ndarray) -> int:
    size = len(word_counts)
    return min(word_counts[place(hashed, size)], word_counts[place(mix(hashed, 1), size)])


@inlined
def most_unmatched(n_letters: int) -> int:
    """How many letters may differ before a candidate is not worth verifying."""
    return min(2 + n_letters // 5, 6)


@kernel
def verified_cost(typed: np.ndarray, meant: np.ndarray, word_counts: np.ndarray) -> float:
    """The typing cost, or `FORBIDDEN` if a word changes more than a slip would explain."""
    charges = np.empty(len(typed) + 1, np.float32)
    cost = typing_cost(typed, meant, charges)
    start = 0
    while start <= len(typed):
        end = letters_end(typed, start)
        spent = 0.0
        for i in range(start, end + 1):
            spent += charges[i]
        if spent > 2 * SEPARATOR_COST:
            real = _count_of(hash_of(typed, start, end), word_counts)
            if spent > (0.7 if real else 0.3 * (end - start) + 0.3):
                return FORBIDDEN
        start = end + 1
    return cost
