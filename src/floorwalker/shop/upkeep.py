"""What keeps a shop's store small, whether or not it is ever built again."""

from contextlib import suppress

from floorwalker.store import rejected
from floorwalker.store.database import Busy
from floorwalker.store.folder import Folder
from floorwalker.store.tables import open_tables


def upkeep(folder: Folder, wait: bool = False) -> None:
    """Fold and trim the log, merge small files, and remove what has expired. If busy, give up or `wait`."""
    with suppress(Busy), open_tables(folder, blocking=wait) as tables:
        horizon, before = tables.horizon(), tables.manifest.horizon
        tables.expire(horizon)
        if horizon > before:
            folder.log.expire(horizon)
            rejected.expire(folder, horizon)
