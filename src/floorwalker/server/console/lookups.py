"""The data that only the console asks for. Ids travel in bodies, since addresses end up in proxies' logs."""

from typing import Annotated, Any

import msgspec
from litestar import Request, get, post
from litestar.params import JSONBody

from floorwalker.data.overview import EvaluationStatus, ShopperRecord
from floorwalker.data.requests import Id, Text
from floorwalker.server.console.simulated import is_simulated


class Prefix(msgspec.Struct, forbid_unknown_fields=True):
    prefix: Text = ""


class Items(msgspec.Struct, forbid_unknown_fields=True):
    items: Annotated[list[Id], msgspec.Meta(max_length=1000)]


@get("/shop", sync_to_thread=True)
def describe_shop(request: Request) -> dict[str, Any]:
    shop = request.app.state.shop
    return {"name": shop.path.name, "simulated": is_simulated(shop.path)} | msgspec.structs.asdict(shop.overview())


@get("/evaluation", sync_to_thread=True)
def read_evaluation(request: Request) -> EvaluationStatus:
    return request.app.state.shop.evaluation_status()


@post("/evaluation", status_code=202, sync_to_thread=True)
def start_evaluation(request: Request) -> EvaluationStatus:
    return request.app.state.shop.start_evaluation()


@post("/shoppers", status_code=200, sync_to_thread=True)
def find_shoppers(data: JSONBody[Prefix], request: Request) -> list[ShopperRecord]:
    return request.app.state.shop.shoppers(data.prefix)


@post("/products", status_code=200, sync_to_thread=True)
def look_up_products(data: JSONBody[Items], request: Request) -> dict[str, dict[str, Any]]:
    return request.app.state.shop.products(data.items)


routes = [describe_shop, read_evaluation, start_evaluation, find_shoppers, look_up_products]
