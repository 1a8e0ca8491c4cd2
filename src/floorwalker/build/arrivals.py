"""Which products are new. A catalog does not say, so each build notes the ones that the last build lacked."""

import numpy as np

from floorwalker.data.history import DAY
from floorwalker.data.ids import UNKNOWN
from floorwalker.search.snapshot import Arrivals, Snapshot

NEW_FOR = 14 * DAY
PROVEN_USERS = 10  # after which a product's own record speaks for it


def note_arrivals(snapshot: Snapshot, previous: Snapshot | None) -> Arrivals:
    times = np.zeros(len(snapshot.products), np.int64)
    if previous is not None:
        before = previous.products.ids.numbers(snapshot.products.ids)
        times = np.where(before == UNKNOWN, snapshot.now, previous.arrivals.times[before])
    return arrivals_at(times, snapshot.now, snapshot.learned.popularity.users)


def arrivals_at(times: np.ndarray, now: int, users: np.ndarray) -> Arrivals:
    is_new = (times > 0) & (times > now - NEW_FOR) & (users < PROVEN_USERS)
    return Arrivals(times, is_new, bool(is_new.any()))
