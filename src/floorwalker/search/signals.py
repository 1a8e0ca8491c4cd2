"""The signals that for-you recommendations blend, each over the whole catalog."""

from __future__ import annotations

import numpy as np

from floorwalker.data.ids import UNKNOWN
from floorwalker.search.index import Clause
from floorwalker.search.kernels import densely, top
from floorwalker.search.profile import Profile, log_scale

# Each signal, and its weight where a shop has too few events to learn one.
DEFAULT_BLEND = {
    "affinity": 0.5,  # MERR_SVD++
    "similar": 0.5,  # what others met along with the shopper's products
    "likeness": 4.0,  # text and attributes
    "untried": 3.0,  # likeness again, for a product with no events: it stands in for the first two
    "brand": 0.5,
    "category": 0.5,
    "met": 1.0,  # viewed or put in the cart, but not bought
    "users": 0.1,
    "week": 0.1,
}
PROFILE_TERMS = 24  # the most telling terms of a history, by which alike products are found


def signals(profile: Profile) -> np.ndarray:
    """Shape (DEFAULT_BLEND, products)."""
    catalog, popularity = profile.snapshot.products, profile.snapshot.learned.popularity
    everything = np.arange(len(catalog), dtype=np.int32)
    alike = np.sqrt(likeness(profile))
    found = np.empty((len(DEFAULT_BLEND), len(catalog)), np.float32)
    found[:] = [
        profile.affinity(everything),
        log_scale(densely(*profile.neighbours, len(catalog))),
        alike,
        alike * (popularity.users == 0),
        np.sqrt(profile.recent_share(catalog.brands, everything)),
        np.sqrt(profile.recent_share(catalog.categories, everything)),
        np.log1p(densely(profile.products, profile.likings, len(catalog))),
        popularity.feature("users"),
        popularity.feature("week"),
    ]
    return found


def likeness(profile: Profile) -> np.ndarray:
    """`Profile.likeness` for the whole catalog, measured where the index says that it may be above 0."""
    index, (terms, weights) = profile.snapshot.index, profile.descriptors
    distinct, places = np.unique(terms, return_inverse=True)
    telling = distinct[top(np.bincount(places, weights, len(distinct)), PROFILE_TERMS)]
    reached = index.score([Clause(term, 0, 0.0) for term in telling.tolist() if term != UNKNOWN], []).products
    return densely(reached, profile.likeness(reached), index.n_products)
