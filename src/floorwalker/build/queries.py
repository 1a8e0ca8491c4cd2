"""Shoppers' queries: the good ones, which join the ROSE cache, and the key that the spellings of each one share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import polars as pl

from floorwalker.build.columns import tidied
from floorwalker.build.log import Log, Part, folded, summed
from floorwalker.build.workers import HERE, Workers
from floorwalker.rose import RobustCache
from floorwalker.search.index import TextIndex
from floorwalker.search.query import Query
from floorwalker.search.spelling import correct
from floorwalker.search.understand import rewrite
from floorwalker.text import normalise

LEAST_SHOPPERS = 3  # so that no one shopper's query is shown to others, or steers them
LEAST_SUCCESS = 0.1  # share of a query's searches in which something was chosen
LONGEST_QUERY = 512  # characters, as in a request
SHARD = 50_000  # queries in one task, at most


@dataclass(frozen=True)
class Reader:
    """What it takes to read a query."""

    index: TextIndex
    cache: RobustCache

    def itself(self) -> Reader:
        return self


def good_queries(log: Log, index: TextIndex, cache: RobustCache, workers: Workers) -> tuple[pl.DataFrame, RobustCache]:
    """The queries with which several shoppers found something, less misspellings.

    They come as (`phrase`, `shoppers`), and added to the catalog's `cache`, which is itself left as it is.
    """
    counts = summed(log.map(_count_queries), "phrase", "product")
    is_total = pl.col("product").is_null()
    favourites = counts.filter(~is_total).sort("successes", "product", descending=[True, False])
    performance = (
        counts.filter(is_total)
        .filter(pl.col("shoppers") >= LEAST_SHOPPERS, pl.col("successes") >= LEAST_SUCCESS * pl.col("searches"))
        .select("phrase", "shoppers")
        .join(favourites.unique("phrase", keep="first").select("phrase", "product"), on="phrase")
        .sort("phrase")
    )
    task = partial(_cache_shard, workers.share(Reader(index, cache), Reader.itself))
    queries, shards = zip(*workers.map(task, _shards(performance, workers)), strict=True)
    return pl.concat(queries), RobustCache.merge([cache, *shards]) if any(shards) else cache


def _count_queries(part: Part) -> pl.DataFrame:
    """For each `phrase`, its `successes` with each `product`, and its totals in a row with no product."""
    searches = part.searches
    searches = searches.with_columns(phrase=tidied(searches["query"], normalise))
    searches = searches.filter(pl.col("phrase").str.len_bytes().is_between(1, 200))
    chosen = part.outcomes.filter(pl.col("strength") > 0).join(searches, on="search")
    totals = chosen.group_by("phrase").agg(shoppers=pl.n_unique("chooser"), successes=pl.n_unique("search"))
    totals = searches.group_by("phrase").len("searches").join(totals, on="phrase", how="left")
    return pl.concat([totals, chosen.group_by("phrase", "product").len("successes")], how="diagonal")


def _cache_shard(reader: Callable[[], Reader], queries: pl.DataFrame) -> tuple[pl.DataFrame, RobustCache]:
    index, cache = reader().index, reader().cache
    is_sound = [
        not _is_misspelt(Query(index, text), product, cache)
        for text, product in queries.select("phrase", "product").rows()
    ]
    queries = queries.filter(pl.Series(is_sound, dtype=pl.Boolean)).select("phrase", "shoppers")
    return queries, RobustCache.build(queries["phrase"], None, queries["shoppers"])


def _is_misspelt(typed: Query, favourite: int, cache: RobustCache) -> bool:
    """Common typos perform well too. A query is one if correcting it brings it nearer to what shoppers chose."""

    def words_met(query: Query) -> float:
        scored = query.scored_widely()
        return scored.words[scored.products == favourite].sum() / max(1, query.n_words)

    return not typed.is_in_catalog() and words_met(correct(typed, cache)) > words_met(typed)


def _shards(rows: pl.DataFrame, workers: Workers) -> list[pl.DataFrame]:
    return list(rows.iter_slices(min(SHARD, 1 + rows.height // workers.count))) or [rows]


class QueryKeys:
    """Gives the spellings of one query one key, so that they share its history. Each is rewritten only once."""

    def __init__(self, index: TextIndex, rewrites: RobustCache, workers: Workers = HERE) -> None:
        self.index, self.rewrites, self._workers = index, rewrites, workers
        self._reader = workers.share(Reader(index, rewrites), Reader.itself)
        self._known = pl.DataFrame(schema=_KEYS)

    def of(self, queries: pl.Series) -> pl.Series:
        return keys_of(queries, self._covering(_typed(queries).unique().to_frame("typed")))

    def table(self, log: Log) -> pl.DataFrame:
        """For `keys_of`, on any part of this log."""
        return self._covering(folded(log.map(_distinct_queries), pl.DataFrame.unique))

    @property
    def phrases(self) -> pl.DataFrame:
        """(`key`, `phrase`): the terms of each key met so far, and their pairs."""
        return self._known.unique("key", keep="first").select("key", "phrase").explode("phrase").drop_nulls().unique()

    def _covering(self, typed: pl.DataFrame) -> pl.DataFrame:
        new = _shards(typed.join(self._known, on="typed", how="anti").sort("typed"), self._workers)
        self._known = pl.concat([self._known, *self._workers.map(partial(_rewritten, self._reader), new)])
        return self._known.select("typed", "key")


_KEYS: dict[str, pl.DataType] = {"typed": pl.String(), "key": pl.String(), "phrase": pl.List(pl.String)}


def keys_of(queries: pl.Series, table: pl.DataFrame) -> pl.Series:
    return _typed(queries).to_frame("typed").join(table, on="typed", how="left", maintain_order="left")["key"]


def _typed(queries: pl.Series) -> pl.Series:
    return tidied(queries.str.head(LONGEST_QUERY), normalise)


def _distinct_queries(part: Part) -> pl.DataFrame:
    return _typed(part.searches["query"].unique()).unique().to_frame("typed")


def _rewritten(reader: Callable[[], Reader], texts: pl.DataFrame) -> pl.DataFrame:
    index, rewrites = reader().index, reader().cache
    queries = ((text, rewrite(Query(index, text), rewrites)) for text in texts["typed"])
    return pl.DataFrame([(text, query.key, query.phrases) for text, query in queries], _KEYS, orient="row")
