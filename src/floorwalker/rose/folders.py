"""Saving and loading, with a format version."""

from pathlib import Path
from typing import Any

from floorwalker.data import arrays
from floorwalker.data.errors import InputError

# Any change to the hash functions or the tokens needs a new version too.
FORMAT_VERSION = 2


def save(state: Any, name: str, folder: str | Path) -> None:
    """The label is written last, so that a folder whose saving was cut short does not load."""
    label = Path(folder) / "format.txt"
    label.unlink(missing_ok=True)
    arrays.save(state, Path(folder))
    label.write_text(f"{name} {FORMAT_VERSION}")


def load[T](kind: type[T], name: str, folder: str | Path) -> T:
    expected = f"{name} {FORMAT_VERSION}"
    try:
        found = (Path(folder) / "format.txt").read_text()
        if found == expected:
            return arrays.load(kind, Path(folder))
    except (OSError, EOFError, ValueError) as error:
        raise InputError(f"{folder} holds no complete {name}: {error}") from error
    raise InputError(f"{folder} has the format {found!r}, not {expected!r}. Build it again.")
