"""The stages of a build, in order."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import polars as pl

from floorwalker.build.arrivals import note_arrivals
from floorwalker.build.blend import DEFAULT, LEAST_CASES, next_choices, train_blend
from floorwalker.build.fields import ProductTexts
from floorwalker.build.indexing import build_index
from floorwalker.build.learning import learn, learn_factors
from floorwalker.build.lessons import prepare_lessons
from floorwalker.build.log import Log, Part, gathered
from floorwalker.build.phrases import build_suggestions, catalog_cache, catalog_phrases, common_pairs
from floorwalker.build.products import build_products, public_variants
from floorwalker.build.progress import Progress, silently
from floorwalker.build.queries import QueryKeys, good_queries
from floorwalker.build.ranker import Verdict, judge_ranker, model_named, train_ranker
from floorwalker.build.replay import replayable, successes
from floorwalker.build.splitting import Source, read_log
from floorwalker.build.workers import HERE, Workers
from floorwalker.data.builds import BuildReport
from floorwalker.data.garbage import uncollected
from floorwalker.data.history import Histories
from floorwalker.data.settings import Settings
from floorwalker.search.snapshot import Snapshot

# The latest part of the log trains the ranker and the blend. What they build on is learned from the part before.
LATER_SHARE, MOST_LATER_SEARCHES = 0.3, 100_000
LEAST_SEARCHES = 300  # in that part, with a click or a purchase


class Builder[L: Log]:
    """Makes snapshots of one catalog, from any leading part of one log."""

    def __init__(
        self, catalog: pl.DataFrame, log: L, settings: Settings, progress: Progress = silently, workers: Workers = HERE
    ) -> None:
        self.settings, self.progress, self.workers = settings, progress, workers
        progress("Indexing the catalog", 0, 1)
        variants = public_variants(catalog, settings)
        with uncollected(), ThreadPoolExecutor() as beside:  # Polars and the kernels release the GIL
            products, pairs = beside.submit(build_products, variants), beside.submit(common_pairs, variants)
            texts = ProductTexts(variants, settings, progress)
            phrases = beside.submit(catalog_phrases, texts)
            cache = beside.submit(lambda: catalog_cache(pairs.result(), phrases.result()))
            self.index = build_index(texts)
        self.products, self.phrases, self.cache = products.result(), phrases.result(), cache.result()
        self.everything, self.activity = log, log.trusted()

    @cached_property
    def histories(self) -> Histories:
        """A shopper's own actions always count for them, even those that nothing is learned from."""
        return self.everything.histories()

    def snapshot(self, activity: Log, stage: str) -> Snapshot:
        """With no ranker. Histories are whole, since each request reads them only up to its own time."""
        self.progress(stage, 0, 3)
        queries, rewrites = good_queries(activity, self.index, self.cache, self.workers)
        self.progress(stage, 1, 3)
        tastes = learn_factors(activity, self.workers)
        self.progress(stage, 2, 3)
        keys = QueryKeys(self.index, rewrites, self.workers)
        with ThreadPoolExecutor() as beside:
            suggestions = beside.submit(build_suggestions, self.phrases, queries, self.index, self.settings)
            learned = learn(self.products, self.phrases, keys, activity, tastes)
        return Snapshot(
            name="",
            position=0,
            now=activity.now,
            products=self.products,
            index=self.index,
            histories=self.histories,
            learned=learned,
            suggestions=suggestions.result(),
            ranker=None,
            blend=DEFAULT,
            settings=self.settings,
        )


def later_searches(log: Log) -> pl.DataFrame:
    total, latest = 0, pl.DataFrame()
    for count, searches in log.map(_latest_searches):
        total += count
        latest = pl.concat([latest, searches], how="diagonal").sort("time", maintain_order=True)
        latest = latest.tail(MOST_LATER_SEARCHES)
    return latest.tail(int(LATER_SHARE * total))


def _latest_searches(part: Part) -> tuple[int, pl.DataFrame]:
    searches = replayable(part)
    return searches.height, searches.tail(MOST_LATER_SEARCHES)


def _later_actions(log: Log) -> pl.DataFrame:
    times = gathered(log, lambda part: part.actions.select("time"))
    return times.sort("time").tail(int(LATER_SHARE * times.height))


def build(
    catalog: pl.DataFrame,
    sources: Sequence[Source],
    settings: Settings,
    name: str,
    previous: Snapshot | None,
    scratch: Path,
    progress: Progress = silently,
    workers: Workers = HERE,
) -> tuple[Snapshot, BuildReport]:
    started, model = time.perf_counter(), model_named(settings.encoder)
    builder = Builder(catalog, read_log(catalog, sources, scratch, workers, progress), settings, progress, workers)
    progress("Joining actions to searches", 0, 1)
    activity = builder.activity
    searches, actions = later_searches(activity), _later_actions(activity)

    verdict, blend = Verdict(None, too_few(searches), {}), DEFAULT
    validation: dict[str, float] = {}
    can_rank = successes(searches) >= LEAST_SEARCHES
    if can_rank or actions.height >= LEAST_CASES:
        cut = (searches if can_rank else actions)["time"][0]
        earlier = builder.snapshot(activity.before(cut), "Learning from earlier events")
        if can_rank:
            lessons = prepare_lessons(earlier, activity, searches, scratch, progress, workers)
            verdict = judge_ranker(lessons, train_ranker(lessons, model, progress, "Training NAM", workers))
            del lessons
        blend, validation = train_blend(earlier, next_choices(earlier, activity, cut), progress)
        del earlier  # Each is about as large as the snapshot to come.

    snapshot = builder.snapshot(activity, "Learning from all events")
    arrivals = note_arrivals(snapshot, previous)
    counts = activity.map(lambda part: (part.searches.height, part.unattributed))
    n_searches, unattributed = map(sum, zip(*counts, strict=True))
    return replace(snapshot, name=name, ranker=verdict.ranker, blend=blend, arrivals=arrivals), BuildReport(
        snapshot=name,
        products=len(builder.products),
        events=builder.everything.n_events,
        uncounted=builder.everything.n_events - activity.n_events,
        searches=n_searches,
        unattributed=unattributed,
        ranker="nam" if verdict.ranker else "text",
        reason=verdict.reason,
        validation=verdict.validation | validation,
        seconds=round(time.perf_counter() - started, 1),
    )


def too_few(searches: pl.DataFrame) -> str:
    return (
        f"Too few searches to train NAM: the latest {LATER_SHARE:.0%} of the log has {successes(searches):,} with a "
        f"click or a purchase, and it takes {LEAST_SEARCHES}."
    )
