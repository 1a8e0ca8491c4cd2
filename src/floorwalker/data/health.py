"""What a check finds in a shop's data: the counts, and the same in plain words."""

from datetime import datetime

import msgspec


class Finding(msgspec.Struct):
    text: str
    ok: bool = True


class Share(msgspec.Struct):
    count: int
    of: int

    @property
    def fraction(self) -> float:
        return self.count / self.of if self.of else 1.0

    def __str__(self) -> str:
        return f"{self.count:,} of {self.of:,}" + (f" ({self.count * 100 // self.of}%)" if self.of else "")


class Bot(msgspec.Struct):
    """A user or a visitor who does more than a person could."""

    user: str | None
    visitor: str | None
    events: int
    reason: str


class Model(msgspec.Struct):
    name: str
    ready: bool
    reason: str


class Health(msgspec.Struct, kw_only=True):
    products: int
    variants: int
    events: dict[str, int]  # by kind, with the searches and impressions of the pages that our server showed
    first: datetime | None
    last: datetime | None
    shoppers: int
    searches: int
    matched: Share  # of the events with an item, those whose item is in the catalog
    unmatched: dict[str, int]  # the commonest items that are not, and their events
    identified: Share  # of all events, those with a user or a visitor
    clicks_joined: Share  # to a search
    purchases_joined: Share
    bot_count: int
    bots: list[Bot]  # the busiest of them
    findings: list[Finding] = []
    models: list[Model] = []
    advice: list[str] = []  # what to send next, the most useful first
