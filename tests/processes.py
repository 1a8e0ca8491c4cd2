"""Looking at processes, any of which may end while it is looked at."""

import os
from contextlib import suppress

import psutil


def alive(processes, condition=lambda process: True):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE and condition(process):
                found.append(process)
    return found


def descendants(pid, condition=lambda process: True):
    return alive(psutil.Process(pid).children(recursive=True), condition)


def thread_cores(process):
    for thread in process.threads():
        with suppress(ProcessLookupError):
            yield os.sched_getaffinity(thread.id)
