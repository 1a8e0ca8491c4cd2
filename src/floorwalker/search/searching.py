"""The search path: understand, retrieve, filter, rank, apply rules, make the page."""

from typing import NamedTuple

import numpy as np

from floorwalker.data.filters import Filter
from floorwalker.data.ids import UNKNOWN
from floorwalker.data.requests import RerankRequest, SearchRequest, UnderstandRequest
from floorwalker.data.results import Hit, Results, Understanding
from floorwalker.search.explain import explain
from floorwalker.search.facets import count_facets, numeric_ranges
from floorwalker.search.highlight import Highlighter
from floorwalker.search.kernels import top
from floorwalker.search.profile import Profile
from floorwalker.search.rank import RANKED, Ranking, rank
from floorwalker.search.relevance import BURIED, PARTIAL, Candidates, with_stock
from floorwalker.search.retrieve import CONSIDERED_LOOSER, Matches, retrieve
from floorwalker.search.rulebook import Wishes
from floorwalker.search.rules import NEWCOMER_SEAT, lifts, seat_newcomer, seat_pinned, with_pinned
from floorwalker.search.selection import (
    Selection,
    holds,
    one_per_product,
    read_filters,
    sold_out,
    sort_costs,
)
from floorwalker.search.view import View
from floorwalker.text import normalise

RANKED_LOOSER = 30  # how many looser matches NAM chooses among to fill a page
WIDENING = 8


class Offers(NamedTuple):
    """Candidates that may be shown, each with the variant to show."""

    candidates: Candidates
    variants: np.ndarray

    def take(self, places: np.ndarray) -> Offers:
        return Offers(self.candidates.take(places), self.variants[places])

    def extend(self, more: Offers) -> Offers:
        return Offers(self.candidates.extend(more.candidates), np.concatenate([self.variants, more.variants]))


def search(view: View, request: SearchRequest) -> Results:
    products, end = view.snapshot.products, request.offset + request.limit
    condition = read_filters(products, request.filters)
    matches = retrieve(view, request.query, request.rewrite, request.prefix, request.product_type)
    wishes = view.rulebook.wishes(request.query, matches.query.key, matches.type_name)
    candidates = matches.matching if request.sort else with_pinned(matches, wishes)
    selection = wishes.select(products, candidates.products, condition)
    offers = _offers(matches, candidates, selection, wishes, request.sort)

    search_id = view.search_id_for(request) if request.limit else view.new_search_id()
    found = _results(matches, request.query, len(offers.variants), search_id, wishes)
    if request.facets:
        found.facets = count_facets(products, selection, request.facets, request.facet_query, request.facet_limit)
        found.ranges = numeric_ranges(products, selection, request.facets)
    if not request.limit:
        return found

    profile = Profile(view.snapshot, view.shopper(request, search_id))
    if request.sort:
        ranking = _sorted(matches, offers, request.sort, end)
    elif request.fill and not request.offset and found.total < request.limit:
        offers = offers.extend(_looser(matches, condition, wishes, request.limit, profile.is_empty))
        ranking = _ranked(matches, offers, profile, wishes, end, min(found.total + RANKED_LOOSER, RANKED))
    else:
        ranking = _ranked(matches, offers, profile, wishes, end, RANKED)
    found.hits = _hits(
        matches, offers, ranking, slice(request.offset, end), (profile, wishes) if request.explain else None
    )
    found.ranker, found.fallback = ranking.ranker, ranking.failed
    if request.highlight:
        highlighter = Highlighter(matches.query)
        for hit in found.hits:
            hit.highlights = highlighter.highlights(hit.fields)
    return found


def rerank(view: View, request: RerankRequest) -> Results:
    """Order another engine's candidates. Hidden products are left out, and unknown ones go last."""
    products, search_id = view.snapshot.products, view.new_search_id()
    profile = Profile(view.snapshot, view.shopper(request, search_id))
    matches = retrieve(view, request.query)
    wishes = view.rulebook.wishes(request.query, matches.query.key, matches.type_name)
    numbers = {name: products.product_named(name) for name in request.items}
    known = np.array([number for number in dict.fromkeys(numbers.values()) if number != UNKNOWN], np.int32)
    offers = _offers(matches, matches.as_matches(known), wishes.select(products, known, None), wishes)
    ranking = _ranked(matches, offers, profile, wishes, len(known), len(known))
    hits = _hits(matches, offers, ranking, slice(None), (profile, wishes) if request.explain else None)
    least = hits[-1].score if hits else 0.0
    hits += [Hit(name, least, {}) for name, number in numbers.items() if number == UNKNOWN]
    found = _results(matches, request.query, len(hits), search_id, wishes)
    found.hits, found.ranker, found.fallback = hits, ranking.ranker, ranking.failed
    return found


