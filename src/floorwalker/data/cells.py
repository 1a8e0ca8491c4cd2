"""Python values, as they come from JSON, dictionaries and pandas, made into a column."""

from datetime import datetime
from types import NoneType
from typing import Any

import msgspec
import numpy as np
import polars as pl

_PLAIN = {str, int, float, bool, NoneType}
_ALIKE: dict[frozenset[type], type[pl.DataType]] = {
    frozenset(): pl.Null,
    frozenset([str]): pl.String,
    frozenset([bool]): pl.Boolean,
    frozenset([int]): pl.Int64,
    frozenset([float]): pl.Float64,
    frozenset([int, float]): pl.Float64,
}
EXACT_IN_A_FLOAT = 2**53


def column_of(name: str, values: list[Any] | np.ndarray) -> pl.Series:
    """Values of one type keep it. Mixed ones become text, so 42 may stand beside "0042".

    Nested ones stay objects. So do floats among text, since the text 1.299 may be 1,299 and the float cannot.
    """
    if isinstance(values, np.ndarray):
        return pl.Series(name, values, nan_to_null=True)
    kinds = frozenset(map(type, values)) - {NoneType}
    if not kinds <= _PLAIN:
        values = msgspec.to_builtins(values, enc_hook=_plain)
        kinds = frozenset(map(type, values)) - {NoneType}
    if not kinds <= _PLAIN or ({float, str} <= kinds and any(map(_is_float, values))):
        return pl.Series(name, values, pl.Object)
    if kinds in _ALIKE and (int not in kinds or max(map(abs, filter(None, values)), default=0) < EXACT_IN_A_FLOAT):
        return pl.Series(name, values, _ALIKE[kinds])
    return pl.Series(name, list(map(as_text, values)), pl.String)


def as_text(value: Any) -> str | None:
    """Text as it is, and anything else as JSON."""
    if isinstance(value, str):
        return value
    text = msgspec.json.encode(value, enc_hook=_plain).decode()
    return None if text == "null" else text.removesuffix(".0")


def is_nested(value: Any) -> bool:
    return isinstance(value, list | tuple | dict)


def _is_float(value: Any) -> bool:
    return isinstance(value, float) and value == value  # NaN is how pandas leaves text out


def _plain(value: Any) -> Any:
    """The scalars and arrays of NumPy and pandas as Python's own."""
    if isinstance(value, datetime):
        return value.isoformat() if value == value else None  # a missing one is unequal to itself
    if not hasattr(value, "tolist"):
        raise TypeError(f"a value of type {type(value).__name__} cannot be stored")
    return value.tolist()
