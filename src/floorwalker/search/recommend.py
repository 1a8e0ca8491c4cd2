"""Recommendations of each kind. Each can score any products, and knows which are likely to score best."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from floorwalker.data.errors import InputError
from floorwalker.data.filters import Filter
from floorwalker.data.history import STRENGTHS, History
from floorwalker.data.ids import UNKNOWN
from floorwalker.data.requests import RecommendRequest
from floorwalker.data.results import Hit, Results
from floorwalker.search.kernels import tally, top
from floorwalker.search.profile import Profile, likeness, recent_share
from floorwalker.search.selection import one_per_product, read_filters, sold_out
from floorwalker.search.signals import DEFAULT_BLEND, alike_products, distinct, everything, is_small, shortlist, signals
from floorwalker.search.snapshot import Snapshot
from floorwalker.search.view import Shopper, View

REBUY_HALF_LIFE = 90  # days
REASONS = {
    "affinity": "suits the shopper's taste",
    "similar": "chosen by shoppers who also chose",
    "likeness": "described like",
    "untried": "new, and described like",
    "brand": "of a brand that the shopper likes",
    "category": "of the same kind",
    "met": "looked at before",
    "users": "popular",
    "week": "popular this week",
    "together": "often ordered with",
    "bought": "bought before",
    "trending": "more popular this week than usual",
}


class Advice(NamedTuple):
    ranker: str
    names: list[str]  # keys of REASONS
    parts_of: Callable[[np.ndarray], np.ndarray]  # from products to the parts (names, products) of their scores
    profile: Profile  # what the advice starts from
    likely: np.ndarray  # the products that are tried first
    is_whole: bool = False  # no other product could be advised
    only_new: bool = False  # to the shopper
    only_related: bool = False  # with a score above 0


class Offered(NamedTuple):
    variants: np.ndarray
    parts: np.ndarray


def recommend(view: View, request: RecommendRequest) -> Results:
    snapshot, products, search_id = view.snapshot, view.snapshot.products, view.new_search_id()
    condition = read_filters(products, request.filters)
    profile = Profile(snapshot, view.shopper(request, search_id))
    item = UNKNOWN if request.item is None else products.product_named(request.item)

    advice = _advise(request, profile, item)
    fallback = advice is None
    advice = advice or _popular(profile, request.fill)
    offered = _offered(view, advice, advice.likely, item, condition)
    if len(offered.variants) < request.limit and not advice.is_whole and not is_small(snapshot):
        offered = _offered(view, advice, everything(snapshot), item, condition)

    scores = offered.parts.sum(axis=0)
    best = top(scores, request.limit)
    described = products.described(offered.variants[best])
    hits = [Hit(id_, score, fields) for (id_, fields), score in zip(described, scores[best].tolist(), strict=True)]
    if request.explain:
        for hit, place in zip(hits, best, strict=True):
            hit.explanation = _explain(advice, offered, place)
    return Results(
        hits=hits,
        total=len(scores),
        search_id=search_id,
        ranker=advice.ranker,
        fallback=fallback,
        snapshot=snapshot.name,
    )


def _offered(view: View, advice: Advice, listed: np.ndarray, item: int, condition: Filter | None) -> Offered:
    """Those of the `listed` products that may be recommended."""
    products = view.snapshot.products
    listed = listed[(listed != item) & (is_new_to(advice.profile, listed) if advice.only_new else True)]
    selection = view.rulebook.always.select(products, listed, condition)
    selection = one_per_product(products, selection.where(~sold_out(products, selection.variants)))
    parts = advice.parts_of(listed[selection.places])
    kept = parts.sum(axis=0) > 0 if advice.only_related else slice(None)
    return Offered(selection.variants[kept], parts[:, kept])


def _advise(request: RecommendRequest, profile: Profile, item: int) -> Advice | None:
    """None if too little is known of the shopper or the item."""
    kind = request.kind or ("for-you" if request.item is None else "similar")
    if (kind in ("similar", "bought-together")) != (request.item is not None):
        raise InputError(f"recommendations of the kind {kind!r} take {'no' if request.item else 'an'} item")
    match kind:
        case "for-you":
            return for_you(profile)
        case "similar":
            return None if item == UNKNOWN else _similar(_as_history(profile.snapshot, item))
        case "bought-together":
            return None if item == UNKNOWN else _bought_together(_as_history(profile.snapshot, item))
        case "buy-again":
            return _buy_again(profile)
        case "trending":
            return _leading(kind, "trending", profile.snapshot.learned.popularity.trending, profile)


def for_you(profile: Profile) -> Advice | None:
    if not len(profile.past.recent):
        return None

    def parts_of(products: np.ndarray) -> np.ndarray:
        return signals(profile, products) * profile.snapshot.blend[:, None]

    return Advice("blend", list(DEFAULT_BLEND), parts_of, profile, shortlist(profile), only_new=True)


def is_new_to(profile: Profile, products: np.ndarray) -> np.ndarray:
    """For each product, whether the shopper has neither bought nor rated it."""
    history = profile.shopper.history
    return tally(products, history.products, (history.strengths == STRENGTHS["purchase"]).astype(np.float32)) == 0


def _popular(profile: Profile, fill: bool) -> Advice:
    advice = _leading("popular", "users", profile.snapshot.learned.popularity.season, profile)
    return advice._replace(only_new=True) if fill else advice._replace(likely=advice.likely[:0], is_whole=True)


def _leading(ranker: str, name: str, measure: np.ndarray, profile: Profile) -> Advice:
    snapshot = profile.snapshot
    likely = everything(snapshot) if is_small(snapshot) else snapshot.learned.popularity.favourites
    return Advice(ranker, [name], lambda products: measure[products][None], profile, likely)


def _similar(source: Profile) -> Advice:
    """Cosines all, so that a best seller is not similar to everything."""
    snapshot, past, traits = source.snapshot, source.past, source.snapshot.traits

    def parts_of(products: np.ndarray) -> np.ndarray:
        along = tally(products, past.neighbours, past.neighbour_weights)
        return np.stack(
            [along, likeness(past, traits, products) / 2, recent_share(past, traits.categories, products) / 4]
        )

    likely = everything(snapshot) if is_small(snapshot) else distinct([past.neighbours, alike_products(source)])
    return Advice("similar", ["similar", "likeness", "category"], parts_of, source, likely, only_related=True)


def _bought_together(source: Profile) -> Advice | None:
    return _among("bought-together", "together", *source.snapshot.learned.together[source.past.products[0]], source)


def _buy_again(profile: Profile) -> Advice | None:
    """What the shopper bought often and lately, of the products that people do buy twice."""
    past, repeat_rates = profile.past, profile.snapshot.learned.popularity.feature("repeat_rate")
    habits = past.purchases * past.likings * (np.exp2(past.ages / -REBUY_HALF_LIFE) + np.float32(0.01))
    bought = past.products[habits > 0]
    return _among("buy-again", "bought", bought, habits[habits > 0] * repeat_rates[bought], profile)


def _among(ranker: str, name: str, listed: np.ndarray, weights: np.ndarray, profile: Profile) -> Advice | None:
    """Only the `listed` products, each scored by the sum of its `weights`."""
    if not len(listed):
        return None
    return Advice(ranker, [name], lambda some: tally(some, listed, weights)[None], profile, distinct([listed]), True)


def _as_history(snapshot: Snapshot, product: int) -> Profile:
    return Profile(snapshot, Shopper(UNKNOWN, History.of([(product, 1.0, np.nan, snapshot.now)]), snapshot.now))


def _explain(advice: Advice, offered: Offered, place: int) -> dict[str, Any]:
    """Each signal's part of the score, and the one that lifts this product furthest above the others."""
    parts, products = offered.parts[:, place], advice.profile.snapshot.products
    name = advice.names[np.argmax(np.where(parts != 0, parts - offered.parts.mean(axis=1), -np.inf))]
    explanation = {"reason": REASONS[name], "signals": dict(zip(advice.names, parts.tolist(), strict=True))}
    if name in ("similar", "likeness", "untried", "together"):
        explanation["item"] = products.ids[
            _source(advice.profile, name, products.product_of[offered.variants[[place]]])
        ]
    return explanation


def _source(profile: Profile, signal: str, wanted: np.ndarray) -> int:
    """The recent product that contributes most to a signal for one `wanted` product."""
    snapshot, past = profile.snapshot, profile.past
    alone = [_as_history(snapshot, source).past for source in past.recent]
    if signal in ("likeness", "untried"):
        strengths = [likeness(source, snapshot.traits, wanted)[0] for source in alone]
    else:
        strengths = [tally(wanted, source.neighbours, source.neighbour_weights)[0] for source in alone]
    return past.recent[np.argmax(strengths * past.recent_weights)]
