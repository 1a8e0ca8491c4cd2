"""Bring an earlier build's snapshot up to a new build: its models stay, and everything about shoppers is today's."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl
from msgspec import structs

from floorwalker.build.arrivals import note_arrivals
from floorwalker.build.refreshing import refreshed
from floorwalker.data.arrays import Ragged, starts_of
from floorwalker.data.changes import digest
from floorwalker.data.history import Histories
from floorwalker.data.ids import UNKNOWN, IdMap
from floorwalker.search.learned import Learned
from floorwalker.search.snapshot import Snapshot


def carried(old: Snapshot, new: Snapshot, catalog: pl.DataFrame, erased: Collection[str]) -> Snapshot:
    """`catalog` is the one that `new` was built from, and `erased` has the digests of the erasures between the two."""
    # What is public is never rolled back.
    settings = structs.replace(new.settings, language=old.settings.language, synonyms=old.settings.synonyms)
    old = refreshed(old, catalog, settings)

    # Someone who starts afresh after an erasure must not get their old number, and with it their old taste.
    owners = old.histories.owners
    stays = new.histories.owners.numbers(owners) != UNKNOWN
    if erased:
        stays &= np.array([digest(key) not in erased for key in owners], np.bool_)
    histories = _renumbered(new.histories, _blanked(owners, stays), old.products.ids.numbers(new.products.ids))
    learned = _forgetting(old.learned, new.learned, stays)
    old = replace(old, position=new.position, now=new.now, histories=histories, learned=learned)
    return replace(old, suggestions=new.suggestions, arrivals=note_arrivals(old, new))


def _blanked(ids: IdMap, stays: np.ndarray) -> list[str]:
    """The others leave a name that nothing has, since models know the rest by number."""
    return [id_ if kept else f"\0{number}" for number, (id_, kept) in enumerate(zip(ids, stays.tolist(), strict=True))]


def _renumbered(histories: Histories, first_owners: list[str], products: np.ndarray) -> Histories:
    """With `first_owners` numbered as given and the others after them, and each product's number from `products`."""
    owners = IdMap.of(dict.fromkeys([*first_owners, *histories.owners]))
    numbers = owners.numbers(histories.owners)
    owner_of = numbers.repeat(np.diff(histories.starts))
    actions = histories.actions.take(np.argsort(owner_of, kind="stable"))
    user_of = numbers.repeat(np.diff(histories.linked.starts))
    return Histories(
        owners,
        starts_of(owner_of, len(owners)),
        replace(actions, products=products[actions.products]),
        Ragged.group(user_of, numbers[histories.linked.values], len(owners)),
        Ragged.group(user_of, histories.linked_since.values, len(owners)),
    )


def _forgetting(old: Learned, new: Learned, stays: np.ndarray) -> Learned:
    """Without the tastes of the shoppers who are gone, or the queries that nobody else has typed."""
    if old.factors is None or (stays := stays[: len(old.factors.user_vectors)]).all():
        return old  # it learned from none of them
    old = replace(old, factors=replace(old.factors, user_vectors=old.factors.user_vectors * stays[:, None]))
    keys, phrases = (
        IdMap.of(_blanked(texts, today.numbers(texts) != UNKNOWN))
        for texts, today in ((old.choices.keys, new.choices.keys), (old.choices.phrases, new.choices.phrases))
    )
    if list(keys) == list(old.choices.keys):
        return old
    # ROSE's caches hold queries too and cannot drop one, so the new build's stand in.
    return replace(
        old, choices=replace(old.choices, keys=keys, phrases=phrases), types=new.types, rewrites=new.rewrites
    )
