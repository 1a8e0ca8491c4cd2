"""The one place where ids (strings, outside) and numbers (array positions, inside) are converted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self
from zlib import crc32

import numpy as np

from floorwalker.data import text_kernels
from floorwalker.data.arrays import Ragged

UNKNOWN = -1


@dataclass(frozen=True)
class Strings:
    """A list of strings in two arrays, so that it can be memory-mapped."""

    starts: np.ndarray
    utf8: np.ndarray

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        encoded = list(map(str.encode, strings))
        starts = np.zeros(len(encoded) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)), out=starts[1:])
        return cls(starts, np.frombuffer(bytearray().join(encoded), np.uint8))

    @cached_property
    def _views(self) -> tuple[memoryview, memoryview]:
        # A memoryview reads one element several times faster than an array does.
        return self.starts.data, self.utf8.data

    def raw(self, number: int) -> memoryview:
        starts, utf8 = self._views
        return utf8[starts[number] : starts[number + 1]]

    def lines(self, numbers: np.ndarray) -> memoryview:
        return text_kernels.lines(self.starts, self.utf8, numbers).data

    def __getitem__(self, number: int) -> str:
        return str(self.raw(number), "utf-8")

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[str]:
        utf8 = self.utf8.tobytes()
        return (utf8[start:end].decode() for start, end in pairwise(self.starts.tolist()))

    def starting_with(self, prefix: str) -> range:
        """The numbers of the strings with this prefix. The strings must be sorted."""
        key = prefix.encode(errors="surrogatepass")
        return range(self._place_for(key), self._place_for(key + b"\xff"))  # no character has that byte

    def places_for(self, strings: Iterable[str]) -> np.ndarray:
        """Before which number each of `strings` belongs. These strings must be sorted."""
        return np.fromiter((self._place_for(string.encode()) for string in strings), np.int64)

    def _place_for(self, key: bytes) -> int:
        return text_kernels.place_for(self.starts, self.utf8, key)

    def mixed(self, other: Strings, picks: np.ndarray) -> Strings:
        """For each pick, that one of these strings or, if it is negative, number `~pick` of the other."""
        return Strings(*text_kernels.mixed(self.starts, self.utf8, other.starts, other.utf8, picks))

    def inserted(self, places: np.ndarray, new: Strings, kept: np.ndarray | slice = slice(None)) -> Strings:
        """With each of `new` before its number in `places`, and of all those only the `kept`."""
        return self.mixed(new, np.insert(np.arange(len(self)), places, ~np.arange(len(new)))[kept])


@dataclass(frozen=True)
class IdMap:
    """Distinct ids, numbered in the order given, with a hash table that can be memory-mapped."""

    ids: Strings
    buckets: Ragged

    @classmethod
    def of(cls, ids: Iterable[str]) -> Self:
        ids = ids if isinstance(ids, Strings) else Strings.of(ids)
        return cls(ids, Ragged(*text_kernels.buckets(ids.starts, ids.utf8)))

    @cached_property
    def _views(self) -> tuple[memoryview, ...]:
        return self.buckets.starts.data, self.buckets.values.data, self.ids.starts.data, self.ids.utf8.data

    def number(self, id_: str) -> int:
        """The id's number, or `UNKNOWN`."""
        starts, numbers, text_starts, utf8 = self._views
        key = id_.encode(errors="surrogatepass")
        bucket = crc32(key) % (len(starts) - 1)
        for number in numbers[starts[bucket] : starts[bucket + 1]]:
            if utf8[text_starts[number] : text_starts[number + 1]] == key:
                return number
        return UNKNOWN

    def numbers(self, ids: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self.number, ids), np.int32)

    def __contains__(self, id_: str) -> bool:
        return self.number(id_) != UNKNOWN

    def __getitem__(self, number: int) -> str:
        return self.ids[number]

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)
