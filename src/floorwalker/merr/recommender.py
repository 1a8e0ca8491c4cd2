"""What MERR_SVD++ and its baselines have in common: everything but the objective."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from floorwalker.data import arrays
from floorwalker.data.cores import usable_cores
from floorwalker.data.errors import InputError
from floorwalker.data.ids import UNKNOWN, IdMap
from floorwalker.merr.factors import Factors
from floorwalker.merr.feedback import Feedback, Histories, Scale, check_actions, to_stars
from floorwalker.merr.training import Job, Learner, Machines, train

FORMAT = 1

Id = str | int  # A whole number stands for its decimal string.


class Action(NamedTuple):
    """Something that a user did after fitting."""

    item: Id
    rating: float | None = None
    weight: float = 1.0


class Scored(NamedTuple):
    item: str
    score: float


@dataclass(frozen=True)
class _Fitted:
    factors: Factors
    histories: Histories
    users: IdMap
    items: IdMap


@dataclass(kw_only=True)
class Recommender:
    """A factor model with ids. Subclasses say what it learns."""

    dimensions: int = 128
    passes: int | None = None  # None: as many as help held-out actions
    scale: Scale | None = None  # the worst and the best rating; None: inferred
    threads: int | None = None  # None: every core. With 1, a seed always gives the same model.
    seed: int = 0

    def __post_init__(self) -> None:
        for name in "dimensions", "passes", "threads":
            value = getattr(self, name)
            if not ((isinstance(value, int) and value > 0) or (value is None and name != "dimensions")):
                raise InputError(f"`{name}` must be a whole number above 0, not {value!r}.")
        for name in "rate", "penalty", "eta":  # in the subclasses that have them
            value = getattr(self, name, None)
            if value is not None and not (isinstance(value, int | float) and 0 < value < np.inf):
                raise InputError(f"`{name}` must be a number above 0, not {value!r}.")
        _check_count("seed", self.seed)
        if self.scale is not None:
            self.scale = _checked_scale(self.scale)
        self._state: _Fitted | None = None

    def fit(self, ratings: Any = None, implicit: Any = None) -> Self:
        """Learn from frames of (user, item, rating) and of (user, item). Either may be None.

        Both may have a `time`, and `implicit` a `weight`: 1 for a purchase, say, and 0.25 for a view.
        """
        from floorwalker.merr.frames import read_feedback

        feedback, users, items = read_feedback(ratings, implicit)
        histories = self._histories(feedback)
        self._state = _Fitted(self._train(histories, None), histories, users, items)
        return self

    def fit_numbers(
        self, feedback: Feedback, on_pass: Callable[[], object] | None = None, machines: Machines | None = None
    ) -> Factors:
        """Learn for a caller that keeps its own ids and histories. This object is left as it was."""
        return self._train(self._histories(feedback), on_pass, machines)

    def score(self, user: Id | None, items: Iterable[Id], recent: Iterable[Action | Id] = ()) -> np.ndarray:
        """Each item's score, higher for better; an unknown item's is minus infinity.

        `recent` is what the user did after fitting, oldest first. For a new user it is the whole history.
        """
        if isinstance(items, str):
            raise InputError("`items` must be a list of ids, not one id.")
        taste, _ = self._taste(user, recent)
        return self._fitted.factors.scores(taste, self._fitted.items.numbers(map(str, items)))

    def recommend(self, user: Id | None, limit: int = 10, recent: Iterable[Action | Id] = ()) -> list[Scored]:
        """The best items that are not in the user's history, best first."""
        taste, seen = self._taste(user, recent)
        return self._best(self._fitted.factors.scores(taste), seen, limit)

    def similar_items(self, item: Id, limit: int = 10) -> list[Scored]:
        """The other items with the nearest vectors, by cosine. An unknown item has none."""
        number = self._fitted.items.number(str(item))
        if number == UNKNOWN:
            return []
        vectors = self._fitted.factors.item_vectors
        lengths = np.maximum(np.linalg.norm(vectors, axis=1), 1e-12)
        return self._best(vectors @ vectors[number] / lengths / lengths[number], np.array([number]), limit)

    def save(self, folder: str | Path) -> None:
        arrays.save(self._fitted, Path(folder))
        header = {"format": FORMAT, "model": type(self).__name__, "options": asdict(self)}
        Path(folder, "model.json").write_bytes(msgspec.json.encode(header))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Map a saved model into memory. Processes that load the same folder share it."""
        try:
            header = msgspec.json.decode(Path(folder, "model.json").read_bytes())
            found = f"{header['model']} in format {header['format']}"
            if found != f"{cls.__name__} in format {FORMAT}":
                raise ValueError(f"it holds {found}, and this release reads format {FORMAT}")
            model = cls(**header["options"])
            model._state = arrays.load(_Fitted, Path(folder))
        except (OSError, EOFError, KeyError, TypeError, ValueError, msgspec.DecodeError) as error:
            raise InputError(f"Cannot load a {cls.__name__} from {folder}: {error}") from error
        return model

    def _learner(self, job: Job) -> Learner:
        raise NotImplementedError

    @property
    def _fitted(self) -> _Fitted:
        if self._state is None:
            raise InputError("The model is not fitted yet. Call `fit` or `load` first.")
        return self._state

    def _histories(self, feedback: Feedback) -> Histories:
        scale = self.scale or feedback.likely_scale()
        if ((feedback.ratings < scale[0]) | (feedback.ratings > scale[1])).any():
            raise InputError(f"Some ratings are outside the scale of {scale[0]:g} to {scale[1]:g}.")
        return Histories.of(feedback, scale)

    def _train(
        self, histories: Histories, on_pass: Callable[[], object] | None, machines: Machines | None = None
    ) -> Factors:
        cores = usable_cores()
        job = Job(histories, self.dimensions, self.threads or cores, np.random.default_rng(self.seed), machines)
        return train(self._learner(job), job, self.passes, on_pass or (lambda: None))

    def _taste(self, user: Id | None, recent: Iterable[Action | Id]) -> tuple[np.ndarray, np.ndarray]:
        """The user's taste, and the known items of their history."""
        fitted = self._fitted
        number = UNKNOWN if user is None else fitted.users.number(str(user))
        items, stars, weights = self._numbered(recent)
        if number != UNKNOWN:
            earlier = fitted.histories.of_user(number)
            items, stars, weights = map(np.concatenate, zip(earlier, (items, stars, weights), strict=True))
        return fitted.factors.taste_of_stars(items, stars, weights, number), items[items != UNKNOWN]

    def _numbered(self, recent: Iterable[Action | Id]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if isinstance(recent, str | Action):
            raise InputError("`recent` must be a list of ids or actions, not one alone.")
        actions = [Action(*action) if isinstance(action, tuple) else Action(action) for action in recent]
        try:
            ratings = np.array([action.rating for action in actions], np.float32)  # None becomes NaN.
            weights = np.array([action.weight for action in actions], np.float32)
        except (TypeError, ValueError) as error:
            raise InputError(f"An action's rating and weight must be numbers: {error}") from error
        check_actions(ratings, weights)
        items = self._fitted.items.numbers(str(action.item) for action in actions)
        return items, to_stars(ratings, *self._fitted.factors.scale), weights

    def _best(self, scores: np.ndarray, left_out: np.ndarray, limit: int) -> list[Scored]:
        _check_count("limit", limit)
        scores[left_out] = -np.inf
        top = np.argpartition(-scores, min(limit, len(scores) - 1))[:limit]
        top = top[np.lexsort([top, -scores[top]])]
        return [Scored(self._fitted.items[n], float(scores[n])) for n in top if scores[n] > -np.inf]


def _check_count(name: str, value: object) -> None:
    if not isinstance(value, int | np.integer) or value < 0:
        raise InputError(f"`{name}` must be a whole number, 0 or more, not {value!r}.")


def _checked_scale(scale: Any) -> Scale:
    with suppress(TypeError, ValueError):
        worst, best = map(float, scale)
        if -np.inf < worst < best < np.inf:
            return worst, best
    raise InputError(f"`scale` must be the worst rating and then the best, not {scale!r}.")
