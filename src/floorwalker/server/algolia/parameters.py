"""A search's parameters, in either of the clients' encodings."""

import re
from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

import msgspec
from msgspec import Meta

from floorwalker.data.errors import InputError
from floorwalker.data.requests import checked
from floorwalker.server.algolia import filters
from floorwalker.server.algolia.filters import Condition, Groups

Count = Annotated[int, Meta(ge=0, le=1000)]
Mark = Annotated[str, Meta(max_length=100)]
Names = Annotated[str, Meta(max_length=5000)] | Annotated[list[str], Meta(max_length=100)]

# To ignore these would show what the caller meant to leave out. Other parameters that we lack are passed over.
_NARROWING_VALUES = {
    "advancedSyntax": True,
    "ignorePlurals": False,
    "removeWordsIfNoResults": "none",
    "synonyms": False,
}
_NARROWING_NAMES = re.compile(
    r"[Ff]ilter|Refinements|^(aroundLatLng|inside|restrict(?!Highlight)|similarQuery|disableTypo)"
)
_ONLY_RANKS = {"optionalFilters", "sumOrFiltersScores", "reRankingApplyFilter"}


class Parameters(msgspec.Struct, rename="camel", kw_only=True):
    index_name: Annotated[str, Meta(max_length=256)]
    type: Literal["default", "facet"] = "default"
    query: str = ""
    query_type: Literal["prefixLast", "prefixAll", "prefixNone"] = "prefixLast"
    typo_tolerance: bool | str = True

    filters: str = ""
    facet_filters: Groups = ""
    numeric_filters: Groups = ""
    tag_filters: Groups = ""

    facets: Names = ""
    max_values_per_facet: Count = 100
    sort_facet_values_by: Literal["count", "alpha"] = "count"
    facet: str | None = None
    facet_query: str = ""
    max_facet_hits: Annotated[int, Meta(ge=1, le=100)] = 10

    page: Annotated[int, Meta(ge=0)] = 0
    hits_per_page: Count = 20
    offset: Annotated[int, Meta(ge=0)] | None = None
    length: Count | None = None

    attributes_to_retrieve: Names = "*"
    attributes_to_highlight: Names | None = None
    attributes_to_snippet: Names = "description:20"
    highlight_pre_tag: Mark = "<em>"
    highlight_post_tag: Mark = "</em>"
    snippet_ellipsis_text: Mark = "…"

    user_token: str | int = ""
    analytics: bool = True
    enable_personalization: bool = True

    @property
    def condition(self) -> Condition:
        return filters.all_of(
            [
                filters.filter_string(self.filters),
                filters.facet_filters(self.facet_filters),
                filters.numeric_filters(self.numeric_filters),
                filters.tag_filters(self.tag_filters),
            ]
        )

    @property
    def shopper(self) -> dict[str, Any]:
        """Anyone can send any token, so it names a visitor. A customer is known by the key."""
        return {
            "visitor": str(self.user_token) or None,
            "personalize": self.enable_personalization,
            "log": self.analytics,
        }


_FIELDS = msgspec.structs.fields(Parameters)
_KNOWN = {field.encode_name for field in _FIELDS}
_TEXTS = {"query", "filters", "facetQuery", "userToken", "highlightPreTag", "highlightPostTag", "snippetEllipsisText"}


def read_parameters(request: dict[str, Any], **from_path: str) -> Parameters:
    """They lie flat in the request, or in `params` as an object or as a query string with JSON inside."""
    nested = request.get("params") or {}
    if isinstance(nested, str):
        nested = {name: _decoded(name, text) for name, text in parse_qsl(nested, keep_blank_values=True)}
    if not isinstance(nested, dict):
        raise InputError("params: expected a query string or an object")
    given = {name: value for name, value in (nested | request | from_path).items() if value is not None}
    for name in given.keys() - _KNOWN - _ONLY_RANKS:
        if given[name] == _NARROWING_VALUES.get(name) or (given[name] and _NARROWING_NAMES.search(name)):
            raise InputError(f"{name!r:.60} is not supported, and to ignore it would show what it leaves out")
    return checked(Parameters, **{name: given[name] for name in given.keys() & _KNOWN})


def listed(names: str | list[str]) -> list[str]:
    """A list may come as one text, with commas."""
    return [name.strip() for name in names.split(",") if name.strip()] if isinstance(names, str) else names


def _decoded(name: str, text: str) -> Any:
    if text == "undefined" and name not in ("query", "facetQuery"):
        return None  # what the v4 client makes of an unset value
    if name not in _TEXTS:
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(text)
    return text
