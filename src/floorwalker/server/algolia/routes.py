"""Algolia's routes. Bodies are JSON whatever their content type says, since browsers then skip the preflight."""

from collections.abc import Callable
from time import perf_counter
from typing import Annotated, Any

import msgspec
from litestar import Request, Response, Router, delete, post, route
from litestar.concurrency import sync_to_thread
from litestar.params import FromPath

from floorwalker.data.errors import InputError, NotFound
from floorwalker.data.insights import SUGGESTIONS
from floorwalker.server.access import caller_of, needs_admin_key, needs_key
from floorwalker.server.algolia.events import MAX_EVENTS, record
from floorwalker.server.algolia.parameters import Parameters, read_parameters
from floorwalker.server.algolia.recommendations import Recommendation, recommend
from floorwalker.server.algolia.searches import answer_of, request_of
from floorwalker.server.algolia.suggestions import suggest
from floorwalker.server.refusals import refuse

Json = dict[str, Any]

MAX_SEARCH_BODY = 2**18  # bytes; filters are read on the event loop
MAX_REQUESTS = 50
MAX_HITS = 2000  # over the requests of one call


class Batch[T](msgspec.Struct):
    requests: Annotated[list[T], msgspec.Meta(max_length=MAX_REQUESTS)]


class Events(msgspec.Struct):
    events: Annotated[list[Any], msgspec.Meta(max_length=MAX_EVENTS)]


@post("/indexes/*/queries", status_code=200, request_max_body_size=MAX_SEARCH_BODY)
async def queries(request: Request) -> Json:
    batch = await _body(request, Batch[Json])
    return {"results": _search(request, list(map(read_parameters, batch.requests)))}


@post("/indexes/{index:str}/query", status_code=200, request_max_body_size=MAX_SEARCH_BODY)
async def query(request: Request, index: FromPath[str]) -> Json:
    return _search(request, [read_parameters(await _body(request, Json), indexName=index)])[0]


@post("/indexes/{index:str}/facets/{facet:str}/query", status_code=200, request_max_body_size=MAX_SEARCH_BODY)
async def facet_query(request: Request, index: FromPath[str], facet: FromPath[str]) -> Json:
    asked = read_parameters(await _body(request, Json), indexName=index, type="facet", facet=facet)
    return _search(request, [asked])[0]


@post("/indexes/*/recommendations", status_code=200, request_max_body_size=MAX_SEARCH_BODY)
async def recommendations(request: Request) -> Json:
    batch, started = await _body(request, Batch[Recommendation]), perf_counter()
    answers = [recommend(_answerer(request), asked) for asked in batch.requests]
    return {"results": _timed(answers, started)}


@post("/events", status_code=200)
async def events(request: Request) -> Json:
    batch = await _body(request, Events)
    await sync_to_thread(record, request.app.state.storefront, caller_of(request), batch.events)
    return {"status": 200, "message": "OK"}


@delete("/usertokens/{token:str}", guards=[needs_admin_key], sync_to_thread=True)
def erase(request: Request, token: FromPath[str]) -> None:
    """Algolia has one name for both a customer's id and a browser's token."""
    request.app.state.shop.erase_user(token)
    request.app.state.shop.erase_visitor(token)


@route(
    ["/{rest:path}", "/indexes", "/indexes/{index:str}", "/indexes/{index:str}/{rest:path}"],
    http_method=["GET", "POST", "PUT", "DELETE"],
)
async def unsupported() -> None:
    raise NotFound("Only searches, recommendations and events are supported. Import a catalog to add products")


async def _body[T](request: Request, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(await request.body() or b"{}", type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(str(error).replace("$.", "")) from None


def _search(request: Request, batch: list[Parameters]) -> list[Json]:
    """The searches for products go to the shop together, so that they see one view and share their matching."""
    state, started = request.app.state, perf_counter()
    columns = state.shop.columns()
    ours = {
        n: request_of(asked, columns) for n, asked in enumerate(batch) if not asked.index_name.endswith(SUGGESTIONS)
    }
    if sum(search.limit for search in ours.values()) > MAX_HITS:
        raise InputError(f"At most {MAX_HITS:,} hits at once, over all the requests")
    found = dict(zip(ours, state.storefront.answer(caller_of(request), list(ours.values())), strict=True))
    answers = [
        answer_of(asked, columns, found[n]) if n in found else suggest(_answerer(request), asked)
        for n, asked in enumerate(batch)
    ]
    return _timed(answers, started)


def _answerer(request: Request) -> Callable[[Any], Any]:
    return lambda ours: request.app.state.storefront.answer(caller_of(request), [ours])[0]


def _timed(answers: list[Json], started: float) -> list[Json]:
    """InstantSearch adds the times up, so the first answer carries all of it."""
    for number, answer in enumerate(answers):
        answer["processingTimeMS"] = 0 if number else max(1, round(1000 * (perf_counter() - started)))
    return answers


def _refuse(request: Request, error: Exception) -> Response:
    response = refuse(request, error)
    response.content = {"message": response.content["error"], "status": response.status_code}
    return response


router = Router(
    "/1",
    route_handlers=[queries, query, facet_query, recommendations, events, erase, unsupported],
    guards=[needs_key],
    exception_handlers={Exception: _refuse},
    include_in_schema=False,
)
