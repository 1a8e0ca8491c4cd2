"""Loops over strings that are held as `starts` (n + 1,) and `utf8`, for millions of them at once."""

from zlib import crc32

import numpy as np
from numba import njit

# What each byte does to a CRC-32, so that `buckets` agrees with zlib, which lookups use.
_CRC_STEPS = np.array([crc32(bytes([byte]), 0xFFFFFFFF) ^ 0xFFFFFFFF for byte in range(256)], np.int64)


@njit(cache=True, nogil=True)
def buckets(starts: np.ndarray, utf8: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The strings' numbers in n + 1 buckets by CRC-32, as the arrays of a `Ragged`. It is a counting sort."""
    count = len(starts) - 1
    bucket_of, ends = np.empty(count, np.int32), np.zeros(count + 2, np.int64)
    for number in range(count):
        crc = 0xFFFFFFFF
        for byte in utf8[starts[number] : starts[number + 1]]:
            crc = _CRC_STEPS[(crc ^ byte) & 0xFF] ^ crc >> 8
        bucket_of[number] = (crc ^ 0xFFFFFFFF) % (count + 1)
    for bucket in bucket_of:
        ends[bucket] += 1
    ends, numbers = np.cumsum(ends), np.empty(count, np.int32)
    for number in range(count - 1, -1, -1):
        ends[bucket_of[number]] -= 1
        numbers[ends[bucket_of[number]]] = number
    return ends, numbers


@njit(cache=True, nogil=True)
def mixed(
    starts: np.ndarray, utf8: np.ndarray, other_starts: np.ndarray, other_utf8: np.ndarray, picks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each of `picks` (m,), that string of the first list or, if it is negative, string `~pick` of the other."""
    new_starts = np.zeros(len(picks) + 1, np.int64)
    for place, pick in enumerate(picks):
        length = starts[pick + 1] - starts[pick] if pick >= 0 else other_starts[~pick + 1] - other_starts[~pick]
        new_starts[place + 1] = new_starts[place] + length
    new_utf8 = np.empty(new_starts[-1], np.uint8)
    for place, pick in enumerate(picks):
        source = utf8[starts[pick] :] if pick >= 0 else other_utf8[other_starts[~pick] :]
        target = new_utf8[new_starts[place] : new_starts[place + 1]]
        for at in range(len(target)):
            target[at] = source[at]
    return new_starts, new_utf8


@njit(cache=True)
def lines(starts: np.ndarray, utf8: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Some of the strings, each followed by a newline."""
    size = 0
    for number in numbers:
        size += starts[number + 1] - starts[number] + 1
    joined, end = np.empty(size, np.uint8), 0
    for number in numbers:
        source, target = utf8[starts[number] : starts[number + 1]], joined[end:]
        for at in range(len(source)):
            target[at] = source[at]
        target[len(source)], end = ord("\n"), end + len(source) + 1
    return joined


@njit(cache=True)
def place_for(starts: np.ndarray, utf8: np.ndarray, key: bytes) -> int:
    """How many of the sorted strings come before `key`. UTF-8 sorts as its characters do."""
    low, high = 0, len(starts) - 1
    while low < high:
        middle = (low + high) // 2
        text, at = utf8[starts[middle] : starts[middle + 1]], 0
        while at < min(len(text), len(key)) and text[at] == key[at]:
            at += 1
        if at < len(key) and (at == len(text) or text[at] < key[at]):
            low = middle + 1
        else:
            high = middle
    return low
