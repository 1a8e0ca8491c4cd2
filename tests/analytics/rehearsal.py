"""Many experiments on one simulated fortnight. The log is joined up once, and split afresh for each."""

from datetime import timedelta
from zlib import crc32

import numpy as np
import polars as pl

from floorwalker.analytics.excerpt import Excerpt
from floorwalker.analytics.exposure import shoppers_in
from floorwalker.analytics.journeys import Journeys
from floorwalker.analytics.judging import judge
from floorwalker.data import events as event_columns
from floorwalker.data import pages as page_columns
from floorwalker.data.experiments import DAYS, Experiment
from floorwalker.simulation import SimulatedShop, clock

START = clock.END - timedelta(days=DAYS)


class Rehearsal:
    def __init__(self, seed, shoppers, searches, looks):
        simulated = SimulatedShop(seed, shoppers=shoppers)
        log = simulated.events(searches, DAYS)
        events = _in_columns(log.filter(pl.col("event").is_in(["click", "cart", "purchase"])), event_columns.COLUMNS)
        shown = log.filter(event="search").with_columns(experiment=pl.lit("all"), arm=pl.lit("control"), total=10)
        pages = _in_columns(shown, page_columns.COLUMNS)
        self._seed, self._looks = seed, {}
        for day in looks:
            so_far = pl.col("time") < (now := START + timedelta(days=day))
            journeys = Journeys.of(Excerpt(events.filter(so_far), pages.filter(so_far), simulated.catalog))
            self._looks[now] = shoppers_in("all", journeys)
        # The server would have chosen each one's arm by the ids on their first page. The log is in order of time.
        first = pages.select("user", "visitor", shopper=journeys.pages["shopper"]).filter(
            pl.col("shopper").is_first_distinct()
        )
        self._ids, self.size = first.select("user", "visitor").rows(), len(first)
        numbers = first.select("shopper").with_row_index("number")
        for now, look in self._looks.items():
            self._looks[now] = look.join(numbers, on="shopper", maintain_order="left")

    def reports(self, name, share=0.5, lift=0.0):
        """One for each look. A `lift` is planted by undoing the purchases of some of the control's shoppers."""
        experiment = Experiment(name=f"{self._seed}-{name}", share=share, started=START, ends=clock.END)
        arms = pl.Series([experiment.arm_of(*ids)[0] for ids in self._ids])
        luck = np.random.default_rng(crc32(experiment.name.encode())).random(self.size)
        buys = (arms == "treatment") | pl.Series(luck < 1 / (1 + lift))
        reports = []
        for now, look in self._looks.items():
            kept = buys.gather(look["number"])
            changed = {"arm": arms.gather(look["number"]), "bought": look["bought"] & kept}
            reports.append(judge(experiment, look.with_columns(**changed, revenue=look["revenue"] * kept), now))
        return reports


def _in_columns(frame, columns):
    known = frame.select(pl.col(name).cast(kind) for name, kind in columns.items() if name in frame.columns)
    return pl.concat([pl.DataFrame(schema=columns), known], how="diagonal")
