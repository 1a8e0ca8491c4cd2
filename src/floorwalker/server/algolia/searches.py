"""Searches for products and for facet values: each becomes one of our requests, and its results an answer."""

import re
from typing import Any

from floorwalker.data.errors import InputError
from floorwalker.data.filters import Columns
from floorwalker.data.requests import SearchRequest, checked
from floorwalker.data.results import Results
from floorwalker.server.algolia.filters import facet_named
from floorwalker.server.algolia.hits import Presenter
from floorwalker.server.algolia.parameters import Parameters, listed
from floorwalker.server.storefront import MAX_DEPTH
from floorwalker.text.prefixes import Beginnings

ALL_VALUES = 1000
LEVELS = [f"category.lvl{level}" for level in range(4)]  # those that `*` stands for
_SORTED = re.compile(r"(.*)_(asc|desc)")


def request_of(asked: Parameters, columns: Columns) -> SearchRequest:
    offset, limit = _window(asked)
    is_facet_search = asked.type == "facet"
    return checked(
        SearchRequest,
        query=asked.query,
        prefix=asked.query_type != "prefixNone" and not asked.query[-1:].isspace(),
        rewrite=asked.typo_tolerance not in (False, "false"),
        filters=asked.condition or None,
        facets=list(dict.fromkeys(map(facet_named, _facets(asked, columns)))),
        facet_query=asked.facet_query if is_facet_search else None,
        facet_limit=ALL_VALUES if asked.sort_facet_values_by == "alpha" else max(1, _most_values(asked)),
        sort=_sort(asked.index_name, columns),
        offset=offset,
        limit=limit,
        highlight=True,
        fill=False,  # a stock page would show looser matches as though its counts included them
        **asked.shopper,
    )


def answer_of(asked: Parameters, columns: Columns, found: Results) -> dict[str, Any]:
    facets = {name: _in_order(asked, found.facets[facet_named(name)]) for name in _facets(asked, columns)}
    if asked.type == "facet":
        return _facet_hits(asked, *facets.values())
    offset, limit = _window(asked)
    hits = list(map(Presenter(asked, found.rewritten or asked.query).hit, found.hits)) if limit else []
    answer = page_of(asked, hits, found.total)
    answer["parsedQuery"] = found.rewritten or asked.query
    answer["renderingContent"] = {"facetOrdering": {"facets": {"order": _facet_order(columns)}}}
    if found.redirect:
        answer["renderingContent"]["redirect"] = {"url": found.redirect}
    if limit and asked.analytics:
        answer["queryID"] = found.search_id
    if asked.offset is not None:
        answer |= {"offset": offset, "length": limit}
    if facets:
        answer["facets"] = {name: counts for name, counts in facets.items() if counts}
        answer["facets_stats"] = {name: {"min": low, "max": high} for name, (low, high) in found.ranges.items()}
    return answer


def page_of(asked: Parameters, hits: list[dict[str, Any]], total: int) -> dict[str, Any]:
    size = asked.hits_per_page
    return {
        "hits": hits,
        "nbHits": total,
        "page": asked.page,
        "nbPages": min(-(-total // size), MAX_DEPTH // size) if size else 0,
        "hitsPerPage": size,
        "exhaustiveNbHits": True,
        "exhaustiveFacetsCount": True,
        "exhaustive": {"nbHits": True, "facetsCount": True},
        "query": asked.query,
        "params": "",
        "index": asked.index_name,
    }


def _window(asked: Parameters) -> tuple[int, int]:
    """The offset and the limit."""
    if asked.type == "facet":
        return 0, 0
    if asked.offset is None:
        return asked.page * asked.hits_per_page, asked.hits_per_page
    return asked.offset, asked.hits_per_page if asked.length is None else asked.length


def _sort(index_name: str, columns: Columns) -> str | None:
    """Algolia sorts by switching to a copy of the index, so the order is in its name: `products_price_asc`."""
    if not (found := _SORTED.fullmatch(index_name)):
        return None
    if named := [column for column in columns.numeric if f"_{found[1]}".endswith(f"_{column}")]:
        return f"{max(named, key=len)}:{found[2]}"
    raise InputError(
        f"The index {index_name!r:.80} sorts by no public numeric column. They are: {', '.join(columns.numeric)}"
    )


def _facets(asked: Parameters, columns: Columns) -> list[str]:
    if asked.type == "facet":
        if not asked.facet:
            raise InputError("A search for facet values needs a facet")
        return [asked.facet]
    names = listed(asked.facets)
    if "*" in names:
        return [*columns.text, *columns.numeric, *LEVELS, *(name for name in names if name != "*")]
    return names


def _facet_order(columns: Columns) -> list[str]:
    """What `dynamicWidgets` shows. It knows a hierarchical menu by its first attribute."""
    return [LEVELS[0] if name == "category" else name for name in [*columns.text, *columns.numeric]]


def _most_values(asked: Parameters) -> int:
    return asked.max_facet_hits if asked.type == "facet" else asked.max_values_per_facet


def _in_order(asked: Parameters, counts: dict[str, int]) -> dict[str, int]:
    if asked.sort_facet_values_by == "count":
        return counts
    return dict(sorted(counts.items(), key=lambda value: value[0].casefold())[: _most_values(asked)])


def _facet_hits(asked: Parameters, counts: dict[str, int]) -> dict[str, Any]:
    presenter, typed = Presenter(asked, asked.facet_query), Beginnings(asked.facet_query)
    hits = [
        {"value": value, "highlighted": presenter.marked(value, typed.spans(value)), "count": count}
        for value, count in counts.items()
    ]
    return {"facetHits": hits, "exhaustiveFacetsCount": True}
