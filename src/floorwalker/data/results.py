"""What a caller gets back."""

from typing import Any

import msgspec


class Hit(msgspec.Struct, gc=False):
    id: str
    score: float
    fields: dict[str, Any]  # the public columns of the variant that fits the request best
    partial: bool = False  # a looser match that fills a short page, and is not counted in the total
    highlights: dict[str, list[tuple[int, int]]] | None = None  # spans of characters, by field
    explanation: dict[str, Any] | None = None
    pinned: bool = False


class Results(msgspec.Struct, kw_only=True):
    hits: list[Hit]
    total: int
    facets: dict[str, dict[str, int]] = {}
    ranges: dict[str, tuple[float, float]] = {}  # the least and the greatest value of each numeric facet
    redirect: str | None = None  # where a rule sends this query
    rewritten: str | None = None  # what was searched for, if not what was typed
    product_type: str | None = None
    search_id: str
    ranker: str  # what ordered the hits
    fallback: bool = False  # popular products, as too little is known to recommend; or text order, as NAM failed
    snapshot: str


class Understanding(msgspec.Struct):
    query: str
    rewritten: str | None
    product_type: str | None
    confidence: float  # in the product type
