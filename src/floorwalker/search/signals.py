"""The signals that for-you recommendations blend, and the products for which they may be strong."""

import numpy as np

from floorwalker.data.ids import UNKNOWN
from floorwalker.search.kernels import foremost, tally, top
from floorwalker.search.profile import Profile, descriptors, leaning, likeness, recent_share, similarity
from floorwalker.search.scoring import ALL, TYPED
from floorwalker.search.snapshot import Snapshot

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
SMALL_CATALOG = 20_000  # products, all of which are scored
SHORTLISTED = 1000  # of a larger one, for each signal
PROFILE_TERMS = 24  # the most telling terms of a history, by which alike products are found
PROFILE_POSTINGS = 100_000  # and how much is read for them


def signals(profile: Profile, products: np.ndarray) -> np.ndarray:
    """Shape (DEFAULT_BLEND, products)."""
    past, traits, learned = profile.past, profile.snapshot.traits, profile.snapshot.learned
    alike = np.sqrt(likeness(past, traits, products))
    rows = learned.factor_rows[products]
    biases = learned.factors.item_biases[rows] * (rows != UNKNOWN) if learned.factors else 0
    found = [
        leaning(past, traits, products) + biases,
        similarity(past, products),
        alike,
        alike * (learned.popularity.users[products] == 0),
        np.sqrt(recent_share(past, traits.brands, products)),
        np.sqrt(recent_share(past, traits.categories, products)),
        np.log1p(tally(products, past.products, past.likings)),
        learned.popularity.feature("users")[products],
        learned.popularity.feature("week")[products],
    ]
    return np.array(found, np.float32)


def shortlist(profile: Profile) -> np.ndarray:
    """The products that lead by any of the signals."""
    snapshot, past = profile.snapshot, profile.past
    if is_small(snapshot):
        return everything(snapshot)
    leaders = [past.products, past.neighbours, alike_products(profile), snapshot.learned.popularity.favourites]
    if factors := snapshot.learned.factors:
        leaders.append(snapshot.learned.factor_products[foremost(factors.scores(past.taste), SHORTLISTED)])
    return distinct(leaders)


def alike_products(profile: Profile) -> np.ndarray:
    """Those that best match the most telling terms of the recent products, taken as a query."""
    index, (terms, weights) = profile.snapshot.index, descriptors(profile.past, profile.snapshot.traits)
    terms, places = np.unique(terms, return_inverse=True)
    telling = [term for term in terms[top(np.bincount(places, weights), PROFILE_TERMS)].tolist() if term != UNKNOWN]
    read = np.cumsum([0, *map(index.count, telling)])
    scored = index.score([(term, 1 << n, TYPED) for n, term in enumerate(telling) if read[n] < PROFILE_POSTINGS], ALL)
    return scored.products[foremost(scored.scores, SHORTLISTED)]


def is_small(snapshot: Snapshot) -> bool:
    return len(snapshot.products) <= SMALL_CATALOG


def everything(snapshot: Snapshot) -> np.ndarray:
    return np.arange(len(snapshot.products), dtype=np.int32)


def distinct(lists: list[np.ndarray]) -> np.ndarray:
    """In rising order. Sorting is several times quicker than `np.unique`, which hashes."""
    products = np.sort(np.concatenate(lists))
    return products[np.diff(products, prepend=UNKNOWN) != 0]
