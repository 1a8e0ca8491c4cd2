"""CSV that is safe to open in a spreadsheet: text that it would run is written with an apostrophe, and read without."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

# Excel splits at semicolons in many countries, and then ignores our quotes, so a cell may begin within one of ours.
_CELL = r"(^|[;\t\r\n])"
_FORMULA = r"""('*[ "]*[=+\-@＝＋－＠])"""  # apostrophes of its own get one more, so that reading undoes writing


def guarded(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(_CELL + _FORMULA, "${1}'${2}")


def unguarded(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(f"{_CELL}'{_FORMULA}", "${1}${2}")


def to_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """With the byte order mark by which Excel knows UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(
        [re.sub(_CELL + _FORMULA, r"\1'\2", cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig")
