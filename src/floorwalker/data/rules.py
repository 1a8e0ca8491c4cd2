"""Merchandising rules: what a shop wants changed about its results, when and for which searches."""

import math
import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from floorwalker.data.requests import Id

DOCUMENT = "rules"
MAX_RULES = 20_000

Phrase = Annotated[str, Meta(max_length=512, pattern=r"\w")]
Moment = Annotated[str, Meta(max_length=40, description="An ISO date or time. With no zone it is in UTC.")]


class Dated(
    msgspec.Struct,
    frozen=True,
    kw_only=True,
    omit_defaults=True,
    forbid_unknown_fields=True,
    tag_field="kind",
    tag=str.lower,
):
    id: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{0,64}$")] = ""  # made up if empty
    start: Moment | None = None
    end: Moment | None = None  # a bare date is included
    note: Annotated[str, Meta(max_length=512)] = ""

    def __post_init__(self) -> None:
        start, end = self.period
        if start >= end:
            raise ValueError("The rule ends before it starts")

    @property
    def period(self) -> tuple[float, float]:
        """In seconds since 1970."""
        return _seconds(self.start, 0) if self.start else -math.inf, _seconds(self.end, 1) if self.end else math.inf


class Scoped(Dated, frozen=True, kw_only=True):
    """With neither a query nor a product type, it holds for every search."""

    query: Phrase | None = None
    match: Literal["is", "contains"] = "is"
    product_type: Phrase | None = None


class Targeted(Scoped, frozen=True, kw_only=True):
    """It concerns the `items`, and whatever meets the `filters`."""

    items: Annotated[tuple[Id, ...], Meta(max_length=1000)] = ()
    filters: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.items and not self.filters:
            raise ValueError("The rule needs items or filters")


class Pin(Scoped, frozen=True, kw_only=True):
    item: Id
    position: Annotated[int, Meta(ge=1, le=100)] = 1


class Boost(Targeted, frozen=True, kw_only=True):
    """Rank products as if they were so many times likelier to be chosen."""

    factor: Annotated[float, Meta(ge=0.001, le=1_000_000)] = 5.0


class Bury(Targeted, frozen=True, kw_only=True):
    """Put products after the other matches that are in stock."""


class Hide(Targeted, frozen=True, kw_only=True):
    """Leave products out of hits, totals and facets."""


class Redirect(Scoped, frozen=True, kw_only=True):
    url: Annotated[str, Meta(max_length=2048)]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.query is None and self.product_type is None:
            raise ValueError("A redirect needs a query or a product type")
        if not re.fullmatch(r"(https?://|/(?![/\\]))\S*", self.url, re.IGNORECASE):  # a page will open it
            raise ValueError("A redirect's url must begin with https://, http:// or one /, and have no spaces")


class Synonyms(Dated, frozen=True, kw_only=True):
    words: Annotated[tuple[Phrase, ...], Meta(min_length=2, max_length=50)]


class Verbatim(Dated, frozen=True, kw_only=True):
    """Search for a query as it was typed, and never rewrite it."""

    query: Phrase


Rule = Pin | Boost | Bury | Hide | Redirect | Synonyms | Verbatim


class Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Oldest first."""

    rules: Annotated[tuple[Rule, ...], Meta(max_length=MAX_RULES)] = ()


def _seconds(text: str, days_if_bare: int) -> float:
    try:
        time = datetime.fromisoformat(text) + timedelta(days_if_bare if len(text) <= len("2027-01-31") else 0)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    except ValueError, OverflowError:
        raise ValueError(f"{text!r} is not a date or time such as 2027-01-31 or 2027-01-31T09:00+01:00") from None
