"""What keeps a shop's store small and its sales on time, whether or not it is ever built again."""

from contextlib import suppress

from floorwalker.data.clock import wall_clock
from floorwalker.data.sales import repriced
from floorwalker.shop.building import refresh
from floorwalker.store import rejected
from floorwalker.store.database import Busy
from floorwalker.store.folder import Folder
from floorwalker.store.tables import open_tables


def upkeep(folder: Folder, wait: bool = False) -> None:
    """Fold and trim the log, merge small files, remove what has expired, and reprice. If busy, give up or `wait`."""
    catalog = None
    with suppress(Busy), open_tables(folder, blocking=wait) as tables:
        horizon, before = tables.horizon(), tables.manifest.horizon
        tables.expire(horizon)
        if horizon > before:
            folder.log.expire(horizon)
            rejected.expire(folder, horizon)
        if (catalog := repriced(tables.scan_catalog(), wall_clock())) is not None:
            tables.put_catalog(catalog)
    if catalog is not None:
        refresh(folder)
