"""The routes. Each takes the Python names as JSON, and hands a typed request to the shop."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import msgspec
from litestar import Litestar, Request, Router, get, post
from litestar.datastructures import State
from litestar.logging import LoggingConfig
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme
from litestar.params import JSONBody

from floorwalker.data import requests
from floorwalker.data.imports import EventsReport
from floorwalker.data.results import Results, Understanding
from floorwalker.data.table import column_name
from floorwalker.server.access import needs_admin, needs_key
from floorwalker.server.pages import PageWriter, page_of
from floorwalker.server.refusals import refuse
from floorwalker.shop import Shop

MAX_BODY = 2**21  # bytes


class Events(msgspec.Struct, forbid_unknown_fields=True):
    events: Annotated[list[dict[str, str | int | float | None]], msgspec.Meta(max_length=1000)]


class Suggestions(msgspec.Struct):
    suggestions: list[str]


# An answer is a few milliseconds of pure computing, so it is given on the event loop and not on a thread.
@post("/search", status_code=200)
async def search(data: JSONBody[requests.SearchRequest], request: Request) -> Results:
    return _show(request, data)


@post("/recommend", status_code=200)
async def recommend(data: JSONBody[requests.RecommendRequest], request: Request) -> Results:
    return _show(request, data)


@post("/rerank", status_code=200)
async def rerank(data: JSONBody[requests.RerankRequest], request: Request) -> Results:
    return _answer(request, data)  # not logged, since the caller decides what is shown


@post("/understand", status_code=200)
async def understand(data: JSONBody[requests.UnderstandRequest], request: Request) -> Understanding:
    return _answer(request, data)


@post("/suggest", status_code=200)
async def suggest(data: JSONBody[requests.SuggestRequest], request: Request) -> Suggestions:
    return Suggestions(_answer(request, data))


@post("/events", status_code=200, sync_to_thread=True)
def record(data: JSONBody[Events], request: Request) -> EventsReport:
    """Answers once the events are on the disk."""
    if any(column_name(name) == "user" and value is not None for event in data.events for name, value in event.items()):
        needs_admin(request, "An event with a user")
    return request.app.state.shop.record(data.events)


@get("/health")
async def health() -> dict[str, str]:
    return {"status": "ok"}


def _answer(connection: Request, asked: requests.Request) -> Any:
    if asked.user is not None:
        needs_admin(connection, "A request with a user")
    if getattr(asked, "explain", False):
        needs_admin(connection, "An explanation, which shows sales figures,")
    return connection.app.state.shop.answer(asked)


def _show(connection: Request, asked: requests.SearchRequest | requests.RecommendRequest) -> Results:
    found = _answer(connection, asked)
    if asked.limit and not asked.explain:
        connection.app.state.pages.add(page_of(asked, found))
    return found


def create_app(folder: Path) -> Litestar:
    shop = Shop(folder)
    pages = PageWriter(shop)

    @asynccontextmanager
    async def lifespan(_: Litestar) -> AsyncIterator[None]:
        shop.warm_up()
        with pages:
            yield

    routes = [search, recommend, rerank, understand, suggest, record]
    return Litestar(
        [health, Router("/v1", route_handlers=routes, guards=[needs_key], security=[{"key": []}])],
        state=State({"shop": shop, "pages": pages, "keys_": shop.keys()}),
        lifespan=[lifespan],
        exception_handlers={Exception: refuse},
        request_max_body_size=MAX_BODY,
        logging_config=LoggingConfig(
            loggers={"floorwalker": {"handlers": ["console"], "propagate": False}},
            configure_root_logger=False,
            log_exceptions="never",  # `refuse` logs those that are not the caller's
        ),
        openapi_config=OpenAPIConfig(
            "Floorwalker",
            version("floorwalker"),
            path="/openapi.json",
            render_plugins=[JsonRenderPlugin(path="/")],
            components=Components(security_schemes={"key": SecurityScheme("http", scheme="bearer")}),
        ),
    )
