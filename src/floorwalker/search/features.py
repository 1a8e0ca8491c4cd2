"""The ranker's inputs. Training replays past searches through this same code, so the two cannot drift apart."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from floorwalker.nam import HISTORY_LENGTH, word_numbers
from floorwalker.search.kernels import tally, tally_rows
from floorwalker.search.learned import CHOICE_FEATURES, PRODUCT_FEATURES
from floorwalker.search.products import PRICE, Products
from floorwalker.search.profile import Profile, log_scale
from floorwalker.search.relevance import Candidates
from floorwalker.search.retrieve import Matches

HALF_LIVES = {"met_today": 1, "met_this_week": 7, "met_this_month": 30, "met_this_season": 120}  # days
_HALF_LIVES, _WEEK_AND_MONTH = np.array([*HALF_LIVES.values()], np.float32)[:, None], slice(1, 3)
QUERY_FEATURES = ("text", "words", "related", "relevance", "type_match", "query_volume", "price")
HABIT_FEATURES = (
    *("met", "bought", "disliked", *HALF_LIVES, "brand_met", "brand_lately", "category_met", "category_lately"),
    *("share_of_category", "share_this_week", "share_this_month", "brand_in_category", "variety"),
)
TASTE_FEATURES = (
    *("price_lead", "price_gap", "popularity_lead"),
    *("similar", "similar_to_last", "likeness", "affinity", "history"),
)
FEATURES = (*QUERY_FEATURES, *CHOICE_FEATURES, *PRODUCT_FEATURES, *HABIT_FEATURES, *TASTE_FEATURES)


class Inputs(NamedTuple):
    """The arguments of `Ranker.score`."""

    words: np.ndarray
    shopper: int
    history: np.ndarray  # distinct products, newest first
    candidates: np.ndarray
    features: np.ndarray  # (candidates, FEATURES), with 0 for what is not known of the shopper
    users: np.ndarray


def ranker_inputs(matches: Matches, candidates: Candidates, profile: Profile) -> Inputs:
    snapshot, products = matches.snapshot, candidates.products
    prices, popularity = _log_prices(snapshot.products, products), snapshot.learned.popularity
    columns = [
        *_of_query(matches, candidates, prices),
        *matches.choice_features(products).T,
        *popularity.features[:, products],
    ]
    if not profile.is_empty:
        columns += [*_of_habits(profile, products), *_of_taste(profile, products, prices)]
    table = np.zeros((len(products), len(FEATURES)), np.float32)
    table.T[: len(columns)] = columns
    history = np.array(list(dict.fromkeys(profile.recent[0].tolist()))[:HISTORY_LENGTH], np.int32)
    return Inputs(word_numbers(matches.query.terms), profile.shopper.number, history, products, table, popularity.users)


def _of_query(matches: Matches, candidates: Candidates, prices: np.ndarray) -> list[np.ndarray]:
    products = candidates.products
    return [
        candidates.text,
        candidates.words,
        np.log1p(100 * candidates.related),
        candidates.relevance,
        matches.type_match(products),
        np.full(len(products), matches.volume),
        prices,
    ]


def _of_habits(profile: Profile, products: np.ndarray) -> list[np.ndarray]:
    """Whether and when the shopper met each product, and how it fares among the alike ones that they met."""
    catalog, likings = profile.snapshot.products, profile.likings
    faded = profile.faded(_HALF_LIVES)
    firsts = likings / (profile.met(profile.products, likings) + np.float32(1e-6))
    weights = np.concatenate([faded, (likings, firsts, profile.purchases, profile.dislikes)])
    own = tally_rows(products, profile.products, weights)
    alike = tally_rows(catalog.categories[products], catalog.categories[profile.products], weights[:-2])
    lately, (met, _, bought, disliked), (category_met, category_firsts) = own[:-4], own[-4:], alike[-2:]
    return [
        np.log1p(met),
        np.log1p(bought),
        np.minimum(disliked, 1),
        *np.log1p(4 * lately),
        np.log1p(profile.met_alike(catalog.brands, products, likings)),
        np.sqrt(profile.recent_share(catalog.brands, products)),
        np.log1p(category_met),
        np.sqrt(profile.recent_share(catalog.categories, products)),
        met / (category_met + met + 1),
        *(lately[_WEEK_AND_MONTH] / (alike[_WEEK_AND_MONTH] + lately[_WEEK_AND_MONTH] + 1e-12)),
        profile.met_alike(catalog.lines, products, likings) / (category_met + 1),
        (category_firsts + firsts.sum() / len(firsts)) / (category_met + 1),
    ]


def _of_taste(profile: Profile, products: np.ndarray, prices: np.ndarray) -> list[np.ndarray]:
    """How near each product is to what the shopper has liked."""
    learned, (recent, weights) = profile.snapshot.learned, profile.recent
    users = learned.popularity.feature("users")
    habit = _log_prices(profile.snapshot.products, recent)
    price_lead = (prices - habit @ weights / ((habit > 0) @ weights + 1e-6)) * (prices > 0) * habit.any()
    return [
        price_lead,
        np.abs(price_lead),
        users[products] - users[recent] @ weights,
        profile.similarity(products),
        log_scale(tally(products, *learned.similar[recent[0]])) if len(recent) else 0 * prices,
        np.sqrt(profile.likeness(products)),
        profile.leaning(products),
        np.full(len(products), np.log1p(len(profile.products))),
    ]


def _log_prices(catalog: Products, products: np.ndarray) -> np.ndarray:
    """Of each product's first variant, and 0 where there is no price."""
    return np.log1p(np.fmax(catalog.numbers[PRICE][catalog.variant_starts[products]], 0))
