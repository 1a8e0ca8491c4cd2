"""What the ranker learns from, in numbers: one row per search."""

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from floorwalker.data.ids import UNKNOWN

HISTORY_LENGTH = 32
QUERY_LENGTH = 8
WORD_BUCKETS = 2**15


def word_numbers(terms: list[str]) -> np.ndarray:
    """Stable hashes of a query's first terms, from 1 and padded with 0. Shape (QUERY_LENGTH,)."""
    hashes = [1 + crc32(term.encode(errors="surrogatepass")) % WORD_BUCKETS for term in terms[:QUERY_LENGTH]]
    return np.array(hashes + [0] * (QUERY_LENGTH - len(hashes)), np.int32)


@dataclass(frozen=True)
class Items:
    """Each product's attributes: int32 of shape (n_products,), -1 where unknown."""

    brands: np.ndarray
    categories: np.ndarray
    vectors: np.ndarray | None = None  # (n_products, any), from another model, for the embeddings to start from


@dataclass(frozen=True)
class Rows:
    """S searches, each with Q words, H past products and C candidates that have F features.

    Apart from `clicked` and `bought`, a row must hold only what was known before its search.
    """

    words: np.ndarray  # (S, Q) int32, from `word_numbers`
    shoppers: np.ndarray  # (S,) int32, -1 if unknown
    history: np.ndarray  # (S, H) int32 products, newest first, padded with -1
    history_users: np.ndarray  # (S, H) float32, the distinct users of each product
    candidates: np.ndarray  # (S, C) int32 products, padded with -1
    candidate_users: np.ndarray  # (S, C) float32
    features: np.ndarray  # (S, C, F) float32, finite, on any scale
    clicked: np.ndarray  # (S, C) bool
    bought: np.ndarray  # (S, C) bool
    positions: np.ndarray  # (S, C) int16, from 1, or 0 where unknown
    shown: np.ndarray  # (S,) bool: the candidates are logged impressions, not drawn negatives
    # (S, C) float32: how many retrieved products each candidate stands for. A negative drawn with chance
    # 1/5 stands for 5, and a product that is always kept for 1. Without it, a row that keeps the top of a
    # ranking and samples the rest teaches the model that the rest is chosen more often than it is.
    stands_for: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.shoppers)

    def take(self, searches: slice | np.ndarray) -> Rows:
        return Rows(**{name: part[searches] for name, part in vars(self).items() if part is not None})

    @staticmethod
    def stack(singles: Sequence[Rows]) -> Rows:
        """Join single searches, whose fields lack the first axis and need no padding or particular type."""
        stacked: dict[str, np.ndarray] = {}
        for name, (dtype, padding, as_long_as) in _LAYOUT.items():
            parts = [getattr(row, name) for row in singles]
            if as_long_as is None:
                stacked[name] = np.array(parts, dtype)
            elif parts[0] is not None:
                length = max(1, *(len(getattr(row, as_long_as)) for row in singles))
                stacked[name] = np.full((len(parts), length, *np.shape(parts[0])[1:]), padding, dtype)
                for row, part in zip(stacked[name], parts, strict=True):
                    row[: len(part)] = part
        return Rows(**stacked)


_LAYOUT: dict[str, tuple[type, int, str | None]] = {  # each field's type, padding, and what sets its length
    "words": (np.int32, 0, "words"),
    "shoppers": (np.int32, UNKNOWN, None),
    "history": (np.int32, UNKNOWN, "history"),
    "history_users": (np.float32, 0, "history"),
    "candidates": (np.int32, UNKNOWN, "candidates"),
    "candidate_users": (np.float32, 0, "candidates"),
    "features": (np.float32, 0, "candidates"),
    "clicked": (np.bool_, 0, "candidates"),
    "bought": (np.bool_, 0, "candidates"),
    "positions": (np.int16, 0, "candidates"),
    "shown": (np.bool_, 0, None),
    "stands_for": (np.float32, 1, "candidates"),
}
