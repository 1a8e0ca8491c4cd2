"""Who does a build's work. These do it in this process, a task at a time; `build.ray` has those of a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from floorwalker.merr import Factors, Feedback, MerrSvdpp
from floorwalker.nam import Items, Nam, Ranker, Rows


class Workers:
    count = 1  # tasks that run at once

    def map[T, R](self, task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """The results in order, each made only shortly before it is asked for. A task may be run more than once."""
        return map(task, items)

    def share[T, R](self, value: T, prepare: Callable[[T], R]) -> Callable[[], R]:
        """A way for tasks to get `prepare(value)`, made once in each process. `data.arrays` must be able to save it."""
        prepared = prepare(value)
        return lambda: prepared

    def fit_factors(self, feedback: Feedback) -> Factors:
        return MerrSvdpp().fit_numbers(feedback)

    def fit_ranker(
        self,
        model: Nam,
        partitions: Sequence[Rows],
        validation: Rows,
        items: Items,
        n_shoppers: int,
        on_step: Callable[[int, int], object],
    ) -> Ranker:
        return model.fit_rows(partitions, validation, items, n_shoppers, on_step)


HERE = Workers()
