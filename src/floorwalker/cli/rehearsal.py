"""Fill the demo's console: simulated shoppers use the shop for three weeks, under its rules and two experiments.

Every page comes from the shop's own showing, and every event goes through its recording. Only the dates are set back.
"""

import math
import random
from collections.abc import Callable
from datetime import datetime, timedelta

import polars as pl

from floorwalker.data.requests import SearchRequest
from floorwalker.shop import Shop
from floorwalker.simulation import SimulatedShop
from floorwalker.simulation.clock import END

DAYS = 21
BUSYNESS = (0.8, 1.2)  # of a day, against the usual
PAGE = 12
# The simulator's shoppers want only what the shop sells. These strays, commonest first, click nothing.
STRAYS = ["gift card", "guitar", "returns", "umbrella", "wellies", "sunglasses", "treadmill", "jigsaw", "perfume"]
STRAY_SHARE = 0.03


def rehearse(
    shop: Shop,
    simulated: SimulatedShop,
    untrained: str,
    start: datetime,
    daily_searches: int,
    progress: Callable[[str, int, int], None],
) -> None:
    """`untrained` names a build of the catalog alone. Both experiments are over by the end, so neither lingers."""
    _add_rules(shop)
    shop.experiments.start("without-rewriting", treatment={"rewrite": False}, days=7, started=start)
    shop.experiments.start(
        "learning-against-text", control={"snapshot": untrained}, days=DAYS - 7, started=start + timedelta(7)
    )
    luck = random.Random(0)
    for day in range(DAYS):
        progress("Letting simulated shoppers in", day, DAYS)
        searches = simulated.draw_searches(math.ceil(daily_searches * luck.uniform(*BUSYNESS)), seed=day)
        _trade(shop, simulated, searches, start + timedelta(day) - END, luck)


def _trade(shop: Shop, simulated: SimulatedShop, searches: pl.DataFrame, shift: timedelta, luck: random.Random) -> None:
    """One day's searches, then what the shoppers did with their pages."""
    pages, shown, served_as = [], [], {}
    for search in searches.iter_rows(named=True):
        is_stray = luck.random() < STRAY_SHARE
        query = STRAYS[int(luck.random() ** 2 * len(STRAYS))] if is_stray else search["query"]
        request = SearchRequest(query=query, user=search["user"], visitor=search["visitor"], limit=PAGE)
        found, page = shop.show(request, at=search["time"] + shift)
        assert page is not None
        pages.append(page)
        served_as[search["search_id"]] = found.search_id
        shown += [(search["search_id"], hit.item, hit.position) for hit in page.shown if not is_stray]
    shop.log_pages(pages)
    if shown:
        events = simulated.react(searches, pl.DataFrame(shown, ["search_id", "item", "position"], orient="row"))
        shop.record(events.with_columns(pl.col("time") + shift, pl.col("search_id").replace(served_as)).to_dicts())


def _add_rules(shop: Shop) -> None:
    new_line = shop.search("coffee maker").hits[-1].id
    brand = shop.search("jeans").hits[-1].fields["brand"]
    for rule in (
        {"kind": "synonyms", "words": ["running shoes", "sneakers"]},
        {"kind": "synonyms", "words": ["sofa", "settee"]},
        {"kind": "redirect", "query": "returns", "url": "/help/returns"},
        {"kind": "hide", "query": "laptop", "filters": {"category": ["Sports > Outdoors > Backpacks"]}},
        {"kind": "boost", "product_type": "Jeans", "filters": {"brand": [brand]}, "factor": 2, "note": "Overstocked"},
        {"kind": "pin", "query": "coffee maker", "item": new_line, "position": 2, "note": "This month's offer"},
    ):
        shop.rules.add(rule)
