"""The model as a library."""

from collections.abc import Callable, Sequence
from typing import Any

from floorwalker.data.errors import InputError
from floorwalker.nam.options import Options
from floorwalker.nam.ranker import Ranker
from floorwalker.nam.rows import Items, Rows
from floorwalker.nam.survey import Survey


class Nam:
    def __init__(self, **options: Any) -> None:
        self.options = Options(**options)

    def fit_rows(
        self,
        partitions: Sequence[Rows],
        validation: Rows,
        items: Items,
        n_shoppers: int,
        on_step: Callable[[int, int], object] | None = None,
    ) -> Ranker:
        """Train on rows that the caller made. `on_step(done, total)` reports progress."""
        from floorwalker.nam.export import export
        from floorwalker.nam.training import train

        partitions = [rows for rows in partitions if len(rows)]
        survey = Survey.of(partitions)
        if not len(validation):
            raise InputError("There are no searches to validate on.")
        network = train(
            self.options, survey, partitions, validation, items, n_shoppers, on_step or (lambda *_: None)
        )
        return export(network, survey)
