"""The routes that a storefront calls. Each takes the Python names as JSON, and hands a typed request on."""

from typing import Annotated, Any

import msgspec
from litestar import Request, post
from litestar.params import JSONBody

from floorwalker.data import requests
from floorwalker.data.results import Results, Understanding
from floorwalker.server.access import caller_of

MAX_EVENTS = 1000


class Events(msgspec.Struct, forbid_unknown_fields=True):
    events: Annotated[list[dict[str, str | int | float | None]], msgspec.Meta(max_length=MAX_EVENTS)]


class Recorded(msgspec.Struct):
    added: int
    repeated: int
    erased: int
    expired: int
    unmatched: int


class Suggestions(msgspec.Struct):
    suggestions: list[str]


# An answer is a few milliseconds of pure computing, so it is given on the event loop and not on a thread.
@post("/search", status_code=200)
async def search(data: JSONBody[requests.SearchRequest], request: Request) -> Results:
    return _answer(request, data)


@post("/recommend", status_code=200)
async def recommend(data: JSONBody[requests.RecommendRequest], request: Request) -> Results:
    return _answer(request, data)


@post("/rerank", status_code=200)
async def rerank(data: JSONBody[requests.RerankRequest], request: Request) -> Results:
    """Not logged, since the caller decides what is shown."""
    return _answer(request, data)


@post("/understand", status_code=200)
async def understand(data: JSONBody[requests.UnderstandRequest], request: Request) -> Understanding:
    return _answer(request, data)


@post("/suggest", status_code=200)
async def suggest(data: JSONBody[requests.SuggestRequest], request: Request) -> Suggestions:
    return Suggestions(_answer(request, data))


@post("/events", status_code=200, sync_to_thread=True)
def record(data: JSONBody[Events], request: Request) -> Recorded:
    """Answers once the events are on the disk."""
    report = request.app.state.storefront.record(caller_of(request), data.events)
    return msgspec.convert(report, Recorded, from_attributes=True)


def _answer(connection: Request, asked: requests.Request) -> Any:
    return connection.app.state.storefront.answer(caller_of(connection), [asked])[0]


routes = [search, recommend, rerank, understand, suggest, record]
