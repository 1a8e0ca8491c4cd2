"""The stages of an evaluation, in order."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from floorwalker.build.pipeline import Builder
from floorwalker.build.progress import Progress
from floorwalker.build.ranker import model_named, train_ranker
from floorwalker.build.splitting import Source, read_log
from floorwalker.build.workers import HERE
from floorwalker.data.errors import ShopError
from floorwalker.data.evaluation import Evaluation
from floorwalker.data.settings import Settings
from floorwalker.evaluation.analyses import calibrations, familiarity, hit_rates, popularity_levels
from floorwalker.evaluation.quality import qualities
from floorwalker.evaluation.trial import Tested, Trial
from floorwalker.nam import Ranker


def evaluate(
    catalog: pl.DataFrame,
    sources: Sequence[Source],
    settings: Settings,
    encoders: Sequence[str],
    scratch: Path,
    progress: Progress,
) -> Evaluation:
    """Train the shop's own encoder and these others on the earlier events, and test them on the latest searches."""
    models = {name: model_named(name) for name in (settings.encoder, *encoders)}
    log = read_log(catalog, sources, scratch, HERE, progress)
    trial = Trial.of(Builder(catalog, log, settings, progress), scratch)
    rankers: dict[str, Ranker] = {}
    for name, model in models.items():
        if (ranker := train_ranker(trial.lessons, model, progress, f"Training {name}")) is None:
            raise ShopError("Retrieval finds almost none of the products that shoppers chose, so no ranker can learn")
        rankers[name] = ranker
    tested = trial.test(rankers, progress)
    progress("Measuring", 0, 1)
    return _measure(trial, tested, rankers[settings.encoder].examination)


def _measure(trial: Trial, tested: Tested, examination: np.ndarray) -> Evaluation:
    """One estimate of `examination` corrects every ranker's figures, so that they can be compared."""
    has_purchases = any(rows.bought.any() for rows in trial.lessons.partitions)
    converted, levels = tested.gains >= 1 + has_purchases, popularity_levels(trial.past, tested.products)
    return Evaluation(
        cut=datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=trial.searches["time"][0]),
        searches=trial.searches.height,
        has_impressions=2 * trial.searches["shown"].sum() >= trial.searches.height,
        conversion="purchase" if has_purchases else "click",
        quality=list(qualities(tested, converted, examination)),
        calibration=list(calibrations(tested, converted, levels)),
        hit_rates=list(hit_rates(tested, trial.past)),
        familiarity=list(familiarity(tested, converted, levels)),
    )