def understand(view: View, request: UnderstandRequest) -> Understanding:
    matches = retrieve(view, request.query)
    return Understanding(request.query, _rewritten(matches, request.query), matches.type_name, matches.confidence)


def _offers(
    matches: Matches, candidates: Candidates, selection: Selection, wishes: Wishes, sort: str | None = None
) -> Offers:
    """Choose each product's variant, and put buried and sold-out products after the others."""
    products = matches.snapshot.products
    if products.has_variants:
        costs = sort_costs(products, sort, selection.variants) if sort else np.zeros(len(selection.variants))
        for preference in () if sort else matches.preferences:
            costs -= holds(products, preference, selection.variants)
        if wishes.pinned and not sort:
            costs -= wishes.pinned.covers(products, selection.variants) & ~sold_out(products, selection.variants)
        selection = one_per_product(products, selection, costs)
    if len(selection.places) < len(candidates.products):
        candidates = candidates.take(selection.places)
    tiers = with_stock(candidates.tiers, selection.variants, products.in_stock)
    if wishes.buried:
        tiers += BURIED * wishes.buried.covers(products, selection.variants)
    return Offers(candidates.in_tiers(tiers), selection.variants)


def _looser(matches: Matches, condition: Filter | None, wishes: Wishes, enough: int, is_stranger: bool) -> Offers:
    """What may fill a short first page. The best few will do, unless too few of them pass the filters in stock."""

    def offered(candidates: Candidates) -> Offers:
        if wishes.seats:
            candidates = candidates.take(np.flatnonzero(~np.isin(candidates.products, list(wishes.seats))))
        selection = wishes.select(matches.snapshot.products, candidates.products, condition)
        return _offers(matches, candidates, selection, wishes)

    asked = RANKED_LOOSER if is_stranger and not wishes.boosts else CONSIDERED_LOOSER
    while True:
        offers = offered(looser := matches.looser(asked))
        if len(looser.products) < asked or np.count_nonzero(offers.candidates.tiers == PARTIAL) >= enough:
            return offers
        asked *= WIDENING


def _sorted(matches: Matches, offers: Offers, sort: str, depth: int) -> Ranking:
    places = top(-sort_costs(matches.snapshot.products, sort, offers.variants), depth)
    return Ranking(places, offers.candidates.relevance[places], "sort")


def _ranked(matches: Matches, offers: Offers, profile: Profile, wishes: Wishes, depth: int, ranked: int) -> Ranking:
    products, depth = matches.snapshot.products, max(depth, NEWCOMER_SEAT + 1) + len(wishes.seats)
    ranking = rank(matches, offers.candidates, profile, depth, ranked, lifts(products, offers.variants, wishes))
    return seat_pinned(products, *offers, seat_newcomer(matches, offers.candidates, ranking), wishes)


def _hits(
    matches: Matches, offers: Offers, ranking: Ranking, page: slice, explaining: tuple[Profile, Wishes] | None
) -> list[Hit]:
    places = ranking.places[page]
    scores, tiers, partial = ranking.scores[page].tolist(), offers.candidates.tiers[places].tolist(), int(PARTIAL)
    described = matches.snapshot.products.described(offers.variants[places])
    hits = [
        Hit(id_, score, fields, tier >= partial)
        for (id_, fields), score, tier in zip(described, scores, tiers, strict=True)
    ]
    if ranking.pinned:
        for hit, place in zip(hits, places.tolist(), strict=True):
            hit.pinned = place in ranking.pinned
    if explaining:
        for hit, explanation in zip(
            hits, explain(matches, *offers.take(places), ranking.ranker, *explaining), strict=True
        ):
            hit.explanation = explanation
    return hits


def _results(matches: Matches, typed: str, total: int, search_id: str, wishes: Wishes) -> Results:
    """With no hits yet."""
    return Results(
        hits=[],
        total=total,
        redirect=wishes.redirect,
        rewritten=_rewritten(matches, typed),
        product_type=matches.type_name,
        search_id=search_id,
        ranker="none",
        snapshot=matches.snapshot.name,
    )


def _rewritten(matches: Matches, typed: str) -> str | None:
    return None if matches.query.text == normalise(typed) else matches.query.text
