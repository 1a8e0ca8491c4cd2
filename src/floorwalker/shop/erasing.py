"""Remove shoppers' data for good."""

from __future__ import annotations

import polars as pl

from floorwalker.data.changes import Erasure
from floorwalker.store import rejected
from floorwalker.store.erasures import of_browser, of_user, of_visitor
from floorwalker.store.folder import Folder
from floorwalker.store.tables import Tables, open_tables


def erase_user(folder: Folder, user: str) -> int:
    """Remove a customer, and what their browsers did with nobody logged in. Says how many rows that was."""
    with open_tables(folder) as tables:
        is_theirs = pl.col("user").is_in(names := _spellings(user))
        visitors = _seen_with(tables, "visitor", is_theirs)
        removed = tables.remove(pl.coalesce(is_theirs, pl.col("visitor").is_in(visitors), False))
        digests = [*map(of_user, names), *map(of_visitor, visitors)]
        tables.commit(digests, Erasure(digests))
        removed += rejected.forget_erased(folder)
        folder.log.database.scrub()
    return removed


def erase_visitor(folder: Folder, visitor: str) -> int:
    """Remove all that a browser did, whoever was logged in."""
    with open_tables(folder) as tables:
        is_theirs = pl.col("visitor").is_in(names := _spellings(visitor)).fill_null(False)
        users, digests = _seen_with(tables, "user", is_theirs), list(map(of_visitor, names))
        removed = tables.remove(is_theirs)
        # A view cannot tell which of a customer's actions came from this browser, so it forgets them all until a build.
        tables.commit([*digests, *map(of_browser, names)], Erasure([*digests, *map(of_user, users)]))
        removed += rejected.forget_erased(folder)
        folder.log.database.scrub()
    return removed


def _spellings(name: str) -> list[str]:
    """The ids of events are trimmed when they are stored, and those of shown pages are not."""
    return sorted({name, name.strip()})


def _seen_with(tables: Tables, column: str, theirs: pl.Expr) -> list[str]:
    ids = pl.concat(table.filter(theirs).select(column) for table in (tables.events(), tables.pages()))
    return ids.drop_nulls().unique().collect(engine="streaming")[column].to_list()
