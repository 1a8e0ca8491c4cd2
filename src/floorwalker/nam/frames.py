"""From catalog and event frames to training rows. Only `Nam.fit` imports this, as it needs Polars."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from floorwalker.data import arrays
from floorwalker.data.activity import Activity
from floorwalker.data.arrays import Ragged, starts_of
from floorwalker.data.catalog import PRODUCT_ID, clean_catalog, item_names
from floorwalker.data.errors import InputError
from floorwalker.data.events import clean_events
from floorwalker.data.ids import UNKNOWN, IdMap
from floorwalker.data.table import Table
from floorwalker.nam.knowledge import Knowledge, latest_products
from floorwalker.nam.rows import Items, Rows, word_numbers
from floorwalker.nam.survey import LAST_POSITION
from floorwalker.text import LANGUAGES, language_named

FEWEST_SEARCHES = 50
VALIDATION_SHARE = 0.1
MOST_VALIDATION_SEARCHES = 10_000
PARTITION_SEARCHES = 10_000
DRAWS = 30
MATCH_LOG_ODDS = 6.0  # of drawing a full match. It changes the variance of the loss, and not its mean


class Log:
    """A catalog and its events, replayed search by search."""

    def __init__(self, catalog: pl.DataFrame, events: pl.DataFrame, language: str) -> None:
        if language not in LANGUAGES:
            raise InputError(f"The language {language!r} is not one of {', '.join(sorted(LANGUAGES))}.")
        catalog = clean_catalog(_table(catalog, "catalog"))
        activity = Activity.of(catalog, clean_events(_table(events, "events")))
        self._outcomes = activity.outcomes.with_columns(chosen=pl.col("clicked") | pl.col("bought"))
        searches = activity.searches.with_columns(pl.col("query").map_elements(language_named(language).key, pl.String))
        choices = self._outcomes.filter("chosen").join(searches, on="search")
        if (useful := choices["search"].n_unique()) < FEWEST_SEARCHES:
            raise InputError(
                f"Only {useful} searches led to a click or a purchase of a catalog product, and training "
                f"needs {FEWEST_SEARCHES}. Events must carry the `query` or `search_id` that they came from."
            )
        self._searches = searches.join(self._outcomes, on="search", how="semi", maintain_order="left")
        self._first_meetings = activity.actions.unique(["owner", "product"], keep="first", maintain_order=True)
        self.knowledge = _knowledge(catalog, activity, choices, self._first_meetings, language)

    def write_rows(self, folder: Path, seed: int) -> tuple[list[Rows], Rows]:
        """Memory-mapped training partitions, and the latest searches to validate on."""
        held_out = min(round(VALIDATION_SHARE * len(self._searches)), MOST_VALIDATION_SEARCHES)
        training = len(self._searches) - held_out
        singles, partitions = self.replay(np.random.default_rng(seed)), []
        for start in range(0, training, PARTITION_SEARCHES):
            rows = Rows.stack(list(islice(singles, min(PARTITION_SEARCHES, training - start))))
            arrays.save(rows, folder / str(start))
            partitions.append(arrays.load(Rows, folder / str(start)))
        return partitions, Rows.stack(list(singles))

    def replay(self, rng: np.random.Generator) -> Iterator[Rows]:
        """Each search, oldest first, as it looked just before it was made."""
        known = self.knowledge
        outcomes = {column.name: column.to_numpy() for column in self._outcomes.fill_null(0)}
        starts = starts_of(outcomes["search"], outcomes["search"][-1] + 1)
        searches = self._searches.select("search", "time", "query", "user", "visitor").iter_rows()
        for (search, time, query, user, visitor), users in zip(searches, self._users(), strict=True):
            places = np.arange(starts[search], starts[search + 1])
            if shown := outcomes["shown"][places].any():
                places = places[outcomes["shown"][places]][:LAST_POSITION]
                negatives, stands_for = np.zeros(0, int), np.zeros(0)
            else:
                negatives, stands_for = _draw(known.match(query), users, outcomes["product"][places], rng)
            candidates = np.concatenate([outcomes["product"][places], negatives])
            past = known.histories.of_shopper(user, visitor, before=time)
            history = latest_products(past)
            yield Rows(
                word_numbers(query.split()),
                np.array(user),
                history,
                users[history],
                candidates,
                users[candidates],
                known.features(query, past, candidates, time),
                outcomes["clicked"][places],
                outcomes["bought"][places],
                outcomes["position"][places].clip(max=LAST_POSITION),
                np.array(shown),
                np.concatenate([np.ones(len(places)), stands_for]),
            )

    def _users(self) -> Iterator[np.ndarray]:
        """Each product's distinct users just before each search: one array, brought up to date in place."""
        users, counted = np.zeros_like(self.knowledge.users), 0
        products = self._first_meetings["product"].to_numpy()
        for end in self._first_meetings["time"].search_sorted(self._searches["time"], "left"):
            np.add.at(users, products[counted:end], 1)
            counted = end
            yield users


