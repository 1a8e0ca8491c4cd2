"""The filter tree, and its spelling as plain dictionaries."""

import math
import re
from collections.abc import Container
from dataclasses import dataclass
from typing import Any, NamedTuple

from floorwalker.data.errors import InputError

MAX_DEPTH = 16
MAX_CONDITIONS = 200
MAX_VALUES = 10_000  # over all the conditions
_LEVEL = re.compile(r"category\.lvl(\d\d?)")
_FLAGS = {"true": 1.0, "false": 0.0}


class Columns(NamedTuple):
    """The public columns that can be filtered and counted. The numeric ones can be sorted by, too."""

    text: list[str]
    numeric: list[str]


@dataclass(frozen=True)
class OneOf:
    column: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Between:
    """Both ends are included."""

    column: str
    low: float
    high: float


@dataclass(frozen=True)
class And:
    parts: tuple[Filter, ...]


@dataclass(frozen=True)
class Or:
    parts: tuple[Filter, ...]


@dataclass(frozen=True)
class Not:
    part: Filter


Filter = OneOf | Between | And | Or | Not


def parse_filter(filters: dict[str, Any], numeric: Container[str]) -> Filter:
    """Read `{"brand": ["Nike"], "price": (20, 80), "not": {...}, "or": [{...}, {...}]}`.

    JSON has no tuples, so whether a pair is a range or two values depends on whether its column is `numeric`.
    `{"in": [...]}` is a list of values in any column, which may be spelt as its facet spells them.
    """
    conditions = values = 0

    def count(more: int) -> None:
        nonlocal conditions
        if (conditions := conditions + more) > MAX_CONDITIONS:
            raise InputError(f"filters: more than {MAX_CONDITIONS} conditions")

    def one_of(name: str, given: Any) -> OneOf:
        nonlocal values
        listed = given if isinstance(given, list | tuple | set) else [given]
        if (values := values + len(listed)) > MAX_VALUES:
            raise InputError(f"filters: at most {MAX_VALUES:,} values, over all the conditions")
        if not all(isinstance(value, str | int | float) for value in listed):
            raise InputError(f"filters: {name!r:.60} takes a value, or a list of values")
        return OneOf(name, tuple(map(str, listed)))

    def node(given: Any, depth: int) -> Filter:
        if not isinstance(given, dict):
            raise InputError(f"filters: expected an object of conditions, not {given!r:.60}")
        if depth > MAX_DEPTH:
            raise InputError(f"filters: nested more than {MAX_DEPTH} deep")
        count(not given)  # an empty one takes a pass over the products too
        return And(tuple(condition(name, value, depth) for name, value in given.items()))

    def condition(name: str, value: Any, depth: int) -> Filter:
        count(1)
        if name == "not":
            return Not(node(value, depth + 1))
        if name in ("and", "or"):
            if not isinstance(value, list | tuple) or len(value) > MAX_CONDITIONS:
                raise InputError(f"filters: {name!r} takes a list of at most {MAX_CONDITIONS} objects")
            parts = tuple(node(part, depth + 1) for part in value)
            return And(parts) if name == "and" else Or(parts)
        if not (isinstance(value, dict) and value.keys() == {"in"}):
            return _range(name, value) if name in numeric else one_of(name, value)
        listed = one_of(name, value["in"])
        if name not in numeric:
            return listed
        count(len(listed.values))
        return Or(tuple(_range(name, _number(label)) for label in listed.values))

    return node(filters, 0)


def category_level(name: str) -> int | None:
    """The 1 of the facet `category.lvl1`."""
    return int(found[1]) if (found := _LEVEL.fullmatch(name)) else None


def _number(label: str) -> float | str:
    try:
        return float(_FLAGS.get(label.lower(), label))
    except ValueError:
        return label


def _range(column: str, given: Any) -> Between:
    match given:
        case {**bounds} if bounds.keys() <= {"min", "max", "above", "below"}:
            low, high = (
                _bound(column, bounds.get("min"), -math.inf),
                _bound(column, bounds.get("max"), math.inf),
            )
            above = math.nextafter(_bound(column, bounds.get("above"), -math.inf), math.inf)
            below = math.nextafter(_bound(column, bounds.get("below"), math.inf), -math.inf)
            return Between(column, max(low, above), min(high, below))
        case [low, high]:
            return Between(column, _bound(column, low, -math.inf), _bound(column, high, math.inf))
        case [value] | value:
            return Between(column, _bound(column, value), _bound(column, value))


def _bound(column: str, given: Any, if_open: float | None = None) -> float:
    if given is None and if_open is not None:
        return if_open
    if not isinstance(given, int | float) or not abs(given) < 1e300:
        raise InputError(
            f"filters: {column!r} takes a number, a pair (low, high), or an object with min, max, above or "
            f"below, not {given!r:.60}"
        )
    return float(given)
