"""Past searches, asked again of a snapshot that was learned before any of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from floorwalker.build.log import Part
from floorwalker.build.queries import LONGEST_QUERY
from floorwalker.data.ids import UNKNOWN
from floorwalker.nam import Rows
from floorwalker.search.features import ranker_inputs
from floorwalker.search.profile import Profile
from floorwalker.search.rank import RANKED, untrained
from floorwalker.search.retrieve import CONSIDERED_LOOSER, Candidates, Matches, retrieve
from floorwalker.search.searching import RANKED_LOOSER
from floorwalker.search.snapshot import Snapshot
from floorwalker.search.view import Shopper, View

PAGE = 10  # fewer matches than this are filled with looser ones
LEAST_EXAMINATION = 0.1  # so that no one search outweighs many
LONGEST_PAGE = 48  # impressions kept of one search
# The negatives of a row with no impressions: the untrained ranking's best, and a draw of the rest.
KEPT_TOP, DRAWN = 14, 16


def replayable(part: Part) -> pl.DataFrame:
    """The searches that can teach or test a ranker, oldest first, each with its outcomes as lists."""
    outcomes = (
        part.outcomes.filter("organic")
        .group_by("search", maintain_order=True)
        .agg("product", "clicked", "bought", pl.col("position").fill_null(0), pl.col("shown").any())
    )
    searches = part.searches.filter(
        pl.col("query").str.contains(r"\w"), pl.col("query").str.len_chars() <= LONGEST_QUERY
    )
    return searches.join(outcomes, on="search", maintain_order="left")


def successes(searches: pl.DataFrame) -> int:
    return searches.filter(pl.col("clicked").list.any() | pl.col("bought").list.any()).height


def debiased(gains: np.ndarray, examination: np.ndarray, missed: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    """Gains (..., C) over the chance that each place was looked at, and a weight (...) for each search.

    A choice far down a page stands for the many that were never looked at. Without this, whichever ranking is most
    like the one that was shown would win. NDCG scales the gains away, and the weight puts them back.
    """
    inverses = (gains > 0) / np.maximum(examination, LEAST_EXAMINATION)
    return gains * inverses, (inverses.sum(-1) + missed) / np.maximum((gains > 0).sum(-1) + missed, 1)


def shopper_at(snapshot: Snapshot, user: int, visitor: int, time: int) -> Profile:
    """With only what they did strictly before that time."""
    history = snapshot.histories.of_shopper(user, visitor, before=time)
    return Profile(snapshot, Shopper(visitor if user == UNKNOWN else user, history, time))


class Replayed(NamedTuple):
    """One search, with its logged impressions as candidates or, lacking those, with what retrieval offers."""

    matches: Matches
    profile: Profile
    candidates: Candidates
    clicked: np.ndarray  # one for each candidate
    bought: np.ndarray
    positions: np.ndarray
    shown: bool
    missed: int  # chosen products that are not among the candidates

    @property
    def gains(self) -> np.ndarray:
        return np.where(self.bought, 2.0, self.clicked)

    def row(self, rng: np.random.Generator | None = None) -> Rows:
        """As NAM learns from it. Given `rng`, most retrieved negatives are left out, which saves time."""
        count = len(self.clicked)
        kept, stands_for = np.arange(count), np.ones(count)
        if rng and not self.shown and count > KEPT_TOP + DRAWN:
            rest = kept[KEPT_TOP:][self.gains[KEPT_TOP:] == 0]
            stands_for[rest] = 0
            stands_for[rng.permutation(rest)[:DRAWN]] = max(1, len(rest) / DRAWN)
            kept = stands_for.nonzero()[0]
        inputs = ranker_inputs(self.matches, self.candidates.take(kept), self.profile)
        return Rows(
            words=inputs.words,
            shoppers=np.array(inputs.shopper),
            history=inputs.history,
            history_users=inputs.users[inputs.history],
            candidates=inputs.candidates,
            candidate_users=inputs.users[inputs.candidates],
            features=inputs.features,
            clicked=self.clicked[kept],
            bought=self.bought[kept],
            positions=self.positions[kept],
            shown=np.array(self.shown),
            stands_for=stands_for[kept],
        )


def replay(view: View, searches: pl.DataFrame) -> Iterator[Replayed]:
    for search in searches.iter_rows(named=True):
        matches = retrieve(view, search["query"])
        profile = shopper_at(view.snapshot, search["user"], search["visitor"], search["time"])
        logged = np.array(search["product"], np.int32)
        clicked, bought, positions = (np.array(search[name]) for name in ("clicked", "bought", "position"))
        if search["shown"]:
            # In order of product, or ties would be broken by the logged order and its position bias.
            page = logged[:LONGEST_PAGE].argsort()
            candidates, positions = matches.among(logged[page]), positions[page].clip(max=1000)
            yield Replayed(matches, profile, candidates, clicked[page], bought[page], positions, True, 0)
        else:
            candidates = _retrieved(matches, profile)
            is_logged = candidates.products[:, None] == logged
            missed = len(logged) - is_logged.sum()
            unknown = np.zeros(len(is_logged), np.int16)
            yield Replayed(
                matches, profile, candidates, is_logged @ clicked, is_logged @ bought, unknown, False, missed
            )


def _retrieved(matches: Matches, profile: Profile) -> Candidates:
    """What the ranker would be given to order, best first."""
    candidates = matches.matching.take(untrained(matches, matches.matching, profile, RANKED).places)
    if len(candidates.products) >= PAGE:
        return candidates
    looser = matches.looser(CONSIDERED_LOOSER)
    return candidates.extend(looser.take(untrained(matches, looser, profile, RANKED_LOOSER).places))
