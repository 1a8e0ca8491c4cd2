"""What is changed about a ranking, whichever ranker made it."""

import numpy as np

from floorwalker.search.rank import Ranking
from floorwalker.search.retrieve import Candidates, Matches, Tier

NEWCOMER_SEAT = 5  # places from the top: seen on a first page, but not in the way of the best hits


def seat_newcomer(matches: Matches, candidates: Candidates, ranking: Ranking) -> Ranking:
    """A product that nobody has seen cannot earn a place, so the most relevant new one is given one."""
    arrivals, places = matches.snapshot.arrivals, ranking.places
    if not arrivals.any_new or not matches.query.text or len(places) <= NEWCOMER_SEAT:
        return ranking
    is_due = arrivals.is_new[candidates.products] & (candidates.tiers <= Tier.MATCH)
    is_due &= matches.type_match(candidates.products) >= np.float32(matches.confidence)
    if not is_due.any() or is_due[places[: NEWCOMER_SEAT + 1]].any():
        return ranking
    best = np.where(is_due, candidates.relevance, -np.inf).argmax()
    if candidates.tiers[best] > candidates.tiers[places[NEWCOMER_SEAT]]:
        return ranking
    others = places != best
    return ranking._replace(
        places=np.insert(places[others], NEWCOMER_SEAT, best),
        scores=np.insert(ranking.scores[others], NEWCOMER_SEAT, ranking.scores[NEWCOMER_SEAT]),
    )
