"""Untidy logs, and what must be the same in two builds of one."""

import random
from dataclasses import fields, is_dataclass
from datetime import timedelta

import numpy as np
from logs import BRANDS, CATALOG, KINDS
from shops import START

from floorwalker.rose import ProductTypes, RobustCache
from floorwalker.search.snapshot import Snapshot
from floorwalker.store.folder import Folder
from floorwalker.store.snapshots import Snapshots

QUERIES = [*KINDS, "lmap", "Kettle ", "floor covering", *(f"{brand} {kind}" for brand in BRANDS for kind in KINDS)]


def untidy(seed, visits=400):
    """Events and shown pages with everything that could tie one shopper's events to another's."""
    rng, events, pages = random.Random(seed), [], []

    def someone():
        user, visitor = f"u{rng.randrange(60)}", f"v{rng.randrange(400)}"
        return rng.choice([{"user": user}] * 4 + [{"visitor": visitor}] * 3 + [{}, {"user": user, "visitor": visitor}])

    for visit in range(visits):
        time, who, query = START + timedelta(minutes=47 * visit), someone(), rng.choice(QUERIES)
        items, search = [product["id"] for product in rng.sample(CATALOG[:14], 5)], {"search_id": f"s{visit}"}
        if rng.random() < 0.5:
            sender = {"sender": f"a{rng.randrange(3)}"}
            shown = [{"item": item, "position": n, "pinned": rng.random() < 0.1} for n, item in enumerate(items, 1)]
            pages.append({"time": time - timedelta(seconds=1), "query": query[:2], "search_id": f"k{visit}"} | who)
            pages[-1] |= {"shown": shown} | sender
            pages.append({"time": time, "query": query, "shown": shown} | who | search | sender)
        else:
            sender, search = {}, rng.choice([search, search, {}])
            events.append({"time": time, "event": rng.choice(["search"] * 5 + ["view"]), "query": query} | who | search)
            events[-1]["item"] = items[0]
            named = rng.choice([who, {}])
            events += [
                {"time": time, "event": "impression", "item": item, "position": n} | named | search
                for n, item in enumerate(items, 1)
            ]
        for step, kind in enumerate(rng.sample(["click", "click", "cart", "purchase", "purchase", "rating"], 3), 1):
            action = {"time": time + timedelta(minutes=step), "event": kind, "item": rng.choice(items[:2])}
            action |= (
                {"rating": rng.randint(1, 5)} if kind == "rating" else {"order_id": rng.choice([None, str(visit)])}
            )
            events.append(action | rng.choice([who] * 12 + [{}, someone()]) | rng.choice([search, {}]) | sender)
    return events, pages


def served(shop):
    snapshots = Snapshots(Folder(shop.path))
    return snapshots.open(snapshots.find(None), Snapshot)


def assert_same_counts(one, other):
    """All of two snapshots but what is trained."""
    for name in "now", "histories", "suggestions":
        _assert_same(getattr(one, name), getattr(other, name), name)
    for field in fields(one.learned):
        if field.name != "factors":
            _assert_same(getattr(one.learned, field.name), getattr(other.learned, field.name), field.name)


def _assert_same(one, other, name):
    if isinstance(one, RobustCache):
        assert len(one) == len(other) and [one.top(q) for q in QUERIES] == [other.top(q) for q in QUERIES]
        for part in "text", "frequencies", "tables":
            np.testing.assert_array_equal(getattr(one.index, part), getattr(other.index, part), part)
    elif isinstance(one, ProductTypes):
        assert [one.predict(query) for query in QUERIES] == [other.predict(query) for query in QUERIES]
    elif is_dataclass(one):
        for field in fields(one):
            _assert_same(getattr(one, field.name), getattr(other, field.name), f"{name}.{field.name}")
    elif np.asarray(one).dtype.kind == "f":
        np.testing.assert_allclose(one, other, rtol=1e-5, atol=1e-5, err_msg=name)  # sums in another order
    else:
        np.testing.assert_array_equal(one, other, name)
