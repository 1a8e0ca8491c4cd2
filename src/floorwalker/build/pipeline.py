"""The stages of a build, in order."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import polars as pl

from floorwalker.build.arrivals import note_arrivals
from floorwalker.build.blend import DEFAULT, LEAST_CASES, next_choices, train_blend
from floorwalker.build.indexing import build_index
from floorwalker.build.learning import QueryKeys, learn
from floorwalker.build.lessons import prepare_lessons
from floorwalker.build.phrases import build_suggestions, catalog_cache, catalog_phrases, good_queries
from floorwalker.build.products import build_products, public_variants
from floorwalker.build.progress import Progress, silently
from floorwalker.build.ranker import Verdict, judge_ranker, model_named, train_ranker
from floorwalker.build.replay import replayable, successes
from floorwalker.data.activity import Activity
from floorwalker.data.builds import BuildReport
from floorwalker.data.history import Histories
from floorwalker.data.settings import Settings
from floorwalker.rose import RobustCache
from floorwalker.search.snapshot import Snapshot

# The latest part of the log trains the ranker and the blend. What they build on is learned from the part before.
LATER_SHARE, MOST_LATER_SEARCHES = 0.3, 100_000
LEAST_SEARCHES = 300  # in that part, with a click or a purchase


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
        self.everything = Activity.of(catalog, events)
        self.activity = self.everything.trusted()

    @cached_property
    def histories(self) -> Histories:
        """A shopper's own actions always count for them, even those that nothing is learned from."""
        return self.everything.histories()

    def snapshot(self, activity: Activity, stage: str) -> Snapshot:
        """With no ranker. Histories are whole, since each request reads them only up to its own time."""
        self.progress(stage, 0, 3)
        queries = good_queries(activity, self.index, self.cache)
        rewrites = RobustCache.merge([self.cache, RobustCache.build(queries["phrase"], None, queries["shoppers"])])
        self.progress(stage, 1, 3)
        return Snapshot(
            name="",
            position=0,
            now=activity.now,
            products=self.products,
            index=self.index,
            histories=self.histories,
            learned=learn(self.products, self.phrases, QueryKeys(self.index, rewrites), activity),
            suggestions=build_suggestions(self.phrases, queries, self.index, self.settings),
            ranker=None,
            blend=DEFAULT,
            settings=self.settings,
        )


def later_searches(activity: Activity) -> pl.DataFrame:
    searches = replayable(activity)
    return searches.tail(min(int(LATER_SHARE * searches.height), MOST_LATER_SEARCHES))


def build(
    catalog: pl.DataFrame,
    events: pl.DataFrame,
    settings: Settings,
    name: str,
    previous: Snapshot | None,
    scratch: Path,
    progress: Progress = silently,
) -> tuple[Snapshot, BuildReport]:
    started, model = time.perf_counter(), model_named(settings.encoder)
    builder = Builder(catalog, events, settings, progress)
    activity = builder.activity
    searches, actions = later_searches(activity), activity.actions.tail(int(LATER_SHARE * activity.actions.height))

    verdict, blend = Verdict(None, too_few(searches), {}), DEFAULT
    validation: dict[str, float] = {}
    can_rank = successes(searches) >= LEAST_SEARCHES
    if can_rank or actions.height >= LEAST_CASES:
        cut = (searches if can_rank else actions)["time"][0]
        earlier = builder.snapshot(activity.before(cut), "Learning from earlier events")
        if can_rank:
            lessons = prepare_lessons(earlier, activity, searches, scratch, progress)
            verdict = judge_ranker(lessons, train_ranker(lessons, model, progress))
        blend, validation = train_blend(earlier, next_choices(earlier, activity, cut), progress)

    snapshot = builder.snapshot(activity, "Learning from all events")
    arrivals = note_arrivals(snapshot, previous)
    return replace(snapshot, name=name, ranker=verdict.ranker, blend=blend, arrivals=arrivals), BuildReport(
        snapshot=name,
        products=len(builder.products),
        events=events.height,
        uncounted=events.height - activity.events.height,
        searches=activity.searches.height,
        unattributed=activity.unattributed,
        ranker="nam" if verdict.ranker else "text",
        reason=verdict.reason,
        validation={key: round(value, 4) for key, value in (verdict.validation | validation).items()},
        seconds=round(time.perf_counter() - started, 1),
    )


def too_few(searches: pl.DataFrame) -> str:
    return (
        f"Too few searches to train NAM: the latest {LATER_SHARE:.0%} of the log has {successes(searches):,} with a "
        f"click or a purchase, and it takes {LEAST_SEARCHES}."
    )
