"""Passes of the default objective, which ranks each target against the whole catalog, on all cores."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from floorwalker.merr.adagrad import Table
from floorwalker.merr.examples import Entries, in_folds, in_order, shuffle_moments
from floorwalker.merr.factors import Factors
from floorwalker.merr.feedback import Histories
from floorwalker.merr.sampling import Rivals
from floorwalker.merr.shards import Shard, in_shards
from floorwalker.merr.softmax import Weights, climb
from floorwalker.merr.training import Job, Pass


class Tuning(NamedTuple):
    rate: float  # Adagrad's
    decay: float  # the penalty on a vector for each use, which restrains popular items
    penalty: float  # the penalty on every item's vectors once a pass, which restrains rare ones
    tie: float  # the share of the gap between Y and V that each pass closes
    fading: float


# Both on each user's last action in the Amazon beauty and toys reviews, and the second also on random splits of
# MovieLens 1M. Without times "goes with" is symmetric, so Y and V are tied fully.
IN_ORDER = Tuning(rate=0.15, decay=0.18, penalty=0.7, tie=0.2, fading=1.0)
UNORDERED = Tuning(rate=0.05, decay=0.22, penalty=6.0, tie=1.0, fading=0.0)
# On all three. Twice the rivals ranked under 1% better and took 50% longer.
USER_RATE, USER_DECAY = 0.01, 1.0
BATCH, RIVALS = 32, 256
WARM_UP = 2  # passes until the penalties are whole. At once, they would flatten the vectors before they find their way.

BATCHES_PER_THREAD = 100  # Less work is not worth a thread. Small fits therefore always repeat exactly.
ITEMS_PER_DRAW = 50_000  # Drawing rivals shuffles the catalog, so a larger one has them drawn for more batches at once.
MOST_SHARDS = 8  # Each is sent every item's vectors, and more would merge less well.


class CatalogLearner:
    """With times, predicts each item from those before it. Without, each part of a history from the rest."""

    def __init__(self, job: Job, rate: float | None, penalty: float | None) -> None:
        tuned = IN_ORDER if job.histories.timed else UNORDERED
        self._job = job
        self._tuning = tuning = tuned._replace(rate=rate or tuned.rate, penalty=penalty or tuned.penalty)
        self.factors = Factors.random(job.histories, job.dimensions, job.rng, tuning.fading)
        u, y, v, b = self.factors.arrays
        items = Table.of(v, tuning.rate)
        context = Table.of(y, tuning.rate) if job.histories.timed else items
        self._model = Weights(
            Table.of(u, USER_RATE), context, items, b, np.float32(tuning.decay), np.float32(USER_DECAY)
        )
        self._passes = 0

    def pass_over(self, histories: Histories) -> Pass:
        rng, machines = self._job.rng, self._job.machines
        entries, sampler = Entries.of(histories, self._tuning.fading), Rivals.among(histories, RIVALS)
        # Learning the biases gained nothing, and this way a user with no history gets the best sellers.
        self.factors.item_biases[:] = np.log1p(np.bincount(entries.items, entries.relevance, histories.n_items))
        offsets = (self.factors.item_biases - np.log(sampler.chances)).astype(np.float32)

        def run() -> None:
            self._passes += 1
            warmth = min(1, self._passes / WARM_UP)
            model = self._model._replace(decay=np.float32(warmth * self._tuning.decay))
            shuffle_moments(entries, histories.moments, rng.random(len(entries.items), np.float32))
            examples = in_order(entries, rng) if histories.timed else in_folds(entries)
            whole, most = Shard(model, entries, examples, rng), max(1, len(examples) // (BATCH * BATCHES_PER_THREAD))
            if machines and (n_shards := min(machines.count, most, MOST_SHARDS)) > 1:
                in_shards(whole, n_shards, partial(_climb_all, sampler, offsets, 1), machines.map)
            else:
                _climb_all(sampler, offsets, min(self._job.threads, most), whole)
            self._regularize(warmth * self._tuning.penalty)
            self.factors.history_vectors[self.factors.item_biases == 0] = 0  # Nobody liked these.

        return run

    def _regularize(self, penalty: float) -> None:
        """Shrink every item's vectors, and draw its Y and V together."""
        context, items = self._model.context, self._model.items
        items.shrink(penalty)
        if context is items:
            self.factors.history_vectors[:] = items.vectors
            return
        context.shrink(penalty)
        closed = (context.vectors - items.vectors) * (self._tuning.tie / 2)
        context.vectors[:] -= closed
        items.vectors[:] += closed


def _climb_all(sampler: Rivals, offsets: np.ndarray, threads: int, shard: Shard) -> None:
    model, entries, examples, rng = shard

    def work(rows: np.ndarray, rng: np.random.Generator) -> None:
        for chunk in _pieces(rows, BATCH * BATCHES_PER_THREAD * max(1, len(offsets) // ITEMS_PER_DRAW)):
            batches = _pieces(examples[chunk], BATCH)
            for batch, rivals in zip(batches, sampler.draw(len(batches), rng), strict=True):
                climb(model, entries, batch, rivals, offsets)

    shares = np.array_split(rng.permutation(len(examples)), threads)
    with ThreadPoolExecutor(threads) as pool:  # They share the model without locks (Hogwild).
        list(pool.map(work, shares, rng.spawn(threads)))


def _pieces(array: np.ndarray, size: int) -> list[np.ndarray]:
    return [array[start : start + size] for start in range(0, len(array), size)]
