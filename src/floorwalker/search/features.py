"""The ranker's inputs. Training replays past searches through this same code, so the two cannot drift apart."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from floorwalker.merr.algebra import exp
from floorwalker.nam import HISTORY_LENGTH, word_numbers
from floorwalker.search.kernels import spread, tally, tally_rows
from floorwalker.search.learned import CHOICE_FEATURES, PRODUCT_FEATURES
from floorwalker.search.profile import Past, Profile, leaning, likeness, log_scale, recent_share, similarity
from floorwalker.search.relevance import RELATED, RELEVANCE, TEXT, WORDS, Candidates
from floorwalker.search.retrieve import NO_PRODUCTS, Matches
from floorwalker.search.snapshot import Traits

HALF_LIVES = {"met_today": 1, "met_this_week": 7, "met_this_month": 30, "met_this_season": 120}  # days
QUERY_FEATURES = ("text", "words", "related", "relevance", "type_match", "query_volume", "price")
HABIT_FEATURES = (
    *("met", "bought", "disliked", *HALF_LIVES, "brand_met", "brand_lately", "category_met", "category_lately"),
    *("share_of_category", "share_this_week", "share_this_month", "brand_in_category", "variety"),
)
TASTE_FEATURES = (
    *("price_lead", "price_gap", "popularity_lead"),
    *("similar", "similar_to_last", "likeness", "affinity", "history"),
)
FEATURES = (*QUERY_FEATURES, *CHOICE_FEATURES, *PRODUCT_FEATURES, *HABIT_FEATURES, *TASTE_FEATURES)

_ROW = np.dtype([(name, np.float32) for name in FEATURES])
_FIRST_CHOICE, _FIRST_PRODUCT = FEATURES.index(CHOICE_FEATURES[0]), FEATURES.index(PRODUCT_FEATURES[0])
_USERS = PRODUCT_FEATURES.index("users")
_RATES = np.float32(-np.log(2)) / np.array([*HALF_LIVES.values()], np.float32)
# What is added up over a history. The first four are its likings, faded by each of the half-lives.
_TODAY, _WEEK, _MONTH, _SEASON, _MET, _FIRSTS, _BOUGHT, _DISLIKED = range(8)


class Inputs(NamedTuple):
    """The arguments of `Ranker.score`."""

    words: np.ndarray
    shopper: int
    history: np.ndarray  # distinct products, newest first
    candidates: np.ndarray
    features: np.ndarray  # (candidates, FEATURES), with 0 for what is not known of the shopper
    users: np.ndarray


def ranker_inputs(matches: Matches, candidates: Candidates, profile: Profile) -> Inputs:
    snapshot, products, traits = matches.snapshot, candidates.products, matches.snapshot.traits
    of_query = matches.type_match(products), matches.volume, matches.chosen, matches.choice_features
    table = _of_query(traits, products, candidates.figures, *of_query)
    history = NO_PRODUCTS if profile.is_empty else _of_shopper(table, profile.past, traits, products)
    users = snapshot.learned.popularity.users
    return Inputs(word_numbers(matches.query.terms), profile.shopper.number, history, products, table, users)


@njit(cache=True)
def _of_query(
    traits: Traits, products: np.ndarray, figures: np.ndarray,
    type_match: np.ndarray, volume: float, chosen: np.ndarray, choice_features: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """The table (n, FEATURES) of some candidates (n,), with what is the same for every shopper."""
    table = np.zeros((len(products), len(FEATURES)), np.float32)
    choices = tally(products, chosen, np.arange(1, len(chosen) + 1).astype(np.float32))  # places, counted from 1
    for n, row in enumerate(_rows(table)):
        row.text, row.words, row.relevance = figures[TEXT, n], figures[WORDS, n], figures[RELEVANCE, n]
        row.related = np.log1p(100 * figures[RELATED, n])
        row.type_match, row.query_volume, row.price = type_match[n], volume, _log_price(traits, products[n])
        for k in range(len(CHOICE_FEATURES) if choices[n] else 0):
            table[n, _FIRST_CHOICE + k] = choice_features[int(choices[n]) - 1, k]
        for k in range(len(PRODUCT_FEATURES)):
            table[n, _FIRST_PRODUCT + k] = traits.popularity[k, products[n]]
    return table


@njit(cache=True)
def _of_shopper(table: np.ndarray, past: Past, traits: Traits, products: np.ndarray) -> np.ndarray:
    """Fill in the rest of the table, and give the history that NAM attends to."""
    _of_habits(_rows(table), past, traits, products)
    _of_taste(_rows(table), past, traits, products)
    history, count = np.empty(HISTORY_LENGTH, np.int32), 0
    for product in past.recent:
        if count < HISTORY_LENGTH and product not in history[:count]:
            history[count], count = product, count + 1
    return history[:count]


@njit(cache=True)
def _of_habits(rows: Any, past: Past, traits: Traits, products: np.ndarray) -> None:
    """Whether and when the shopper met each product, and how it fares among the alike ones that they met."""
    weights = _action_weights(past)
    own = tally_rows(products, past.products, weights)
    alike = tally_rows(traits.categories[products], traits.categories[past.products], weights[:_BOUGHT])
    brand = tally(traits.brands[products], traits.brands[past.products], past.likings)
    line = tally(traits.lines[products], traits.lines[past.products], past.likings)
    brand_lately = recent_share(past, traits.brands, products)
    category_lately = recent_share(past, traits.categories, products)
    usual_variety = weights[_FIRSTS].mean()
    for n, row in enumerate(rows):
        met, category_met = own[_MET, n], alike[_MET, n]
        row.met, row.bought, row.disliked = np.log1p(met), np.log1p(own[_BOUGHT, n]), min(own[_DISLIKED, n], 1)
        row.met_today, row.met_this_week = np.log1p(4 * own[_TODAY, n]), np.log1p(4 * own[_WEEK, n])
        row.met_this_month, row.met_this_season = np.log1p(4 * own[_MONTH, n]), np.log1p(4 * own[_SEASON, n])
        row.brand_met, row.brand_lately = np.log1p(brand[n]), np.sqrt(brand_lately[n])
        row.category_met, row.category_lately = np.log1p(category_met), np.sqrt(category_lately[n])
        row.share_of_category = met / (category_met + met + 1)
        row.share_this_week = own[_WEEK, n] / (alike[_WEEK, n] + own[_WEEK, n] + 1e-12)
        row.share_this_month = own[_MONTH, n] / (alike[_MONTH, n] + own[_MONTH, n] + 1e-12)
        row.brand_in_category = line[n] / (category_met + 1)
        row.variety = (alike[_FIRSTS, n] + usual_variety) / (category_met + 1)


@njit(cache=True)
def _action_weights(past: Past) -> np.ndarray:
    """Shape (8, actions), with the rows that are named above. A product's `_FIRSTS` add up to 1."""
    weights, met = np.empty((8, len(past.products)), np.float32), tally(past.products, past.products, past.likings)
    for half_life, rate in enumerate(_RATES):
        for action in range(len(met)):
            weights[half_life, action] = past.likings[action] * exp(rate * past.ages[action])
    for action in range(len(met)):
        weights[_MET, action], weights[_FIRSTS, action] = (
            past.likings[action],
            past.likings[action] / (met[action] + 1e-6),
        )
        weights[_BOUGHT, action], weights[_DISLIKED, action] = past.purchases[action], past.dislikes[action]
    return weights


