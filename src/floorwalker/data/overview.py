"""What the staff can look up: the catalog's columns, shoppers with what they did, and the last evaluation."""

from datetime import datetime
from typing import Any

import msgspec

from floorwalker.data.builds import JobStatus


class Overview(msgspec.Struct):
    facets: list[str]  # the public columns whose values are worth listing
    flags: list[str]  # those of them that hold true and false
    numbers: list[str]  # those that take a range and a sort order


class Action(msgspec.Struct):
    event: str
    time: datetime
    item: str
    fields: dict[str, Any]
    rating: float | None


class ShopperRecord(msgspec.Struct):
    """A customer or a browser, as the ranker knows them."""

    user: str | None
    visitor: str | None
    actions: int
    purchases: int
    brands: list[str]  # those that they met most
    latest: list[Action]  # newest first


class EvaluationStatus(JobStatus, kw_only=True):
    report: dict[str, Any] | None = None  # the last `Evaluation` as JSON has it, with None for NaN
