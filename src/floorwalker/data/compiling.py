"""Where Numba keeps its kernels, and a quicker way to start it."""

import os
import sys
from pathlib import Path

_BLAS = "scipy.linalg.cython_blas"


def ensure_cache() -> None:
    """Numba tries the package's folder and then the user's cache. With both read-only, it would refuse to run."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111  # Path.home raises for a user who has none
    places = Path(__file__).parent, home / ".cache", home
    if {"NUMBA_CACHE_DIR", "XDG_CACHE_HOME"} & os.environ.keys() or any(os.access(place, os.W_OK) for place in places):
        return
    import atexit
    import shutil
    import tempfile
    import warnings

    os.environ["NUMBA_CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="floorwalker-kernels-")  # private: it is code
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    warnings.warn("Kernels will be compiled at every start. Set NUMBA_CACHE_DIR to a writable folder", stacklevel=2)


def start_numba() -> None:
    """With its first kernel, Numba imports SciPy's linear algebra only to see if it is there. No search uses it."""
    from floorwalker.data.ids import IdMap

    if _BLAS in sys.modules:
        return
    sys.modules[_BLAS] = None  # type: ignore[assignment]  # Python's way to say that a module is missing
    try:
        IdMap.of([])
    finally:
        del sys.modules[_BLAS]
