"""Who may ask what. The search key is public, so it never speaks for a known customer."""

from hmac import compare_digest

from litestar.connection import ASGIConnection
from litestar.exceptions import NotAuthorizedException, PermissionDeniedException
from litestar.handlers import BaseRouteHandler

from floorwalker.shop import Keys


async def needs_key(connection: ASGIConnection, _: BaseRouteHandler) -> None:
    """Runs before the body is read, and notes which key was given."""
    keys: Keys = connection.app.state.keys_
    scheme, _space, key = connection.headers.get("authorization", "").partition(" ")
    given = key.strip().encode() if scheme.lower() == "bearer" else b""
    connection.state.is_admin = compare_digest(given, keys.admin.encode())
    if not (connection.state.is_admin or compare_digest(given, keys.search.encode())):
        raise NotAuthorizedException(
            "Send the search key or the admin key as 'Authorization: Bearer KEY'",
            headers={"WWW-Authenticate": "Bearer"},
        )


def needs_admin(connection: ASGIConnection, what: str) -> None:
    if not connection.state.is_admin:
        raise PermissionDeniedException(f"{what} needs the admin key")
