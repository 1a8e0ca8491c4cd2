"""The log as a build sees it: parts that each hold all of some shoppers' events, and are counted one at a time.

A small log is an `Activity`, which is its own only part. A large one is `Partitioned`.
"""

from collections.abc import Callable, Iterable
from typing import Protocol, Self

import polars as pl

from floorwalker.data.activity import Activity
from floorwalker.data.history import Histories
from floorwalker.data.ids import IdMap

GRAIN = 2.0**-26  # sums of its multiples are exact up to 134 million


class Part(Protocol):
    """These mean what they do in `Activity`. Searches, and choosers who are nobody, are numbered within the part."""

    @property
    def actions(self) -> pl.DataFrame: ...
    @property
    def searches(self) -> pl.DataFrame: ...
    @property
    def outcomes(self) -> pl.DataFrame: ...
    @property
    def unattributed(self) -> int: ...


class Log(Protocol):
    @property
    def owners(self) -> IdMap: ...
    @property
    def n_products(self) -> int: ...
    @property
    def n_events(self) -> int: ...
    @property
    def now(self) -> int: ...
    def trusted(self) -> Self: ...
    def before(self, time: int) -> Self: ...
    def activities(self) -> Iterable[Activity]: ...
    def histories(self) -> Histories: ...
    def map[R](self, count: Callable[[Part], R]) -> Iterable[R]: ...


def gathered(log: Log, select: Callable[[Part], pl.DataFrame]) -> pl.DataFrame:
    """Some rows of each part, in turn. Each shopper's stay in order."""
    return pl.concat(log.map(select))


def summable(numbers: pl.Expr) -> pl.Expr:
    """Rounded so that threads may add them up in any order. Training turns a last digit into another model."""
    return (numbers.cast(pl.Float64) / GRAIN).round() * GRAIN


def summed(frames: Iterable[pl.DataFrame], *by: str, **others: pl.Expr) -> pl.DataFrame:
    """Add up the parts' counts. Columns that are not to be added are among the `others`."""
    return folded(
        frames, lambda rows: rows.group_by(by).agg(pl.exclude(*by, *others).sum(), **others).select(rows.columns)
    )


def folded(frames: Iterable[pl.DataFrame], merge: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
    """Merge frames as they come, holding little more than twice the result. One frame alone is left as it is."""
    held: list[pl.DataFrame] = []
    for frame in frames:
        held.append(frame)
        if len(held) > 1 and sum(map(len, held[1:])) >= len(held[0]):
            held = [merge(pl.concat(held))]
    return merge(pl.concat(held)) if len(held) > 1 else held[0]
