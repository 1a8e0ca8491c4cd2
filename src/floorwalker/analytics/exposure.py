"""An experiment's shoppers: which arm each met first, and what they did from then on."""

import polars as pl

from floorwalker.analytics.journeys import Journeys
from floorwalker.data.experiments import Experiment


def shoppers_in(name: str, journeys: Journeys) -> pl.DataFrame:
    """One row per shopper: `arm`, `crossed`, `searches`, `clicked`, `bought` and `revenue`.

    Logging in can move a browser to the other arm. Those who do are the likeliest to buy, and whether they do may
    depend on the arm, so they are neither dropped nor moved: the first arm alone is a fair draw.
    """
    pages = journeys.pages.filter(pl.col("experiment") == name).drop_nulls(["shopper", "arm"])
    exposed = pages.group_by("shopper").agg(
        pl.first("arm"), since=pl.first("time"), crossed=(pl.col("arm") != pl.first("arm")).any()
    )
    searched = (
        journeys.searches.filter((pl.col("experiment") == name) & ~pl.col("redirected"))
        .group_by("shopper")
        .agg(searches=pl.len(), clicked=pl.sum("clicked"))
    )
    # All purchases count, since a search that is credited with more may only have taken sales from browsing.
    searcher = pages.unique("search_id", keep="first").select("search_id", searcher="shopper")
    is_exposed = pl.col("shopper").is_in(exposed["shopper"].implode())
    spent = (
        journeys.purchases.join(searcher, on="search_id", how="left")
        .with_columns(shopper=pl.when(is_exposed).then("shopper").otherwise("searcher"))
        .join(exposed, on="shopper")
        .filter(pl.col("time") >= pl.col("since"))
        .group_by("shopper")
        .agg(revenue=pl.sum("amount"), bought=True)
    )
    return (
        exposed.join(searched, on="shopper", how="left")
        .join(spent, on="shopper", how="left")
        .with_columns(pl.col("searches", "clicked", "revenue").fill_null(0), pl.col("bought").fill_null(False))
        .sort("shopper")  # so that sums, and with them reports, repeat to the last digit
    )


def wrong_build_share(experiment: Experiment, pages: pl.DataFrame) -> float:
    """The served build stands in for one that an arm names and that will not open. This tells how often, at worst."""
    shares = [0.0]
    for name, arm in ("control", experiment.control), ("treatment", experiment.treatment):
        builds = pages.filter(experiment=experiment.name, arm=name)["snapshot"]
        if arm.snapshot and len(builds):
            shares.append(int((builds != arm.snapshot).sum()) / len(builds))
    return max(shares)
