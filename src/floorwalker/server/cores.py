"""Where there is a worker for each core, each answers on a core of its own.

A request passes between three threads. On one core they wake each other cheaply and share a cache, which serves a
sixth more. Threads that do anything else, and the builds that those start, keep all the cores.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from litestar import Litestar
from litestar.concurrency import set_asyncio_executor

_held: list[FileLock] = []  # until the process ends, when the worker that replaces it takes its core


def keep_to_a_core(app: Litestar, workers: int, claims: Path) -> None:
    """From the end of the app's start, when its background threads are running and the server's are not yet."""
    if not hasattr(os, "sched_getaffinity") or workers != len(cores := os.sched_getaffinity(0)):
        return
    for core in sorted(cores):
        with suppress(Timeout):
            lock = FileLock(claims / f"core-{core}.lock", blocking=False)
            lock.acquire()
            _held.append(lock)
            set_asyncio_executor(ThreadPoolExecutor(initializer=os.sched_setaffinity, initargs=(0, cores)))
            app.on_startup.append(lambda: os.sched_setaffinity(0, {core}))  # noqa: B023
            return
