"""The model as a library: trained from frames or from the caller's own rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from floorwalker.data import arrays
from floorwalker.data.errors import InputError
from floorwalker.data.history import user_key
from floorwalker.data.ids import UNKNOWN
from floorwalker.nam.knowledge import Knowledge, latest_products
from floorwalker.nam.options import Options
from floorwalker.nam.ranker import Ranker, Scores
from floorwalker.nam.rows import Items, Rows, word_numbers
from floorwalker.nam.survey import Survey
from floorwalker.nam.team import ALONE, Team
from floorwalker.text import language_named

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class _Fitted:
    ranker: Ranker  # first, so that its format version is checked before anything else is read
    options: Options
    knowledge: Knowledge


class Nam:
    """A personalized ranker. Its keywords are those of `Options`; `Nam(**PAPER)` has the paper's sizes."""

    def __init__(self, **options: Any) -> None:
        names = [field.name for field in fields(Options)]
        if unknown := options.keys() - names:
            raise InputError(f"{min(unknown)!r} is not one of the options {', '.join(names)}.")
        self.options = Options(**options)
        self._fitted: _Fitted | None = None

    def fit(self, catalog: pl.DataFrame, events: pl.DataFrame, language: str = "english") -> Self:
        """Learn from the searches in a log. Both frames are in Floorwalker's columns."""
        from floorwalker.nam.frames import Log

        log = Log(catalog, events, language)
        known = log.knowledge
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            partitions, validation = log.write_rows(Path(folder), self.options.seed)
            ranker = self.fit_rows(partitions, validation, known.items, len(known.histories.owners))
        self._fitted = _Fitted(ranker, self.options, known)
        return self

    def fit_rows(
        self,
        partitions: Sequence[Rows],
        validation: Rows,
        items: Items,
        n_shoppers: int,
        on_step: Callable[[int, int], object] | None = None,
        team: Team = ALONE,
    ) -> Ranker:
        """Train on rows with the caller's own features. `on_step(done, total)` reports progress.

        Every member of a `team` makes this same call, and gets the same ranker.
        """
        partitions = [rows for rows in partitions if len(rows)]
        survey = Survey.of(partitions)
        if not len(validation):
            raise InputError("There are no searches to validate on.")
        if len({rows.features.shape[2] for rows in (*partitions, validation)}) > 1:
            raise InputError("The partitions and the validation rows must all have the same features.")

        from floorwalker.nam.export import export
        from floorwalker.nam.training import threads_for, train

        with threads_for(self.options):
            network = train(
                self.options, survey, partitions, validation, items, n_shoppers, on_step or (lambda *_: None), team
            )
            return export(network, survey)

    def predict(self, query: str, items: Iterable[str], user: str | None = None) -> np.ndarray:
        """A score for each item, higher for those that this user is more likely to buy."""
        return self.explain(query, items, user).rank

    def explain(self, query: str, items: Iterable[str], user: str | None = None) -> Scores:
        """The scores with their probabilities, the gate, and the attention to each product in `history`."""
        if isinstance(items, str):
            raise InputError("`items` must be a list of ids, not one string.")
        known = self._model.knowledge
        names = known.names.numbers(map(str, items))
        candidates = np.where(names == UNKNOWN, UNKNOWN, known.named[names])
        key, shopper = language_named(known.language).key(query), self._number(user)
        past = known.histories.of_shopper(shopper, UNKNOWN)
        features = known.features(key, past, candidates, known.now + 1)
        return self._model.ranker.score(
            word_numbers(key.split()), shopper, latest_products(past), candidates, features, known.users
        )

    def history(self, user: str | None) -> list[str]:
        """The past products that the model attends to, newest first."""
        known = self._model.knowledge
        past = known.histories.of_shopper(self._number(user), UNKNOWN)
        return [known.product_ids[product] for product in latest_products(past)]

    def save(self, folder: Path | str) -> None:
        arrays.save(self._model, Path(folder))

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        model = cls()
        try:
            model._fitted = arrays.load(_Fitted, Path(folder))
        except OSError as error:
            raise InputError(f"{folder} does not hold a model: {error}") from error
        model.options = model._fitted.options
        return model

    @property
    def _model(self) -> _Fitted:
        if self._fitted is None:
            raise InputError("The model is not trained yet: call `fit` or `load` first.")
        return self._fitted

    def _number(self, user: str | None) -> int:
        return UNKNOWN if user is None else self._model.knowledge.histories.owners.number(user_key(str(user)))
