"""Count what a shop's data holds, joined as a build would join it."""

import polars as pl

from floorwalker.data import matching
from floorwalker.data.activity import Activity, attribute
from floorwalker.data.events import KINDS
from floorwalker.data.health import Bot, Health, Share
from floorwalker.data.history import DAY
from floorwalker.data.numbering import shopper_of
from floorwalker.data.pages import with_pages
from floorwalker.shop import diagnosis
from floorwalker.store import rejected
from floorwalker.store.folder import Folder
from floorwalker.store.tables import read_tables

# What no person does, in searches and products acted on. Orders and ratings are left out: they are logged in bulk.
MOST_A_MINUTE, MOST_A_DAY, MOST_IDLE_SEARCHES = 60, 1000, 200
SHOWN = 10  # bots, and unmatched items


def check(folder: Folder) -> Health:
    catalog, events = read_tables(
        folder, lambda tables: (tables.catalog(), with_pages(tables.events(), tables.pages()).collect())
    )
    everything = Activity.of(catalog, events)
    activity = everything.trusted()
    numbered = everything.events.with_columns(shopper=shopper_of(everything.links))
    kinds, items = dict(events["event"].value_counts().rows()), events.drop_nulls("item").group_by("item").len()
    missing, named = matching.unmatched(catalog, items), int(items["len"].sum())
    joined, bots = _joined(numbered), _bots(numbered)
    times = events.select(pl.col("time").dt.replace_time_zone("UTC"))
    health = Health(
        products=everything.n_products,
        variants=catalog.height,
        events={kind: kinds[kind] for kind in KINDS if kind in kinds},
        first=times.select(pl.min("time")).item(),
        last=times.select(pl.max("time")).item(),
        shoppers=numbered["shopper"].drop_nulls().n_unique(),
        searches=everything.searches.height,
        matched=Share(named - int(missing["len"].sum()), named),
        unmatched=dict(missing.head(SHOWN).rows()),
        identified=Share(numbered["shopper"].count(), events.height),
        clicks_joined=Share(joined.get("click", 0), kinds.get("click", 0)),
        purchases_joined=Share(joined.get("purchase", 0), kinds.get("purchase", 0)),
        bot_count=bots.height,
        bots=[_bot(everything.owners[shopper], count, reason) for shopper, count, reason in bots.head(SHOWN).rows()],
    )
    health.findings = diagnosis.findings(health, catalog, events.height - activity.events.height)
    health.models = diagnosis.models(activity)
    health.advice = diagnosis.advice(health, catalog, [f"rejected/{path.name}" for path in rejected.saved(folder)])
    return health


def _joined(events: pl.DataFrame) -> dict[str, int]:
    """By kind, the events that belong to a search whose query is known."""
    kind = pl.col("event")
    events = attribute(events.filter(~kind.is_in(["impression", "rating"]) | pl.col("query").is_not_null()))
    searches = events.drop_nulls("query").select("search_id")
    return dict(events.join(searches, on="search_id", how="semi")["event"].value_counts().rows())


def _bots(events: pl.DataFrame) -> pl.DataFrame:
    """(`shopper`, `events`, `reason`), the busiest first."""
    kind = pl.col("event")
    acts = events.drop_nulls("shopper").filter(kind != "impression")
    acts = acts.filter(pl.len().over("shopper") > min(MOST_A_MINUTE, MOST_IDLE_SEARCHES))
    # Acts that share an instant were stamped together, as in a log that has only dates.
    browsing = acts.filter(kind.is_in(["search", "click", "view", "cart"])).unique(["shopper", "time"])
    shoppers = acts.group_by("shopper").agg(events=pl.len(), is_idle=(kind == "search").all())
    for name, span in (("minute", DAY // 1440), ("day", DAY)):
        most = browsing.group_by("shopper", pl.col("time") // span).len(name).group_by("shopper").agg(pl.max(name))
        shoppers = shoppers.join(most, on="shopper", how="left")
    is_idle = pl.col("is_idle") & (pl.col("events") > MOST_IDLE_SEARCHES) & (events["event"] == "click").any()
    reason = (
        pl.when(pl.col("minute") > MOST_A_MINUTE)
        .then(pl.format("{} searches, clicks and views in one minute", "minute"))
        .when(pl.col("day") > MOST_A_DAY)
        .then(pl.format("{} searches, clicks and views in one day", "day"))
        .when(is_idle)
        .then(pl.format("{} searches and no click", "events"))
    )
    return shoppers.select("shopper", "events", reason=reason).drop_nulls().sort("events", "shopper", descending=True)


def _bot(owner: str, events: int, reason: str) -> Bot:
    kind, id_ = owner.split(":", 1)
    return Bot(id_ if kind == "u" else None, None if kind == "u" else id_, events, reason)
