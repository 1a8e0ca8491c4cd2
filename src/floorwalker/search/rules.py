"""What is changed about a ranking, whichever ranker made it."""

import numpy as np

from floorwalker.search.kernels import places_in
from floorwalker.search.products import Products
from floorwalker.search.rank import Ranking
from floorwalker.search.relevance import MATCH, PARTIAL, Candidates
from floorwalker.search.retrieve import Matches
from floorwalker.search.rulebook import Wishes
from floorwalker.search.selection import select, sold_out

NEWCOMER_SEAT = 5  # places from the top: seen on a first page, but not in the way of the best hits


def with_pinned(matches: Matches, wishes: Wishes) -> Candidates:
    """The matches, and the pinned products in stock that are not among them."""
    if not wishes.seats:
        return matches.matching
    products, pinned = matches.snapshot.products, np.array(list(wishes.seats), np.int32)
    selection = select(products, pinned, None)
    is_wanted = np.zeros(len(pinned) + 1, np.bool_)
    is_wanted[1 + selection.places[~sold_out(products, selection.variants)]] = True
    is_wanted[places_in(pinned, matches.matching.products)] = False
    return matches.matching.extend(matches.as_matches(pinned[is_wanted[1:]]))


def lifts(products: Products, variants: np.ndarray, wishes: Wishes) -> np.ndarray | None:
    """What boosts add to the score of each variant."""
    each = [lift * target.covers(products, variants) for target, lift in wishes.boosts]
    return np.array(each, np.float32).sum(axis=0) if each else None


def seat_pinned(
    products: Products, candidates: Candidates, variants: np.ndarray, ranking: Ranking, wishes: Wishes
) -> Ranking:
    """Move the pinned products among `variants` to their places, unless they are sold out."""
    if not wishes.seats:
        return ranking
    pinned = np.array(list(wishes.seats), np.int32)
    in_stock = ~sold_out(products, variants)
    turns = places_in(pinned, candidates.products) * in_stock
    places = turns.nonzero()[0]
    seats: dict[int, int] = {}
    seat, others = -1, int(np.count_nonzero(in_stock & (candidates.tiers < PARTIAL))) - len(places)
    for place in places[turns[places].argsort()].tolist():
        seat = seats[place] = min(max(seat + 1, wishes.seats[pinned[turns[place] - 1]]), others + len(seats))
    return _seated(ranking, seats)._replace(pinned=seats)


def seat_newcomer(matches: Matches, candidates: Candidates, ranking: Ranking) -> Ranking:
    """A product that nobody has seen cannot earn a place, so the most relevant new one is given one."""
    arrivals, places = matches.snapshot.arrivals, ranking.places
    if not arrivals.any_new or not matches.query.text or len(places) <= NEWCOMER_SEAT:
        return ranking
    is_due = arrivals.is_new[candidates.products] & (candidates.tiers <= MATCH)
    is_due &= matches.type_match(candidates.products) >= np.float32(matches.confidence)
    if not is_due.any() or is_due[places[: NEWCOMER_SEAT + 1]].any():
        return ranking
    best = int(np.where(is_due, candidates.relevance, -np.inf).argmax())
    if candidates.tiers[best] > candidates.tiers[places[NEWCOMER_SEAT]]:
        return ranking
    return _seated(ranking, {best: NEWCOMER_SEAT})


def _seated(ranking: Ranking, seats: dict[int, int]) -> Ranking:
    """Put candidates at the given distances from the top, which ascend. Each takes the score of its neighbour.

    A seat beyond the end of the ranking is on a later page.
    """
    ranked = [row for row in zip(ranking.places.tolist(), ranking.scores.tolist(), strict=True) if row[0] not in seats]
    for place, seat in seats.items():
        if seat <= len(ranked):
            ranked.insert(seat, (place, ranked[min(seat, len(ranked) - 1)][1] if ranked else 0.0))
    return ranking._replace(
        places=np.array([row[0] for row in ranked], np.intp), scores=np.array([row[1] for row in ranked])
    )
