"""Compare an experiment's arms, with the shopper as the unit.

The promise: if the arms are alike, the chance of ever being told otherwise, on any metric and however often the report
is read, is at most ALPHA. A fifth of that pays for all the looks while it runs, and the rest for its planned end.
"""

from datetime import datetime
from math import sqrt

import numpy as np
import polars as pl

from floorwalker.analytics.summary import summary_of
from floorwalker.data.experiments import (
    ArmCounts,
    Balance,
    Comparison,
    Estimate,
    Experiment,
    ExperimentReport,
    Metric,
    Verdict,
)
from floorwalker.metrics.sequential import difference_bounds, every_look_z, means_of, one_look_z, ratio_bounds

ALPHA = 0.05
EARLY_ALPHA = ALPHA / 5
BALANCE_ALPHA = 0.001
MOST_WRONG_BUILD = 0.05  # of an arm's pages: fewer shrink an effect by as little
CAPPED_SHARE = 0.01  # of buyers, so that one wholesale order cannot decide an experiment
LEAST_CASES = 20  # buyers or clickers to be expected in the smaller arm, before a mean is taken to be normal

IS_TREATED = pl.col("arm") == "treatment"


def judge(experiment: Experiment, shoppers: pl.DataFrame, now: datetime, wrong_build: float = 0.0) -> ExperimentReport:
    """`shoppers` has the rows of `exposure.shoppers_in`."""
    state = experiment.state(now)
    cap = shoppers.filter("bought")["revenue"].quantile(1 - CAPPED_SHARE, "linear")
    values: dict[Metric, pl.Expr] = {
        "click_rate": pl.when(pl.col("searches") > 0).then(pl.col("clicked") / pl.col("searches")),
        "conversion": pl.col("bought").cast(pl.Float64),
        "revenue": pl.col("revenue").clip(upper_bound=cap or 0),
    }
    arms = shoppers.filter(~IS_TREATED), shoppers.filter(IS_TREATED)
    metrics = []
    for metric, value in values.items():
        control, treatment = (arm.select(value).to_series().drop_nulls().to_numpy() for arm in arms)
        metrics.append(_compare(metric, control, treatment, state == "complete", len(values)))
    balance = _balance(arms[1].height, shoppers.height, experiment.share)
    verdict = _overall({comparison.verdict for comparison in metrics}, state == "complete", balance)
    report = ExperimentReport(
        experiment=experiment,
        state=state,
        verdict="wrong build" if wrong_build > MOST_WRONG_BUILD else verdict,
        summary="",
        control=_counts(arms[0]),
        treatment=_counts(arms[1]),
        metrics=metrics,
        balance=balance,
        crossed=int(shoppers["crossed"].sum()),
        wrong_build=wrong_build,
        revenue_cap=None if cap is None else round(cap, 2),
    )
    report.summary = summary_of(report)
    return report


def _compare(metric: Metric, control: np.ndarray, treatment: np.ndarray, final: bool, n_metrics: int) -> Comparison:
    before, after = (float(arm.mean()) if len(arm) else None for arm in (control, treatment))
    difference, lift = Estimate(None), Estimate(None)
    verdict: Verdict = "no clear difference" if final else "too early"
    if before is not None and after is not None:
        difference.value, lift.value = after - before, after / before - 1 if before else None
    if _is_enough(control, treatment):
        units = len(control) + len(treatment)
        z = one_look_z((ALPHA - EARLY_ALPHA) / n_metrics) if final else every_look_z(units, EARLY_ALPHA / n_metrics)
        means = means_of(control, treatment)
        difference.low, difference.high = difference_bounds(*means, z)
        if ratio := ratio_bounds(*means, z):
            lift.low, lift.high = max(ratio[0], 0) - 1, ratio[1] - 1
        verdict = "better" if difference.low > 0 else "worse" if difference.high < 0 else verdict
    return Comparison(metric=metric, control=before, treatment=after, difference=difference, lift=lift, verdict=verdict)


def _is_enough(control: np.ndarray, treatment: np.ndarray) -> bool:
    """Counted over both arms, so that an arm in which nobody buys is still found out."""
    if not (smaller := min(len(control), len(treatment))):
        return False
    both = np.concatenate([control, treatment])
    unusual = min((both > both.min()).mean(), (both < both.max()).mean())
    return bool(unusual * smaller >= LEAST_CASES)


def _balance(treated: int, shoppers: int, share: float) -> Balance:
    if not shoppers:
        return Balance(share=None, ok=True)
    variance = shoppers * share * (1 - share)
    even = max(1, round(4 * variance))  # an uneven split tells as much as an even one of this size
    is_chance = abs(treated - shoppers * share) <= every_look_z(even, BALANCE_ALPHA) * sqrt(variance)
    return Balance(share=treated / shoppers, ok=is_chance)


def _overall(verdicts: set[Verdict], final: bool, balance: Balance) -> Verdict:
    if not balance.ok:
        return "unbalanced"
    if clear := verdicts & {"better", "worse"}:
        return clear.pop() if len(clear) == 1 else "mixed"
    return "no clear difference" if final else "too early"


def _counts(arm: pl.DataFrame) -> ArmCounts:
    sums = arm.select(pl.sum("searches", "clicked"), pl.sum("revenue").round(2), buyers=pl.sum("bought"))
    return ArmCounts(shoppers=arm.height, **sums.row(0, named=True))
