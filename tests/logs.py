"""Logs long enough to train the ranker, in which the right answer is known."""

import random
from collections import defaultdict

from shops import Log

KINDS, BRANDS = ["lamp", "kettle", "rug"], ["Acme", "Bolt", "Crow", "Dune"]
CATALOG = [
    {"id": f"{kind}-{brand}-{n}", "title": f"{kind} model{n}", "brand": brand, "category": kind, "price": 10.0 + 30 * n}
    for kind in KINDS
    for brand in BRANDS
    for n in range(3)
]


def fickle(user, product, brands_had):
    """Even users want the cheapest model and odd ones the dearest, but never of a brand that they have had.

    The untrained ranking expects loyalty to a brand, so only a ranker that learns can serve them.
    """
    return product["price"] == (10.0, 70.0)[user % 2] and product["brand"] not in brands_had


def at_random(user, product, brands_had):
    return True


def searches(wants, count=2400, users=800, impressions=False, event="purchase"):
    """In each, a user picks one of the products that they want. A user has three searches, or a few more."""
    rng, log, brands = random.Random(0), Log(), defaultdict(set)
    visits = [(user, kind) for user in range(users) for kind in KINDS] * -(-count // users // len(KINDS))
    for number, (user, kind) in enumerate(rng.sample(visits, count)):
        page = rng.sample([product for product in CATALOG if product["category"] == kind], 12)
        chosen = rng.choice([product for product in page if wants(user, product, brands[user])])
        brands[user].add(chosen["brand"])
        log.add(f"u{user}", "search", query=kind, search_id=str(number))
        for position, product in enumerate(page if impressions else [], 1):
            log.append(log[-1] | {"event": "impression", "item": product["id"], "position": position})
        log.add(f"u{user}", event, chosen["id"], search_id=str(number))
    return log
