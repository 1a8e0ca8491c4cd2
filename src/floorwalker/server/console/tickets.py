"""Links that sign a browser in once, so that the admin key is never in an address, a terminal or a history."""

import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

import msgspec
from litestar import Request, post
from litestar.exceptions import NotAuthorizedException
from litestar.params import JSONBody

from floorwalker.data.changes import digest

LIFETIME = 3600  # seconds


class Ticket(msgspec.Struct, forbid_unknown_fields=True):
    ticket: Annotated[str, msgspec.Meta(max_length=100)]


def sign_in_path(folder: Path, **playground: str) -> str:
    """The ticket is in the fragment, which a browser does not send, so no link preview can spend it."""
    ticket = secrets.token_urlsafe(24)
    _stub(folder, ticket).touch(0o600)
    return f"/console#/playground?{urlencode(playground | {'ticket': ticket})}"


@post("/console/api/ticket", status_code=200, sync_to_thread=True)
def redeem(data: JSONBody[Ticket], request: Request) -> dict[str, str]:
    shop = request.app.state.shop
    stub = _stub(shop.path, data.ticket)
    with suppress(FileNotFoundError):
        age = time.time() - stub.stat().st_mtime
        stub.unlink()  # of two who race, one fails here
        if age < LIFETIME:
            return {"key": shop.keys().admin}
    raise NotAuthorizedException("That link works once, and for an hour. Sign in with the admin key")


def _stub(folder: Path, ticket: str) -> Path:
    return folder / f"ticket-{digest(ticket)}"
