"""Run the application on Granian."""

import gc
import multiprocessing
import os
import signal
import socket
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Thread

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels
from litestar import Litestar

from floorwalker.data.errors import ShopError
from floorwalker.server.app import create_app
from floorwalker.server.metrics import SHARED_FOLDER
from floorwalker.shop import Shop


def serve(shop: Shop, host: str, port: int, workers: int, announce: Callable[[], None]) -> None:
    """Until interrupted. Each worker opens the shop for itself, and they share its snapshot's memory."""
    address = free_address(host, port)
    multiprocessing.set_start_method("spawn", force=True)  # an SQLite connection must not cross a fork
    server = Granian(
        "floorwalker",
        address=address,
        port=port,
        interface=Interfaces.ASGI,
        workers=workers,
        websockets=False,
        respawn_failed_workers=True,
        log_level=LogLevels.warning,
    )
    announce()
    with tempfile.TemporaryDirectory(prefix="floorwalker-metrics-") as counts:
        os.environ[SHARED_FOLDER] = counts
        server.serve(target_loader=partial(_load, shop.path), wrap_loader=False)


def _load(folder: Path) -> Litestar:
    gc.freeze()  # or every full collection would walk the imported libraries, while requests wait
    gc.set_threshold(20_000, 20, 20)  # a request leaves hardly any cycles, but many objects that are remembered
    Thread(target=_stop_with_parent, daemon=True).start()
    return create_app(folder)


def _stop_with_parent() -> None:
    """A worker that outlived a killed server would hold the port, and go on taking the old keys."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


def free_address(host: str, port: int) -> str:
    """The host as an IP address. Granian would share a port that is in use, and split requests between two shops."""
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as trial:
            return trial.getsockname()[0]
    except (OSError, TypeError) as error:
        raise ShopError(f"Cannot listen on {host}:{port}: {getattr(error, 'strerror', None) or error}") from None
