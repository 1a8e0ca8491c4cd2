"""The models of the Recommend widgets, as our kinds of recommendation."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from floorwalker.data.errors import InputError
from floorwalker.data.filters import category_level
from floorwalker.data.requests import Kind, RecommendRequest, SearchRequest, checked
from floorwalker.data.results import Hit, Results
from floorwalker.server.algolia.filters import Condition, all_of, facet_named, has_value
from floorwalker.server.algolia.hits import Presenter
from floorwalker.server.algolia.parameters import Parameters, read_parameters
from floorwalker.server.algolia.searches import page_of

Answer = Callable[[RecommendRequest | SearchRequest], Results]

KINDS: dict[str, Kind] = {
    "bought-together": "bought-together",
    "related-products": "similar",
    "looking-similar": "similar",
    "recommended-for-you": "for-you",
    "trending-items": "trending",
    "trending-facets": "trending",
}
DEFAULT_LIMIT = 30
TRENDING_PRODUCTS = 100  # whose values make the trending facets


class Recommendation(msgspec.Struct, rename="camel", kw_only=True):
    index_name: str
    model: str
    item: str | int | None = msgspec.field(name="objectID", default=None)
    max_recommendations: Annotated[int, Meta(ge=0, le=100)] | None = None  # 0 also stands for the default
    threshold: float | None = None
    facet_name: str | None = None
    facet_value: str | None = None
    query_parameters: dict[str, Any] | None = None
    fallback_parameters: dict[str, Any] | None = None


def recommend(answer: Answer, asked: Recommendation) -> dict[str, Any]:
    if asked.model not in KINDS:
        raise InputError(f"model: {asked.model!r:.60} is not one of {', '.join(KINDS)}")
    if asked.threshold:
        raise InputError("threshold: only 0 is supported, since our scores are not percentages")
    limit = asked.max_recommendations or DEFAULT_LIMIT
    parameters = read_parameters(asked.query_parameters or {}, indexName=asked.index_name)
    if parameters.query:
        raise InputError("queryParameters: recommendations take filters, but no query")
    parameters.hits_per_page = limit
    if asked.model == "trending-facets":
        values = _trending_values(answer, asked.facet_name, parameters)[:limit]
        return page_of(parameters, values, len(values))

    kind, item = KINDS[asked.model], None if asked.item is None else str(asked.item)
    conditions = [parameters.condition, _within(asked)]
    found = answer(_request(parameters, kind, conditions, limit, item=item, fill=kind == "for-you"))
    if not found.hits and asked.fallback_parameters is not None:
        fallback = read_parameters(asked.fallback_parameters, indexName=asked.index_name)
        conditions += [fallback.condition, {"not": has_value("objectID", item)} if item else {}]
        found = answer(_request(parameters, "trending", conditions, limit))
    hits = list(map(Presenter(parameters, "").hit, found.hits))
    return page_of(parameters, hits, len(hits)) | ({"queryID": found.search_id} if parameters.analytics else {})


def _request(asked: Parameters, kind: Kind, conditions: list[Condition], limit: int, **more: Any) -> RecommendRequest:
    filters = all_of(conditions) or None
    return checked(RecommendRequest, kind=kind, filters=filters, limit=limit, **asked.shopper | more)


def _within(asked: Recommendation) -> Condition:
    if bool(asked.facet_name) != bool(asked.facet_value):
        raise InputError("facetName and facetValue go together")
    return has_value(asked.facet_name, asked.facet_value) if asked.facet_name and asked.facet_value else {}


def _trending_values(answer: Answer, attribute: str | None, asked: Parameters) -> list[dict[str, Any]]:
    """The values of the products that are trending most, each weighed by its place among them."""
    if not attribute:
        raise InputError("trending-facets needs a facetName")
    facet = facet_named(attribute)
    answer(checked(SearchRequest, facets=[facet], facet_limit=1, limit=0))  # refuses what is no facet
    found = answer(_request(asked, "trending", [asked.condition], TRENDING_PRODUCTS, log=False))
    weights: Counter[str] = Counter()
    for place, hit in enumerate(found.hits):
        weights.update(dict.fromkeys(_values(hit, facet), TRENDING_PRODUCTS - place))
    most = max(weights.values(), default=1)
    return [
        {"facetName": attribute, "facetValue": value, "_score": 100 * weight / most}
        for value, weight in weights.most_common()
    ]


def _values(hit: Hit, facet: str) -> list[str]:
    if (level := category_level(facet)) is not None:
        path = hit.fields["category"].split(" > ") if "category" in hit.fields else []
        return [" > ".join(path[: level + 1])] if len(path) > level else []
    values = hit.fields.get(facet, [])
    return [str(value) for value in (values if isinstance(values, list) else [values])]
