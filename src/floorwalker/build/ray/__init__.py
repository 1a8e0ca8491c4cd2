"""A build's workers on a Ray cluster. Only this package imports Ray, and only once it is asked to."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from floorwalker.build.workers import Workers
from floorwalker.data.errors import InputError, ShopError


@contextmanager
def connected(address: str, scratch: Path) -> Iterator[Workers]:
    if not isinstance(address, str) or not re.fullmatch(r"local|auto|[^/\s]+:\d{1,5}", address):
        raise InputError(f"ray: {str(address)[:80]!r} is not local, auto, or the HOST:PORT of a cluster's head")
    try:
        from floorwalker.build.ray.cluster import check_nodes, session
        from floorwalker.build.ray.workers import RayWorkers
    except ImportError as error:
        raise ShopError(f"A build on Ray needs `pip install 'floorwalker[ray]'` ({error})") from None
    with session(address):
        yield RayWorkers(scratch, check_nodes(scratch))
