"""Report on traffic, and run experiments. Reports hold no lock, and only they import Polars."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import asdict, replace

from floorwalker.data.clock import wall_clock
from floorwalker.data.errors import InputError
from floorwalker.data.experiments import (
    DAYS,
    DOCUMENT,
    Arm,
    Experiment,
    ExperimentReport,
    Experiments,
    Listing,
    Plan,
)
from floorwalker.data.requests import checked
from floorwalker.data.traffic import Traffic, TrafficRequest
from floorwalker.search.retrieve import rewrite_of
from floorwalker.shop.building import snapshots
from floorwalker.shop.following import Follower
from floorwalker.store.folder import Folder


def report_traffic(folder: Folder, request: TrafficRequest, follower: Follower) -> Traffic:
    from floorwalker.analytics.excerpt import Excerpt, newest_time
    from floorwalker.analytics.journeys import Journeys
    from floorwalker.analytics.traffic import MARGIN, traffic_of
    from floorwalker.analytics.window import Window
    from floorwalker.data.events import MAX_TEXT
    from floorwalker.store.tables import Tables, read_tables

    def read(tables: Tables) -> tuple[Window, Excerpt]:
        window = Window.of(request, newest_time(tables))
        return window, Excerpt.read(tables, window.start - MARGIN, window.end + MARGIN)

    window, excerpt = read_tables(folder, read)
    view = follower.view() if folder.log.manifest().snapshots else None

    def rewrite(query: str) -> str | None:
        return rewrite_of(view, query) if view and len(query) <= MAX_TEXT else None

    return traffic_of(Journeys.of(excerpt), window, request.limit, rewrite)


class ExperimentBook:
    """A shop's experiments. One runs at a time, and its server splits shoppers from the next request."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def start(
        self,
        name: str,
        *,
        control: Arm | Mapping[str, Any] | None = None,
        treatment: Arm | Mapping[str, Any] | None = None,
        share: float = 0.5,
        days: float = DAYS,
        started: datetime | None = None,
    ) -> Experiment:
        """Give a `share` of shoppers the treatment for so many `days`. An arm left out is the shop as it is.

        `started` is for replaying past traffic. With no zone, it is in UTC.
        """
        plan = checked(Plan, name=name, control=control or {}, treatment=treatment or {}, share=share, days=days)
        if named := plan.snapshots:
            self._prepare(named)
        so_far = Experiment(**asdict(plan), started=started or wall_clock(), ends=wall_clock())
        if so_far.started > so_far.ends:
            raise InputError("started: an experiment cannot be set to start later")
        experiment = replace(so_far, ends=so_far.started + timedelta(days=plan.days))

        def with_new(experiments: Experiments) -> Experiments:
            if experiments.running:
                raise InputError(f"{experiments.running.name!r} is still running. Stop it first")
            if any(earlier.name == name for earlier in experiments.all):
                raise InputError(f"There has been an experiment named {name!r}. Choose another name")
            if any(experiment.started < earlier.ends for earlier in experiments.all):
                raise InputError("started: an experiment cannot start before the last one ended")
            return Experiments((*experiments.all, experiment))

        self._folder.log.revise(DOCUMENT, Experiments, with_new)
        return experiment

    def stop(self, name: str | None = None) -> Experiment:
        """End the running experiment now. Its report keeps the wider intervals of one that is unfinished."""

        def stopped(experiments: Experiments) -> Experiments:
            if (experiment := experiments.named(name)) is not experiments.running:
                raise InputError(f"{experiment.name!r} has already ended")
            return Experiments((*experiments.all[:-1], replace(experiment, ends=datetime.now(UTC))))

        return self._folder.log.revise(DOCUMENT, Experiments, stopped).all[-1]

    def list(self) -> Listing:
        experiments = self._folder.log.document(DOCUMENT, Experiments)
        running = experiments.running
        return Listing(running.name if running else None, [*reversed(experiments.all)])

    def report(self, name: str | None = None) -> ExperimentReport:
        """Compare the arms, by default of the latest experiment. Looking often raises no more false alarms."""
        from floorwalker.analytics.excerpt import Excerpt, logins_before
        from floorwalker.analytics.exposure import shoppers_in, wrong_build_share
        from floorwalker.analytics.journeys import Journeys
        from floorwalker.analytics.judging import judge
        from floorwalker.store.tables import read_tables

        experiment, now = self._folder.log.document(DOCUMENT, Experiments).named(name), wall_clock()
        start, end = experiment.span
        excerpt, logins = read_tables(
            self._folder, lambda tables: (Excerpt.read(tables, start, end), logins_before(tables, start))
        )
        shoppers = shoppers_in(experiment.name, Journeys.of(excerpt, logins))
        return judge(experiment, shoppers, now, wrong_build_share(experiment, excerpt.pages))

    def _prepare(self, builds: set[str]) -> None:
        """Give the builds today's catalog, or their arms would also differ in prices and stock."""
        from floorwalker.shop.publishing import catch_up

        kept = [info.name for info in snapshots(self._folder) if not info.problem]
        if missing := sorted(builds - set(kept)):
            raise InputError(f"No build {missing[0]!r} can be served. The shop has: {', '.join(kept) or 'none'}")
        catch_up(self._folder, builds)
