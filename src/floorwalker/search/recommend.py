"""Recommendations of each kind. Each scores the catalog, with -inf for what it must not show."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from floorwalker.data.errors import InputError
from floorwalker.data.history import STRENGTHS, History
from floorwalker.data.ids import UNKNOWN
from floorwalker.data.requests import RecommendRequest
from floorwalker.data.results import Hit, Results
from floorwalker.search.kernels import densely, top
from floorwalker.search.profile import Profile
from floorwalker.search.selection import one_per_product, read_filters, sold_out
from floorwalker.search.signals import DEFAULT_BLEND, likeness, signals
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
    parts: np.ndarray  # (names, products), which add up to the scores
    profile: Profile  # what the advice starts from
    allowed: np.ndarray | bool = True


def recommend(view: View, request: RecommendRequest) -> Results:
    snapshot, products, search_id = view.snapshot, view.snapshot.products, view.new_search_id()
    condition = read_filters(products, request.filters)
    profile = Profile(snapshot, view.shopper(request, search_id))
    item = UNKNOWN if request.item is None else products.product_named(request.item)

    advice = _advise(request, profile, item)
    fallback = advice is None
    advice = advice or _popular(profile)
    scores = np.where(advice.allowed & (request.fill or not fallback), advice.parts.sum(axis=0), -np.inf)
    if item != UNKNOWN:
        scores[item] = -np.inf

    listed = np.isfinite(scores).nonzero()[0].astype(np.int32)
    selection = view.rulebook.always.select(products, listed, condition)
    selection = one_per_product(products, selection.where(~sold_out(products, selection.variants)))
    best = selection.where(top(scores[listed[selection.places]], request.limit))
    hits = [
        Hit(products.ids[product], float(scores[product]), products.record(variant))
        for product, variant in zip(listed[best.places].tolist(), best.variants.tolist(), strict=True)
    ]
    if request.explain:
        for hit, product in zip(hits, listed[best.places], strict=True):
            hit.explanation = _explain(advice, product, listed)
    return Results(
        hits=hits,
        total=len(selection.places),
        search_id=search_id,
        ranker=advice.ranker,
        fallback=fallback,
        snapshot=snapshot.name,
    )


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
            return Advice(kind, ["trending"], profile.snapshot.learned.popularity.trending[None], profile)


def for_you(profile: Profile) -> Advice | None:
    if not len(profile.recent[0]):
        return None
    parts = signals(profile) * profile.snapshot.blend[:, None]
    return Advice("blend", list(DEFAULT_BLEND), parts, profile, is_new_to(profile))


def is_new_to(profile: Profile) -> np.ndarray:
    """For each product, whether the shopper has neither bought nor rated it."""
    is_new = np.ones(len(profile.snapshot.products), np.bool_)
    is_new[profile.products[profile.shopper.history.strengths == STRENGTHS["purchase"]]] = False
    return is_new


def _popular(profile: Profile) -> Advice:
    season = profile.snapshot.learned.popularity.feature("season")
    return Advice("popular", ["users"], season[None], profile, is_new_to(profile))


def _similar(source: Profile) -> Advice:
    """Cosines all, so that a best seller is not similar to everything."""
    catalog = source.snapshot.products
    same_kind = source.recent_share(catalog.categories, np.arange(len(catalog), dtype=np.int32))
    parts = np.stack([densely(*source.neighbours, len(catalog)), likeness(source) / 2, same_kind / 4])
    return Advice("similar", ["similar", "likeness", "category"], parts, source, parts.sum(axis=0) > 0)


def _bought_together(source: Profile) -> Advice | None:
    snapshot = source.snapshot
    cosines = densely(*snapshot.learned.together[source.products[0]], len(snapshot.products))
    return Advice("bought-together", ["together"], cosines[None], source, cosines > 0) if cosines.any() else None


def _buy_again(profile: Profile) -> Advice | None:
    """What the shopper bought often and lately, of the products that people do buy twice."""
    snapshot = profile.snapshot
    habit = densely(
        profile.products,
        profile.purchases * (profile.faded(REBUY_HALF_LIFE) + profile.likings / 100),
        len(snapshot.products),
    )
    scores = habit * snapshot.learned.popularity.feature("repeat_rate")
    return Advice("buy-again", ["bought"], scores[None], profile, habit > 0) if habit.any() else None


def _as_history(snapshot: Snapshot, product: int) -> Profile:
    return Profile(snapshot, Shopper(UNKNOWN, History.of([(product, 1.0, np.nan, snapshot.now)]), snapshot.now))


def _explain(advice: Advice, product: int, listed: np.ndarray) -> dict[str, Any]:
    """Each signal's part of the score, and the one that lifts this product furthest above the others."""
    parts = advice.parts[:, product]
    lifts = np.where(parts != 0, parts - advice.parts[:, listed].mean(axis=1), -np.inf)
    name = advice.names[np.argmax(lifts)]
    explanation = {"reason": REASONS[name], "signals": dict(zip(advice.names, parts.tolist(), strict=True))}
    if name in ("similar", "likeness", "untried", "together"):
        explanation["item"] = advice.profile.snapshot.products.ids[_source(advice.profile, name, product)]
    return explanation


def _source(profile: Profile, signal: str, product: int) -> int:
    """The recent product that contributes most to a signal."""
    alone, wanted = (
        [_as_history(profile.snapshot, source) for source in profile.recent[0]],
        np.array([product], np.int32),
    )
    if signal in ("likeness", "untried"):
        strengths = [source.likeness(wanted)[0] for source in alone]
    else:
        strengths = [source.neighbours[1][source.neighbours[0] == product].sum() for source in alone]
    return profile.recent[0][np.argmax(strengths * profile.recent[1])]
