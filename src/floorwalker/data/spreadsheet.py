"""CSV that is safe to open in a spreadsheet, whoever wrote the text in it."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Where a cell may begin with a formula. Excel splits at semicolons in many countries, and then ignores our quotes.
_BEFORE_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ "]*[=+\-@＝＋－＠])""")


def to_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """With the byte order mark by which Excel knows UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(
        [_BEFORE_FORMULA.sub("'", cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig")
