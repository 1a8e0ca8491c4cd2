"""Importing this does all that workers have in common, so that they share its time and its memory.

It must start no thread and open no connection, since those do not survive a fork.
"""

import gc
from importlib import import_module

from floorwalker.data.compiling import start_numba
from floorwalker.data.garbage import uncollected

with uncollected():
    import_module("floorwalker.server.worker")
    start_numba()
    gc.freeze()  # or every full collection would walk the libraries while requests wait, and copy their pages
