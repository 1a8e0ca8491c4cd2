"""Putting candidates in order: all of them by the untrained ranking, then the best hundred by NAM."""

import logging
from collections.abc import Container
from typing import NamedTuple

import numpy as np
from numba import njit

from floorwalker.search.features import ranker_inputs
from floorwalker.search.kernels import tally, top_in_tiers
from floorwalker.search.profile import Past, Profile, leaning, recent_share, similarity
from floorwalker.search.relevance import Candidates
from floorwalker.search.retrieve import Matches
from floorwalker.search.snapshot import Traits

RANKED, PERSONALIZED = 100, 1000

# The personal part of the untrained ranking, in the units of `Candidates.relevance`.
MET_WEIGHT = 2.0  # times the log of the shopper's actions on the product
BRAND_WEIGHT = 1.5  # times the share of their recent actions that went to its brand
SIMILAR_WEIGHT = 0.5
AFFINITY_WEIGHT = 0.5

logger = logging.getLogger(__name__)


class Ranking(NamedTuple):
    places: np.ndarray  # among the candidates, best first
    scores: np.ndarray
    ranker: str
    failed: bool = False  # NAM should have ordered them
    pinned: Container[int] = ()  # the places that a rule put where they are


def untrained(
    matches: Matches, candidates: Candidates, profile: Profile, depth: int, lifts: np.ndarray | None = None
) -> Ranking:
    """The first `depth` by fixed weights. It also chooses what NAM gets to see."""
    scores = untrained_scores(candidates, profile)
    scores = scores if lifts is None else scores + lifts
    places = top_in_tiers(scores, candidates.tiers, depth)
    return Ranking(places, scores[places], "text" if matches.query.text else "popular")


def untrained_scores(candidates: Candidates, profile: Profile) -> np.ndarray:
    if profile.is_empty:
        return candidates.relevance
    return _personalized(
        candidates.products, candidates.relevance, candidates.tiers, profile.past, profile.snapshot.traits
    )


@njit(cache=True)
def _personalized(
    products: np.ndarray, relevance: np.ndarray, tiers: np.ndarray, past: Past, traits: Traits
) -> np.ndarray:
    """Of very many candidates (n,), only the most relevant and those that the shopper has met get a personal part."""
    met = tally(products, past.products, past.likings)
    is_listed = np.full(len(products), len(products) <= PERSONALIZED)
    if len(products) > PERSONALIZED:
        is_listed = met > 0
        is_listed[top_in_tiers(relevance, tiers, PERSONALIZED)] = True
    places, scores = is_listed.nonzero()[0], relevance.copy()
    listed = products[places]
    brand, similar, leanings = (
        recent_share(past, traits.brands, listed),
        similarity(past, listed),
        leaning(past, traits, listed),
    )
    for n, place in enumerate(places):
        scores[place] += (
            MET_WEIGHT * np.log1p(met[place])
            + BRAND_WEIGHT * brand[n]
            + SIMILAR_WEIGHT * similar[n]
            + AFFINITY_WEIGHT * leanings[n]
        )
    return scores


def rank(
    matches: Matches,
    candidates: Candidates,
    profile: Profile,
    depth: int,
    ranked: int = RANKED,
    lifts: np.ndarray | None = None,
) -> Ranking:
    """At least the first `depth`. Their order does not depend on `depth`, so pages fit together.

    `lifts` are added to the scores of either ranking.
    """
    if matches.snapshot.ranker is None or not matches.query.text or not len(candidates.products):
        return untrained(matches, candidates, profile, depth, lifts)
    ranking = untrained(matches, candidates, profile, max(depth, ranked), lifts)
    best = candidates.take(ranking.places[:ranked])
    try:
        learned = np.asarray_chkfinite(matches.snapshot.ranker.score(*ranker_inputs(matches, best, profile)).rank)
    except Exception as error:  # a shop would rather sell in text order than not at all
        logger.error("The ranker failed, so the text ranking is served: %r", error)
        return ranking._replace(failed=True)
    learned = learned if lifts is None else learned + lifts[ranking.places[:ranked]]
    order = top_in_tiers(learned, best.tiers, ranked)
    # The rest keep their order, on a scale that carries on from the ranker's.
    rest = ranking.scores[len(order) :] - ranking.scores[len(order) - 1] + learned.min()
    places = np.concatenate([ranking.places[order], ranking.places[len(order) :]])
    return Ranking(places, np.concatenate([learned[order], rest]), "nam")
