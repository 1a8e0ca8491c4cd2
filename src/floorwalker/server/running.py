"""Run the application on Granian. This process only watches over the workers, so it imports little."""

import multiprocessing
import os
import socket
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels
from granian.server.mp import WorkerProcess

from floorwalker.data.errors import ShopError

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"  # the variable that Prometheus's client library reads
_PRELOAD, _WORKER = "floorwalker.server.preload", "floorwalker.server.worker"


def serve(folder: Path, host: str, port: int, workers: int, announce: Callable[[], None]) -> None:
    """Until interrupted. Each worker opens the shop for itself, and they share its snapshot's memory."""
    address, folder = free_address(host, port), folder.absolute()
    server = Granian(
        "floorwalker",
        address=address,
        port=port,
        interface=Interfaces.ASGI,
        workers=workers,
        websockets=False,
        respawn_failed_workers=True,
        workers_kill_timeout=30,  # seconds, or one stalled client would keep a stopped server alive
        log_level=LogLevels.warning,
    )
    # Workers are forked from a process that has imported everything and opened nothing. Granian has no option for it.
    method = WorkerProcess._spawn_method = "forkserver" if sys.platform == "linux" else "spawn"
    multiprocessing.set_forkserver_preload([_PRELOAD])
    with tempfile.TemporaryDirectory(prefix="floorwalker-metrics-") as counts:
        os.environ[SHARED_FOLDER] = counts
        with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as trial:
            trial.submit(_in_worker, "check", folder).result()  # an unbuilt shop fails here, once and in plain words
        announce()
        server.serve(target_loader=partial(_in_worker, "load", folder, workers), wrap_loader=False)


def _in_worker(function: str, *arguments: object) -> Any:
    import_module(_PRELOAD)
    return getattr(import_module(_WORKER), function)(*arguments)


def free_address(host: str, port: int) -> str:
    """The host as an IP address. Granian would share a port that is in use, and split requests between two shops."""
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as trial:
            return trial.getsockname()[0]
    except (OSError, TypeError) as error:
        raise ShopError(f"Cannot listen on {host}:{port}: {getattr(error, 'strerror', None) or error}") from None
