"""Columns of texts, worked on through their distinct values and the numbers of those."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numba import njit

from floorwalker.data.ids import Strings

# Of a text with none of this, `fold` and `normalise` change only the case.
_UNTIDY = r"[^ -%'-~]|^ | $|  "
_JOINED_AT_ONCE = 1 << 13  # so that the copies on the way stay in the processor's cache


def numbered(texts: pl.Series, seed: int = 0) -> tuple[pl.Series, np.ndarray]:
    """The distinct texts in the order that they come, and each text's place among them."""
    firsts, numbers = number_codes(texts.hash(seed).to_numpy(writable=True).view(np.int64))
    distinct = texts.gather(firsts)
    return (distinct, numbers) if distinct.gather(numbers).equals(texts) else numbered(texts, seed + 1)


def ranked(texts: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """As `numbered`, in sorted order. A null is left out, and has the number -1."""
    distinct, numbers = numbered(texts)
    order, ranks = distinct.arg_sort(), np.empty(len(distinct), np.int32)
    ranks[order.to_numpy()] = np.arange(len(distinct)) - distinct.null_count()
    return distinct.gather(order).drop_nulls(), ranks[numbers]


@njit(cache=True, nogil=True)
def number_codes(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct one of the `codes` (n,) first comes, and each code's number among those.

    With a hash table, this is several times as quick as `np.unique` or a Polars `Enum`.
    """
    slots = np.full(2 * len(codes) + 1, -1, np.int32)
    firsts, numbers, count = np.empty(len(codes), np.int32), np.empty(len(codes), np.int32), 0
    for place, code in enumerate(codes):
        slot = (code * 0x2545F4914F6CDD1D >> 33 & 0x7FFFFFFF) * len(slots) >> 31
        while slots[slot] >= 0 and codes[firsts[slots[slot]]] != code:
            slot = (slot + 1) % len(slots)
        if slots[slot] < 0:
            slots[slot], firsts[count] = count, place
            count += 1
        numbers[place] = slots[slot]
    return firsts[:count], numbers


def tidied(texts: pl.Series, tidy: Callable[[str], str]) -> pl.Series:
    """`fold` or `normalise` of each text. It is called only for those that need it, and once for each."""
    places = texts.str.contains(_UNTIDY).arg_true()
    distinct, numbers = numbered(texts.gather(places))
    tidy_ones = pl.Series(map(tidy, distinct.to_list()), dtype=pl.String)
    return texts.str.to_lowercase().scatter(places, tidy_ones.gather(numbers))


def strings_of(texts: pl.Series) -> Strings:
    """`Strings.of`, with no Python object for each."""
    utf8 = bytearray()
    for start in range(0, len(texts), _JOINED_AT_ONCE):
        utf8 += texts.slice(start, _JOINED_AT_ONCE).str.join().cast(pl.Binary).item()
    return Strings(starts_after(texts.str.len_bytes().to_numpy()), np.frombuffer(utf8, np.uint8))


def starts_after(lengths: np.ndarray) -> np.ndarray:
    return np.append(0, lengths.cumsum(dtype=np.int64))
