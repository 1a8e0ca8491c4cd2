"""The loop that every objective is trained in: passes on all cores, stopped on held-out actions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

import numpy as np

from floorwalker.merr.factors import Factors
from floorwalker.merr.feedback import Histories
from floorwalker.merr.validation import Validation

MOST_PASSES = 40
UNVALIDATED_PASSES = 15  # for data too small to spare a validation set
PATIENCE = 2  # passes without a gain before stopping
LEAST_GAIN = 0.002  # as a share of the best score so far


@dataclass(frozen=True)
class Workers:
    """Threads that update shared factors without locks (Hogwild). One thread is reproducible."""

    count: int

    def share(self, work: Callable[[slice], object], size: int, least: int) -> None:
        """Call `work` on slices that cover `range(size)`, each about `least` long or more."""
        parts = max(1, min(self.count, size // least))
        spans = [slice(size * part // parts, size * (part + 1) // parts) for part in range(parts)]
        if parts == 1:
            work(spans[0])
            return
        with ThreadPoolExecutor(parts) as pool:
            list(pool.map(work, spans))


Pass = Callable[[Factors], None]  # Improves the factors in place.


class Learner(Protocol):
    """One objective, and the state of its optimiser."""

    start: Factors

    def pass_over(self, histories: Histories) -> Pass: ...


def train(
    learner: Learner,
    histories: Histories,
    passes: int | None,
    rng: np.random.Generator,
    on_pass: Callable[[], object],
) -> Factors:
    """Make that many passes. Given None: as many as help held-out actions, then one that includes them."""
    validation = None if passes else Validation.hold_out(histories, rng)
    start = learner.start
    if validation:
        start = _best(_averaged(learner.pass_over(validation.rest), start, on_pass), validation.quality)
    count = 1 if validation else passes or UNVALIDATED_PASSES
    return next(islice(_averaged(learner.pass_over(histories), start, on_pass), count - 1, None))


def _averaged(run_pass: Pass, live: Factors, on_pass: Callable[[], object]) -> Iterator[Factors]:
    """After each pass, the running mean of the factors, which has shed most of the steps' noise."""
    mean = None
    while True:
        run_pass(live)
        newest = live.copy()
        for new, old in zip(newest.arrays, (mean or live).arrays, strict=True):
            new += old
            new /= 2
        on_pass()
        yield (mean := newest)


def _best(passes: Iterator[Factors], quality: Callable[[Factors], float]) -> Factors:
    """The best factors, once `PATIENCE` passes in a row have brought no gain."""
    best, best_quality, idle = None, -np.inf, 0
    for factors in islice(passes, MOST_PASSES):
        measured = quality(factors)
        idle = 0 if measured > best_quality * (1 + LEAST_GAIN) else idle + 1
        if measured > best_quality:
            best, best_quality = factors, measured
        if idle == PATIENCE:
            break
    return best or factors
