"""The default objective: the logarithm of a smoothed reciprocal rank, taken over the whole catalog.

    F = sum over examples, and their targets i, of  r_i ln RR_i
    RR_i = 1 / (1 + sum_{j not in N(u)} exp(f_j - f_i))

The paper ranks a user's rated items only against each other, so nothing pushes the other items down.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from floorwalker.merr import examples
from floorwalker.merr.algebra import ONE, add_rows, add_scaled, dot, kernel, multiply, normalize, transposed
from floorwalker.merr.factors import RECALLED, Factors, pulls_of
from floorwalker.merr.feedback import Histories
from floorwalker.merr.sampling import Rivals
from floorwalker.merr.training import Pass, Workers
from floorwalker.metrics import stop_chance


class Tuning(NamedTuple):
    rate: float  # Adagrad's
    decay: float  # of a vector, each time it is used; this restrains popular items
    pass_decay: float  # of every item's vectors, once a pass; this restrains rare items
    tie: float  # the share of the gap between Y and V that each pass closes
    fading: float
    spread: float
    rivals: int
    batch: int


IN_ORDER = Tuning(
    rate=0.15, decay=0.1, pass_decay=1.0, tie=0.1, fading=1.0, spread=0.05, rivals=512, batch=64
)
UNORDERED = Tuning(
    rate=0.15, decay=0.0, pass_decay=12.0, tie=1.0, fading=0.0, spread=0.01, rivals=512, batch=64
)

USER_RATE, USER_DECAY = 0.05, 1.0
FIRST_SQUARES = 0.01  # Adagrad's sums start here, so that a first small gradient makes a small step.
OWN_RATING_SHARE, PRIOR_RATINGS = 0.4, 10
BATCHES_PER_THREAD = 32  # Less work than this is not worth a thread, and stays reproducible.


class Table(NamedTuple):
    """Vectors (n, d) under Adagrad, with one sum of squared gradients (n,) for each."""

    vectors: np.ndarray
    squares: np.ndarray


class Entries(NamedTuple):
    """Histories, with how much each entry counts as context and as a target."""

    starts: np.ndarray
    items: np.ndarray
    pulls: np.ndarray
    relevance: np.ndarray


class Softmax:
    def __init__(
        self, histories: Histories, dimensions: int, rng: np.random.Generator, workers: Workers
    ) -> None:
        self._tuning = tuning = IN_ORDER if histories.timed else UNORDERED
        self._rng, self._workers = rng, workers
        self.start = Factors.random(histories, dimensions, tuning.spread, rng, tuning.fading)
        self._squares = [np.full(len(table), FIRST_SQUARES, np.float32) for table in self.start.arrays[:3]]

    def pass_over(self, histories: Histories) -> Pass:
        tuning, rng = self._tuning, self._rng
        pulls = pulls_of(histories.stars, histories.weights)
        entries = Entries(
            histories.starts, histories.items.copy(), pulls, expected_relevance(histories, pulls)
        )
        biases = np.log1p(np.bincount(entries.items, entries.relevance, histories.n_items)).astype(np.float32)
        sampler = Rivals.among(histories, tuning.rivals)
        offsets = (biases - np.log(sampler.chances)).astype(np.float32)
        fades = np.arange(1, RECALLED + 1, dtype=np.float32) ** -tuning.fading

        def run(factors: Factors) -> None:
            factors.item_biases[:] = biases
            users, context, items = map(Table, factors.arrays, self._squares)
            if histories.timed:
                cuts = examples.in_order(histories, rng)
            else:
                _shuffle_each(entries, rng.random(len(entries.items), np.float32))
                cuts, context = examples.in_folds(histories), items
            cuts = np.take(cuts, rng.permutation(len(cuts)), axis=0)
            rivals = sampler.draw(-(-len(cuts) // tuning.batch), rng)

            def climb(span: slice) -> None:
                for n in range(span.start, span.stop):
                    batch = cuts[n * tuning.batch : (n + 1) * tuning.batch]
                    _climb(users, context, items, biases, entries, fades, batch, rivals[n], offsets, tuning)

            self._workers.share(climb, len(rivals), BATCHES_PER_THREAD)
            self._regularize(factors, histories.timed)

        return run

    def _regularize(self, factors: Factors, timed: bool) -> None:
        tuning, (_, y, v, _) = self._tuning, factors.arrays
        for vectors, squares in zip((y, v), self._squares[1:], strict=True):
            vectors /= (1 + tuning.pass_decay * tuning.rate / np.sqrt(squares))[:, None]
        if timed:
            gap = (y - v) * tuning.tie
            y -= gap
            v += gap
        else:
            y[:] = v


def expected_relevance(histories: Histories, pulls: np.ndarray) -> np.ndarray:
    """r for each entry, scaled so that an average rating has 1.

    One rating is a noisy grade, so it is blended with the item's mean; an unrated entry gets that mean.
    """
    rated = ~np.isnan(histories.stars)
    if not rated.any():
        return pulls.copy()
    own = stop_chance(histories.stars[rated], 5)
    own /= own.mean()
    totals, counts = (np.bincount(histories.items[rated], x, histories.n_items) for x in (own, None))
    relevance = ((totals + PRIOR_RATINGS) / (counts + PRIOR_RATINGS)).astype(np.float32)[histories.items]
    relevance[rated] += OWN_RATING_SHARE * (own - relevance[rated])
    return relevance * pulls


@kernel
def _climb(
    users: Table,
    context: Table,
    items: Table,
    biases: np.ndarray,
    entries: Entries,
    fades: np.ndarray,
    batch: np.ndarray,
    rivals: np.ndarray,
    offsets: np.ndarray,
    tuning: Tuning,
) -> None:
    d = items.vectors.shape[1]
    tastes = np.zeros((len(batch), d), np.float32)
    for e in range(len(batch)):
        user, begin, first, last, end = batch[e, 0], batch[e, 1], batch[e, 2], batch[e, 3], batch[e, 4]
        add_scaled(tastes[e], ONE, users.vectors[user])
        add_rows(
            tastes[e],
            context.vectors,
            entries.items[begin:end],
            _coefficients(entries, fades, begin, first, last, end),
        )
    rival_vectors = np.zeros((len(rivals), d), np.float32)
    rival_offsets = np.empty(len(rivals), np.float32)
    column = np.full(len(biases), -1, np.int16)
    for j in range(len(rivals)):
        add_scaled(rival_vectors[j], ONE, items.vectors[rivals[j]])
        rival_offsets[j], column[rivals[j]] = offsets[rivals[j]], j
    slopes = multiply(tastes, transposed(rival_vectors))
    gradients = np.zeros((len(batch), d), np.float32)
    for e in range(len(batch)):
        user, row = batch[e, 0], slopes[e]
        for j in range(len(row)):
            row[j] = _exp(row[j] + rival_offsets[j])
        for item in entries.items[entries.starts[user] : entries.starts[user + 1]]:
            if column[item] >= 0:
                row[column[item]] = 0
        mass = np.float32(1e-20)
        for j in range(len(row)):
            mass += row[j]
        total, square = 0.0, dot(tastes[e], tastes[e]) / d
        for k in range(batch[e, 2], batch[e, 3]):
            item, r = entries.items[k], entries.relevance[k]
            slope = r * mass / (mass + _exp(dot(tastes[e], items.vectors[item]) + biases[item]))
            total += slope
            add_scaled(gradients[e], slope, items.vectors[item])
            _step(items, item, slope, tastes[e], square, tuning.rate, tuning.decay * r)
        share = np.float32(-total / mass)
        for j in range(len(row)):
            row[j] *= share
    from_rivals, rival_gradients = multiply(slopes, rival_vectors), multiply(transposed(slopes), tastes)
    for j in range(len(rivals)):
        g = rival_gradients[j]
        _step(items, rivals[j], ONE, g, dot(g, g) / d, tuning.rate, 0.0)
    for e in range(len(batch)):
        user, begin, first, last, end = batch[e, 0], batch[e, 1], batch[e, 2], batch[e, 3], batch[e, 4]
        g = gradients[e]
        add_scaled(g, ONE, from_rivals[e])
        square = dot(g, g) / d
        _step(users, np.int32(user), ONE, g, square, USER_RATE, USER_DECAY)
        for k, c in enumerate(_coefficients(entries, fades, begin, first, last, end)):
            if c > 0:
                _step(context, entries.items[begin + k], c, g, square, tuning.rate, tuning.decay * c)


@kernel
def _coefficients(
    entries: Entries, fades: np.ndarray, begin: int, first: int, last: int, end: int
) -> np.ndarray:
    c = entries.pulls[begin:end].copy()
    for k in range(first, last):
        c[k - begin] = 0
    for age in range(min(first - begin, len(fades))):
        c[first - begin - 1 - age] *= fades[age]
    return normalize(c)


@kernel
def _step(
    table: Table, row: int, scale: np.float32, direction: np.ndarray, square: float, rate: float, decay: float
) -> None:
    table.squares[row] += scale * scale * square
    size = np.float32(rate) / np.sqrt(table.squares[row])
    kept, scale = ONE / (ONE + size * np.float32(decay)), scale * size
    for k in range(len(direction)):
        table.vectors[row, k] = kept * (table.vectors[row, k] + scale * direction[k])


@kernel
def _exp(x: np.float32) -> np.float32:
    y = min(max(x, np.float32(-40)), np.float32(40)) / np.float32(64)
    y = ONE + y * (ONE + y * (np.float32(1 / 2) + y * (np.float32(1 / 6) + y * np.float32(1 / 24))))
    for _ in range(6):
        y *= y
    return y


@kernel
def _shuffle_each(entries: Entries, chances: np.ndarray) -> None:
    for user in range(len(entries.starts) - 1):
        start = entries.starts[user]
        for a in range(start + 1, entries.starts[user + 1]):
            b = start + int(chances[a] * (a - start + 1))
            entries.items[a], entries.items[b] = entries.items[b], entries.items[a]
            entries.pulls[a], entries.pulls[b] = entries.pulls[b], entries.pulls[a]
            entries.relevance[a], entries.relevance[b] = entries.relevance[b], entries.relevance[a]
