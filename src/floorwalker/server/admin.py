"""The routes by which a shop's back end and its console change things. All need the admin key."""

from typing import Annotated, Any

import msgspec
from litestar import Request, delete, get, post, put
from litestar.params import FromPath, JSONBody

from floorwalker.data.builds import BuildStatus, SnapshotInfo
from floorwalker.data.errors import InputError
from floorwalker.data.health import Health
from floorwalker.data.requests import Id
from floorwalker.data.rules import Rule, Rules
from floorwalker.shop import Shop

MAX_PRODUCTS = 10_000
MAX_BODY = 2**24  # bytes


class ProductChanges(msgspec.Struct, forbid_unknown_fields=True):
    products: Annotated[list[dict[str, Any]], msgspec.Meta(max_length=MAX_PRODUCTS)]


class Updated(msgspec.Struct):
    updated: int


class Rollback(msgspec.Struct, forbid_unknown_fields=True):
    snapshot: Id | None = None  # by default, the build before the served one


class Someone(msgspec.Struct, forbid_unknown_fields=True):
    """In the body, since URLs end up in logs."""

    user: Id | None = None
    visitor: Id | None = None


class Erased(msgspec.Struct):
    rows: int


class Customer(msgspec.Struct, forbid_unknown_fields=True):
    user: Id
    hours: float = 24


class Token(msgspec.Struct):
    token: str


@post("/products", status_code=200, sync_to_thread=True, request_max_body_size=MAX_BODY)
def update_products(data: JSONBody[ProductChanges], request: Request) -> Updated:
    """Change the given columns of products or variants, or add products."""
    _shop(request).update_products(data.products)
    return Updated(len(data.products))


@get("/rules", sync_to_thread=True)
def list_rules(request: Request) -> Rules:
    return Rules(tuple(_shop(request).rules.list()))


@post("/rules", sync_to_thread=True)
def add_rule(data: JSONBody[Rule], request: Request) -> Rule:
    """In place of any rule with its id."""
    return _shop(request).rules.add(data)


@put("/rules", sync_to_thread=True, request_max_body_size=MAX_BODY)
def replace_rules(data: JSONBody[Rules], request: Request) -> Rules:
    return Rules(tuple(_shop(request).rules.replace(data.rules)))


@delete("/rules/{rule_id:str}", sync_to_thread=True)
def remove_rule(rule_id: FromPath[str], request: Request) -> None:
    _shop(request).rules.remove(rule_id)


@get("/check", sync_to_thread=True)
def check(request: Request) -> Health:
    """How well the events fit the catalog and the searches, and what they can train."""
    return _shop(request).check()


@post("/build", status_code=202, sync_to_thread=True)
def start_build(request: Request) -> BuildStatus:
    """It runs in a process of its own, and every worker switches to it when it is done."""
    return _shop(request).start_build()


@get("/build", sync_to_thread=True)
def build_status(request: Request) -> BuildStatus:
    """The running build, or else the last one."""
    return _shop(request).build_status()


@get("/snapshots", sync_to_thread=True)
def list_snapshots(request: Request) -> list[SnapshotInfo]:
    """The kept builds, newest first."""
    return _shop(request).snapshots()


@post("/rollback", status_code=200, sync_to_thread=True)
def roll_back(data: JSONBody[Rollback], request: Request) -> SnapshotInfo:
    return _shop(request).rollback(data.snapshot)


@post("/erase", status_code=200, sync_to_thread=True)
def erase(data: JSONBody[Someone], request: Request) -> Erased:
    """Remove a user, a visitor or both from the stored events and from serving."""
    if not data.user and not data.visitor:
        raise InputError("Name a user or a visitor")
    shop = _shop(request)
    return Erased(
        (shop.erase_user(data.user) if data.user else 0) + (shop.erase_visitor(data.visitor) if data.visitor else 0)
    )


@post("/tokens", status_code=200, sync_to_thread=True)
def make_token(data: JSONBody[Customer], request: Request) -> Token:
    """For a customer's browser to send in place of the search key."""
    return Token(_shop(request).token_for(data.user, hours=data.hours))


def _shop(request: Request) -> Shop:
    return request.app.state.shop


routes = [
    *(update_products, list_rules, add_rule, replace_rules, remove_rule),
    *(check, start_build, build_status, list_snapshots, roll_back, erase, make_token),
]
