"""How relevant products are to a query, for anyone. It is one pass, since a common word reaches much of a catalog."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from floorwalker.search.kernels import slot_of, slots_for, top_in_tiers

Real = float | np.floating

# The untrained ranking adds these up, in rough nats.
TEXT_WEIGHT = np.float32(4.0)  # times the BM25F score over the best one
WORDS_WEIGHT = np.float32(4.0)  # times the share of the query's words that it has, which orders the looser matches
TYPE_WEIGHT = np.float32(2.0)  # times the confidence, for a product of the wanted type
POPULARITY_WEIGHT = np.float32(0.4)  # times the log of this season's interest
CHOICE_WEIGHT = np.float32(1.0)  # times the log of the shoppers who chose it for this query
RELATED_WEIGHT = np.float32(4.0)  # times its share of the choices for queries with the same words

# Tiers. No score lifts a product above one of a lower tier.
EXACT_CODE, MATCH, PARTIAL = np.int8(0), np.int8(4), np.int8(8)
BURIED, SOLD_OUT = np.int8(1), np.int8(2)  # added to one of those


class Candidates(NamedTuple):
    """Parallel arrays, one entry per product."""

    products: np.ndarray
    text: np.ndarray  # BM25F, over the best score for this query
    words: np.ndarray  # the share of the query's words that it has
    related: np.ndarray  # its share of the choices for queries with the same words
    relevance: np.ndarray  # the untrained ranking, before anything personal
    tiers: np.ndarray

    def take(self, places: np.ndarray | slice) -> Candidates:
        return Candidates(*[column[places] for column in self])

    def extend(self, more: Candidates) -> Candidates:
        return Candidates(*map(np.concatenate, zip(self, more, strict=True)))

    def in_tiers(self, tiers: np.ndarray) -> Candidates:
        return Candidates(*self[:-1], tiers)


MATCHING, LOOSER, GIVEN = range(3)  # which products `appraise` is asked for


@njit(cache=True)
def appraise(
    products: np.ndarray, scores: np.ndarray, words: np.ndarray, best_score: float, most_words: int, n_words: int,
    types: np.ndarray, wanted_type: int, confidence: float, season: np.ndarray,
    chosen: np.ndarray, log_votes: np.ndarray, is_often: np.ndarray, related: np.ndarray, shares: np.ndarray,
    exact: np.ndarray, which: int, most: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """The columns of `Candidates`, with the middle four as one array, for at `most` so many of the most relevant.

    The first three arguments (n,) are what the index found, and `types` and `season` (P,) are the catalog's.
    Shoppers' choices add to those products, unless they are GIVEN: `chosen` (c,) for this query, and `related` (r,),
    with repeats, for similar ones.
    """
    slots, votes, share, tier = _said_of(chosen, log_votes, is_often, related, shares, exact)
    is_due = (tier == MATCH) if which == MATCHING else (tier == PARTIAL) & (share > 0) & (which == LOOSER)
    needs_words = which == MATCHING and not is_often.any() and not len(exact)
    room = len(products) + is_due.sum()
    rows, relevance = np.empty(room, np.int32), np.empty(room, np.float32)  # a row below 0 is ~slot
    count = 0
    for row in range(len(products)):
        if needs_words and words[row] < most_words:
            continue
        slot = slot_of(slots, products[row])
        is_due[slot] = False
        if which == GIVEN or (words[row] >= most_words or tier[slot] != PARTIAL) == (which == MATCHING):
            rows[count], relevance[count] = row, _relevance(
                scores[row] / np.float32(best_score), np.float32(words[row]) / np.float32(n_words),
                confidence and confidence * (types[products[row]] == wanted_type), season[products[row]],
                votes[slot], share[slot],
            )  # fmt: skip
            count += 1
    for slot in is_due.nonzero()[0]:
        of_type = confidence * (types[slots[slot]] == wanted_type)
        rows[count], relevance[count] = ~slot, _relevance(0, 0, of_type, season[slots[slot]], votes[slot], share[slot])
        count += 1

    kept = top_in_tiers(relevance[:count], None, most) if count > most else np.arange(count)
    found, columns, tiers = (
        np.empty(len(kept), np.int32),
        np.zeros((4, len(kept)), np.float32),
        np.empty(len(kept), np.int8),
    )
    for place, row in enumerate(rows[kept]):
        slot = slot_of(slots, products[row]) if row >= 0 else ~row
        found[place], tiers[place] = products[row] if row >= 0 else slots[slot], tier[slot]
        columns[2, place], columns[3, place] = share[slot], relevance[kept[place]]
        if row >= 0:
            columns[0, place], columns[1, place] = scores[row] / np.float32(best_score), words[row] / n_words
            tiers[place] = min(tier[slot], MATCH if words[row] >= most_words else PARTIAL)
    return found, columns, tiers


@njit(cache=True, inline="always")
def _relevance(text: Real, words: Real, of_type: Real, season: Real, votes: Real, share: Real) -> Real:
    return (
        TEXT_WEIGHT * np.float32(text)
        + WORDS_WEIGHT * np.float32(words)
        + TYPE_WEIGHT * np.float32(of_type)
        + POPULARITY_WEIGHT * season
        + CHOICE_WEIGHT * votes
        + RELATED_WEIGHT * share
    )


@njit(cache=True)
def _said_of(
    chosen: np.ndarray, log_votes: np.ndarray, is_often: np.ndarray, related: np.ndarray, shares: np.ndarray,
    exact: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """A hash table of products, and each one's votes, its share, and the tier that it has whatever its words."""
    slots = slots_for(2 * (len(chosen) + len(related) + len(exact)))  # nearly every look-up misses
    votes, share, tier = (
        np.zeros(len(slots), np.float32),
        np.zeros(len(slots), np.float32),
        np.full(len(slots), PARTIAL),
    )
    for place, product in enumerate(chosen):
        slot = slot_of(slots, product)
        slots[slot], votes[slot], tier[slot] = product, log_votes[place], MATCH if is_often[place] else PARTIAL
    for place, product in enumerate(related):
        slot = slot_of(slots, product)
        slots[slot], share[slot] = product, share[slot] + shares[place]
    for product in exact:
        slot = slot_of(slots, product)
        slots[slot], tier[slot] = product, EXACT_CODE
    return slots, votes, share, tier
