"""Small catalogs and logs with planted answers."""

from datetime import datetime, timedelta
from itertools import count

START = datetime(2025, 1, 1)


def titled(*titles):
    return [{"id": title, "title": title} for title in titles]


def matches(found):
    """The ids of the real matches, in order."""
    return [hit.id for hit in found.hits if not hit.partial]


class Log(list):
    """Events a minute apart."""

    def __init__(self):
        super().__init__()
        self._minutes = count()

    def add(self, user, event, item=None, **more):
        time = START + timedelta(minutes=next(self._minutes))
        self.append({"time": time, "user": user, "event": event, "item": item} | more)

    def choose(self, user, query, item, event="click"):
        search_id = f"s{len(self)}"
        self.add(user, "search", query=query, search_id=search_id)
        self.add(user, event, item, search_id=search_id)

    def skip(self, days):
        self._minutes = count(next(self._minutes) + days * 24 * 60)
