"""What an import can be told, and what it reports."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

import msgspec

Dates = Literal["day-first", "month-first"]
Decimal = Literal[".", ","]
type Source = str | os.PathLike | Any  # a path, a Polars or pandas frame, or a list of dictionaries


class ImportOptions(TypedDict, total=False):
    """How to read a file that does not say so itself."""

    columns: Mapping[str, str]  # our name for a column, and the file's
    event: str  # what every row is, in a log that has no column to say so
    event_names: Mapping[str, str]  # the log's name for a kind of event, and ours
    items: Any  # a source with two columns: `item` as events name it, and the catalog's `id` for it
    search_lists: Sequence[str]  # the names of GA4's item lists that are search results
    dates: Dates
    decimal: Decimal
    time_zone: str  # of the times that name none
    encoding: str
    sheet: str


class Cause(msgspec.Struct):
    rows: int
    example: str  # the first of them: where it is, and what is wrong


class Unusable(msgspec.Struct):
    rows: int
    causes: list[Cause]  # the commonest first
    saved: str  # a CSV file of these rows, to mend and import


class CatalogReport(msgspec.Struct):
    products: int
    variants: int
    added: int
    removed: int
    private_columns: list[str]
    format: str = ""
    dropped_columns: list[str] = []  # not stored, since they hold costs or may
    unusable: Unusable | None = None
    kept: int = 0  # variants that stay as they were, because their new row is unusable
    warning: str | None = None


class EventsReport(msgspec.Struct):
    added: int
    repeated: int  # already stored, or given twice
    erased: int = 0  # left out because their shopper has been erased
    unmatched: int = 0  # stored, but their item is not in the catalog
    ignored_columns: list[str] = []
    expired: int = 0  # left out because they are older than the shop keeps events
    format: str = ""
    skipped: dict[str, int] = {}  # rows that say nothing about products or searches, by their kind
    unusable: Unusable | None = None
