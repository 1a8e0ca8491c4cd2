"""What each shopper did with which product, in order of time."""

from dataclasses import dataclass

import numpy as np

from floorwalker.data.arrays import Ragged
from floorwalker.data.ids import UNKNOWN, IdMap

# How much each kind of action says about a shopper's taste.
STRENGTHS = {"view": 0.25, "click": 0.5, "cart": 0.75, "purchase": 1.0, "rating": 1.0}
DAY = 86_400_000_000  # times are microseconds since 1970, in UTC
FOREVER = 2**62
LONGEST_HISTORY = 4096  # older actions are not consulted, so that a robot's search costs no more than a person's


def user_key(user: str) -> str:
    return "u:" + user


def visitor_key(visitor: str) -> str:
    return "v:" + visitor


@dataclass(frozen=True, slots=True)
class History:
    """Parallel arrays, oldest action first. `ratings` is NaN where the action is not a rating."""

    products: np.ndarray  # int32
    strengths: np.ndarray  # float32
    ratings: np.ndarray  # float32
    times: np.ndarray  # int64

    @staticmethod
    def of(actions: list[tuple[int, float, float, int]]) -> History:
        columns = zip(*actions, strict=True) if actions else [()] * 4
        dtypes = np.int32, np.float32, np.float32, np.int64
        return History(*(np.array(column, dtype) for column, dtype in zip(columns, dtypes, strict=True)))

    @staticmethod
    def merge(histories: list[History]) -> History:
        histories = [history for history in histories if len(history.times)]
        if len(histories) < 2:
            return histories[0] if histories else NO_HISTORY
        merged = History(*(np.concatenate([getattr(part, name) for part in histories]) for name in History.__slots__))
        return merged.take(np.argsort(merged.times, kind="stable")[-LONGEST_HISTORY:])

    def take(self, places: slice | np.ndarray) -> History:
        return History(self.products[places], self.strengths[places], self.ratings[places], self.times[places])


NO_HISTORY = History.of([])


@dataclass(frozen=True)
class Histories:
    """Everyone's history. An action belongs to its user or, lacking one, to its visitor."""

    owners: IdMap  # keys from `user_key` and `visitor_key`
    starts: np.ndarray  # (owners + 1,)
    actions: History  # each owner's in turn
    linked: Ragged  # for each user, the visitors who logged in as them
    linked_since: Ragged

    def of_owner(self, owner: int, before: int = FOREVER) -> History:
        """What one user or visitor did strictly before a time."""
        if owner == UNKNOWN:
            return NO_HISTORY
        start, end = self.starts[owner], self.starts[owner + 1]
        if before != FOREVER:
            end = start + self.actions.times[start:end].searchsorted(before)
        return self.actions.take(slice(max(start, end - LONGEST_HISTORY), end))

    def visitors_of(self, user: int, before: int = FOREVER) -> list[int]:
        """The visitors who had logged in as this user by then."""
        if user == UNKNOWN or not len(self.linked[user]):
            return []
        return self.linked[user][self.linked_since[user] < before].tolist()

    def of_shopper(self, user: int, visitor: int, before: int = FOREVER) -> History:
        """A user's history takes in their visitors'. A visitor's never takes in a user's: that would leak it."""
        owners = sorted({user, visitor, *self.visitors_of(user, before)})
        return History.merge([self.of_owner(owner, before) for owner in owners])
