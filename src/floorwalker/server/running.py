"""Run the application on Granian."""

import multiprocessing
import socket
from functools import partial

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from floorwalker.data.errors import ShopError
from floorwalker.server.app import create_app
from floorwalker.shop import Shop


def serve(shop: Shop, host: str, port: int, workers: int) -> None:
    """Until interrupted. Each worker opens the shop for itself, and they share its snapshot's memory."""
    _check_free(host, port)
    multiprocessing.set_start_method("spawn", force=True)  # an SQLite connection must not cross a fork
    server = Granian(
        "floorwalker",
        address=host,
        port=port,
        interface=Interfaces.ASGI,
        workers=workers,
        websockets=False,
        respawn_failed_workers=True,
        log_level=LogLevels.warning,
    )
    server.serve(target_loader=partial(create_app, shop.path), wrap_loader=False)


def _check_free(host: str, port: int) -> None:
    """Granian shares a port that is in use, which would split the requests between two shops."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise ShopError(f"Cannot listen on {host}:{port}: {error.strerror}") from None
