"""Selections from the change log. Each is served by an index."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sql

from floorwalker.data.changes import Event
from floorwalker.store.erasures import owner_and_browser
from floorwalker.store.schema import changes as log
from floorwalker.store.writer import IMPRESSION

# Every worker asks after every click, so it is made once.
_BETWEEN = (
    sql.select(log.c.position, log.c.body)
    .where(log.c.position > sql.bindparam("after"), log.c.position <= sql.bindparam("until"))
    .where(log.c.kind.in_(sql.bindparam("kinds", expanding=True)))
    .order_by(log.c.position)
)


def between(after: int, until: int, kinds: Sequence[Any]) -> tuple[sql.Select, dict[str, Any]]:
    tags = [kind.__struct_config__.tag for kind in kinds] + [IMPRESSION] * (Event in kinds)
    return _BETWEEN, {"after": after, "until": until, "kinds": tags}


def pages_of(user: str | None, visitor: str | None) -> sql.Select:
    owner, browser = owner_and_browser(user, visitor)
    theirs = sql.select(log.c.body).where(log.c.owner == owner, log.c.kind == "page", log.c.browser == browser)
    return theirs.order_by(log.c.position.desc())


def newest_first(kind: str, until: int) -> sql.Select:
    return sql.select(log.c.position).where(log.c.kind == kind, log.c.position <= until).order_by(log.c.position.desc())


def overwritten(after: int, until: int) -> sql.Select:
    """The entries whose subject a later one has, which lies between these positions."""
    latest = (
        sql.select(log.c.identity, sql.func.max(log.c.position).label("position"))
        .where(log.c.kind.in_(["product", "revision", "publication"]), log.c.position.between(after + 1, until))
        .group_by(log.c.identity)
        .subquery()
    )
    earlier = (log.c.identity == latest.c.identity) & (log.c.position < latest.c.position)
    return sql.select(log.c.position).join_from(latest, log, earlier)
