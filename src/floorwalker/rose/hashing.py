"""From a query to its bucket keys: tokens, the weight of the product type, and minhashes."""

import math
from collections.abc import Mapping

import numpy as np

from floorwalker.rose.characters import MAX_LENGTH, SEPARATOR, count_letters, hash_of, kind_of, mix, place, word_end
from floorwalker.rose.edits import sound_hash
from floorwalker.rose.machine import fill, inlined, kernel, on_stack

N_TABLES = 36  # L in the paper
HASHES_PER_KEY = 3  # K
TYPE_WEIGHT = 10  # W
N_BINS = N_TABLES * HASHES_PER_KEY
MAX_TOKENS = 4 * (MAX_LENGTH + 1) * TYPE_WEIGHT
# How much likelier a word is to name the product than the word before it: "dishwasher pods" are pods.
LATER_WORD_GAIN = 1.5

_EDGE = 1
_MAX_LETTERS = MAX_LENGTH + 1
_TWICE_ROUND = 2 * N_BINS
_EMPTY = 0xFFFFFFFF
# The k-th minhash of table t is in bin _FIRST_BINS[k] + t. Beyond the third, tables share bins.
_FIRST_BINS = np.array([0, 36, 72, 23, 65, 5])
# An empty bin b tries bins b + step. All bins take the same steps, so a round is a few vector instructions.
# The powers of a primitive root put the steps in a scattered order.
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
    """Hash the 1-, 2- and 3-grams and the words into `tokens`. Returns how many there are, with repeats.

    The n-grams skip separators, which shoppers put anywhere, and run one step beyond each end, so that a
    short query has more of them.
    """
    letters, n_letters = on_stack(_MAX_LETTERS, np.int64), 0
    for code in codes:
        letters[np.uint64(n_letters)] = code
        n_letters += kind_of(code) != SEPARATOR
    letters[n_letters], window = _EDGE, _EDGE
    for i in range(n_letters + 1):
        window = (window & (1 << 42) - 1) << 21 | letters[i]  # the last three characters, in 21 bits each
        tokens[3 * i] = pair = mix(window & (1 << 42) - 1, 2)
        tokens[3 * i + 1] = mix(window, 3) if i else pair
        tokens[3 * i + 2] = mix(letters[i], 1) if i < n_letters else pair
    start, n_tokens = 0, 3 * (n_letters + 1)
    while start < len(codes):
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
    """DOPH: each token falls in one of `minhashes` (N_BINS,), which keeps its least. Empty bins copy."""
    bins = on_stack(_TWICE_ROUND, np.uint32)  # laid out twice, so that steps need not wrap around
    fill(minhashes, _EMPTY)
    for token in tokens:
        bin_ = np.uint64(place(token, N_BINS))
        minhashes[bin_] = min(minhashes[bin_], token)
    for i in range(N_BINS):
        bins[i] = bins[N_BINS + i] = minhashes[i]
    for step in _PROBE_STEPS:
        donors, highest = bins[step:], np.uint32(0)
        for i in range(N_BINS):
            own, donated = minhashes[i], donors[i]
            minhashes[i] = filled = donated if own == np.uint32(_EMPTY) else own
            highest = max(highest, filled)
        if highest != _EMPTY:
            break


def key_scale(capacity: int) -> float:
    """What K is multiplied by: a larger cache has more crowded buckets. Tuned on simulated typos, at 11k to 8M."""
    return 1 + 0.15 * math.log10(max(capacity, 10_000) / 100_000)


@inlined
def lexical_key_length(n_letters: int, scale: float) -> float:
    """The mean K for a query of this length. At a scale of 1, it is the paper's 3 at about 17 letters.

    One typo spoils most tokens of a short query, which needs short keys to be found. It spoils few of a
    long one, which needs long keys to keep out of crowded buckets. Tuned on simulated typos.
    """
    return min(scale * max(0.9 + n_letters / 8, 2.0), len(_FIRST_BINS))


@kernel
def bucket_keys(codes: np.ndarray, type_words: np.ndarray, scale: float, keys: np.ndarray) -> None:
    """Write one key per table, each a hash of K minhashes, to `keys` (N_TABLES,).

    For a mean K of 3.25, a quarter of the tables take 4, so queries of nearly equal length agree in most.
    """
    minhashes, tokens = on_stack(N_BINS, np.uint32), on_stack(MAX_TOKENS, np.uint32)
    one_permutation_minhashes(tokens[: weighted_tokens(codes, type_words, tokens)], minhashes)
    length = HASHES_PER_KEY if len(type_words) else lexical_key_length(count_letters(codes), scale)
    fill(keys, 0)
    for k in range(math.ceil(length)):
        kth = minhashes[_FIRST_BINS[k] :]
        for table in range(min(N_TABLES, int((length - k) * N_TABLES))):
            keys[table] = mix(keys[table], kth[table])
    # The last table catches spelling by ear, which can leave few n-grams intact.
    keys[N_TABLES - 1] = sound_hash(codes)
