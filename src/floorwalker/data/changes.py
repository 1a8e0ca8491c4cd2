"""The entries of the change log. Every live write is one of these."""

from datetime import datetime
from hashlib import blake2b
from typing import Any

import msgspec


class Event(msgspec.Struct, tag="event", omit_defaults=True, kw_only=True):
    """One row in the columns of `data.events`."""

    event_id: str | None = None
    time: datetime
    user: str | None = None
    visitor: str | None = None
    event: str
    search_id: str | None = None
    query: str | None = None
    item: str | None = None
    position: int | None = None
    rating: float | None = None
    order_id: str | None = None
    quantity: float | None = None
    price: float | None = None
    sender: str | None = None  # stands for the address that sent it, unless the shop itself did


class Placement(msgspec.Struct, gc=False):
    item: str
    position: int
    price: float | None
    pinned: bool = False


class Page(msgspec.Struct, tag="page", omit_defaults=True, kw_only=True):
    """A page that our server showed. Recommendations have no query."""

    search_id: str
    time: datetime
    user: str | None = None
    visitor: str | None = None
    query: str | None = None
    rewritten: str | None = None
    filters: str | None = None  # as JSON
    sort: str | None = None
    offset: int = 0
    total: int
    ranker: str
    snapshot: str
    experiment: str | None = None
    arm: str | None = None
    ms: float | None = None  # how long the answer took
    redirected: bool = False
    sender: str | None = None  # as in an event
    shown: list[Placement]


class ProductChange(msgspec.Struct, tag="product"):
    """New values for some columns of a variant, or of all the variants of a product."""

    id: str
    values: dict[str, Any]


class Erasure(msgspec.Struct, tag="erasure"):
    """A user and their visitors, by `digest` of their keys, so that the log does not keep what it erases."""

    digests: list[str]


class Publication(msgspec.Struct, tag="publication"):
    snapshot: str


class Revision(msgspec.Struct, tag="revision"):
    """A document, such as the rules, has changed. Documents are kept apart, since they outlive the log's entries."""

    document: str


Change = Event | Page | ProductChange | Erasure | Publication | Revision


def digest(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()
