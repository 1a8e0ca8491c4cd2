"""What runs in a worker."""

import gc
import multiprocessing
import os
import signal
from pathlib import Path
from threading import Thread

from litestar import Litestar

from floorwalker.server.app import create_app
from floorwalker.server.cores import keep_to_a_core
from floorwalker.server.running import SHARED_FOLDER
from floorwalker.shop import Shop


def check(folder: Path) -> None:
    shop = Shop(folder)
    shop.columns()
    shop.keys()


def load(folder: Path, workers: int) -> Litestar:
    gc.set_threshold(20_000, 20, 20)  # a request leaves hardly any cycles, but many objects that are remembered
    Thread(target=_stop_with_parent, daemon=True).start()
    app = create_app(folder)
    keep_to_a_core(app, workers, Path(os.environ[SHARED_FOLDER]))
    return app


def _stop_with_parent() -> None:
    """A worker that outlived a killed server would hold the port, and go on taking the old keys."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
