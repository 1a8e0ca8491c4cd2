"""Put the routes together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from litestar import Litestar, Router
from litestar.config.cors import CORSConfig
from litestar.datastructures import State
from litestar.logging import LoggingConfig
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme

from floorwalker.server import admin, algolia, console, public, status, traffic
from floorwalker.server.access import Door, needs_admin_key, needs_key
from floorwalker.server.express import express
from floorwalker.server.metrics import counting
from floorwalker.server.pages import PageWriter
from floorwalker.server.refusals import Refusable, refuse
from floorwalker.server.storefront import Storefront
from floorwalker.shop import Shop

MAX_BODY = 2**21  # bytes


def create_app(folder: Path) -> Litestar:
    shop = Shop(folder)
    door, pages = Door(shop), PageWriter(shop)

    @asynccontextmanager
    async def lifespan(_: Litestar) -> AsyncIterator[None]:
        with shop.kept_current(), pages:
            yield

    secured: list[dict[str, list[str]]] = [{"key": []}]
    app = Litestar(
        [
            *status.routes,
            algolia.router,
            console.router,
            Router("/v1", route_handlers=public.routes, guards=[needs_key], middleware=[express], security=secured),
            Router(
                "/v1/admin", route_handlers=[*admin.routes, *traffic.routes], guards=[needs_admin_key], security=secured
            ),
        ],
        state=State({"shop": shop, "door": door, "storefront": Storefront(shop, pages, door.rates)}),
        lifespan=[lifespan],
        exception_handlers={Exception: refuse},
        request_max_body_size=MAX_BODY,
        # No cookie grants anything, so another site's page can do nothing that it could not do from anywhere.
        cors_config=CORSConfig(
            allow_origins=list(shop.settings().origins), expose_headers=["Retry-After"], max_age=86_400
        ),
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
            use_handler_docstrings=True,
        ),
    )
    for route in app.routes:
        for handler in getattr(route, "route_handlers", ()):
            handler.operation_class = Refusable
    app.asgi_handler = counting(express(app.asgi_handler, before_cors=True))  # outermost, to count refusals too
    return app
