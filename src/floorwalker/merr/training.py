"""The loop that every objective is trained in: averaged passes, stopped on held-out actions."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

import numpy as np

from floorwalker.merr.factors import Factors
from floorwalker.merr.feedback import Histories
from floorwalker.merr.validation import Validation

MOST_PASSES = 30
UNVALIDATED_PASSES = 15  # for data too small to spare a validation set
FINAL_PASSES = 2  # from the best validated factors, with the held-out actions put back
PATIENCE = 2  # passes in a row without a gain
LEAST_GAIN = 0.002  # as a share of the best quality so far

Pass = Callable[[], None]


class Machines(Protocol):
    """Processes that share no memory."""

    @property
    def count(self) -> int: ...
    def map(self, task: Callable, items: Iterable) -> Iterator: ...


@dataclass(frozen=True)
class Job:
    """What a learner starts from."""

    histories: Histories
    dimensions: int
    threads: int
    rng: np.random.Generator
    machines: Machines | None = None  # for the default objective, in place of threads


class Learner(Protocol):
    """One objective, with the state of its optimiser."""

    factors: Factors

    def pass_over(self, histories: Histories) -> Pass:
        """A function that improves `factors` in place, by one pass over these histories."""
        ...


def train(learner: Learner, job: Job, passes: int | None, on_pass: Callable[[], object]) -> Factors:
    """Make that many passes. Given None: as many as help held-out actions, then a few that include them."""
    if passes is None and (validation := Validation.hold_out(job.histories, job.rng)):
        best = best_of(averaged_passes(learner, validation.rest, on_pass), validation.quality)
        for live, kept in zip(learner.factors.arrays, best.arrays, strict=True):
            live[:] = kept
        del validation, best  # Each is about as large as the model.
        passes = FINAL_PASSES
    results = averaged_passes(learner, job.histories, on_pass)
    return next(islice(results, (passes or UNVALIDATED_PASSES) - 1, None))


def averaged_passes(learner: Learner, histories: Histories, on_pass: Callable[[], object]) -> Iterator[Factors]:
    """After each pass, a running mean of the factors, which has shed much of the noise of the last steps."""
    run_pass, mean = learner.pass_over(histories), None
    while True:
        run_pass()
        mean = learner.factors.halfway_to(mean or learner.factors)
        on_pass()
        yield mean


def best_of(results: Iterator[Factors], quality: Callable[[Factors], float]) -> Factors:
    """The best of the results, taking no more once `PATIENCE` in a row have brought no gain."""
    best = next(results)
    best_quality, idle = quality(best), 0
    for factors in islice(results, MOST_PASSES - 1):
        measured = quality(factors)
        idle = 0 if measured > best_quality * (1 + LEAST_GAIN) else idle + 1
        if measured > best_quality:
            best, best_quality = factors, measured
        if idle == PATIENCE:
            break
    return best
