"""What the shopper meant: the query with its typos mended, and the type of product that it asks for."""

from rapidfuzz.distance import OSA

from floorwalker.data.ids import UNKNOWN
from floorwalker.rose import RobustCache
from floorwalker.search.query import Query
from floorwalker.search.snapshot import Snapshot
from floorwalker.search.spelling import correct
from floorwalker.text import Role

LEAST_CONFIDENCE = 0.3  # below this, the query spans several types


def rewrite(typed: Query, cache: RobustCache) -> Query:
    """Leave a query alone if it is in the catalog's words. Otherwise ask ROSE, then go word by word."""
    if not typed.n_words or typed.is_in_catalog():
        return typed
    whole = _nearest(typed, cache)
    if whole and whole.key == typed.key:
        return typed  # these very words serve shoppers well, whatever the catalog calls the product
    if whole and OSA.distance(whole.text, typed.text) <= 1:
        return whole
    by_word = correct(typed, cache)
    is_nearer = whole and OSA.distance(whole.text, typed.text) <= OSA.distance(by_word.text, typed.text)
    return whole if whole and (is_nearer or by_word.has_unknown()) else by_word


def _nearest(typed: Query, cache: RobustCache) -> Query | None:
    """The cached query that this one is a spelling of, if it keeps every word that the catalog has."""
    if not (match := cache.lookup(typed.text)):
        return None
    cached, doubtful = Query(typed.index, match.query), typed.spelt()
    kept = "".join(word.text for word in cached.words)
    words = [(place, word) for place, word in enumerate(typed.words) if word.role is Role.WORD]
    real = (word for place, word in words if place not in doubtful or typed.entries[place].is_known)
    return cached if all(word.term in cached.terms or word.text in kept for word in real) else None


def product_type(snapshot: Snapshot, query: Query) -> tuple[int, float]:
    """A number in `Products.type_names`, or UNKNOWN, and the confidence in it."""
    guess = snapshot.learned.types.predict(query.key) if query.key and len(snapshot.products.type_names) else None
    if guess is None or guess.confidence < LEAST_CONFIDENCE:
        return UNKNOWN, 0.0
    return snapshot.products.type_names.number(guess.type), guess.confidence
