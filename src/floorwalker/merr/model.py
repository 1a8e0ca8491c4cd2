"""MERR_SVD++, and the five models that its paper compares it with."""

from dataclasses import dataclass, replace
from typing import Literal

from floorwalker.data.errors import InputError
from floorwalker.merr.catalog import CatalogLearner
from floorwalker.merr.corating import CoRatingLearner
from floorwalker.merr.rated import Objective, RatedLearner
from floorwalker.merr.recommender import Recommender
from floorwalker.merr.slopes import err_bound_slopes, ndcg_bound_slopes, rating_errors
from floorwalker.merr.training import Job, Learner
from floorwalker.metrics import stop_chance

XCLIMF = Objective(lambda stars: stop_chance(stars, top_grade=5), err_bound_slopes)
PAPER = replace(XCLIMF, uses_history=True)
CLIMF = Objective(lambda stars: stars >= 4, err_bound_slopes)
SVDPP = Objective(lambda stars: stars - stars.mean(), rating_errors, uses_history=True, predicts_ratings=True)
COFIRANK = Objective(lambda stars: stars, ndcg_bound_slopes)

# Tuned on MovieLens 1M, where the bound ranks best when it is barely climbed.
PAPER_RATE, PAPER_PENALTY = 0.001, 300.0


@dataclass(kw_only=True)
class MerrSvdpp(Recommender):
    """Ranks items for a user, from ratings, implicit feedback or both.

    The `"catalog"` objective ranks a user's items against all others. `"paper"` is Li and Chen's bound on
    expected reciprocal rank, which compares rated items alone. Each has its own default rate and penalty.
    """

    objective: Literal["catalog", "paper"] = "catalog"
    rate: float | None = None
    penalty: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.objective not in ("catalog", "paper"):
            raise InputError(f"`objective` must be 'catalog' or 'paper', not {self.objective!r}.")

    def _learner(self, job: Job) -> Learner:
        if self.objective == "catalog":
            return CatalogLearner(job, self.rate, self.penalty)
        return RatedLearner(job, PAPER, self.rate or PAPER_RATE, self.penalty or PAPER_PENALTY)


@dataclass(kw_only=True)
class Xclimf(Recommender):
    """The paper's objective without Y, so from ratings alone."""

    rate: float = 0.05
    penalty: float = 10.0

    def _learner(self, job: Job) -> Learner:
        return RatedLearner(job, XCLIMF, self.rate, self.penalty)


@dataclass(kw_only=True)
class Climf(Recommender):
    """xCLiMF with relevance 1 for four stars or more, and 0 for fewer."""

    rate: float = 0.05
    penalty: float = 10.0

    def _learner(self, job: Job) -> Learner:
        return RatedLearner(job, CLIMF, self.rate, self.penalty)


@dataclass(kw_only=True)
class Svdpp(Recommender):
    """Squared error of the ratings. Its scores leave out the mean and the user's bias, which rank nothing."""

    rate: float = 0.05
    penalty: float = 1.0

    def _learner(self, job: Job) -> Learner:
        return RatedLearner(job, SVDPP, self.rate, self.penalty)


@dataclass(kw_only=True)
class CofiRank(Recommender):
    """A hinge bound on the NDCG of each user's rated items."""

    rate: float = 0.05
    penalty: float = 1.0

    def _learner(self, job: Job) -> Learner:
        return RatedLearner(job, COFIRANK, self.rate, self.penalty)


@dataclass(kw_only=True)
class CoRating(Recommender):
    """One factorisation of the ratings and, with weight `eta`, of the whole implicit matrix."""

    eta: float = 1.0
    penalty: float = 1.0

    def _learner(self, job: Job) -> Learner:
        return CoRatingLearner(job, self.eta, self.penalty)
