"""Results kept for the next time that they are asked for."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any


class Memo:
    """Those most recently used, up to a total size. Safe to share between threads.

    The LRU of cachetools does the same, and cost a first-time query half as much as its scoring.
    """

    def __init__(self, capacity: int, size_of: Callable[[Any], int] = lambda _: 1) -> None:
        self._room, self._size_of = capacity, size_of
        self._kept: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = Lock()

    def get[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        kept = self.peek(key)
        return self.put(key, compute()) if kept is None else kept

    def peek(self, key: Hashable) -> Any:
        with self._lock:
            if (kept := self._kept.get(key)) is not None:
                self._kept.move_to_end(key)
        return kept

    def put[T](self, key: Hashable, value: T) -> T:
        with self._lock:
            if (replaced := self._kept.pop(key, None)) is not None:
                self._room += self._size_of(replaced)
            self._room -= self._size_of(value)
            while self._room < 0 and self._kept:
                self._room += self._size_of(self._kept.popitem(last=False)[1])
            self._kept[key] = value
        return value
