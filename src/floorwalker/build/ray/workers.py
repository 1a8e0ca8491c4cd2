"""Tasks on Ray. What is large goes through the shared folder, and the rest through Ray's object store."""

import pickle
import shutil
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import ray
from ray import cloudpickle

from floorwalker.build.ray.training import RETRIES, Course, train_on_ray
from floorwalker.build.scratch import Shared, new_folder
from floorwalker.build.workers import Workers
from floorwalker.data import arrays
from floorwalker.merr import Factors, Feedback, MerrSvdpp
from floorwalker.nam import Items, Nam, Ranker, Rows

AHEAD = 2  # tasks for each CPU that are running or waiting to be read


class RayWorkers(Workers):
    def __init__(self, scratch: Path, count: int) -> None:
        self._scratch, self.count = scratch, count

    def map[T, R](self, task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        sent = ray.put(cloudpickle.dumps(task))
        started: deque[ray.ObjectRef] = deque()
        for item in items:
            started.append(_run.remote(sent, cloudpickle.dumps(item)))
            if len(started) >= AHEAD * self.count:
                yield pickle.loads(ray.get(started.popleft()))
        while started:
            yield pickle.loads(ray.get(started.popleft()))

    def share[T, R](self, value: T, prepare: Callable[[T], R]) -> Callable[[], R]:
        shared = Shared(type(value), self._saved(value), prepare)
        weakref.finalize(shared, shutil.rmtree, shared.path, ignore_errors=True)
        return shared

    def fit_factors(self, feedback: Feedback) -> Factors:
        return MerrSvdpp().fit_numbers(feedback, machines=self)

    def fit_ranker(
        self,
        model: Nam,
        partitions: Sequence[Rows],
        validation: Rows,
        items: Items,
        n_shoppers: int,
        on_step: Callable[[int, int], object],
    ) -> Ranker:
        saved = list(map(self._saved, partitions)), self._saved(validation), self._saved(items)
        return train_on_ray(Course(model, *saved, n_shoppers, new_folder(self._scratch, "nam")), self.count, on_step)

    def _saved(self, value: Any) -> Path:
        arrays.save(value, path := new_folder(self._scratch, "shared"))
        return path


@ray.remote(max_retries=RETRIES)
def _run(task: bytes, item: bytes) -> bytes:
    """In bytes, since Ray would hand over read-only arrays, for which Numba compiles each kernel again."""
    return cloudpickle.dumps(pickle.loads(task)(pickle.loads(item)))
