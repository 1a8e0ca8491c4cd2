"""The stages of a build, in order."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import polars as pl

from floorwalker.build.blend import DEFAULT, LEAST_CASES, next_choices, train_blend
from floorwalker.build.indexing import build_index
from floorwalker.build.learning import learn
from floorwalker.build.phrases import build_suggestions, catalog_cache, catalog_phrases, good_queries
from floorwalker.build.products import build_products, public_variants
from floorwalker.build.progress import Progress, silently
from floorwalker.build.ranker import LEAST_SEARCHES, Verdict, train_ranker
from floorwalker.build.replay import replayable
from floorwalker.data.activity import Activity
from floorwalker.data.history import Histories
from floorwalker.data.results import BuildReport
from floorwalker.data.settings import Settings
from floorwalker.rose import RobustCache
from floorwalker.search.snapshot import Snapshot

# The latest part of the log trains the ranker and the blend. What they build on is learned from the part before.
LATER_SHARE, MOST_LATER_SEARCHES = 0.3, 100_000


class Builder:
    """Makes snapshots of one catalog, from any leading part of one log."""

    def __init__(
        self, catalog: pl.DataFrame, events: pl.DataFrame, settings: Settings, progress: Progress = silently
    ) -> None:
        self.settings, self.progress = settings, progress
        progress("Indexing the catalog", 0, 1)
        variants = public_variants(catalog, settings)
        self.products = build_products(variants)
        self.index = build_index(variants, settings, progress)
        self.phrases = catalog_phrases(variants, self.index.language)
        self.cache = catalog_cache(variants, self.phrases)
        self.activity = Activity.of(catalog, events)

    @cached_property
    def histories(self) -> Histories:
        return self.activity.histories()

    def snapshot(self, activity: Activity, stage: str) -> Snapshot:
        """With no ranker. Histories are whole, since each request reads them only up to its own time."""
        self.progress(stage, 0, 1)
        queries = good_queries(activity, self.index, self.cache)
        rewrites = RobustCache.merge([self.cache, RobustCache.build(queries["phrase"], None, queries["shoppers"])])
        learned = learn(self.products, self.index, self.phrases, rewrites, activity, self.progress, stage)
        suggestions = build_suggestions(self.phrases, queries, self.index, self.settings)
        return Snapshot(
            "",
            0,
            activity.now,
            self.products,
            self.index,
            self.histories,
            learned,
            suggestions,
            None,
            DEFAULT,
        )

    def later_searches(self) -> pl.DataFrame:
        searches = replayable(self.activity)
        return searches.tail(min(int(LATER_SHARE * searches.height), MOST_LATER_SEARCHES))


def build(
    catalog: pl.DataFrame,
    events: pl.DataFrame,
    settings: Settings,
    name: str,
    scratch: Path,
    progress: Progress = silently,
) -> tuple[Snapshot, BuildReport]:
    started = time.perf_counter()
    builder = Builder(catalog, events, settings, progress)
    activity, searches = builder.activity, builder.later_searches()

    successes = searches.filter(pl.col("clicked").list.any() | pl.col("bought").list.any()).height
    verdict, blend = Verdict(None, _too_few(successes), {}), DEFAULT
    validation: dict[str, float] = {}
    later_actions = activity.actions.tail(int(LATER_SHARE * activity.actions.height))
    if successes >= LEAST_SEARCHES or later_actions.height >= LEAST_CASES:
        cut = (searches if successes >= LEAST_SEARCHES else later_actions)["time"][0]
        earlier = builder.snapshot(activity.before(cut), "Learning from earlier events")
        if successes >= LEAST_SEARCHES:
            verdict = train_ranker(earlier, searches, scratch, progress)
        blend, validation = train_blend(earlier, next_choices(earlier, activity, cut), progress)

    snapshot = replace(
        builder.snapshot(activity, "Learning from all events"), name=name, ranker=verdict.ranker, blend=blend
    )
    return snapshot, BuildReport(
        snapshot=name,
        products=len(builder.products),
        events=events.height,
        searches=activity.searches.height,
        unattributed=activity.unattributed,
        ranker="nam" if verdict.ranker else "text",
        reason=verdict.reason,
        validation={key: round(value, 4) for key, value in (verdict.validation | validation).items()},
        seconds=round(time.perf_counter() - started, 1),
    )


def _too_few(successes: int) -> str:
    return (
        f"Too few searches to train NAM: the latest {LATER_SHARE:.0%} of the log has {successes:,} with a click "
        f"or a purchase, and it takes {LEAST_SEARCHES}."
    )
