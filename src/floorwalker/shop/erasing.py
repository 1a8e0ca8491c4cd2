"""Remove shoppers' data for good."""

from collections.abc import Mapping
from datetime import datetime
from functools import partial

import polars as pl

from floorwalker.data.changes import Erasure
from floorwalker.data.clock import wall_clock
from floorwalker.store import rejected
from floorwalker.store.erasures import of_browser, of_user, of_visitor
from floorwalker.store.folder import Folder
from floorwalker.store.tables import Tables, open_tables

USER, VISITOR = pl.col("user"), pl.col("visitor")


def erase_user(folder: Folder, user: str) -> int:
    """Remove a customer, and what their browsers did with nobody logged in. Says how many rows that was."""
    with open_tables(folder) as tables:
        names = _spellings(user)
        return _erase(folder, tables, names, _seen(tables, VISITOR, USER.is_in(names)), [])


def erase_visitor(folder: Folder, visitor: str) -> int:
    """Remove all that a browser did, whoever was logged in."""
    with open_tables(folder) as tables:
        return _erase(folder, tables, [], _spellings(visitor), _spellings(visitor))


def erase_again(folder: Folder, erased: Mapping[str, datetime]) -> int:
    """Carry out those of another copy's erasures that this one has missed. They are known by their digests alone."""
    known = folder.log.erased()
    if not (missed := {digest: time for digest, time in erased.items() if time > known.get(digest, datetime.min)}):
        return 0
    with open_tables(folder) as tables:
        users = [user for user in _seen(tables, USER) if of_user(user) in missed]
        visitors = [visitor for visitor in _seen(tables, VISITOR) if of_visitor(visitor) in missed]
        browsers = [visitor for visitor in visitors if of_browser(visitor) in missed]
        return _erase(folder, tables, users, visitors, browsers, missed)


def _erase(
    folder: Folder,
    tables: Tables,
    users: list[str],
    visitors: list[str],
    browsers: list[str],
    until: Mapping[str, datetime] | None = None,
) -> int:
    """The three kinds of name are those of `store.erasures`. What they did is refused `until` then, or until now."""
    # A view cannot tell which of a customer's actions came from a browser, so it forgets them all until a build.
    customers = _seen(tables, USER, VISITOR.is_in(browsers)) if browsers else []
    is_owner = pl.coalesce(USER.is_in(users), VISITOR.is_in(visitors), False)
    removed = tables.remove(is_owner | VISITOR.is_in(browsers).fill_null(False))
    digests = [*map(of_user, users), *map(of_visitor, visitors), *map(of_browser, browsers)]
    until = until or dict.fromkeys(digests, wall_clock())
    tables.switch(partial(folder.log.erase, until=until, erasure=Erasure([*until, *map(of_user, customers)])))
    removed += rejected.forget_erased(folder)
    folder.sweep()
    folder.log.database.scrub()
    return removed


def _spellings(name: str) -> list[str]:
    """The ids of events are trimmed when they are stored, and those of shown pages are not."""
    return sorted({name, name.strip()})


def _seen(tables: Tables, who: pl.Expr, *where: pl.Expr) -> list[str]:
    ids = pl.concat(table.filter(who.is_not_null(), *where).select(who) for table in (tables.events(), tables.pages()))
    return ids.unique().collect(engine="streaming").to_series().to_list()
