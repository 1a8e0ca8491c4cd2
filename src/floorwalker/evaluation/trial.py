"""A shop as it stood before its latest searches, and those searches asked of it again."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from floorwalker.build.lessons import Lessons, prepare_lessons
from floorwalker.build.log import Log, summed
from floorwalker.build.pipeline import LEAST_SEARCHES, Builder, later_searches
from floorwalker.build.progress import Progress, silently, tracked
from floorwalker.build.queries import QueryKeys
from floorwalker.build.replay import Replayed, replay, replayable, successes
from floorwalker.data.errors import ShopError
from floorwalker.data.ids import UNKNOWN
from floorwalker.nam import Ranker
from floorwalker.search.features import ranker_inputs
from floorwalker.search.rank import untrained_scores
from floorwalker.search.relevance import TEXT
from floorwalker.search.snapshot import Snapshot
from floorwalker.search.view import View

MOST_TESTED = 10_000  # searches: the later half of those that a build would train its ranker on


class Tested(NamedTuple):
    """S searches with up to C candidates each. Padding is UNKNOWN in `products`, and 0 elsewhere."""

    searches: pl.DataFrame  # as `replayable` gives them, with `missed`, `volume` and `last`
    products: np.ndarray  # this and the next are (S, C)
    tiers: np.ndarray
    gains: np.ndarray  # 2 for a purchase, 1 for a click
    positions: np.ndarray
    met: np.ndarray
    scores: dict[str, np.ndarray]  # by ranker
    chances: dict[str, np.ndarray]  # of a conversion where it was shown, from the rankers that give probabilities


@dataclass(frozen=True)
class Trial:
    past: Log
    snapshot: Snapshot  # learned from all of the past, as a build would
    lessons: Lessons
    searches: pl.DataFrame

    @classmethod
    def of(cls, builder: Builder, scratch: Path) -> Self:
        later = later_searches(builder.activity)
        # Each part of the log numbered its nameless searchers from -1.
        chooser = pl.col("shopper").fill_null(-1 - pl.int_range(pl.len()))
        tested = later.tail(min(later.height // 2, MOST_TESTED)).with_columns(chooser=chooser)
        past = builder.activity.before(tested["time"][0] if tested.height else 0)
        if (found := successes(training := later_searches(past))) < LEAST_SEARCHES:
            in_all = sum(builder.activity.map(lambda part: successes(replayable(part))))
            raise ShopError(
                f"There are too few searches to evaluate on: {in_all:,} have a click or a purchase. "
                f"That leaves {found:,} to train the ranker, and it takes {LEAST_SEARCHES}"
            )
        earlier = builder.snapshot(past.before(training["time"][0]), "Learning from earlier events")
        lessons = prepare_lessons(earlier, past, training, scratch, builder.progress)
        return cls(past, builder.snapshot(past, "Learning from the events before the test"), lessons, tested)

    def test(self, rankers: Mapping[str, Ranker], progress: Progress = silently) -> Tested:
        """Histories are those of each search's own time, as they are for a server that is sent events."""
        replayed = zip(
            replay(View(self.snapshot), self.searches),
            tracked(range(self.searches.height), "Testing", progress),
            strict=True,
        )
        facts, columns = zip(*(_answer(search, rankers) for search, _ in replayed), strict=True)
        table = {key: _padded([row[key] for row in columns], key == "products") for key in columns[0]}
        return Tested(
            self.searches.hstack(pl.DataFrame(facts, ["key", "missed", "last"], orient="row")).join(
                self._volumes(), on="key", how="left", maintain_order="left"
            ),
            **{name: table[name] for name in ("products", "tiers", "gains", "positions", "met")},
            scores={name: table["score " + name] for name in ("text", "untrained", *rankers)},
            chances={name: table["chance " + name] for name in rankers if "chance " + name in table},
        )

    def _volumes(self) -> pl.DataFrame:
        """How many earlier searches each query had, in any spelling."""
        counts = summed(self.past.map(lambda part: part.searches.group_by("query").len("volume")), "query")
        keys = QueryKeys(self.snapshot.index, self.snapshot.learned.rewrites).of(counts["query"])
        return counts.group_by(key=keys).agg(pl.sum("volume"))


def _answer(search: Replayed, rankers: Mapping[str, Ranker]) -> tuple[tuple[str, int, int], dict[str, np.ndarray]]:
    matches, candidates, profile = search.matches, search.candidates, search.profile
    past = profile.past
    columns = {
        "products": candidates.products,
        "tiers": candidates.tiers,
        "gains": search.gains,
        "positions": search.positions,
        "met": np.isin(candidates.products, past.products[past.likings > 0]),
        "score text": candidates.figures[TEXT],
        "score untrained": untrained_scores(candidates, profile),
    }
    inputs = ranker_inputs(matches, candidates, profile)
    for name, ranker in rankers.items():
        scores = ranker.score(*inputs, search.positions)
        columns["score " + name] = scores.rank
        if (chances := scores.click if scores.buy is None else scores.buy) is not None:
            columns["chance " + name] = chances
    last = int(past.products[-1]) if len(past.products) else UNKNOWN
    return (matches.query.key, int(search.missed), last), columns


def _padded(rows: list[np.ndarray], with_unknown: bool) -> np.ndarray:
    lengths, flat = np.array([len(row) for row in rows]), np.concatenate(rows)
    table = np.full((len(rows), max(1, lengths.max())), UNKNOWN if with_unknown else 0, flat.dtype)
    table[np.arange(table.shape[1]) < lengths[:, None]] = flat
    return table
