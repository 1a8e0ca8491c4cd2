"""Remove shoppers' data for good."""

from __future__ import annotations

from floorwalker.store.folder import Folder
from floorwalker.store.tables import open_tables


def erase_user(folder: Folder, user: str) -> int:
    with open_tables(folder) as tables:
        return tables.erase(user)
