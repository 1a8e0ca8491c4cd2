"""How relevant products are to a query, for anyone. It is one pass, since a common word reaches much of a catalog."""

from typing import NamedTuple

import numpy as np
from numba import njit

from floorwalker.search.kernels import foremost, slot_of, slots_for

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
    figures: np.ndarray  # (4, products), with the rows that are named below
    tiers: np.ndarray

    @property
    def relevance(self) -> np.ndarray:
        return self.figures[RELEVANCE]

    def take(self, places: np.ndarray) -> Candidates:
        return Candidates(self.products[places], self.figures.take(places, 1), self.tiers[places])

    def extend(self, more: Candidates) -> Candidates:
        return Candidates(*[np.concatenate(pair, -1) for pair in zip(self, more, strict=True)])

    def in_tiers(self, tiers: np.ndarray) -> Candidates:
        return Candidates(self.products, self.figures, tiers)


TEXT = 0  # BM25F, over the best score for this query
WORDS = 1  # the share of the query's words that it has
RELATED = 2  # its share of the choices for queries with the same words
RELEVANCE = 3  # the untrained ranking, before anything personal

MATCHING, LOOSER, GIVEN = range(3)  # which products `appraise` is asked for
POOL = 10  # looser matches are chosen among so many times as many, which their words alone have chosen


@njit(cache=True)
def appraise(
    products: np.ndarray, scores: np.ndarray, words: np.ndarray, best_score: float, most_words: int, n_words: int,
    types: np.ndarray, wanted_type: int, confidence: float, season: np.ndarray,
    chosen: np.ndarray, log_votes: np.ndarray, is_often: np.ndarray, related: np.ndarray, shares: np.ndarray,
    exact: np.ndarray, which: int, most: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """The fields of `Candidates`. Of looser matches, about the `most` that are most relevant.

    The first three arguments (n,) are what the index found, and `types` and `season` (P,) are the catalog's.
    Shoppers' choices add to those products, unless they are GIVEN: `chosen` (c,) for this query, and `related` (r,),
    with repeats, for similar ones.
    """
    slots, votes, share, tier = _said_of(chosen, log_votes, is_often, related, shares, exact)
    by_words = _by_words(scores, words, best_score, most_words, n_words, which, POOL * most)
    found, rows = _with_choices(products, words, most_words, by_words, slots, share, tier, which)
    figures, tiers = np.empty((4, len(found)), np.float32), np.empty(len(found), np.int8)
    for place, product in enumerate(found):
        slot, row = slot_of(slots, product), rows[place]
        text, has = (scores[row] / np.float32(best_score), words[row]) if row >= 0 else (np.float32(0), np.int8(0))
        of_type = confidence and confidence * (types[product] == wanted_type)
        figures[TEXT, place], figures[WORDS, place], figures[RELATED, place] = text, has / n_words, share[slot]
        figures[RELEVANCE, place] = _relevance(text, has / n_words, of_type, season[product], votes[slot], share[slot])
        tiers[place] = min(tier[slot], MATCH if has >= most_words else PARTIAL)
    if which != LOOSER:
        return found, figures, tiers
    kept = foremost(figures[RELEVANCE], most)
    return found[kept], figures[:, kept], tiers[kept]


@njit(cache=True)
def _by_words(
    scores: np.ndarray, words: np.ndarray, best_score: float, most_words: int, n_words: int, which: int, most: int
) -> np.ndarray:
    """The places, among the `scores` and `words` (n,), of those that their words alone would bring."""
    if which != LOOSER:
        return (words >= (most_words if which == MATCHING else 0)).nonzero()[0]
    textual = np.empty(len(scores), np.float32)
    per_score, per_word = np.float32(TEXT_WEIGHT / best_score), np.float32(WORDS_WEIGHT / n_words)
    for row in range(len(scores)):
        textual[row] = (per_score * scores[row] + per_word * words[row]) * np.float32(words[row] < most_words)
    return foremost(textual, most)


@njit(cache=True)
def _with_choices(
    products: np.ndarray, words: np.ndarray, most_words: int, by_words: np.ndarray,
    slots: np.ndarray, share: np.ndarray, tier: np.ndarray, which: int,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """The products that are asked for, and each one's place in `products` (n,), or -1 if it has none of the words."""
    is_due = np.zeros(len(slots), np.bool_)
    for cell in range(len(slots) if which != GIVEN else 0):
        is_due[cell] = tier[cell] != PARTIAL if which == MATCHING else share[cell] > 0
    room, count = len(by_words) + is_due.sum(), 0
    found, rows = np.empty(room, np.int32), np.empty(room, np.int32)
    for row in by_words:
        slot = slot_of(slots, products[row])
        found[count], rows[count], is_due[slot] = products[row], row, False
        count += which != LOOSER or (tier[slot] == PARTIAL and words[row] < most_words)
    for slot in is_due.nonzero()[0].astype(np.uint32):
        row = int(np.searchsorted(products, slots[slot]))
        row = row if row < len(products) and products[row] == slots[slot] else -1
        found[count], rows[count] = slots[slot], row
        count += which != LOOSER or (tier[slot] == PARTIAL and (row < 0 or words[row] < most_words))
    return found[:count], rows[:count]


@njit(cache=True)
def with_stock(tiers: np.ndarray, variants: np.ndarray, in_stock: np.ndarray) -> np.ndarray:
    """The `tiers` (n,) of some `variants` (n,), lowered for those that are not `in_stock` (V,)."""
    lowered = np.empty_like(tiers)
    for place, variant in enumerate(variants):
        lowered[place] = tiers[place] + SOLD_OUT * (in_stock[variant] == 0)
    return lowered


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
    slots = slots_for(len(chosen) + len(related) + len(exact))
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
