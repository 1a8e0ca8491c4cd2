"""Text that a spreadsheet would run as a formula is written with an apostrophe before it, and read without."""

import polars as pl

# Excel splits at semicolons in many countries, and then ignores our quotes, so a cell may begin within one of ours.
_CELL = r"(^|[;\t\r\n])"
_FORMULA = r"""('*[ "]*[=+\-@＝＋－＠])"""  # apostrophes of its own get one more, so that reading undoes writing


def guarded(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(_CELL + _FORMULA, "${1}'${2}")


def unguarded(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(f"{_CELL}'{_FORMULA}", "${1}${2}")
