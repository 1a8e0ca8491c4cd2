"""Draw visits to the shop, and the searches typed during them."""

import numpy as np
import polars as pl

from floorwalker.simulation import clock
from floorwalker.simulation.assortment import COMPLEMENT_OF, NONE, PRODUCT_TYPE, draw_option, names
from floorwalker.simulation.catalog import USUAL_NOUN_SKEW, words
from floorwalker.simulation.choice import ATTRIBUTES, Choice, Wishes
from floorwalker.simulation.shoppers import Shoppers
from floorwalker.simulation.typos import mistype

LAST_ARRIVAL = 23 / 24  # of a day, so that every visit ends before midnight
ARRIVAL_SHAPE = (3.5, 1.8)  # a beta distribution that peaks in the early evening
LEAVE_SHARE = 0.5  # after each step
LONGEST_VISIT = 6
STEP_MINUTES = 5  # a step starts within a minute of its slot, and is over before the next
SAME_TYPE_SHARE = 0.35  # of later steps
COMPLEMENT_SHARE = 0.35

MENTION_SHARES = {"brand": 0.2, "color": 0.12, "feature": 0.18, "material": 0.1}
CATEGORY_NAME_SHARE = 0.35  # "desks" rather than "desk"
TYPO_SHARE = 0.09


def draw_visits(shoppers: Shoppers, steps: int, days: range, rng: np.random.Generator) -> tuple[np.ndarray, Wishes]:
    """The visit and the wish of each of `steps` steps. In one step a shopper wants one type."""
    lengths = np.minimum(rng.geometric(LEAVE_SHARE, steps), LONGEST_VISIT)
    visit, step = (column[:steps] for column in np.nonzero(np.arange(LONGEST_VISIT) < lengths[:, None]))
    shopper = rng.choice(len(shoppers), steps, p=shoppers.activity)[visit]
    arrival = rng.integers(days.start, days.stop, steps) + LAST_ARRIVAL * rng.beta(*ARRIVAL_SHAPE, steps)
    day = arrival[visit] + (step * STEP_MINUTES + rng.random(steps)) * clock.MINUTE

    types = shoppers.draw_wanted_types(shopper, rng)
    for nth in range(1, LONGEST_VISIT):
        rows = np.flatnonzero(step == nth)
        previous, draw = types[rows - 1], rng.random(len(rows))
        complement = COMPLEMENT_OF[previous]
        moves_on = (draw > 1 - COMPLEMENT_SHARE) & (complement != NONE)
        types[rows] = np.select([draw < SAME_TYPE_SHARE, moves_on], [previous, complement], types[rows])
    return visit, Wishes.for_types(shopper, day, types)


def draw_searches(choice: Choice, count: int, days: range, id_prefix: str, rng: np.random.Generator) -> pl.DataFrame:
    """Searches in time order: what the shop sees of each, and what the shopper meant."""
    visit, wishes = draw_visits(choice.shoppers, count, days, rng)
    searches = choice.shoppers.identify(wishes.shopper, wishes.day).with_columns(
        visit=visit,
        shopper=wishes.shopper,
        day=wishes.day,
        product_type=names(wishes.type, PRODUCT_TYPE),
        noun=draw_option("nouns", wishes.type, rng, USUAL_NOUN_SKEW),
        by_category=rng.random(count) < CATEGORY_NAME_SHARE,
        **_draw_mentions(choice, wishes, rng),
    )
    noun = pl.when("by_category").then("product_type").otherwise("noun")
    intended = searches.select(words(*ATTRIBUTES, noun).str.to_lowercase()).to_series()
    slips = np.flatnonzero(rng.random(count) < TYPO_SHARE)
    typed = intended.clone().scatter(slips, pl.Series(mistype(intended[slips].to_list(), rng), dtype=pl.String))
    return (
        searches.with_columns(query=typed, intended_query=intended)
        .sort("day", maintain_order=True)
        .select(
            pl.format("{}{}", pl.lit(id_prefix), pl.int_range(1, pl.len() + 1)).alias("search_id"),
            clock.to_time(pl.col("day")).alias("time"),
            "user",
            "visitor",
            "query",
            "intended_query",
            "product_type",
            *ATTRIBUTES,
            "shopper",
            "visit",
        )
    )


def _draw_mentions(choice: Choice, wishes: Wishes, rng: np.random.Generator) -> dict[str, pl.Series]:
    """The attributes named in each query. They describe a product that the shopper would like."""
    products, in_mind = choice.products, choice.pick(wishes, rng)
    described = {
        "brand": products.brand[in_mind],
        "color": products.variants.color[choice.pick_variant(wishes, in_mind, rng)],
        "feature": products.feature[in_mind],
        "material": products.material[in_mind],
    }
    return {
        name: names(np.where(rng.random(len(in_mind)) < share, described[name], NONE), ATTRIBUTES[name])
        for name, share in MENTION_SHARES.items()
    }
