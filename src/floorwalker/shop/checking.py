"""Count what a shop's data holds. It is read in parts and joined, as a build would do it."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import polars as pl

from floorwalker.build.log import Log
from floorwalker.build.progress import silently
from floorwalker.build.splitting import Source, read_log
from floorwalker.build.workers import HERE
from floorwalker.data import matching
from floorwalker.data.activity import attribute
from floorwalker.data.bots import bots_in
from floorwalker.data.events import KINDS
from floorwalker.data.health import Bot, Health, Share
from floorwalker.shop import diagnosis
from floorwalker.store import rejected
from floorwalker.store.folder import Folder
from floorwalker.store.tables import read_tables

PART_EVENTS = 500_000  # fewer than a build's, since a server's worker may be the one that checks
SHOWN = 10  # bots, and unmatched items


def check(folder: Folder) -> Health:
    with folder.scratch("checking") as scratch:
        catalog, items, files = read_tables(
            folder, lambda tables: (tables.catalog(), tables.items(), tables.linked(scratch))
        )
        log = read_log(catalog, [Source(*file) for file in files], scratch, HERE, silently, PART_EVENTS)
        health, trusted = _counted(log, catalog, items), log.trusted()
        health.findings = diagnosis.findings(health, catalog, log.n_events - trusted.n_events)
        health.models = diagnosis.models(trusted)
    health.advice = diagnosis.advice(health, catalog, [f"rejected/{path.name}" for path in rejected.saved(folder)])
    return health


def _counted(log: Log, catalog: pl.DataFrame, items: pl.DataFrame) -> Health:
    kinds: Counter[str] = Counter()
    joined: Counter[str] = Counter()
    shoppers = identified = 0
    starts, found = [], []
    for part in log.activities():  # no shopper or search is in two
        events = part.owned
        kinds.update(_by_kind(events))
        joined.update(_joined(events))
        shoppers += events["shopper"].drop_nulls().n_unique()
        identified += events["shopper"].count()
        starts += events["time"].head(1).to_list()
        found.append(bots_in(events))
        del part, events  # before the next is read
    bots = pl.concat(found).sort("events", "shopper", descending=True)
    missing, named = matching.unmatched(catalog, items), int(items["len"].sum())
    return Health(
        products=log.n_products,
        variants=catalog.height,
        events={kind: kinds[kind] for kind in KINDS if kind in kinds},
        first=_time(min(starts)) if starts else None,
        last=_time(log.now) if starts else None,
        shoppers=shoppers,
        searches=joined["searches"],
        matched=Share(named - int(missing["len"].sum()), named),
        unmatched=dict(missing.head(SHOWN).rows()),
        identified=Share(identified, kinds.total()),
        clicks_joined=Share(joined["click"], kinds["click"]),
        purchases_joined=Share(joined["purchase"], kinds["purchase"]),
        bot_count=bots.height,
        bots=[_bot(log.owners[shopper], count, reason) for shopper, count, reason in bots.head(SHOWN).rows()],
    )


def _joined(events: pl.DataFrame) -> dict[str, int]:
    """How many `searches` have a known query and, by kind, the events that belong to those."""
    kind = pl.col("event")
    events = attribute(events.filter(kind != "rating", (kind != "impression") | pl.col("query").is_not_null()))
    searches = events.drop_nulls(["query", "search_id"]).select("search_id").unique()
    return _by_kind(events.join(searches, on="search_id", how="semi")) | {"searches": searches.height}


def _by_kind(events: pl.DataFrame) -> dict[str, int]:
    return dict(events["event"].value_counts().rows())


def _time(micros: int) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=micros)


def _bot(owner: str, events: int, reason: str) -> Bot:
    kind, id_ = owner.split(":", 1)
    return Bot(id_ if kind == "u" else None, None if kind == "u" else id_, events, reason)
