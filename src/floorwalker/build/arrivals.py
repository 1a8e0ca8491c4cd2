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
        times = previous.arrivals.times[before]
        times[(before == UNKNOWN) | (times > previous.now)] = snapshot.now
    return _arrivals(times, snapshot)


def note_additions(snapshot: Snapshot) -> Arrivals:
    """For the products that a refresh has added. They are dated just after its `now`, for the next build to correct."""
    times = snapshot.arrivals.times
    added = np.full(len(snapshot.products) - len(times), snapshot.now and snapshot.now + 1)
    return _arrivals(np.append(times, added), snapshot)


def _arrivals(times: np.ndarray, snapshot: Snapshot) -> Arrivals:
    now, users = snapshot.now, snapshot.learned.popularity.users
    is_new = (times > 0) & (times > now - NEW_FOR) & (users < PROVEN_USERS)
    return Arrivals(times, is_new, bool(is_new.any()))
