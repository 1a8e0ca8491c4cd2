"""pandas frames, read through Python's own values, since Polars would need PyArrow to convert them."""

from typing import Any

import numpy as np

from floorwalker.data.table import Table


def read_pandas(frame: Any) -> Table:
    if indexed_by := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(indexed_by)
    return Table.of_columns(((name, _values(cells)) for name, cells in frame.items()), "the data frame")


def _values(cells: Any) -> list[Any] | np.ndarray:
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        return cells.to_numpy()
    return cells.astype(object).where(cells.notna(), None).tolist()
