"""What the shopper meant: the query with its typos mended, and the type of product that it asks for."""

from __future__ import annotations

from floorwalker.data.ids import UNKNOWN
from floorwalker.rose import RobustCache
from floorwalker.search.query import Query
from floorwalker.search.snapshot import Snapshot
from floorwalker.search.spelling import correct

LEAST_CONFIDENCE = 0.3  # below this, the query spans several types


def rewrite(typed: Query, cache: RobustCache) -> Query:
    """Leave a query alone if some product meets it. Otherwise try ROSE, then go word by word."""
    if not typed.n_words or typed.is_met():
        return typed
    if match := cache.lookup(typed.text):
        cached, unknown = Query(typed.index, match.query), typed.unknown()
        if cached.key == typed.key:
            return typed  # these very words serve shoppers well, whatever the catalog calls the product
        known = {word.term for place, word in enumerate(typed.words) if word.term and place not in unknown}
        if unknown and known.issubset(cached.terms):
            return cached
    return correct(typed)


def product_type(snapshot: Snapshot, query: Query) -> tuple[int, float]:
    """A number in `Products.type_names`, or UNKNOWN, and the confidence in it."""
    guess = snapshot.learned.types.predict(query.key) if query.key else None
    if guess is None or guess.confidence < LEAST_CONFIDENCE:
        return UNKNOWN, 0.0
    return snapshot.products.type_names.number(guess.type), guess.confidence
