"""Find shoppers, and show the history that their searches are ranked by."""

import math
from collections import Counter
from datetime import UTC, datetime, timedelta

import msgspec
import numpy as np

from floorwalker.data.history import STRENGTHS, History, user_key, visitor_key
from floorwalker.data.ids import Strings
from floorwalker.data.overview import Action, ShopperRecord
from floorwalker.data.requests import Request
from floorwalker.search.kernels import top
from floorwalker.search.products import Products
from floorwalker.search.view import View

FOUND = 8
LATEST = 50  # actions listed for a shopper, from which their brands are counted too
BRANDS = 3
_EVENTS = {strength: event for event, strength in STRENGTHS.items() if event != "rating"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def find_shoppers(view: View, prefix: str) -> list[ShopperRecord]:
    """Whoever has this very id, then the busiest whose ids begin so. Those new since the build need the whole id."""
    histories = view.snapshot.histories
    asked = [Request(user=prefix), Request(visitor=prefix)] if prefix else []
    for key, field in (user_key, "user"), (visitor_key, "visitor"):
        owners = _beginning_with(histories.owners.ids, key(prefix))
        actions = histories.starts[owners + 1] - histories.starts[owners]
        for owner in owners[top(actions, FOUND)].tolist():
            asked.append(msgspec.convert({field: histories.owners[owner].removeprefix(key(""))}, Request))
    # An erased shopper is still among the snapshot's owners, but has no history.
    records = (_record(view, who) for who in dict.fromkeys(asked))
    return [record for record in records if record.actions][:FOUND]


def _beginning_with(strings: Strings, prefix: str) -> np.ndarray:
    """Their numbers. The strings need not be sorted."""
    wanted = prefix.encode()
    numbers = (np.diff(strings.starts) >= len(wanted)).nonzero()[0]
    for place, byte in enumerate(wanted):
        numbers = numbers[strings.utf8[strings.starts[numbers] + place] == byte]
    return numbers


def _record(view: View, who: Request) -> ShopperRecord:
    history = view.shopper(who, view.new_search_id()).history
    latest = _actions(view.snapshot.products, history.take(slice(None, -LATEST - 1, -1)))
    brands = Counter(action.fields["brand"] for action in latest if "brand" in action.fields)
    purchases = int(((history.strengths == STRENGTHS["purchase"]) & np.isnan(history.ratings)).sum())
    favourites = [brand for brand, _ in brands.most_common(BRANDS)]
    return ShopperRecord(who.user, who.visitor, len(history.times), purchases, favourites, latest)


def _actions(products: Products, history: History) -> list[Action]:
    columns = history.products, history.strengths, history.ratings, history.times
    return [
        Action(
            _EVENTS[strength] if math.isnan(rating) else "rating",
            _EPOCH + timedelta(microseconds=time),
            products.ids[product],
            products.record(products.variants_of(product)[0]),
            None if math.isnan(rating) else rating,
        )
        for product, strength, rating, time in zip(*(column.tolist() for column in columns), strict=True)
        if not products.removed[product]
    ]
