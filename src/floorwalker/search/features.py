"""The ranker's inputs. Training replays past searches through this same code, so the two cannot drift apart."""

from __future__ import annotations

import numpy as np

from floorwalker.nam import HISTORY_LENGTH
from floorwalker.search.kernels import tally
from floorwalker.search.learned import CHOICE_FEATURES, PRODUCT_FEATURES
from floorwalker.search.products import PRICE, Products
from floorwalker.search.profile import Profile
from floorwalker.search.retrieve import Candidates, Matches

HALF_LIVES = {"met_today": 1, "met_this_week": 7, "met_this_month": 30, "met_this_season": 120}  # days
QUERY_FEATURES = ("text", "words", "related", "relevance", "type_match", "query_volume", "price")
PERSONAL_FEATURES = (
    *("met", "bought", "disliked", *HALF_LIVES),
    *("brand_met", "brand_lately", "category_met", "category_lately", "share_of_category"),
    *("price_gap", "similar", "likeness", "affinity", "history"),
)
FEATURES = (*QUERY_FEATURES, *CHOICE_FEATURES, *PRODUCT_FEATURES, *PERSONAL_FEATURES)


def features(matches: Matches, candidates: Candidates, profile: Profile) -> np.ndarray:
    """Shape (candidates, FEATURES)."""
    snapshot, products = matches.snapshot, candidates.products
    prices = _log_prices(snapshot.products, products)
    columns = np.zeros((len(FEATURES), len(products)), np.float32)
    of_query, of_choices, of_product, personal = np.split(columns, _SECTIONS)
    of_query[:5] = (
        *candidates[1:3],
        np.log1p(100 * candidates.related),
        candidates.relevance,
        matches.type_match(products),
    )
    of_query[5], of_query[6] = matches.volume, prices
    of_choices[:] = matches.choice_features(products).T
    of_product[:] = snapshot.learned.popularity.features[:, products]
    if not profile.is_empty:
        personal[:] = _personal(profile, products, prices)
    return np.ascontiguousarray(columns.T)


_SECTIONS = np.cumsum([len(QUERY_FEATURES), len(CHOICE_FEATURES), len(PRODUCT_FEATURES)]).tolist()


def _personal(profile: Profile, products: np.ndarray, prices: np.ndarray) -> list[np.ndarray]:
    catalog, factors = profile.snapshot.products, profile.snapshot.learned.factors
    met, category_met = (
        profile.met(products, profile.likings),
        profile.met_alike(catalog.categories, products),
    )
    recent, weights = profile.recent
    return [
        np.log1p(met),
        np.log1p(profile.met(products, profile.purchases)),
        np.minimum(profile.met(products, profile.dislikes), 1),
        *(np.log1p(4 * profile.met(products, profile.faded(days))) for days in HALF_LIVES.values()),
        np.log1p(profile.met_alike(catalog.brands, products)),
        np.sqrt(profile.recent_share(catalog.brands, products)),
        np.log1p(category_met),
        np.sqrt(profile.recent_share(catalog.categories, products)),
        met / (category_met + met + 1),
        np.abs(prices - _log_prices(catalog, recent) @ weights),
        np.log1p(1000 * tally(products, *profile.neighbours)),
        np.sqrt(profile.likeness(products)),
        profile.affinity(products) - (factors.item_biases[products] if factors else 0),
        np.full(len(products), np.log1p(len(profile.products))),
    ]


def _log_prices(catalog: Products, products: np.ndarray) -> np.ndarray:
    """Of each product's first variant, and 0 where there is no price."""
    return np.log1p(np.fmax(catalog.numbers[PRICE][catalog.variant_starts[products]], 0))


def attended_history(profile: Profile) -> np.ndarray:
    """The products that NAM attends to: distinct, and newest first."""
    return np.array(list(dict.fromkeys(profile.recent[0].tolist()))[:HISTORY_LENGTH], np.int32)
