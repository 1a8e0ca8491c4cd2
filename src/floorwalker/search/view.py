"""A snapshot, plus everything that the change log says has happened since."""

import copy
import math
import struct
import time
from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from floorwalker.data.changes import Change, Erasure, Event, ProductChange, digest
from floorwalker.data.clock import micros
from floorwalker.data.history import LONGEST_HISTORY, NO_HISTORY, STRENGTHS, History, user_key, visitor_key
from floorwalker.data.ids import UNKNOWN
from floorwalker.data.requests import Request, SearchRequest, filters_as_json
from floorwalker.data.rules import Rules
from floorwalker.search import paging
from floorwalker.search.memo import Memo
from floorwalker.search.rulebook import Rulebook
from floorwalker.search.snapshot import Snapshot

REMEMBERED_QUERIES = 20_000
REMEMBERED_MATCHES = 1_000_000  # products, over all the queries whose retrieval is kept, besides the empty one
ON_PROBATION = 4  # queries that have been asked only once

_ACTION = np.dtype([("position", "i8"), ("products", "i4"), ("strengths", "f4"), ("ratings", "f4"), ("times", "i8")])
_pack = struct.Struct("=qiffq").pack


class Shopper(NamedTuple):
    """Someone as they stood at one moment."""

    number: int  # in the snapshot, or UNKNOWN
    history: History
    now: int


class View:
    """One thread applies changes while others read. Lists only grow, so readers need no lock."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._take(snapshot, Rules())
        self.position = snapshot.position
        self._first_pages = Memo(REMEMBERED_QUERIES)
        self._clock = [(snapshot.position, snapshot.now)]
        # Keyed by digest, as erasures are. Each entry begins with its position in the log.
        self._actions: dict[str, bytearray] = defaultdict(bytearray)  # records of `_ACTION`
        self._logins: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._logged_in: set[str] = set()
        self._erased: set[str] = set()

    def moved_to(self, snapshot: Snapshot) -> View:
        """This view on a refresh of its snapshot, which has the same histories and keeps the products' numbers."""
        moved = copy.copy(self)
        moved._take(snapshot, self._rules)
        return moved

    def _take(self, snapshot: Snapshot, rules: Rules) -> None:
        self.snapshot = snapshot
        # These depend on the query, the snapshot and the synonyms alone, never on a shopper or on stock.
        self.rewrites = Memo(REMEMBERED_QUERIES)
        self.matches = Memo(REMEMBERED_MATCHES + len(snapshot.products), lambda matches: matches.size)
        self.newest_matches = Memo(ON_PROBATION)
        self.follow_rules(rules)

    def follow_rules(self, rules: Rules) -> None:
        self._rules, self._rulebook = rules, Rulebook(self.snapshot, rules.rules, time.time())

    @property
    def rulebook(self) -> Rulebook:
        """A sale starts by the clock on the wall, and not by the shop's newest event."""
        rules, rulebook = self._rules, self._rulebook
        if rulebook.until <= (now := time.time()):
            rulebook = Rulebook(self.snapshot, rules.rules, now)
            if rules is self._rules:
                self._rulebook = rulebook
        return rulebook

    def apply(self, position: int, change: Change) -> None:
        match change:
            case Event():
                self._apply_event(position, change)
            case ProductChange(name, values):
                for variant in self.snapshot.products.variants_named(name):
                    self.snapshot.products.change(variant, values)
            case Erasure(digests):
                self._erased.update(digests)
                for erased in digests:
                    self._actions.pop(erased, None)
                    self._logins.pop(erased, None)
        self.position = position

    def _apply_event(self, position: int, event: Event) -> None:
        moment = micros(event.time)
        if moment > self._clock[-1][1]:
            self._clock.append((position, moment))
        keys = _keys(event)
        if event.search_id and paging.is_search_id(event.search_id):
            self.note_search(event, event.search_id)  # its first page may have come from another worker
        if len(keys) == 2 and keys[1] not in self._logged_in:
            self._logged_in.add(keys[1])
            # On a shared browser, what was done before logging in belongs to the first user who did.
            if self._number(keys[1]) not in self.snapshot.histories.linked.values:
                self._logins[digest(keys[0])].append((position, keys[1]))
        if keys and event.item and event.event in STRENGTHS:
            product = self.snapshot.products.product_named(event.item)
            rating = event.rating if event.event == "rating" and event.rating is not None else math.nan
            if product != UNKNOWN:
                self._actions[digest(keys[0])] += _pack(position, product, STRENGTHS[event.event], rating, moment)

    def new_search_id(self) -> str:
        return paging.new_search_id(self.position)

    def search_id_for(self, request: SearchRequest) -> str:
        """A later page goes on with the search that it names, or else with this shopper's last one like it."""
        topic = paging.topic(request.query, filters_as_json(request.filters), request.sort)
        # Under another search's id, these products would count as shown for that one's query.
        if request.search_id and request.offset and paging.topic_of(request.search_id) == topic:
            return request.search_id
        if not (keys := _keys(request)):
            return paging.new_search_id(self.position, topic)
        if request.offset and (known := [found for key in keys if (found := self._first_pages.peek((key, topic)))]):
            return max(known)
        return self._first_pages.put((keys[0], topic), paging.new_search_id(self.position, topic))

    def note_search(self, who: Request | Event, search_id: str) -> None:
        """Learn of a search that was shown to someone, unless a newer one like it is known."""
        for key in _keys(who)[:1]:
            same = key, paging.topic_of(search_id)
            known = self._first_pages.peek(same)
            if paging.position_of(known or "0") <= paging.position_of(search_id) <= self.position:
                self._first_pages.put(same, search_id)

    def shopper(self, request: Request, search_id: str) -> Shopper:
        """Whoever is asking, as they stood when this search began."""
        position = max(min(paging.position_of(search_id), self.position), self._clock[0][0])
        now = self._clock[bisect_right(self._clock, position, key=lambda tick: tick[0]) - 1][1]
        if not (request.personalize and (keys := _keys(request))):
            return Shopper(UNKNOWN, NO_HISTORY, now)
        histories, number = self.snapshot.histories, self._number(keys[0])
        if request.user:
            keys += [histories.owners[visitor] for visitor in histories.visitors_of(number)]
            keys += [visitor for at, visitor in self._logins.get(digest(keys[0]), ()) if at <= position]
        keys = list(dict.fromkeys(keys))
        built = [histories.of_owner(number), *(histories.of_owner(self._number(key)) for key in keys[1:])]
        return Shopper(number, History.merge([*built, self._live(keys, position)] if self._actions else built), now)

    def _live(self, keys: list[str], position: int) -> History:
        """What they did between the snapshot and a position in the log."""
        newest = slice(-LONGEST_HISTORY * _ACTION.itemsize, None)
        if not (packed := b"".join([self._actions.get(digest(key), b"")[newest] for key in keys])):
            return NO_HISTORY
        actions = np.frombuffer(packed, _ACTION)
        # The view of a refresh, which shares the actions, may have more products.
        places = np.flatnonzero((actions["position"] <= position) & (actions["products"] < len(self.snapshot.products)))
        places = places[actions["times"][places].argsort(kind="stable")]
        return History(*(actions[name][places] for name in History.__slots__))

    def _number(self, key: str) -> int:
        is_erased = self._erased and digest(key) in self._erased
        return UNKNOWN if is_erased else self.snapshot.histories.owners.number(key)


def _keys(who: Request | Event) -> list[str]:
    """The user's key, then the visitor's, as far as they are given."""
    return ([user_key(who.user)] if who.user else []) + ([visitor_key(who.visitor)] if who.visitor else [])
