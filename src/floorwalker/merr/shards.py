"""A pass shared among machines. Each takes some users and a copy of the item vectors, and the copies are merged."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from floorwalker.merr.adagrad import Table
from floorwalker.merr.examples import BEGIN, USER, Entries
from floorwalker.merr.softmax import Weights

# How much of the way to its best place a vector goes, for each use and each unit of step size. Tuned on Amazon Beauty.
PULL = 0.5


class Shard(NamedTuple):
    """Some users' examples and vectors, numbered from 0, with every item's vectors."""

    model: Weights
    entries: Entries
    examples: np.ndarray
    rng: np.random.Generator


def in_shards(
    whole: Shard, n_shards: int, climb: Callable[[Shard], object], run: Callable[[Callable, Iterable], Iterator]
) -> None:
    """Do what `climb(whole)` would, nearly. `run` is like `map`, and `whole.examples` are in order of user."""
    model, entries, examples, rng = whole
    inner = examples[len(examples) * np.arange(1, n_shards) // n_shards, USER]
    spans = list(pairwise([0, *inner.tolist(), len(model.users.vectors)]))
    shards = (_shard(whole, first, end, own) for (first, end), own in zip(spans, rng.spawn(n_shards), strict=True))
    merges = [_Merge(table) for table in _item_tables(model)]
    for (first, end), moved in zip(spans, run(lambda shard: _climbed(climb, shard), shards), strict=True):
        model.users.vectors[first:end], model.users.squares[first:end] = moved.users.vectors, moved.users.squares
        uses = np.bincount(entries.items[entries.starts[first] : entries.starts[end]], minlength=len(model.biases))
        for merge, table in zip(merges, _item_tables(moved), strict=True):
            merge.add(table, uses)
    for merge in merges:
        merge.finish()


def _shard(whole: Shard, first: int, end: int, rng: np.random.Generator) -> Shard:
    (model, entries, examples, _), users = whole, whole.model.users
    start, stop = entries.starts[[first, end]]
    own = examples[slice(*examples[:, USER].searchsorted([first, end]))].copy()
    own[:, USER] -= first
    own[:, BEGIN:] -= start
    items, pulls, relevance = (column[start:stop] for column in (entries.items, entries.pulls, entries.relevance))
    return Shard(
        model._replace(users=Table(users.vectors[first:end], users.squares[first:end], users.rate)),
        Entries(entries.starts[first : end + 1] - start, items, pulls, relevance, entries.fades),
        own,
        rng,
    )


def _climbed(climb: Callable[[Shard], object], shard: Shard) -> Weights:
    """The shard is left as it was, so that it can be tried again."""
    model = shard.model
    users, *tables = (Table(t.vectors.copy(), t.squares.copy(), t.rate) for t in (model.users, *_item_tables(model)))
    model = model._replace(users=users, items=tables[0], context=tables[-1])
    climb(shard._replace(model=model))
    return model


def _item_tables(model: Weights) -> list[Table]:
    return [model.items] if model.context.vectors is model.items.vectors else [model.items, model.context]


class _Merge:
    """The moves of a rare item add up. Each shard takes a popular one all the way, so its moves must be averaged.

    In between, a shard closes a share of the gap, and all in turn would leave the product of what each leaves.
    """

    def __init__(self, table: Table) -> None:
        self._table = table
        self._moves, self._squares = np.zeros_like(table.vectors), np.zeros_like(table.squares)
        self._closed, self._left = np.zeros(len(table.squares)), np.ones(len(table.squares))

    def add(self, moved: Table, uses: np.ndarray) -> None:
        self._moves += moved.vectors - self._table.vectors
        self._squares += moved.squares - self._table.squares
        # An item with no uses still moves, as a rival.
        left = np.exp(-PULL * (uses + 1) * moved.rate / np.sqrt(moved.squares))
        self._closed += 1 - left
        self._left *= left

    def finish(self) -> None:
        self._table.vectors[:] += self._moves * ((1 - self._left) / self._closed).astype(np.float32)[:, None]
        self._table.squares[:] += self._squares
