"""Shoppers who do what no person does. A check names them, and a build learns nothing from them."""

import polars as pl

from floorwalker.data.history import DAY

MINUTE = DAY // 1440
MOST_A_MINUTE, MOST_A_DAY, MOST_IDLE_SEARCHES = 60, 1000, 200
BROWSING = ["search", "click", "view", "cart"]  # ratings and orders are logged in bulk


def bots_in(events: pl.DataFrame) -> pl.DataFrame:
    """(`shopper`, `events`, `reason`), of numbered events that have their `shopper`. Whoever has bought is no bot."""
    kind = pl.col("event")
    acts = events.select("shopper", "time", "event").filter(kind != "impression").drop_nulls("shopper")
    suspects = (
        acts.group_by("shopper")
        .agg(events=pl.len(), is_idle=(kind == "search").all(), has_bought=(kind == "purchase").any())
        .filter(pl.col("events") > min(MOST_A_MINUTE, MOST_IDLE_SEARCHES), ~pl.col("has_bought"))
    )
    browsing = acts.filter(kind.is_in(BROWSING))
    theirs = _instants(browsing.join(suspects, on="shopper", how="semi"))
    for name, span in ("minute", MINUTE), ("day", DAY):
        most = theirs.group_by("shopper", pl.col("time") // span).len(name).group_by("shopper").agg(pl.max(name))
        suspects = suspects.join(most, on="shopper", how="left")
    is_timed = theirs.is_empty() or _keeps_time(browsing.join(suspects, on="shopper", how="anti"))
    is_idle = pl.col("is_idle") & (pl.col("events") > MOST_IDLE_SEARCHES) & (acts["event"] == "click").any()
    reason = (
        pl.when((pl.col("minute") > MOST_A_MINUTE) & is_timed)
        .then(pl.format("{} searches, clicks and views in one minute", "minute"))
        .when((pl.col("day") > MOST_A_DAY) & is_timed)
        .then(pl.format("{} searches, clicks and views in one day", "day"))
        .when(is_idle)
        .then(pl.format("{} searches and no click", "events"))
    )
    return suspects.select("shopper", "events", reason=reason).drop_nulls()


def _instants(acts: pl.DataFrame) -> pl.DataFrame:
    """Acts that share one were stamped together, as in a log that has only dates."""
    return acts.select("shopper", "time").unique()


def _keeps_time(ordinary: pl.DataFrame) -> bool:
    """If most ordinary shoppers are as quick as bots, the times are those of an upload, and say nothing of pace."""
    time = pl.col("time")
    shoppers = _instants(ordinary).group_by("shopper").agg(span=time.max() - time.min(), steps=pl.len() - 1)
    is_quick = pl.col("span") / pl.col("steps") < MINUTE / MOST_A_MINUTE
    return shoppers.filter(pl.col("steps") > 0).select(2 * is_quick.sum() <= pl.len()).item()
