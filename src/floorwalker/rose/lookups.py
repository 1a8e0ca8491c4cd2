"""The lookups: hash the query, count collisions, and rank the best candidates."""

from collections.abc import Callable

import numpy as np

from floorwalker.rose.characters import MAX_LENGTH, count_letters, decode, hash_of
from floorwalker.rose.edits import DOUBLING_COST
from floorwalker.rose.entries import ABSENT, find_slot, line_end
from floorwalker.rose.hashing import MAX_TOKENS, N_TABLES, bucket_keys, weighted_tokens
from floorwalker.rose.index import Index
from floorwalker.rose.machine import allocating, inlined, kernel, on_stack, prefetch
from floorwalker.rose.screening import (
    COST_PER_UNMATCHED,
    fewest_unmatched,
    letter_positions,
    numbers_hash,
    outline_of,
    unmatched_letters,
)
from floorwalker.rose.tables import MOST_FOUND, count_collisions, most_voted
from floorwalker.rose.verification import allowed_cost, verified_cost

N_CANDIDATES = 48  # tuned on simulated typos, at 1M queries
N_SPARE = 3  # neighbours beyond those asked for, as votes only estimate similarity


def ranked(search: Callable[..., int], key: bytes, index: Index, limit: int) -> list[tuple[int, float]]:
    """The entry numbers and similarities that `corrections` or `neighbours` finds."""
    numbers, similarities = np.empty(MOST_FOUND, np.uint32), np.empty(MOST_FOUND)
    n_found = search(key, index, limit, numbers, similarities)
    return list(zip(numbers[:n_found].tolist(), similarities[:n_found].tolist(), strict=True))


@kernel
def exact_number(key: bytes, index: Index) -> int:
    """The number of the entry with this very key, or `ABSENT`."""
    hashed = hash_of(key, 0, len(key))
    return index.slots[find_slot(key, hashed, index.text, index.starts, index.hashes, index.slots)]


@kernel
def _candidates(typed: np.ndarray, index: Index, fewest: int, aim: int, numbers: np.ndarray) -> int:
    """Write the entries that collide most with the query to `numbers` (MOST_FOUND,). Returns how many."""
    keys, votes = on_stack(N_TABLES, np.uint32), on_stack(MOST_FOUND, np.uint32)
    bucket_keys(typed, index.type_words, index.key_scale, keys)
    n_found = count_collisions(index.tables, keys, index.number_bits, numbers, votes)
    return most_voted(numbers[:n_found], votes[:n_found], fewest, aim)


@kernel
def corrections(key: bytes, index: Index, limit: int, best: np.ndarray, similarities: np.ndarray) -> int:
    """Rank the verified candidates in `best` and `similarities` (MOST_FOUND,). Returns how many count."""
    typed, meant, text = on_stack(MAX_LENGTH, np.int32), on_stack(MAX_LENGTH, np.int32), index.text
    numbers, unmatched = on_stack(MOST_FOUND, np.uint32), on_stack(MOST_FOUND, np.int64)
    typed = typed[: decode(key, np.int64(0), len(key), typed)]
    numbers = numbers[: _candidates(typed, index, np.int64(1), max(limit, N_CANDIDATES), numbers)]
    for number in numbers:
        prefetch(index.outlines, number)
    positions, n_letters, own_numbers = on_stack(256, np.uint64), count_letters(typed), numbers_hash(typed)
    letter_positions(typed, positions)
    outline, allowed = outline_of(typed), allowed_cost(len(typed))
    numbers = numbers[: _screen(outline, index, int(allowed / COST_PER_UNMATCHED), numbers, unmatched)]
    n_best, level = 0, 0
    # Those with the fewest unmatched letters go first, and a good one saves even reading the rest.
    while level * COST_PER_UNMATCHED <= allowed:
        for i in range(len(numbers)):
            if unmatched[i] != level:
                continue
            start = index.starts[numbers[i]]
            unmatched[i] = unmatched_letters(positions, n_letters, text, start, len(text))
            if unmatched[i] > level:
                continue
            cached = meant[: decode(text, start, len(text), meant)]
            if numbers_hash(cached) == own_numbers:
                cost = verified_cost(typed, cached, index.word_counts, index.word_pairs, index.n_entries)
                if cost <= allowed:
                    _rank(best, similarities, n_best, numbers[i], 1 - cost / len(typed), index)
                    n_best += 1
        level += 1
        if n_best >= limit and level * DOUBLING_COST > (1 - similarities[limit - 1]) * len(typed) + 1e-3:
            break
    return min(n_best, limit)


