"""Which words the cached queries use, and which they use side by side, in two sketches of fixed size."""

import numpy as np

from floorwalker.rose.characters import LETTER, MAX_LENGTH, hash_of, kind_of, mix, place
from floorwalker.rose.machine import inlined, kernel, on_stack

_SKETCH_DEPTH = 4


@kernel
def words_of(codes: np.ndarray, words: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> int:
    """Write the hash, start and end of each run of letters, and return how many there are."""
    n_words = start = 0
    for end in range(len(codes) + 1):
        if end == len(codes) or kind_of(codes[end]) != LETTER:
            if end > start:
                words[n_words], starts[n_words], ends[n_words] = hash_of(codes, start, end), start, end
                n_words += 1
            start = end + 1
    return n_words


@inlined
def _pair_bits(first: int, second: int, n_cells: int) -> tuple[int, int]:
    hashed = mix(first, second)
    return place(hashed, n_cells), 1 << (hashed & 15) | 1 << (hashed >> 4 & 15)


@kernel
def learn_words(codes: np.ndarray, word_counts: np.ndarray, word_pairs: np.ndarray) -> None:
    """Add a query's words to `word_counts`, a count-min sketch, and to `word_pairs`, a Bloom filter."""
    words, unused = on_stack(MAX_LENGTH, np.int64), on_stack(MAX_LENGTH, np.int64)
    for i in range(words_of(codes, words, unused, unused)):
        for row in range(_SKETCH_DEPTH):
            cell = place(mix(words[i], row), len(word_counts))
            word_counts[cell] += word_counts[cell] < 0xFFFF
        if i:
            cell, bits = _pair_bits(words[i - 1], words[i], len(word_pairs))
            word_pairs[cell] |= bits


@inlined
def count_of(hashed: int, word_counts: np.ndarray) -> int:
    count = 0xFFFF
    for row in range(_SKETCH_DEPTH):
        count = min(count, word_counts[place(mix(hashed, row), len(word_counts))])
    return count


@inlined
def fits_context(words: np.ndarray, i: int, word_pairs: np.ndarray) -> bool:
    """Whether cached queries have word `i` beside each of its neighbours. A word alone fits."""
    for second in range(max(i, 1), min(i + 2, len(words))):
        cell, bits = _pair_bits(words[second - 1], words[second], len(word_pairs))
        if word_pairs[cell] & bits != bits:
            return False
    return True
