"""What a caller gets back."""

from typing import Any

import msgspec


class Hit(msgspec.Struct):
    id: str
    score: float
    fields: dict[str, Any]  # the public columns of the variant that fits the request best
    partial: bool = False  # a looser match that fills a short page, and is not counted in the total
    highlights: dict[str, list[tuple[int, int]]] | None = None  # spans of characters, by field
    explanation: dict[str, Any] | None = None


class Results(msgspec.Struct, kw_only=True):
    hits: list[Hit]
    total: int
    facets: dict[str, dict[str, int]] = {}
    rewritten: str | None = None  # what was searched for, if not what was typed
    product_type: str | None = None
    search_id: str
    ranker: str  # what ordered the hits
    fallback: bool = False  # too little is known for the recommendations asked for, so these are popular products
    snapshot: str


class Understanding(msgspec.Struct):
    query: str
    rewritten: str | None
    product_type: str | None
    confidence: float  # in the product type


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


class BuildReport(msgspec.Struct, kw_only=True):
    snapshot: str
    products: int
    events: int
    searches: int
    unattributed: int  # clicks that belong to no known search
    ranker: str
    reason: str  # why that ranker is served
    validation: dict[str, float] = {}  # NDCG@10 on the latest searches and actions
    seconds: float