@njit(cache=True)
def _of_taste(rows: Any, past: Past, traits: Traits, products: np.ndarray) -> None:
    """How near each product is to what the shopper has liked."""
    usual_price = priced = usual_users = 0.0
    for product, weight in zip(past.recent, past.recent_weights):  # noqa: B905
        price = _log_price(traits, product)
        usual_price, priced = usual_price + price * weight, priced + (price > 0) * weight
        usual_users += traits.popularity[_USERS, product] * weight
    last, whole = past.recent[:1], np.ones(1, np.float32)
    neighbours = spread(traits.similar_starts, traits.similar_products, traits.similar_cosines, last, whole)
    to_last = log_scale(tally(products, *neighbours))
    similar, alike, leanings = (
        similarity(past, products),
        likeness(past, traits, products),
        leaning(past, traits, products),
    )
    for n, row in enumerate(rows):
        row.price_lead = (row.price - usual_price / (priced + 1e-6)) * (row.price > 0 and priced > 0)
        row.price_gap, row.popularity_lead = abs(row.price_lead), row.users - usual_users
        row.similar, row.similar_to_last, row.likeness = similar[n], to_last[n], np.sqrt(alike[n])
        row.affinity, row.history = leanings[n], np.log1p(len(past.products))


@njit(cache=True)
def _log_price(traits: Traits, product: int) -> float:
    """Of its first variant, and 0 where there is no price."""
    price = traits.prices[traits.variant_starts[product]]
    return np.log1p(price) if price > 0 else 0.0


@njit(cache=True)
def _rows(table: np.ndarray) -> Any:
    """The same memory as records, whose fields are the features."""
    return table.ravel().view(_ROW)
