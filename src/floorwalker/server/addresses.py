"""Where a request comes from."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from litestar.types import Scope

from floorwalker.data.errors import InputError

REMEMBERED = 65_536
HOUSEHOLD = 64  # bits: one IPv6 customer has all the addresses that begin alike
_RELAYING = frozenset([b"forwarded", b"via", b"x-forwarded-host", b"x-forwarded-proto"])


class Addresses:
    def __init__(self, proxies: Iterable[str]) -> None:
        try:
            self._proxies = [ip_network(proxy, strict=False) for proxy in proxies]
        except ValueError as error:
            raise InputError(f"settings.toml: proxies: {error}") from None
        self._origin = lru_cache(REMEMBERED)(self._find_origin)

    def of(self, scope: Scope) -> str | None:
        """None if it began on this machine. A proxy that does not say whom it heard from is one address."""
        headers = dict(scope["headers"])
        forwarded = headers.get(b"x-real-ip", b"")
        if b"x-forwarded-for" in headers:
            forwarded = b",".join([value for name, value in scope["headers"] if name == b"x-forwarded-for"])
        # A bare nginx adds no header, and asks for our own host, but it speaks HTTP/1.0.
        is_relayed = scope["http_version"] in ("1", "1.0") or not _RELAYING.isdisjoint(headers)
        host = b"" if is_relayed else headers.get(b"host", b"")[:64]
        return self._origin((scope["client"] or ("",))[0], forwarded[-256:], host)

    def _find_origin(self, peer: str, forwarded: bytes, host: bytes) -> str | None:
        """Each proxy appends whom it heard from. Whatever is left of the last stranger is that stranger's own word."""
        hops = forwarded.decode("latin-1").split(",") if forwarded else []
        address = _parsed(peer)
        if address and address.is_loopback and not hops and _is_this_machine(host.decode("latin-1")):
            return None
        while hops and address and any(address in proxy for proxy in self._proxies):
            address = _parsed(hops.pop().strip())
        return str(ip_network((address, HOUSEHOLD), strict=False) if isinstance(address, IPv6Address) else address)


def _is_this_machine(host: str) -> bool:
    if address := _parsed(host):
        return address.is_loopback or address.is_unspecified
    return host.partition(":")[0].lower() == "localhost"


def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    """Some proxies add the port."""
    host = (
        text[1:].partition("]")[0] if text.startswith("[") else text.partition(":")[0] if text.count(":") == 1 else text
    )
    try:
        address = ip_address(host.partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
