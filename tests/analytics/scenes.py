"""Pages and events written by hand, into a shop that needs no build."""

from datetime import datetime, timedelta
from itertools import count

from floorwalker import Shop
from floorwalker.data.changes import Event, Page

NOON = datetime(2025, 3, 10, 12)
CATALOG = [
    {"id": "lamp", "title": "Desk lamp", "price": 40.0},
    {"id": "shirt-s", "group_id": "shirt", "sku": "S1", "title": "Shirt", "price": 10.0},
    {"id": "shirt-l", "group_id": "shirt", "sku": "S2", "title": "Shirt", "price": 12.0},
    {"id": "gift", "title": "Gift"},
]


class Scene:
    """Each entry comes a minute after the last, unless `after` says otherwise."""

    def __init__(self, path):
        self._shop, self._entries, self._ids, self.time = Shop(path), [], count(), NOON
        self._shop.import_catalog(CATALOG)

    def page(self, query="lamp", after=timedelta(minutes=1), **fields):
        self.time += after
        usual = {"search_id": f"s{next(self._ids)}", "visitor": "v", "total": 3, "ranker": "text", "snapshot": "x"}
        self._entries.append(Page(time=self.time, query=query, shown=[], **usual | fields))
        return self._entries[-1].search_id

    def event(self, event, item="lamp", after=timedelta(minutes=1), **fields):
        self.time += after
        self._entries.append(Event(time=self.time, event=event, item=item, **{"visitor": "v"} | fields))

    @property
    def shop(self):
        self._shop._folder.log.append(self._entries)
        self._entries = []
        return self._shop
