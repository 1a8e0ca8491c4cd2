"""A fitted model, and the SVD++ user vector that turns a history into scores."""

from dataclasses import dataclass, replace

import numpy as np

from floorwalker.data.errors import InputError
from floorwalker.merr.algebra import add_rows, dot, kernel, normalize
from floorwalker.merr.feedback import Histories, Scale, merge_repeats, to_stars

NO_PULL_STARS, FULL_PULL_STARS = 1.5, 3.0  # One star pulls in nothing; three pull as much as no rating.
FIRST_SPREAD = 0.05  # of the random vectors that training starts from
RECALLED = 100  # A fading history reaches back this many items, which bounds the cost of training.


@dataclass(frozen=True)
class Factors:
    """The score of item i for user u is p_u . V_i + b_i, with p_u given by `taste`."""

    user_vectors: np.ndarray  # U (n_users, d)
    history_vectors: np.ndarray  # Y (n_items, d)
    item_vectors: np.ndarray  # V (n_items, d)
    item_biases: np.ndarray  # b (n_items,)
    scale: Scale
    graded: bool  # False: every item of a history counts alike, as in the paper
    fading: float  # the k-th newest item counts k ** -fading

    @classmethod
    def random(
        cls,
        histories: Histories,
        dimensions: int,
        rng: np.random.Generator,
        fading: float | None,
    ) -> Factors:
        """Where training starts. Histories are graded if a fading is given."""
        vectors = rng.standard_normal((histories.n_items, dimensions), np.float32) * FIRST_SPREAD
        return cls(
            user_vectors=np.zeros((histories.n_users, dimensions), np.float32),
            history_vectors=vectors.copy(),
            item_vectors=vectors,
            item_biases=np.zeros(histories.n_items, np.float32),
            scale=histories.scale,
            graded=fading is not None,
            fading=fading or 0.0,
        )

    def taste(self, items: np.ndarray, ratings: np.ndarray, weights: np.ndarray, user: int = -1) -> np.ndarray:
        """The vector p_u (d,) for one history, oldest first, of a user's number at fitting or of -1.

        The arrays mean what they do in `Feedback`. Items that the model does not have are passed over.
        """
        stars = to_stars(np.ascontiguousarray(ratings, np.float32), *self.scale)
        return self.taste_of_stars(items, stars, weights, user)

    def taste_of_stars(self, items: np.ndarray, stars: np.ndarray, weights: np.ndarray, user: int) -> np.ndarray:
        """`taste`, for ratings that are already on a scale of 1 to 5."""
        if not len(items) == len(stars) == len(weights):
            raise InputError("The arrays of the history differ in length.")
        known = 0 <= user < len(self.user_vectors)
        taste = self.user_vectors[user].copy() if known else np.zeros(self.item_vectors.shape[1], np.float32)
        items = np.ascontiguousarray(items, np.int32)
        stars, weights = np.array(stars, np.float32), np.array(weights, np.float32)
        _add_history(taste, self.history_vectors, items, stars, weights, self.graded, self.fading)
        return taste

    def scores(self, taste: np.ndarray, items: np.ndarray | None = None) -> np.ndarray:
        """The score of each of these items, or of all. One that the model does not have scores lowest."""
        if taste.shape != self.item_vectors.shape[1:]:
            raise InputError(f"A taste must be a vector of {self.item_vectors.shape[1]} numbers.")
        if items is None:
            items = np.arange(len(self.item_biases), dtype=np.int32)
        return score_items(taste, self.item_vectors, self.item_biases, np.ascontiguousarray(items, np.int32))

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """U, Y, V and b."""
        return self.user_vectors, self.history_vectors, self.item_vectors, self.item_biases

    def halfway_to(self, other: Factors) -> Factors:
        u, y, v, b = ((own + theirs) / 2 for own, theirs in zip(self.arrays, other.arrays, strict=True))
        return replace(self, user_vectors=u, history_vectors=y, item_vectors=v, item_biases=b)


@kernel
def pulls_of(stars: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How strongly each item of a graded history draws the taste towards itself, before it fades."""
    pulls = weights.copy()
    for k in range(len(pulls)):
        if stars[k] < FULL_PULL_STARS:
            pulls[k] *= max(stars[k] - NO_PULL_STARS, 0.0) / (FULL_PULL_STARS - NO_PULL_STARS)
    return pulls


@kernel
def _add_history(
    taste: np.ndarray,
    history_vectors: np.ndarray,
    items: np.ndarray,
    stars: np.ndarray,
    weights: np.ndarray,
    graded: bool,
    fading: float,
) -> None:
    """taste (d,) += sum_k c_k Y_k, with c of unit length. Overwrites `stars` and `weights` (n,).

    With equal c this is the |N(u)|^(-1/2) sum_k Y_k of SVD++.
    """
    latest = merge_repeats(items, stars, weights)
    pulls, newness = pulls_of(stars, weights), 0
    for k in range(len(items) - 1, -1, -1):
        if not (latest[k] and 0 <= items[k] < len(history_vectors)):
            pulls[k] = 0
        elif not graded:
            pulls[k] = 1
        elif fading > 0:
            newness += 1
            pulls[k] *= newness**-fading if newness <= RECALLED else 0.0
    add_rows(taste, history_vectors, items, normalize(pulls))


@kernel
def score_items(taste: np.ndarray, vectors: np.ndarray, biases: np.ndarray, items: np.ndarray) -> np.ndarray:
    """f_ui = p_u . V_i + b_i for items (n,)."""
    scores = np.empty(len(items), np.float32)
    for k, item in enumerate(items):
        scores[k] = dot(taste, vectors[item]) + biases[item] if 0 <= item < len(vectors) else -np.inf
    return scores
