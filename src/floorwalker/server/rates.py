"""How often one address may call."""

import math
import time
from threading import Lock

from cachetools import LRUCache
from litestar.exceptions import TooManyRequestsException

REMEMBERED = 100_000  # addresses


class Rates:
    """A leaky bucket for each address, which holds a minute's worth of requests."""

    def __init__(self, per_minute: int, what: str = "requests") -> None:
        self._per_minute, self._what = per_minute, what
        self._empty_at: LRUCache[str, float] = LRUCache(REMEMBERED)
        self._lock = Lock()

    def charge(self, address: str | None, requests: float = 1) -> None:
        if address is not None:
            with self._lock:
                self._empty_at[address] = self._fitted(address, min(requests, self._per_minute))

    def check(self, address: str) -> None:
        """Refuses as `charge` would, but costs nothing."""
        with self._lock:
            self._fitted(address, 1)

    def owe(self, address: str | None, requests: float) -> None:
        """For work that is done already, so it is the next request that may be refused."""
        if address is not None and requests:
            with self._lock:
                self._empty_at[address] = self._filled(address, requests, time.monotonic())

    def _fitted(self, address: str, requests: float) -> float:
        now = time.monotonic()
        empty_at = self._filled(address, requests, now)
        if (wait := empty_at - now - 60) > 1e-6:
            raise TooManyRequestsException(
                f"An address may send {self._per_minute:,} {self._what} a minute",
                headers={"Retry-After": str(math.ceil(wait))},
            )
        return empty_at

    def _filled(self, address: str, requests: float, now: float) -> float:
        """When its bucket would be empty, with so many more requests in it."""
        return max(self._empty_at.get(address, now), now) + 60 * requests / self._per_minute
