"""Dataclasses of arrays, saved as folders of `.npy` and JSON files and loaded by memory map."""

import dataclasses
import types
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self, get_args, get_origin, get_type_hints

import msgspec
import numpy as np


def save(value: Any, folder: Path, omitted: Collection[Path] = ()) -> None:
    """Write a dataclass: an array becomes a file, a nested dataclass a folder, and the rest JSON.

    A field whose value has its own `save` method, and whose class has `load`, is left to them.
    The `omitted` files and folders are not written.
    """
    folder.mkdir(parents=True, exist_ok=True)
    plain = {}
    for field in dataclasses.fields(value):
        part = getattr(value, field.name)
        if _path_of(part, folder, field.name) in omitted:
            continue
        if isinstance(part, np.ndarray):
            save_array(part, folder / f"{field.name}.npy")
        elif hasattr(part, "save"):
            part.save(folder / field.name)
        elif dataclasses.is_dataclass(part):
            save(part, folder / field.name, omitted)
        else:
            plain[field.name] = part
    (folder / "fields.json").write_bytes(msgspec.json.encode(plain))


def save_array(array: np.ndarray, path: Path) -> None:
    """Renamed into place: writing over a file that is mapped would corrupt its readers."""
    unfinished = path.with_suffix(".new.npy")
    np.save(unfinished, array, allow_pickle=False)
    unfinished.replace(path)


def load_array(path: Path) -> np.ndarray:
    """Copy-on-write, not read-only: Numba would compile each kernel again for read-only arrays."""
    return np.asarray(np.load(path, mmap_mode="c"))


def shared(value: Any, other: Any, folder: Path = Path()) -> list[Path]:
    """The files and folders, of those that `save` writes, for the parts that are the same object in both."""
    paths = []
    for field in dataclasses.fields(value):
        part, twin = getattr(value, field.name), getattr(other, field.name)
        is_nested = dataclasses.is_dataclass(part) and not hasattr(part, "save")
        if part is twin and (is_nested or isinstance(part, np.ndarray) or hasattr(part, "save")):
            paths.append(_path_of(part, folder, field.name))
        elif is_nested and twin is not None:
            paths += shared(part, twin, folder / field.name)
    return paths


def _path_of(part: Any, folder: Path, name: str) -> Path:
    return folder / (f"{name}.npy" if isinstance(part, np.ndarray) else name)


def load[T](kind: type[T], folder: Path, **given: Any) -> T:
    """Read what `save` wrote, but for the fields `given`. Processes that load the same folder share its memory."""
    plain = msgspec.json.decode((folder / "fields.json").read_bytes())
    parts = dict(given)
    for name, hint in _field_types(kind).items():  # type: ignore[arg-type]
        if name in given:
            continue
        if name in plain:
            parts[name] = msgspec.convert(plain[name], hint) if plain[name] is not None else None
            continue
        if isinstance(hint, types.UnionType):
            hint = get_args(hint)[0]
        if (get_origin(hint) or hint) is np.ndarray:
            parts[name] = load_array(folder / f"{name}.npy")
        else:
            parts[name] = hint.load(folder / name) if hasattr(hint, "load") else load(hint, folder / name)
    return kind(**parts)


@cache
def _field_types(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind)}


def starts_of(rows: np.ndarray, n_rows: int) -> np.ndarray:
    """Where each row begins, and the last one ends, once entries are sorted by `rows`. Shape (n_rows + 1,)."""
    starts = np.zeros(n_rows + 1, np.int64)
    np.cumsum(np.bincount(rows, minlength=n_rows), out=starts[1:])
    return starts


@dataclass(frozen=True)
class Ragged:
    """Rows of unequal length: row `r` is `values[starts[r]:starts[r + 1]]`."""

    starts: np.ndarray
    values: np.ndarray

    @classmethod
    def group(cls, rows: np.ndarray, values: np.ndarray, n_rows: int) -> Self:
        """Put each value in its row, keeping their order."""
        return cls(starts_of(rows, n_rows), values[np.argsort(rows, kind="stable")])

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.starts[row] : self.starts[row + 1]]

    def take(self, rows: np.ndarray) -> Ragged:
        lengths = np.diff(self.starts)[rows]
        starts = np.append(0, lengths.cumsum())
        return Ragged(starts, self.values[(self.starts[rows] - starts[:-1]).repeat(lengths) + np.arange(starts[-1])])


@dataclass(frozen=True)
class Sparse:
    """A sparse matrix by rows: row `r` holds `weights[a:b]` in `columns[a:b]`, for `a, b = starts[r:r + 2]`."""

    starts: np.ndarray
    columns: np.ndarray
    weights: np.ndarray

    @classmethod
    def group(cls, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, n_rows: int) -> Self:
        """Put each entry in its row, keeping their order."""
        order = np.argsort(rows, kind="stable")
        return cls(starts_of(rows, n_rows), columns[order].astype(np.int32), weights[order].astype(np.float32))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        span = slice(self.starts[row], self.starts[row + 1])
        return self.columns[span], self.weights[span]
