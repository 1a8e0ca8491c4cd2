"""What shoppers do, from a page or a shelf down to a rating.

An *action* is an event in numbers: a row with `event`, `visit`, `shopper`, `day`, and whichever of `search`,
`product`, `variant`, `position`, `rating` and `quantity` apply.
"""

import numpy as np
import polars as pl

from floorwalker.simulation import clock
from floorwalker.simulation.assortment import COMPLEMENT_OF, IS_CONSUMABLE, NONE
from floorwalker.simulation.choice import Choice, Wishes
from floorwalker.simulation.searches import draw_visits

READING_SECONDS = 5  # per position, before a click
DECIDING_SECONDS = (10, 60)
CHECKOUT_SECONDS = (40, 240)
CARTS_PER_PURCHASE = 1.7
ONE_CONSUMABLE_SHARE = 0.65  # the chance of stopping at each further unit
ONE_DURABLE_SHARE = 0.97
ADD_ON_SHARE = 0.5  # of purchases with a complement, in which the shopper looks at one before paying
RATED_SHARE = 0.4  # of customers' purchases
RATING_DELAY_DAYS = (3, 14)


def stack(*actions: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(actions, how="diagonal_relaxed")


def record_pages(searches: pl.DataFrame, impressions: pl.DataFrame) -> pl.DataFrame:
    """The searches and their impressions, as actions."""
    typed = searches.select("shopper", search=pl.int_range(pl.len()), day=clock.to_days(searches["time"]))
    shown = typed[impressions["search"]].hstack(impressions.select("product", "position"))
    return stack(typed.with_columns(event=pl.lit("search")), shown.with_columns(event=pl.lit("impression")))


def click_through(
    choice: Choice, searches: pl.DataFrame, impressions: pl.DataFrame, rng: np.random.Generator
) -> pl.DataFrame:
    """Clicks and carts, drawn from the impressions' `p_click` and `p_purchase`."""
    clicks = impressions.filter(rng.random(len(impressions)) < impressions["p_click"].to_numpy())
    search = clicks["search"].to_numpy()
    wishes = Wishes.from_searches(searches)[search]
    reading = READING_SECONDS * (clicks["position"].to_numpy() + rng.random(len(clicks))) * clock.SECOND
    looks = clicks.select("search", "product", "position").with_columns(
        event=pl.lit("click"),
        visit=searches["visit"].gather(search),
        shopper=wishes.shopper,
        day=wishes.day + reading,
    )
    p_buy = (clicks["p_purchase"] / clicks["p_click"]).to_numpy()
    return stack(looks, _fill_carts(choice, wishes, looks, p_buy, rng))


def browse(choice: Choice, views: int, days: range, first_visit: int, rng: np.random.Generator) -> pl.DataFrame:
    """Views and carts of visits with no search."""
    visit, wishes = draw_visits(choice.shoppers, views, days, rng)
    return _view(choice, first_visit + visit, wishes, rng)


def add_complements(choice: Choice, actions: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Views and carts of things that go with what the shopper is about to buy."""
    bought = actions.filter("will_buy")
    complement = COMPLEMENT_OF[choice.products.type[bought["product"].to_numpy()]]
    tempted = (complement != NONE) & (rng.random(len(bought)) < ADD_ON_SHARE)
    day = bought["day"].to_numpy() + _pause(DECIDING_SECONDS, len(bought), rng)
    wishes = Wishes.for_types(bought["shopper"].to_numpy(), day, complement)
    return _view(choice, bought["visit"].to_numpy()[tempted], wishes[tempted], rng)


def check_out(actions: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Purchases: one order at the end of each visit, for the carts that were not abandoned."""
    lines = actions.with_columns(pl.col("day").max().over("visit")).filter("will_buy")
    pause = pl.Series(_pause(CHECKOUT_SECONDS, len(lines), rng))
    lines = lines.with_columns(pause=pause).with_columns(day=pl.col("day") + pl.first("pause").over("visit"))
    return lines.drop("pause", "will_buy").with_columns(event=pl.lit("purchase"))


def rate(choice: Choice, purchases: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Ratings given before the log ends. Only customers rate, and each rates a product once."""
    firsts = purchases.sort("day", maintain_order=True).unique(
        ["shopper", "product"], keep="first", maintain_order=True
    )
    shopper, product, bought = (firsts[column].to_numpy() for column in ("shopper", "product", "day"))
    day = bought + rng.uniform(*RATING_DELAY_DAYS, len(firsts))
    rates = (rng.random(len(firsts)) < RATED_SHARE) & (choice.shoppers.login_day[shopper] <= bought) & (day < 0)
    ratings = firsts.select("shopper", "product").with_columns(
        event=pl.lit("rating"), day=day, rating=choice.rate(shopper, product, rng)
    )
    return ratings.filter(rates)


def _view(choice: Choice, visit: np.ndarray, wishes: Wishes, rng: np.random.Generator) -> pl.DataFrame:
    product = choice.pick(wishes, rng)
    on_sale = choice.products.on_sale(product, wishes.day)  # false only if nothing on the shelf was
    visit, wishes, product = visit[on_sale], wishes[on_sale], product[on_sale]
    looks = pl.DataFrame({"visit": visit, "shopper": wishes.shopper, "day": wishes.day, "product": product})
    _, p_buy = choice.probabilities(wishes, product, position=1)
    return stack(looks.with_columns(event=pl.lit("view")), _fill_carts(choice, wishes, looks, p_buy, rng))


def _fill_carts(
    choice: Choice, wishes: Wishes, looks: pl.DataFrame, p_buy: np.ndarray, rng: np.random.Generator
) -> pl.DataFrame:
    """Carts that follow looks at product pages. `will_buy` holds with probability `p_buy` per look."""
    hesitation = rng.random(len(looks))
    carted = hesitation < CARTS_PER_PURCHASE * p_buy
    carts = looks.filter(carted)
    product = carts["product"].to_numpy()
    is_consumable = IS_CONSUMABLE[choice.products.type[product]]
    return carts.with_columns(
        event=pl.lit("cart"),
        day=carts["day"] + _pause(DECIDING_SECONDS, len(carts), rng),
        variant=choice.pick_variant(wishes[carted], product, rng),
        quantity=rng.geometric(np.where(is_consumable, ONE_CONSUMABLE_SHARE, ONE_DURABLE_SHARE)),
        will_buy=(hesitation < p_buy)[carted],
    )


def _pause(seconds: tuple[int, int], count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.uniform(*seconds, count) * clock.SECOND
