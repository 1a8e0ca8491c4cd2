"""The search path: understand, retrieve, filter, rank, apply rules, make the page."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from floorwalker.data.filters import Filter
from floorwalker.data.ids import UNKNOWN
from floorwalker.data.requests import RerankRequest, SearchRequest, UnderstandRequest
from floorwalker.data.results import Hit, Results, Understanding
from floorwalker.search.explain import explain
from floorwalker.search.highlight import highlights
from floorwalker.search.kernels import top
from floorwalker.search.profile import Profile
from floorwalker.search.rank import Ranking, rank
from floorwalker.search.retrieve import Candidates, Matches, Tier, retrieve
from floorwalker.search.rules import seat_newcomer
from floorwalker.search.selection import (
    Selection,
    count_facets,
    holds,
    one_per_product,
    read_filters,
    select,
    sold_out,
    sort_costs,
)
from floorwalker.search.view import View
from floorwalker.text import normalise

RANKED_LOOSER = 30  # how many looser matches NAM chooses among to fill a page


class Offers(NamedTuple):
    """Candidates that may be shown, each with the variant to show."""

    candidates: Candidates
    variants: np.ndarray

    def take(self, places: np.ndarray) -> Offers:
        return Offers(self.candidates.take(places), self.variants[places])


def search(view: View, request: SearchRequest) -> Results:
    products, end = view.snapshot.products, request.offset + request.limit
    condition = read_filters(products, request.filters)
    search_id = view.search_id_for(request)
    profile = Profile(view.snapshot, view.shopper(request, search_id))

    matches = retrieve(view, request.query, request.rewrite, request.prefix)
    selection = select(products, matches.matching.products, condition)
    offers = _offers(matches, matches.matching, selection, request.sort)
    if request.sort:
        ranking = _sorted(matches, offers, request.sort, end)
    else:
        ranking = seat_newcomer(matches, offers.candidates, rank(matches, offers.candidates, profile, end))
    hits = _hits(matches, offers, ranking, slice(request.offset, end), profile, request.explain)

    if len(hits) < request.limit and not request.offset and not request.sort:
        filling, ranker = _fill(matches, condition, profile, request.limit - len(hits), request.explain)
        ranking = ranking if hits else ranking._replace(ranker=ranker)
        hits += filling
    if request.highlight:
        for hit in hits:
            hit.highlights = highlights(matches.query, hit.fields)
    facets = count_facets(products, selection, request.facets)
    return _results(matches, request.query, hits, len(offers.variants), search_id, ranking.ranker, facets)


def rerank(view: View, request: RerankRequest) -> Results:
    """Order another engine's candidates. Hidden products are left out, and unknown ones go last."""
    products, search_id = view.snapshot.products, view.new_search_id()
    profile = Profile(view.snapshot, view.shopper(request, search_id))
    matches = retrieve(view, request.query)
    numbers = {name: products.product_named(name) for name in request.items}
    known = np.array([number for number in dict.fromkeys(numbers.values()) if number != UNKNOWN], np.int32)
    # The other engine has judged that they all match, perhaps by meaning rather than by words.
    candidates = matches.among(known)._replace(tiers=np.full(len(known), Tier.MATCH, np.int8))
    offers = _offers(matches, candidates, select(products, known, None), None)
    ranking = rank(matches, offers.candidates, profile, len(known), ranked=len(known))
    hits = _hits(matches, offers, ranking, slice(None), profile, request.explain)
    least = hits[-1].score if hits else 0.0
    hits += [Hit(name, least, {}) for name, number in numbers.items() if number == UNKNOWN]
    return _results(matches, request.query, hits, len(hits), search_id, ranking.ranker, {})


def understand(view: View, request: UnderstandRequest) -> Understanding:
    matches = retrieve(view, request.query)
    return Understanding(request.query, _rewritten(matches, request.query), matches.type_name, matches.confidence)


def _offers(matches: Matches, candidates: Candidates, selection: Selection, sort: str | None) -> Offers:
    """Choose each product's variant, and put sold-out products after those in stock."""
    products = matches.snapshot.products
    if products.has_variants:
        costs = sort_costs(products, sort, selection.variants) if sort else np.zeros(len(selection.variants))
        for preference in () if sort else matches.preferences:
            costs -= holds(products, preference, selection.variants)
        selection = one_per_product(products, selection, costs)
    if len(selection.places) < len(candidates.products):
        candidates = candidates.take(selection.places)
    tiers = candidates.tiers + sold_out(products, selection.variants)
    return Offers(candidates._replace(tiers=tiers), selection.variants)


def _sorted(matches: Matches, offers: Offers, sort: str, depth: int) -> Ranking:
    places = top(-sort_costs(matches.snapshot.products, sort, offers.variants), depth)
    return Ranking(places, offers.candidates.relevance[places], "sort")


def _fill(matches: Matches, condition: Filter | None, profile: Profile, room: int, why: bool) -> tuple[list[Hit], str]:
    """Looser matches for the rest of a short first page, and what ordered them."""
    selection = select(matches.snapshot.products, matches.looser.products, condition)
    offers = _offers(matches, matches.looser, selection, None)
    ranking = rank(matches, offers.candidates, profile, room, RANKED_LOOSER)
    return _hits(matches, offers, ranking, slice(room), profile, why), ranking.ranker


def _hits(matches: Matches, offers: Offers, ranking: Ranking, page: slice, profile: Profile, why: bool) -> list[Hit]:
    products, shown = matches.snapshot.products, offers.take(ranking.places[page])
    columns = (
        shown.candidates.products,
        ranking.scores[page],
        shown.variants,
        shown.candidates.tiers >= Tier.PARTIAL,
    )
    hits = [
        Hit(products.ids[product], score, products.record(variant), partial)
        for product, score, variant, partial in zip(*(column.tolist() for column in columns), strict=True)
    ]
    if why:
        for hit, explanation in zip(hits, explain(matches, shown.candidates, profile, ranking.ranker), strict=True):
            hit.explanation = explanation
    return hits


def _results(
    matches: Matches, typed: str, hits: list[Hit], total: int, search_id: str, ranker: str, facets: dict
) -> Results:
    return Results(
        hits=hits,
        total=total,
        facets=facets,
        rewritten=_rewritten(matches, typed),
        product_type=matches.type_name,
        search_id=search_id,
        ranker=ranker,
        snapshot=matches.snapshot.name,
    )


def _rewritten(matches: Matches, typed: str) -> str | None:
    return None if matches.query.text == normalise(typed) else matches.query.text