@inlined
def _screen(outline: int, index: Index, most: int, numbers: np.ndarray, unmatched: np.ndarray) -> int:
    """Move to the front the `numbers` that may have `most` unmatched letters or fewer, and return how many."""
    n_kept = 0
    for number in numbers:
        fewest = fewest_unmatched(outline, index.outlines[number])
        numbers[np.uint64(n_kept)], unmatched[np.uint64(n_kept)] = number, fewest
        n_kept += fewest <= most
    for number in numbers[:n_kept]:
        prefetch(index.text, index.starts[number])
    return n_kept


@inlined
def _rank(
    numbers: np.ndarray, similarities: np.ndarray, n_ranked: int, number: int, similarity: float, index: Index
) -> None:
    """Insert an entry among those ranked so far: by similarity, then frequency, then hash."""
    at, rank = n_ranked, (np.float32(similarity), index.frequencies[number], index.hashes[number])
    while at:
        above = numbers[at - 1]
        if (np.float32(similarities[at - 1]), index.frequencies[above], index.hashes[above]) > rank:
            break
        numbers[at], similarities[at], at = above, similarities[at - 1], at - 1
    numbers[at], similarities[at] = number, similarity


@kernel
def best_match(key: bytes, index: Index) -> tuple[int, int, float]:
    """Where the line of the best correction starts and ends, and its similarity, which is 0 for a miss."""
    best, similarity = exact_number(key, index), 1.0
    if best == ABSENT:
        numbers, similarities = on_stack(MOST_FOUND, np.uint32), on_stack(MOST_FOUND, np.float64)
        if not corrections(key, index, np.int64(1), numbers, similarities):
            return 0, 0, 0.0
        best, similarity = numbers[0], similarities[0]
    return index.starts[best], line_end(index.text, index.starts[best]), similarity


@kernel
def best_matches(keys: bytes, index: Index, key_starts: np.ndarray, found: np.ndarray) -> None:
    """`best_match` for keys laid end to end. `key_starts` has shape (n + 1,), and `found` (n, 3)."""
    for i in range(len(found)):
        found[i, 0], found[i, 1], found[i, 2] = best_match(keys[key_starts[i] : key_starts[i + 1]], index)


@kernel
def neighbours(key: bytes, index: Index, limit: int, best: np.ndarray, similarities: np.ndarray) -> int:
    """As `corrections`, but unverified, and by (weighted) Jaccard similarity."""
    codes, numbers = on_stack(MAX_LENGTH, np.int32), on_stack(MOST_FOUND, np.uint32)
    own, tokens = on_stack(MAX_TOKENS, np.uint32), on_stack(MAX_TOKENS, np.uint32)
    typed = codes[: decode(key, np.int64(0), len(key), codes)]
    numbers = numbers[: _candidates(typed, index, limit, limit + N_SPARE, numbers)]
    for number in numbers:
        prefetch(index.text, index.starts[number])
    own = own[: weighted_tokens(typed, index.type_words, own)]
    for i in range(len(numbers)):
        cached = codes[: decode(index.text, index.starts[numbers[i]], len(index.text), codes)]
        similarity = jaccard(own, tokens[: weighted_tokens(cached, index.type_words, tokens)])
        _rank(best, similarities, i, numbers[i], similarity, index)
    return min(len(numbers), limit)


@allocating
def jaccard(a: np.ndarray, b: np.ndarray) -> float:
    """The Jaccard similarity of two arrays of hashed tokens, taken as sets."""
    mask = 255
    while mask < 3 * (len(a) + len(b)):
        mask = 2 * mask + 1
    seen, owners = np.empty(mask + 1, np.uint32), np.zeros(mask + 1, np.uint8)
    n_either = n_both = 0
    for owner, tokens in (1, a), (2, b):
        for token in tokens:
            slot = token & mask
            while owners[slot] and seen[slot] != token:
                slot = slot + 1 & mask
            n_either += owners[slot] == 0
            n_both += owners[slot] == 1 and owner == 2
            seen[slot] = token
            owners[slot] |= owner
    return n_both / n_either
