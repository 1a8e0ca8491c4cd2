"""Who is calling. The search key is public, so it never speaks for a known customer."""

import re
import time
from contextlib import suppress
from hashlib import blake2b
from hmac import compare_digest
from typing import Any, NamedTuple, NoReturn
from urllib.parse import unquote_plus

from litestar.connection import ASGIConnection
from litestar.exceptions import NotAuthorizedException, PermissionDeniedException
from litestar.handlers import BaseRouteHandler
from litestar.types import Scope

from floorwalker.data.errors import InputError, ShopError
from floorwalker.data.requests import KeyName
from floorwalker.server.addresses import Addresses
from floorwalker.server.rates import Rates
from floorwalker.shop import Shop, tokens

ALGOLIA_KEY = b"x-algolia-api-key"
_IN_QUERY = re.compile(rb"(?:^|&)%s=([^&]+)" % ALGOLIA_KEY, re.IGNORECASE)
KEYS_REREAD = 1.0  # seconds, after which a rotated key is noticed
WEEK = 7 * 86_400
LONG_KEY = 32  # characters. An admin key so long cannot be guessed, so nobody's wrong keys may lock it out.
WRONG_KEYS_A_MINUTE = 60
THIS_MACHINE = "this machine"


class Caller(NamedTuple):
    is_admin: bool
    user: str | None = None  # the customer whose signed token was given in place of the search key
    sender: str | None = None  # stands for the address, which is never stored. The admin has none.
    address: str | None = None  # None for the admin and for this machine, whose rates are not limited


ADMIN = Caller(is_admin=True)


class Door:
    """Tells from a request's key and address who is calling, and turns away those who call too often."""

    def __init__(self, shop: Shop) -> None:
        self._shop, settings = shop, shop.settings()
        self._take(shop.keys())
        self._addresses, self.rates = Addresses(settings.proxies), Rates(settings.requests_per_minute)
        self._wrong_keys = Rates(WRONG_KEYS_A_MINUTE, "wrong keys")

    def admit(self, scope: Scope) -> Caller:
        if time.monotonic() > self._read_at + KEYS_REREAD:
            self._reread_keys()
        key = _key_of(scope)
        is_admin_key = self._is("admin", key)
        if is_admin_key and len(key) >= LONG_KEY:
            return ADMIN
        address = self._addresses.of(scope)
        if is_admin_key and address is None:
            self._wrong_keys.check(THIS_MACHINE)  # a limit that let the right guess through would slow nobody
            return ADMIN
        self.rates.charge(address)
        user = None
        if not self._is("search", key) and not (user := tokens.verify(self._keys.accepted("token"), key)):
            self._turn_away(key, address)
        # Keyed and weekly, so that nobody can work the address out, or follow it for long.
        stands_for = f"{self._keys.token} {time.time() // WEEK} {address}"
        return Caller(False, user, blake2b(stands_for.encode(), digest_size=8).hexdigest(), address)

    def _turn_away(self, key: bytes, address: str | None) -> NoReturn:
        """A short admin key from elsewhere gets the very answer that a wrong one does."""
        why = "Send the search key, the admin key or a customer's unexpired token as 'Authorization: Bearer KEY'"
        if key:
            self._wrong_keys.charge(address or THIS_MACHINE)
            if address and len(key) < LONG_KEY:
                why += f". An admin key of under {LONG_KEY} characters works only on the server's own machine"
        raise NotAuthorizedException(why, headers={"WWW-Authenticate": "Bearer"})

    def _reread_keys(self) -> None:
        with suppress(InputError, ShopError):  # a half-made edit of the file must not stop the shop
            self._keys = self._shop.keys()
        self._take(self._keys)

    def _take(self, keys: Any) -> None:
        self._keys, self._read_at = keys, time.monotonic()
        self._accepted = {name: [key.encode() for key in keys.accepted(name)] for name in ("admin", "search")}

    def _is(self, name: KeyName, key: bytes) -> bool:
        return True in [compare_digest(key, known) for known in self._accepted[name]]


async def needs_key(connection: ASGIConnection, _: BaseRouteHandler) -> None:
    """Runs before the body is read, and notes who is calling."""
    connection.state.caller = connection.app.state.door.admit(connection.scope)


async def needs_admin_key(connection: ASGIConnection, handler: BaseRouteHandler) -> None:
    await needs_key(connection, handler)
    needs_admin(caller_of(connection), "This route")


def caller_of(connection: ASGIConnection) -> Caller:
    return connection.state.caller


def needs_admin(caller: Caller, what: str) -> None:
    if not caller.is_admin:
        raise PermissionDeniedException(f"{what} needs the admin key")


def _key_of(scope: Scope) -> bytes:
    """Algolia's clients send it in a header of their own or, from a browser, in the query string."""
    headers = dict(scope["headers"])
    scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() == b"bearer":
        return key.strip()
    in_query = _IN_QUERY.search(scope["query_string"])  # parsing it all would take a thirtieth of a request
    return headers.get(ALGOLIA_KEY) or (unquote_plus(in_query[1].decode("latin-1")).encode() if in_query else b"")
