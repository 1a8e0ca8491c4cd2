"""From the caller's data frames to numbered feedback. Only fitting imports this, as it needs Polars."""

from typing import Any

import polars as pl

from floorwalker.data.errors import InputError
from floorwalker.data.ids import IdMap
from floorwalker.merr.feedback import Feedback

_DEFAULTS = {"rating": float("nan"), "weight": 1.0}


def read_feedback(ratings: Any, implicit: Any) -> tuple[Feedback, IdMap, IdMap]:
    """The feedback, its users and its items. Where time does not say, a rating follows other actions."""
    given = [
        _actions(frame, name, required, optional)
        for frame, name, required, optional in [
            (implicit, "implicit", ["user", "item"], ["weight", "time"]),
            (ratings, "ratings", ["user", "item", "rating"], ["time"]),
        ]
        if frame is not None
    ]
    parts = [part for part in given if len(part)]
    if not parts:
        raise InputError("There is nothing to learn from: give ratings, implicit feedback or both.")
    if len({"time" in part.columns for part in parts}) > 1:
        raise InputError("Give a `time` column in both frames or in neither.")
    actions = pl.concat(parts, how="diagonal_relaxed")
    (users, user_numbers), (items, item_numbers) = _numbered(actions["user"]), _numbered(actions["item"])
    feedback = Feedback(
        user_numbers.to_numpy(),
        item_numbers.to_numpy(),
        actions["rating"].to_numpy(),
        actions["weight"].to_numpy(),
        actions["time"].to_numpy() if "time" in actions.columns else None,
        len(users),
        len(items),
    )
    return feedback, users, items


def _actions(frame: Any, name: str, required: list[str], optional: list[str]) -> pl.DataFrame:
    try:
        table = _as_polars(frame)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"`{name}` must be a data frame: {error}") from error
    if missing := [column for column in required if column not in table.columns]:
        raise InputError(f"`{name}` lacks the column `{missing[0]}`. It needs {', '.join(required)}.")
    columns = [_converted(table[column], name) for column in required + optional if column in table.columns]
    actions = pl.DataFrame(columns)
    absent = {key: pl.lit(value, pl.Float32) for key, value in _DEFAULTS.items() if key not in actions.columns}
    return actions.with_columns(**absent)


def _as_polars(frame: Any) -> pl.DataFrame:
    try:
        return frame.collect() if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame)
    except ImportError:  # Polars wants PyArrow for the strings of a pandas frame.
        return pl.DataFrame(frame.to_dict("list"))


def _converted(column: pl.Series, frame: str) -> pl.Series:
    if column.has_nulls() or (column.dtype.is_float() and column.is_nan().any()):
        raise InputError(f"The column `{column.name}` of `{frame}` has empty values.")
    try:
        if column.name in ("user", "item"):
            if column.dtype.is_float() and (column % 1 == 0).all():  # as pandas leaves whole numbers that had gaps
                return column.cast(pl.Int64)
            return column if column.dtype.is_integer() else column.cast(pl.String)
        if column.name != "time":
            return column.cast(pl.Float32)
        if column.dtype.is_numeric():
            return column  # Only the order of times matters, so any unit will do.
        return (column.str.to_datetime() if column.dtype == pl.String else column).dt.epoch("us")
    except pl.exceptions.PolarsError as error:
        raise InputError(f"The column `{column.name}` of `{frame}` cannot be read: {error}") from error


def _numbered(ids: pl.Series) -> tuple[IdMap, pl.Series]:
    distinct = ids.unique(maintain_order=True)
    numbers = ids.replace_strict(distinct, pl.int_range(len(distinct), dtype=pl.Int32, eager=True))
    return IdMap.of(distinct.cast(pl.String)), numbers.cast(pl.Int32)
