"""Where a request comes from."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from litestar.types import Scope

from floorwalker.data.errors import InputError

REMEMBERED = 65_536
HOUSEHOLD = 64  # bits: one IPv6 customer has all the addresses that begin alike


class Addresses:
    def __init__(self, proxies: Iterable[str]) -> None:
        try:
            self._proxies = [ip_network(proxy, strict=False) for proxy in proxies]
        except ValueError as error:
            raise InputError(f"settings.toml: proxies: {error}") from None
        self._origin = lru_cache(REMEMBERED)(self._find_origin)

    def of(self, scope: Scope) -> str | None:
        """None if it began on this machine."""
        forwarded = b",".join([value for name, value in scope["headers"] if name == b"x-forwarded-for"])
        return self._origin((scope["client"] or ("",))[0], forwarded[-256:].decode("latin-1"))

    def _find_origin(self, peer: str, forwarded: str) -> str | None:
        """Each proxy appends whom it heard from. Whatever is left of the last stranger is that stranger's own word."""
        hops = forwarded.split(",") if forwarded else []
        address = _parsed(peer)
        if address and address.is_loopback and not hops:
            return None
        while hops and address and any(address in proxy for proxy in self._proxies):
            address = _parsed(hops.pop().strip())
        return str(ip_network((address, HOUSEHOLD), strict=False) if isinstance(address, IPv6Address) else address)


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
