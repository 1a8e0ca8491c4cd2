"""The rows that imports could not use are saved for mending. They name shoppers too, and must forget them."""

import csv
import re
from collections.abc import Container, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from floorwalker.data.errors import ShopError
from floorwalker.store.erasures import of_browser, of_user, of_visitor, owner_and_browser
from floorwalker.store.files import flush

if TYPE_CHECKING:
    from floorwalker.store.folder import Folder

# What may be an id in a line that could not be split into cells.
_PIECES = [re.compile(pattern) for pattern in (r'[^,;|\t\r\n"]+', r"[^\s,;|\"'{}\[\]]+", r"[\w.@+-]+", r"\w+")]


def saved(folder: Folder) -> list[Path]:
    return sorted(folder.rejected.glob("*.csv"))


def forget_erased(folder: Folder, *paths: Path) -> int:
    """Drop the rows that name an erased shopper, from some files or from all of events, and say how many."""
    if not (erased := folder.log.erased()):
        return 0
    return sum(_forget(path, erased) for path in paths or folder.rejected.glob("events-*.csv"))


def expire(folder: Folder, horizon: datetime) -> None:
    """A file goes by its own age, since its rows may have no time that can be read."""
    for path in saved(folder):
        if datetime.fromtimestamp(path.stat().st_mtime, UTC).replace(tzinfo=None) < horizon:
            path.unlink()


def _forget(path: Path, erased: Container[str | None]) -> int:
    unfinished, dropped = path.with_name("unfinished.tmp"), 0
    try:
        # Any bytes pass through unchanged, since the owner may have saved the file again in another encoding.
        with (
            path.open(encoding="utf-8", errors="surrogateescape", newline="") as old,
            unfinished.open("w", encoding="utf-8", errors="surrogateescape", newline="") as new,
        ):
            rows, writer = csv.reader(old), csv.writer(new)
            writer.writerow(header := next(rows, []))
            header = [name.strip('\ufeff"') for name in header]
            for cells in rows:
                if any(digest in erased for digest in _named(header, cells)):
                    dropped += 1
                else:
                    writer.writerow(cells)
        if dropped:
            flush(unfinished)
            unfinished.replace(path)
    except csv.Error as error:
        raise ShopError(f"{path} may name an erased shopper, and cannot be read ({error}). Remove it") from None
    finally:
        unfinished.unlink(missing_ok=True)
    return dropped


def _named(header: list[str], cells: list[str]) -> Iterator[str | None]:
    """The digests of whoever a row may be about."""
    row = dict(zip(header, (cell.strip() for cell in cells), strict=False))
    user, visitor = row.get("user", ""), row.get("visitor", "")
    yield from owner_and_browser(user, visitor)
    # They are saved as they came, perhaps padded by pandas, and then guarded for spreadsheets.
    yield from owner_and_browser(user.removeprefix("'"), visitor.removeprefix("'"))
    yield from owner_and_browser(user.removesuffix(".0"), visitor.removesuffix(".0"))
    has_columns = len(cells) == len(header) and ("user" in row or "visitor" in row)
    text = row.get("rejected_text", "") if has_columns else "\n".join(cells)
    for piece in {piece.strip() for pattern in _PIECES for piece in pattern.findall(text)}:
        yield from (of_user(piece), of_visitor(piece), of_browser(piece))
