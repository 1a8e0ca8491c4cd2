"""The protocol of the MERR_SVD++ paper on MovieLens 1M, and the peers that the benchmarks share."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from implicit.als import AlternatingLeastSquares
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

from floorwalker.data.arrays import Ragged
from floorwalker.merr import Factors, Feedback
from floorwalker.metrics import err, ndcg, stop_chance

TESTED, UNRATED, TOP = 5, 1000, 5
PRIOR_RATINGS = 10
PLOTS = Path(__file__).parents[1] / "docs" / "plots"


def read_ratings(folder: Path) -> pl.DataFrame:
    """From GroupLens's `ratings.dat`, or from a `ratings.parquet` of user, item and rating."""
    if (folder / "ratings.parquet").exists():
        return pl.read_parquet(folder / "ratings.parquet")
    rows = np.loadtxt(folder / "ratings.dat", np.int32, delimiter=":", usecols=(0, 2, 4))
    return pl.DataFrame(rows, ["user", "item", "rating"])


def as_feedback(rows: pl.DataFrame) -> Feedback:
    users, items = ((rows[name].rank("dense") - 1).cast(pl.Int32).to_numpy() for name in ("user", "item"))
    ratings, weights = rows["rating"].cast(pl.Float32).to_numpy(), np.ones(len(rows), np.float32)
    return Feedback(users, items, ratings, weights, None, users.max() + 1, items.max() + 1)


@dataclass(frozen=True)
class Split:
    """Each user's ratings in a random order. The first five are tested, among 1,000 unrated films."""

    everything: Feedback
    places: np.ndarray  # of each rating in its user's order
    unrated: np.ndarray  # (n_users, UNRATED)
    tested: np.ndarray  # (n_users, TESTED)
    stars: np.ndarray  # (n_users, TESTED)

    @classmethod
    def draw(cls, ratings: pl.DataFrame, fewest_ratings: int, seed: int) -> Split:
        rng = np.random.default_rng(seed)
        rows = ratings[rng.permutation(len(ratings))].filter(pl.len().over("user") >= fewest_ratings)
        rows = rows.sort("user", maintain_order=True)
        everything = as_feedback(rows)
        places = rows.select(pl.int_range(pl.len()).over("user")).to_series().to_numpy()
        keys = rng.random((everything.n_users, everything.n_items), np.float32)
        keys[everything.users, everything.items] = np.inf
        tested = (column[places < TESTED].reshape(-1, TESTED) for column in (everything.items, everything.ratings))
        return cls(everything, places, np.argpartition(keys, UNRATED)[:, :UNRATED].copy(), *tested)

    def training(self, ratings: int, implicit: int) -> Feedback:
        """For each user, that many ratings, and that many more films with the rating hidden."""
        full, kept = self.everything, (self.places >= TESTED) & (self.places < TESTED + ratings + implicit)
        shown = np.where(self.places < TESTED + ratings, full.ratings, np.nan)
        return replace(
            full, users=full.users[kept], items=full.items[kept], ratings=shown[kept], weights=full.weights[kept]
        )

    def measure(self, scores: np.ndarray) -> dict[str, float]:
        """NDCG@5 and ERR@5 of scores (n_users, n_items). A tie goes to the unrated film."""
        best_unrated = np.partition(np.take_along_axis(scores, self.unrated, 1), -TOP)[:, -TOP:]
        contenders = np.hstack([best_unrated, np.take_along_axis(scores, self.tested, 1)])
        stars = np.hstack([np.zeros_like(best_unrated), self.stars])
        ranked = np.take_along_axis(stars, np.argsort(-contenders, kind="stable"), 1)
        return {"NDCG@5": ndcg(2**ranked - 1, TOP).mean(), "ERR@5": err(stop_chance(ranked, 5), TOP).mean()}


def all_scores(factors: Factors, feedback: Feedback) -> np.ndarray:
    entries = Ragged.group(feedback.users, np.arange(len(feedback.users)), feedback.n_users)
    columns = feedback.items, feedback.ratings, feedback.weights
    tastes = [factors.taste(*(c[entries[user]] for c in columns), user) for user in range(feedback.n_users)]
    return np.stack(tastes) @ factors.item_vectors.T + factors.item_biases


def matrix_of(feedback: Feedback, grading: float = 0) -> sparse.csr_matrix:
    """(rating / mean rating) ** grading for each film met, so that peers can use ratings too.

    As in MerrSvdpp, a hidden rating is taken to be its film's smoothed mean.
    """
    relative, rated = feedback.ratings / np.nanmean(feedback.ratings), ~np.isnan(feedback.ratings)
    totals, counts = (np.bincount(feedback.items[rated], each, feedback.n_items) for each in (relative[rated], None))
    means = (totals + PRIOR_RATINGS) / (counts + PRIOR_RATINGS)
    values = np.where(rated, relative, means[feedback.items]).astype(np.float32) ** grading
    return sparse.csr_matrix((values, (feedback.users, feedback.items)), (feedback.n_users, feedback.n_items))


def popularity(feedback: Feedback, grading: float) -> np.ndarray:
    return np.tile(matrix_of(feedback, grading).sum(axis=0).A1, (feedback.n_users, 1))


def ease(feedback: Feedback, penalty: float, grading: float) -> np.ndarray:
    """Steck's closed-form item-to-item model (2019)."""
    met = matrix_of(feedback, grading)
    inverse = linalg.inv((met.T @ met).toarray() + penalty * np.eye(feedback.n_items, dtype=np.float32), assume_a="pos")
    weights = inverse / -np.diag(inverse)
    np.fill_diagonal(weights, 0)
    return met @ weights


def fit_als(met: sparse.csr_matrix, **options: float) -> AlternatingLeastSquares:
    with threadpool_limits(1, "blas"):  # as implicit advises: it runs threads of its own
        model = AlternatingLeastSquares(random_state=0, **options)
        model.fit(met, show_progress=False)
    return model


def als(feedback: Feedback, grading: float, **options: float) -> np.ndarray:
    model = fit_als(matrix_of(feedback, grading), **options)
    return model.user_factors @ model.item_factors.T
