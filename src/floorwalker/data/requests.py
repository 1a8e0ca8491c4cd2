"""What a caller can ask. The Python, command-line and HTTP front ends all build these."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from floorwalker.data.errors import InputError

Text = Annotated[str, Meta(max_length=512)]
Id = Annotated[str, Meta(min_length=1, max_length=512)]
Limit = Annotated[int, Meta(ge=0, le=1000)]
Kind = Literal["for-you", "similar", "bought-together", "buy-again", "trending"]
KeyName = Literal["search", "admin", "token"]


def filters_as_json(filters: dict[str, Any] | None) -> str | None:
    return msgspec.json.encode(filters, enc_hook=str).decode() if filters else None


class Request(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Who is asking: a known customer, an anonymous browser, both or neither."""

    user: Id | None = None
    visitor: Id | None = None
    personalize: bool = True
    log: bool = True  # whether a server stores the page that it shows


class SearchRequest(Request, frozen=True, kw_only=True):
    query: Text = ""
    filters: dict[str, Any] | None = None
    facets: Annotated[tuple[str, ...], Meta(max_length=50)] = ()
    facet_limit: Annotated[int, Meta(ge=1, le=1000)] = 1000  # values of each facet
    facet_query: Text | None = None  # count only the values that have a word which begins so
    sort: Text | None = None
    limit: Limit = 10
    offset: Annotated[int, Meta(ge=0, le=1_000_000)] = 0
    search_id: Annotated[str, Meta(pattern="^[0-9a-f]{32}$")] | None = None
    rewrite: bool = True
    product_type: bool = True
    prefix: bool = False
    fill: bool = True  # whether looser matches fill a short first page
    highlight: bool = False
    explain: bool = False


class RecommendRequest(Request, frozen=True, kw_only=True):
    item: Id | None = None
    kind: Kind | None = None
    filters: dict[str, Any] | None = None
    limit: Limit = 10
    fill: bool = True  # whether popular products stand in where too little is known
    explain: bool = False


class RerankRequest(Request, frozen=True, kw_only=True):
    items: Annotated[tuple[Id, ...], Meta(max_length=1000)]
    query: Text = ""
    explain: bool = False


class UnderstandRequest(Request, frozen=True, kw_only=True):
    query: Text


class SuggestRequest(Request, frozen=True, kw_only=True):
    query: Text
    limit: Annotated[int, Meta(ge=0, le=100)] = 5


def checked[R](kind: type[R], /, **arguments: Any) -> R:
    """Build a request from Python arguments, under the same rules as one that arrives as JSON."""
    try:
        return msgspec.convert(arguments, kind)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise InputError(str(error).replace("$.", "")) from None
