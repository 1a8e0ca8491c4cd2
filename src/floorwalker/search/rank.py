"""Putting candidates in order: all of them by the untrained ranking, then the best hundred by NAM."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from floorwalker.nam import Scores, word_numbers
from floorwalker.search.features import attended_history, features
from floorwalker.search.kernels import top
from floorwalker.search.profile import Profile
from floorwalker.search.retrieve import Candidates, Matches

RANKED = 100
TIER_GAP = 1e4  # wider than any difference of scores

# The personal part of the untrained ranking, in the units of `Candidates.relevance`.
MET_WEIGHT = 2.0  # times the log of the shopper's actions on the product
BRAND_WEIGHT = 1.5  # times the share of their recent actions that went to its brand


class Ranking(NamedTuple):
    places: np.ndarray  # among the candidates, best first
    scores: np.ndarray
    ranker: str


def untrained(matches: Matches, candidates: Candidates, profile: Profile, depth: int) -> Ranking:
    """The first `depth` by relevance and by what the shopper has met. It also chooses what NAM gets to see."""
    scores = candidates.relevance
    if not profile.is_empty:
        products, brands = candidates.products, matches.snapshot.products.brands
        met = np.log1p(profile.met(products, profile.likings))
        scores = scores + MET_WEIGHT * met + BRAND_WEIGHT * profile.recent_share(brands, products)
    places = in_order(scores, candidates.tiers, depth)
    return Ranking(places, scores[places], "text" if matches.query.text else "popular")


def rank(matches: Matches, candidates: Candidates, profile: Profile, depth: int, ranked: int = RANKED) -> Ranking:
    """At least the first `depth`. Their order does not depend on `depth`, so pages fit together."""
    ranking = untrained(matches, candidates, profile, max(depth, ranked))
    if matches.snapshot.ranker is None or not matches.query.text or not len(ranking.places):
        return ranking
    best = candidates.take(ranking.places[:ranked])
    learned = predict(matches, best, profile).rank
    order = in_order(learned, best.tiers, ranked)
    # The rest keep their order, on a scale that carries on from the ranker's.
    rest = ranking.scores[len(order) :] - ranking.scores[len(order) - 1] + learned.min()
    places = np.concatenate([ranking.places[order], ranking.places[len(order) :]])
    return Ranking(places, np.concatenate([learned[order], rest]), "nam")


def predict(matches: Matches, candidates: Candidates, profile: Profile) -> Scores:
    snapshot = matches.snapshot
    assert snapshot.ranker is not None
    return snapshot.ranker.score(
        word_numbers(matches.query.terms),
        profile.shopper.number,
        attended_history(profile),
        candidates.products,
        features(matches, candidates, profile),
        snapshot.learned.popularity.users,
    )


def in_order(scores: np.ndarray, tiers: np.ndarray, depth: int) -> np.ndarray:
    return top(scores - TIER_GAP * tiers.astype(np.float64), depth)
