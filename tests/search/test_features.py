"""The compiled features of a shopper against a plain version."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwalker.data.history import DAY, History
from floorwalker.data.ids import UNKNOWN
from floorwalker.search.features import FEATURES, HALF_LIVES, ranker_inputs
from floorwalker.search.profile import Profile
from floorwalker.search.retrieve import retrieve
from floorwalker.search.view import Shopper

CATALOG = [
    {"id": f"p{n}", "title": f"Mug {n}", "brand": "ab"[n % 2], "category": "xyz"[n % 3], "price": 2.0 + n}
    for n in range(12)
]
actions = st.tuples(st.integers(0, 11), st.sampled_from([0.25, 1.0]), st.sampled_from([math.nan] * 4 + [1.0, 5.0]))


@pytest.fixture(scope="module")
def view(make_shop):
    return make_shop(CATALOG)._follower.view()


def plainly(past, product):
    """`past` is oldest first, one action a day."""
    disliked = {one for one, _, rating in past if rating < 3}
    liked = [(one, strength, len(past) - n) for n, (one, strength, _) in enumerate(past) if one not in disliked]
    recent = [(one, strength * k**-0.7) for k, (one, strength, _) in enumerate(reversed(liked), 1)]
    whole = sum(weight for _, weight in recent) or 1

    def met(every, half_life=math.inf):
        """Products share a brand if they differ by a multiple of 2, a category if of 3, and both if of 6."""
        return sum(strength * 2 ** (-age / half_life) for one, strength, age in liked if (one - product) % every == 0)

    def lately(every):
        return math.sqrt(sum(weight for one, weight in recent if (one - product) % every == 0) / whole)

    tried = Counter(one % 3 for one in {one for one, _, _ in liked})
    usual_price = sum(math.log1p(2 + one) * weight for one, weight in recent) / whole
    return {
        "met": math.log1p(met(99)),
        "bought": math.log1p(sum(one == product and strength == 1 and math.isnan(r) for one, strength, r in past)),
        "disliked": float(product in disliked),
        **{name: math.log1p(4 * met(99, days)) for name, days in HALF_LIVES.items()},
        "brand_met": math.log1p(met(2)),
        "brand_lately": lately(2),
        "category_met": math.log1p(met(3)),
        "category_lately": lately(3),
        "share_of_category": met(99) / (met(3) + met(99) + 1),
        "share_this_week": met(99, 7) / (met(3, 7) + met(99, 7) + 1e-12),
        "share_this_month": met(99, 30) / (met(3, 30) + met(99, 30) + 1e-12),
        "brand_in_category": met(6) / (met(3) + 1),
        "variety": (tried[product % 3] + tried.total() / len(past)) / (met(3) + 1),
        "price_lead": math.log1p(2 + product) - usual_price if recent else 0,
        "history": math.log1p(len(past)),
    }


@given(st.lists(actions, min_size=1, max_size=20))
def test_habits(view, past):
    history = History.of([(*action, n * DAY) for n, action in enumerate(past)])
    profile, matches = Profile(view.snapshot, Shopper(UNKNOWN, history, len(past) * DAY)), retrieve(view, "mug")
    inputs = ranker_inputs(matches, matches.among(np.arange(12, dtype=np.int32)), profile)
    for product, row in enumerate(inputs.features.tolist()):
        expected = plainly(past, product)
        assert {name: row[FEATURES.index(name)] for name in expected} == pytest.approx(expected, abs=1e-3)
    disliked = {one for one, _, rating in past if rating < 3}
    assert inputs.history.tolist() == [*dict.fromkeys(one for one, _, _ in reversed(past) if one not in disliked)]
