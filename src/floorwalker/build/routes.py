"""Which part of the log each event belongs in, so that a part can be joined up without any other.

An event goes with its owner. Owners go together if something ties them: a browser, or a search. All are known here by
hashes, since a collision only puts two in one part.
"""

from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from floorwalker.data.activity import CLICK_WINDOW

# An id that more owners share is a placeholder, such as "undefined". It would draw the whole log into one part.
MOST_TIED = 32
_TIES_AT_ONCE = 4_000_000


def _hash(name: str, seed: int) -> pl.Expr:
    return pl.when(pl.col(name).is_not_null()).then(pl.col(name).hash(seed))


_USER, _VISITOR, _SEARCH, _SENDER = map(_hash, ("user", "visitor", "search_id", "sender"), range(4), strict=True)
_OWNER = pl.coalesce(_USER, _VISITOR)
PAGE_OWNER, EVENT_OWNER = pl.coalesce(_OWNER, _SENDER), _OWNER  # keystrokes with no name go by their sender


def ties_in(rows: pl.DataFrame, owner: pl.Expr) -> pl.DataFrame:
    """(`tie`, `owner`), the owner being null for a search's events that name nobody."""
    rows = rows.select("user", "visitor", "search_id", "sender").unique()
    logins = rows.drop_nulls(["user", "visitor"])
    pairs = (rows, _SEARCH, owner), (logins, _VISITOR, _USER), (logins, _VISITOR, _VISITOR)
    return pl.concat(some.select(tie=tie, owner=who) for some, tie, who in pairs).drop_nulls("tie").unique()


class Routes(NamedTuple):
    homes: pl.DataFrame  # (`hash`, `home`), for the owners and searches that follow another owner
    n_parts: int

    @classmethod
    def of(cls, ties: pl.LazyFrame, n_parts: int) -> Self:
        rounds = 1 + ties.select(pl.len()).collect().item() // _TIES_AT_ONCE
        shared = pl.concat(_shared(ties.filter(pl.col("tie") % rounds == turn)) for turn in range(rounds))
        # A search that has events with no owner follows its first owner, like any other.
        edges = shared.select(pl.coalesce("owner", "tie"), "first").to_numpy()
        hashes, ends = np.unique(edges, return_inverse=True)
        graph = sparse.coo_array((np.ones(len(edges), bool), tuple(ends.reshape(-1, 2).T)), (len(hashes),) * 2)
        homes = pl.DataFrame({"hash": hashes, "group": connected_components(graph, directed=False)[1]})
        return cls(homes.select("hash", home=pl.col("hash").hash().min().over("group")), n_parts)

    def part(self, owner: pl.Expr) -> pl.Expr:
        # With neither an owner nor a search id, events make one search if they have one query in one half hour.
        own = pl.coalesce(owner, _SEARCH, (pl.col("time").dt.epoch("us") // CLICK_WINDOW).hash())
        return own.replace(self.homes["hash"], self.homes["home"]) % self.n_parts


def _shared(ties: pl.LazyFrame) -> pl.DataFrame:
    owners = ties.unique().filter(pl.len().over("tie").is_between(2, MOST_TIED))
    return owners.with_columns(first=pl.min("owner").over("tie")).collect()