def _draw(
    match: np.ndarray, users: np.ndarray, chosen: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Negatives, mostly popular matches, and how many of the catalog's products each stands for."""
    odds = (users + 1.0) * np.exp(MATCH_LOG_ODDS * match, dtype=float)
    chances = odds / odds.sum()
    drawn = rng.choice(len(chances), DRAWS, p=chances)
    negatives, times = np.unique(drawn[~np.isin(drawn, chosen)], return_counts=True)
    return negatives, times / (DRAWS * chances[negatives])


def _table(frame: pl.DataFrame, name: str) -> Table:
    if not isinstance(frame, pl.DataFrame):
        raise InputError(f"`{name}` must be a Polars DataFrame, not {type(frame).__name__}.")
    return Table.of(frame, name)


def _knowledge(
    catalog: pl.DataFrame, activity: Activity, choices: pl.DataFrame, meetings: pl.DataFrame, language: str
) -> Knowledge:
    products = catalog.with_columns(id=PRODUCT_ID).unique("id", keep="first", maintain_order=True)
    names = item_names(catalog)
    text = pl.concat_str("title", "brand", "category", separator=" ; ", ignore_nulls=True)
    terms = (
        products.select(term=text.map_elements(language_named(language).key, pl.String).str.split(" "))
        .with_row_index("product")
        .explode("term")
        .unique(maintain_order=True)
    )
    choices = _dated(choices, activity)
    term_ids, (holders,) = _grouped(terms, "term", "product")
    queries, (chosen, choice_times) = _grouped(choices, "query", "product", "time")
    attributes = products.select(pl.col("brand", "category").rank("dense").cast(pl.Int32) - 1)
    return Knowledge(
        language,
        IdMap.of(names["item"]),
        names["product"].to_numpy(),
        IdMap.of(products["id"]),
        Items(*(column.to_numpy() for column in attributes.fill_null(UNKNOWN))),
        products["price"].fill_null(0).to_numpy(),
        term_ids,
        holders,
        queries,
        chosen,
        choice_times,
        activity.histories(),
        np.bincount(meetings["product"], minlength=len(products)).astype(np.float32),
        activity.now,
    )


def _dated(choices: pl.DataFrame, activity: Activity) -> pl.DataFrame:
    """Choices by the time of the action itself: one made after a later search must be hidden from it."""
    shopper = pl.col("shopper").fill_null(UNKNOWN)
    actions = activity.actions.select(shopper, "product", acted="time")
    dated = (
        choices.with_columns(shopper)
        .sort("time", "product")
        .join_asof(
            actions,
            left_on="time",
            right_on="acted",
            by=["shopper", "product"],
            strategy="forward",
            check_sortedness=False,
        )
    )
    return dated.select("query", "product", time="acted").drop_nulls().sort("time", maintain_order=True)


def _grouped(frame: pl.DataFrame, key: str, *values: str) -> tuple[IdMap, list[Ragged]]:
    keys = IdMap.of(frame[key].unique(maintain_order=True))
    rows = keys.numbers(frame[key])
    return keys, [Ragged.group(rows, frame[name].to_numpy(), len(keys)) for name in values]
