"""Whose a row is. Shoppers are known here by digests alone, so that the store does not keep what it erases."""

from floorwalker.data.changes import digest
from floorwalker.data.history import user_key, visitor_key


def of_user(user: str) -> str:
    return digest(user_key(user))


def of_visitor(visitor: str) -> str:
    """Stands for what a browser did with nobody logged in."""
    return digest(visitor_key(visitor))


def of_browser(visitor: str) -> str:
    """Stands for all that a browser did, whoever was logged in."""
    return digest("b:" + visitor)


def owner_and_browser(user: str | None, visitor: str | None) -> tuple[str | None, str | None]:
    """The erasure of either takes a row with it. A browser is never erased without its visitor, so one may do."""
    if user:
        return of_user(user), of_browser(visitor) if visitor else None
    return of_visitor(visitor) if visitor else None, None
