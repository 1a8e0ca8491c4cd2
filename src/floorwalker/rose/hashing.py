"""From a query to its bucket keys: tokens, the weight of the product type, and minhashes."""

from collections.abc import Mapping

import numpy as np

from floorwalker.rose.characters import MAX_LENGTH, hash_of, mix, place, word_end
from floorwalker.rose.machine import inlined, kernel

N_TABLES = 36  # L in the paper
HASHES_PER_KEY = 3  # K
TYPE_WEIGHT = 10  # W
N_BINS = N_TABLES * HASHES_PER_KEY
MAX_TOKENS = 4 * MAX_LENGTH * TYPE_WEIGHT
# How much likelier a word is to name the product than the word before it: "dishwasher pods" are pods.
LATER_WORD_GAIN = 1.5

_EMPTY = 0xFFFFFFFF
# An empty bin b tries bins b + step. All bins take the same steps, so a round is a few vector instructions.
_PROBE_STEPS = np.array(sorted(range(1, N_BINS), key=lambda step: pow(6, step, N_BINS + 1)))


def table_of_type_words(strengths: Mapping[str, float]) -> np.ndarray:
    """A hash table, shape (slots, 2), of each word's hash and how surely the word names a product."""
    table = np.zeros((2 * len(strengths), 2))
    for word, strength in sorted(strengths.items()):
        hashed = hash_of(np.array([*map(ord, word)], np.int32), 0, len(word))
        table[_slot_of(table, hashed)] = hashed, strength
    return table


@inlined
def _slot_of(type_words: np.ndarray, hashed: int) -> int:
    slot = place(hashed, len(type_words))
    while type_words[slot, 1] and type_words[slot, 0] != hashed:
        slot = (slot + 1) % len(type_words)
    return slot


@kernel
def type_word_span(codes: np.ndarray, type_words: np.ndarray) -> tuple[int, int]:
    """Where the word that names the query's product starts and ends, or (0, 0)."""
    span, best, gain, start = (0, 0), 0.0, 1.0, 0
    while len(type_words) and start < len(codes):
        end = word_end(codes, start)
        strength = gain * type_words[_slot_of(type_words, hash_of(codes, start, end)), 1]
        if strength > best:
            span, best = (start, end), strength
        start, gain = end + 1, gain * LATER_WORD_GAIN
    return span


@kernel
def lexical_tokens(codes: np.ndarray, tokens: np.ndarray) -> int:
    """Hash the 1-, 2- and 3-grams and the words into `tokens`. Returns how many there are, with repeats."""
    n = len(codes)
    unigrams, bigrams, trigrams = tokens, tokens[n:], tokens[2 * n - 1 :]
    for i in range(n):
        unigrams[i] = mix(codes[i], 1)
    for i in range(n - 1):
        bigrams[i] = mix(codes[i] << 21 | codes[i + 1], 2)
    for i in range(n - 2):
        trigrams[i] = mix(codes[i] << 42 | codes[i + 1] << 21 | codes[i + 2], 3)
    n_tokens, start = max(n, 3 * n - 3), 0
    while start < n:
        end = word_end(codes, start)
        tokens[n_tokens] = hash_of(codes, start, end)
        n_tokens, start = n_tokens + 1, end + 1
    return n_tokens


@kernel
def weighted_tokens(codes: np.ndarray, type_words: np.ndarray, tokens: np.ndarray) -> int:
    """The lexical tokens, and W - 1 numbered copies of the type word's. `tokens` has shape (MAX_TOKENS,).

    The Jaccard similarity of sets with copies is exactly the weighted Jaccard similarity of the originals.
    """
    n_tokens = lexical_tokens(codes, tokens)
    start, end = type_word_span(codes, type_words)
    if end:
        for copy in range(1, TYPE_WEIGHT):
            copies = tokens[n_tokens:]
            n_copies = lexical_tokens(codes[start:end], copies)
            for i in range(n_copies):
                copies[i] = mix(copies[i], copy)
            n_tokens += n_copies
    return n_tokens


@kernel
def one_permutation_minhashes(tokens: np.ndarray, minhashes: np.ndarray) -> None:
    """DOPH: each token falls in one bin, which keeps its least; an empty bin copies a filled one.

    `minhashes` has shape (3 * N_BINS,). The result is its first third, and the rest is scratch space.
    """
    for i in range(3 * N_BINS):
        minhashes[i] = _EMPTY
    bins, bins_again = minhashes[N_BINS:], minhashes[2 * N_BINS :]
    for token in tokens:
        bin_ = np.uint64(place(token, N_BINS))
        minhashes[bin_] = bins[bin_] = bins_again[bin_] = min(bins[bin_], token)
    for step in _PROBE_STEPS:
        donors, highest = bins[step:], np.uint32(0)
        for i in range(N_BINS):
            own, donated = minhashes[i], donors[i]
            minhashes[i] = filled = donated if own == np.uint32(_EMPTY) else own
            highest = max(highest, filled)
        if highest != _EMPTY:
            break


@kernel
def bucket_keys(codes: np.ndarray, type_words: np.ndarray, scratch: np.ndarray) -> np.ndarray:
    """One key per table, each a hash of K minhashes. Shape (N_TABLES,), a view of `scratch`."""
    keys, minhashes, tokens = scratch[:N_TABLES], scratch[N_TABLES:], scratch[N_TABLES + 3 * N_BINS :]
    one_permutation_minhashes(tokens[: weighted_tokens(codes, type_words, tokens)], minhashes)
    for table in range(N_TABLES):
        first_two = minhashes[table] << 32 | minhashes[N_TABLES + table]
        keys[table] = mix(first_two, minhashes[2 * N_TABLES + table])
    return keys


@inlined
def new_scratch() -> np.ndarray:
    """The working space of `bucket_keys`."""
    return np.empty(N_TABLES + 3 * N_BINS + MAX_TOKENS, np.uint32)
