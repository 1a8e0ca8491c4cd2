"""What a model that stands alone knows of the catalog and the log, and the features that it draws from them.

A shop computes its own, richer features and calls `Nam.fit_rows`.
"""

from dataclasses import dataclass

import numpy as np

from floorwalker.data.arrays import Ragged
from floorwalker.data.history import DAY, Histories, History
from floorwalker.data.ids import UNKNOWN, IdMap
from floorwalker.nam.rows import HISTORY_LENGTH, Items


@dataclass(frozen=True)
class Knowledge:
    language: str
    names: IdMap  # every id, group id and SKU
    named: np.ndarray  # the product that each name stands for
    product_ids: IdMap
    items: Items
    prices: np.ndarray  # (n_products,), 0 where unknown
    terms: IdMap
    holders: Ragged  # for each term, the products whose title, brand or category has it
    queries: IdMap  # by `Language.key`
    choices: Ragged  # for each query, the products chosen for it, oldest first
    choice_times: Ragged
    histories: Histories
    users: np.ndarray  # (n_products,), the distinct users of each by the end of the log
    now: int

    def match(self, query: str) -> np.ndarray:
        """The share of a query's terms that each product has, rare terms counting more: (n_products,)."""
        match, total = np.zeros(len(self.prices), np.float32), 0.0
        for term in self.terms.numbers(query.split()):
            if term != UNKNOWN:
                rarity = np.log1p(len(match) / len(self.holders[term]))
                match[self.holders[term]] += rarity
                total += rarity
        return match / np.float32(total or 1)

    def features(self, query: str, past: History, candidates: np.ndarray, time: int) -> np.ndarray:
        """Shape (C, 8), from what was known strictly before `time`. All 0 for an unknown product."""
        chosen = self._chosen_for(query, time)
        times_chosen = np.bincount(chosen, minlength=len(self.prices))[candidates]
        met = candidates[:, None] == past.products
        columns = [
            self.match(query)[candidates],
            times_chosen,
            times_chosen / (1 + len(chosen)),
            self.prices[candidates],
            met @ past.strengths,
            (met / (1 + (time - past.times) / DAY)).max(1, initial=0),
            _affinity(self.items.brands, candidates, past),
            _affinity(self.items.categories, candidates, past),
        ]
        return np.column_stack(columns).astype(np.float32) * (candidates != UNKNOWN)[:, None]

    def _chosen_for(self, query: str, time: int) -> np.ndarray:
        if (number := self.queries.number(query)) == UNKNOWN:
            return np.zeros(0, np.int32)
        return self.choices[number][: self.choice_times[number].searchsorted(time)]


def latest_products(past: History) -> np.ndarray:
    """The last distinct products of a history, newest first."""
    return np.array(list(dict.fromkeys(past.products[::-1].tolist()))[:HISTORY_LENGTH], np.int32)


def _affinity(attribute: np.ndarray, candidates: np.ndarray, past: History) -> np.ndarray:
    """The share of the shopper's actions that went to each candidate's brand or category."""
    values = attribute[candidates, None]
    same = (values == attribute[past.products]) & (values != UNKNOWN)
    return same @ past.strengths / (1 + past.strengths.sum())
