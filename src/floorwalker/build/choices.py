"""Count what shoppers chose for each query, and for each word of a query."""

from functools import partial

import numpy as np
import polars as pl

from floorwalker.build.log import Log, Part, summable, summed
from floorwalker.build.queries import keys_of
from floorwalker.data.arrays import Ragged, Sparse, starts_of
from floorwalker.data.history import DAY, STRENGTHS
from floorwalker.data.ids import IdMap
from floorwalker.search.learned import CHOICE_FEATURES, Choices
from floorwalker.search.query import UNMATCHED

# A product matches a query whose words it lacks if this many shoppers, and this share of choices, went to it.
OFTEN_SHOPPERS, OFTEN_SHARE = 2, 0.1
HALF_LIFE = 14 * DAY
PER_QUERY, PER_PHRASE = 500, 40  # products kept
LEAST_UNMATCHED = 50  # distinct queries. What followed a few hopeless ones says nothing of the next.
_PLACE = pl.col("position").fill_null(-1)


def click_rates(log: Log) -> pl.DataFrame:
    """(`position`, `rate`), over the impressions that our ranking led to."""
    counts = summed(log.map(_count_clicks), "position")
    return counts.select("position", rate=summable(pl.col("chosen") / pl.col("shown")))


def _count_clicks(part: Part) -> pl.DataFrame:
    return (
        part.outcomes.filter("organic", "shown")
        .group_by(_PLACE)
        .agg(shown=pl.len(), chosen=(pl.col("strength") > 0).sum())
    )


def expected_clicks(outcomes: pl.DataFrame, rates: pl.DataFrame) -> pl.DataFrame:
    """The outcomes that our ranking led to, each with the click rate of its position as `expected`."""
    rate = _PLACE.replace_strict(rates["position"], rates["rate"], default=0.0, return_dtype=pl.Float64)
    return outcomes.filter("organic").with_columns(
        expected=pl.when("shown").then(rate).otherwise(0.0), observed=(pl.col("strength") > 0) & pl.col("shown")
    )


def appeal(observed: pl.Expr, expected: pl.Expr) -> pl.Expr:
    """The log of a smoothed ratio. For clicks it takes out position bias."""
    return ((observed + 2) / (expected + 2)).log()


def tally_choices(log: Log, keys: pl.DataFrame, rates: pl.DataFrame) -> pl.DataFrame:
    """One row per query `key` and `product`. However often a shopper chooses it, they count once."""
    tallies = summed(log.map(partial(_tally, keys, rates, log.now)), "key", "product")
    return tallies.sort("key", "votes", "shown", "product", descending=[False, True, True, False])


def _tally(keys: pl.DataFrame, rates: pl.DataFrame, now: int, part: Part) -> pl.DataFrame:
    searches = part.searches
    searches = searches.select("search", "time", "chooser", key=keys_of(searches["query"], keys))
    outcomes = expected_clicks(part.outcomes, rates).join(searches, on="search")
    fading = 0.5 ** ((now - pl.col("time")) / HALF_LIFE)
    votes = pl.col("strength") / STRENGTHS["click"]
    return (
        outcomes.filter(pl.col("key") != "")
        .group_by("key", "product", "chooser")
        .agg(
            pl.max("bought", "shown", "observed", "expected"),
            votes=summable(votes.max()),
            lately=summable((votes * fading).max()),
        )
        .group_by("key", "product")
        .agg(
            pl.sum("votes", "lately", "bought", "shown", "observed", "expected"),
            shoppers=(pl.col("votes") > 0).sum(),
        )
    )


def build_choices(tallies: pl.DataFrame, phrases: pl.DataFrame) -> Choices:
    votes, lately = pl.col("votes"), pl.col("lately")
    table = tallies.with_columns(
        chosen=votes.log1p(),
        chosen_share=(100 * votes / (votes.sum().over("key") + 2)).log1p(),
        chosen_lately=(100 * lately / (lately.sum().over("key") + 2)).log1p(),
        bought_for_query=pl.col("bought").log1p(),
        shown_for_query=pl.col("shown").log1p(),
        appeal=appeal(pl.col("observed"), pl.col("expected")),
        often=(pl.col("shoppers") >= OFTEN_SHOPPERS) & (votes >= OFTEN_SHARE * votes.sum().over("key")),
    ).filter(pl.int_range(pl.len()).over("key") < PER_QUERY)
    keys = tallies.group_by("key", maintain_order=True).agg(votes.sum().log1p())
    return Choices(
        IdMap.of(keys["key"]),
        Ragged(starts_of(table["key"].rle_id().to_numpy(), keys.height), table["product"].to_numpy(writable=True)),
        table.select(CHOICE_FEATURES).cast(pl.Float32).to_numpy(order="c", writable=True),
        table["often"].to_numpy(writable=True),
        keys["votes"].to_numpy().astype(np.float32),
        *_by_phrase(table.filter(votes > 0), phrases),
    )


def _by_phrase(table: pl.DataFrame, phrases: pl.DataFrame) -> tuple[IdMap, Sparse, np.ndarray]:
    """A phrase that leads to few products says much, and one that leads everywhere says little."""
    votes = pl.col("votes")
    if phrases.filter(phrase=UNMATCHED).join(table, on="key", how="semi").height < LEAST_UNMATCHED:
        phrases = phrases.filter(pl.col("phrase") != UNMATCHED)
    # The root keeps one very frequent query from speaking for every other that shares a word with it.
    shares = (
        table.select("key", "product", summable(votes / votes.sum().over("key").sqrt()))
        .join(phrases, on="key")
        .group_by("phrase", "product")
        .agg(votes.sum())
        .with_columns(share=votes / (votes.sum().over("phrase") + 1))
        .sort("phrase", "share", "product", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("phrase") < PER_PHRASE)
    )
    focus = shares.group_by("phrase", maintain_order=True).agg(summable(pl.col("share") ** 2).sum().sqrt())
    rows = shares["phrase"].rle_id().to_numpy()
    by_phrase = Sparse.group(rows, shares["product"].to_numpy(), shares["share"].to_numpy(), focus.height)
    return IdMap.of(focus["phrase"]), by_phrase, focus["share"].to_numpy().astype(np.float32)
