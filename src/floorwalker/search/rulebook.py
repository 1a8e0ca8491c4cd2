"""A shop's rules, compiled against a snapshot so that a search finds its own at once, however many there are."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from floorwalker.data.changes import digest
from floorwalker.data.errors import InputError
from floorwalker.data.filters import Filter, Or
from floorwalker.data.ids import UNKNOWN
from floorwalker.data.rules import Boost, Bury, Hide, Pin, Redirect, Rule, Scoped, Synonyms, Targeted, Verbatim
from floorwalker.search.kernels import places_in
from floorwalker.search.memo import Memo
from floorwalker.search.products import Products
from floorwalker.search.selection import Selection, holds, read_filters, select
from floorwalker.search.snapshot import Snapshot
from floorwalker.search.synonyms import with_synonyms
from floorwalker.text import normalise

REMEMBERED_COMBINATIONS = 4096


class Target(NamedTuple):
    """Some variants by name, and those that meet a condition. That is asked each time, since prices change."""

    named: np.ndarray
    condition: Filter | None

    def covers(self, products: Products, variants: np.ndarray) -> np.ndarray:
        is_named = places_in(self.named, variants) > 0
        return is_named | holds(products, self.condition, variants) if self.condition else is_named


class Wishes(NamedTuple):
    """What the rules want of one search."""

    seats: dict[int, int]  # from each pinned product to its place, counted from 0, in order of place
    pinned: Target | None
    boosts: list[tuple[Target, float]]  # each with what it adds to a score
    buried: Target | None
    hidden: Target | None
    redirect: str | None

    def select(self, products: Products, listed: np.ndarray, condition: Filter | None) -> Selection:
        """As `selection.select`, less what a rule hides."""
        selection = select(products, listed, condition)
        return selection.where(~self.hidden.covers(products, selection.variants)) if self.hidden else selection


class Rulebook:
    """The rules in force at one time. It holds until the next of them starts or ends."""

    def __init__(self, snapshot: Snapshot, rules: Sequence[Rule], now: float) -> None:
        self._products, self._key = snapshot.products, snapshot.index.language.key
        periods = [rule.period for rule in rules]
        self.until = min((edge for period in periods for edge in period if edge > now), default=math.inf)
        rules = [rule for rule, (start, end) in zip(rules, periods, strict=True) if start <= now < end]
        groups = [rule.words for rule in rules if isinstance(rule, Synonyms)]
        self.index = with_synonyms(snapshot.index, groups)
        self.synonyms = digest(repr(groups))  # what was matched under other ones is of no use
        self.verbatim = {normalise(rule.query) for rule in rules if isinstance(rule, Verbatim)}

        self._scoped = [rule for rule in reversed(rules) if isinstance(rule, Scoped)]  # the newest has the last word
        self._scopes = [(self._key(rule.query or ""), self._key(rule.product_type or "")) for rule in self._scoped]
        # Each rule is filed under something that its searches must have: a whole query, one term, a type, or nothing.
        self._filed: dict[tuple[str, str], list[int]] = defaultdict(list)
        for number, (rule, (query, type_)) in enumerate(zip(self._scoped, self._scopes, strict=True)):
            clue = (rule.match, query if rule.match == "is" else query.partition(" ")[0])
            self._filed[clue if rule.query else ("type", type_)].append(number)
        self._general = self._filed.pop(("type", ""), [])
        self._combined = Memo(REMEMBERED_COMBINATIONS)
        self.always = self._combine(())

    def wishes(self, typed: str, meant_key: str, type_name: str | None) -> Wishes:
        """A rule's query is compared with both what was typed and what was meant, whatever their plurals."""
        if not self._filed:
            return self.always
        type_, found = self._key(type_name or ""), set()
        for key in {self._key(typed), meant_key}:
            clues = [("is", key), ("type", type_), *(("contains", term) for term in key.split())]
            for number in (number for clue in clues for number in self._filed.get(clue, ())):
                query, wanted_type = self._scopes[number]
                if wanted_type in ("", type_) and (not query or f" {query} " in f" {key} "):
                    found.add(number)
        specific = tuple(sorted(found))
        return self._combined.get(specific, lambda: self._combine(specific))

    def _combine(self, specific: tuple[int, ...]) -> Wishes:
        rules = [self._scoped[number] for number in (*specific, *self._general)]
        pins = [rule for rule in rules if isinstance(rule, Pin)]
        boosts = [(self._target([rule]), math.log(rule.factor)) for rule in rules if isinstance(rule, Boost)]
        return Wishes(
            seats=self._seats(pins),
            pinned=Target(self._variants(pin.item for pin in pins), None) if pins else None,
            boosts=[(target, lift) for target, lift in boosts if target],
            buried=self._target([rule for rule in rules if isinstance(rule, Bury)]),
            hidden=self._target([rule for rule in rules if isinstance(rule, Hide)]),
            redirect=next((rule.url for rule in rules if isinstance(rule, Redirect)), None),
        )

    def _seats(self, pins: list[Pin]) -> dict[int, int]:
        wanted: dict[int, int] = {}
        for pin in pins:
            if (product := self._products.product_named(pin.item)) != UNKNOWN:
                wanted.setdefault(product, pin.position - 1)
        return dict(sorted(wanted.items(), key=lambda seat: seat[1]))

    def _target(self, rules: Sequence[Targeted]) -> Target | None:
        conditions: list[Filter] = []
        for rule in rules:
            with suppress(InputError):  # its column has been removed since, so no product has that value
                conditions += filter(None, [usable_filters(self._products, rule)])
        named = self._variants(item for rule in rules for item in rule.items)
        return Target(named, Or(tuple(conditions)) if conditions else None) if conditions or len(named) else None

    def _variants(self, names: Iterable[str]) -> np.ndarray:
        return np.array(
            sorted({variant for name in names for variant in self._products.variants_named(name)}), np.int32
        )


def usable_filters(products: Products, rule: Targeted) -> Filter | None:
    """Raises as a search with these filters would."""
    if condition := read_filters(products, rule.filters):
        holds(products, condition, np.zeros(0, np.int32))
    return condition
