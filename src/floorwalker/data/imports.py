"""What an import can be told, and what it reports."""

from typing import TypedDict

import msgspec


class ImportOptions(TypedDict, total=False):
    """How to read a file that does not say so itself."""


class CatalogReport(msgspec.Struct):
    products: int
    variants: int
    added: int
    removed: int
    private_columns: list[str]


class EventsReport(msgspec.Struct):
    added: int
    repeated: int  # already stored, or given twice
    erased: int = 0  # left out because their shopper has been erased
    unmatched: int = 0  # stored, but their item is not in the catalog
    ignored_columns: list[str] = []
