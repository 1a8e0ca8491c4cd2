"""NAM on Ray Train, which starts a team of trainers, and a new team from the last checkpoint if one of them dies."""

import logging
import os
import secrets
import socket
from collections.abc import Callable
from ipaddress import ip_address
from pathlib import Path
from typing import Any, NamedTuple

import ray
from ray import train
from ray.train.collective import broadcast_from_rank_zero
from ray.train.v2.api.config import CheckpointConfig, FailureConfig, RunConfig, ScalingConfig
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

from floorwalker.build.scratch import new_folder
from floorwalker.data import arrays
from floorwalker.data.errors import ShopError
from floorwalker.nam import Items, Nam, Ranker, Rows, Team

RETRIES = 3  # of a task or a team whose process has died
LEAST_SHARE = 16  # searches of a batch for one trainer
POLL = 0.5  # seconds
_logger = logging.getLogger(__name__)


class Course(NamedTuple):
    """The arguments of `Nam.fit_rows`, as files in the shared folder."""

    model: Nam
    partitions: list[Path]
    validation: Path
    items: Path
    n_shoppers: int
    folder: Path  # for checkpoints, progress and the ranker


def train_on_ray(course: Course, cpus: int, on_step: Callable[[int, int], object]) -> Ranker:
    on_step(0, 1)
    running = _supervise.remote(course, max(1, min(cpus, course.model.options.batch_size // LEAST_SHARE)))
    while not ray.wait([running], timeout=POLL)[0]:
        if marks := [tuple(map(int, mark.name.split("-")[1:])) for mark in course.folder.glob("step-*")]:
            on_step(*max(marks))
    ray.get(running)
    return Ranker.load(course.folder / "ranker")


@ray.remote(num_cpus=0, max_retries=RETRIES)
def _supervise(course: Course, most_trainers: int) -> None:
    """A task of its own, since `fit` blocks, and takes over Ctrl-C."""
    trainer = DataParallelTrainer(
        lambda: _train(course),
        scaling_config=ScalingConfig(num_workers=(1, most_trainers)),  # fewer, if a node is lost
        run_config=RunConfig(  # type: ignore[arg-type]  # Ray annotates it with the class of its older API
            name="run",
            storage_path=str(course.folder),
            failure_config=FailureConfig(max_failures=RETRIES),
            checkpoint_config=CheckpointConfig(num_to_keep=1),
        ),
    )
    try:
        trainer.fit()
    except train.TrainingFailedError as error:
        raise ShopError(str(error)) from None


def _train(course: Course) -> None:
    team = _RayTeam(course.folder)

    def mark(done: int, total: int) -> None:
        if team.rank == 0 and done % (total // 100 + 1) == 0:
            (course.folder / f"step-{done}-{total}").touch()

    *partitions, validation = (arrays.load(Rows, path) for path in (*course.partitions, course.validation))
    items = arrays.load(Items, course.items)
    ranker = course.model.fit_rows(partitions, validation, items, course.n_shoppers, mark, team)
    if team.rank == 0:
        ranker.save(course.folder / "ranker")


class _RayTeam(Team):
    def __init__(self, folder: Path) -> None:
        import torch  # in the trainers alone

        context = train.get_context()
        self.rank, self.size = context.get_world_rank(), context.get_world_size()
        self._folder, self._torch = folder, torch
        if ip_address(ray.util.get_node_ip_address()).is_loopback:
            os.environ["GLOO_SOCKET_IFNAME"] = socket.if_indextoname(1)
        # They meet in a file. Ray's `TorchTrainer` would open a port for that, on every interface.
        meeting = folder / broadcast_from_rank_zero(f"meeting-{secrets.token_hex(4)}")
        store = torch.distributed.FileStore(str(meeting), self.size)
        torch.distributed.init_process_group("gloo", store=store, rank=self.rank, world_size=self.size)

    def gather[T](self, own: T) -> list[T]:
        everyone: list[Any] = [None] * self.size
        self._torch.distributed.all_gather_object(everyone, own)
        return everyone

    def checkpoint(self, state: tuple) -> None:
        if self.rank > 0:
            return train.report({})
        self._torch.save(state, (folder := new_folder(self._folder, "state")) / "state.pt")
        return train.report({}, train.Checkpoint.from_directory(folder), delete_local_checkpoint_after_upload=True)

    def last_checkpoint(self) -> tuple | None:
        if (checkpoint := train.get_checkpoint()) is None:
            return None
        _logger.warning("NAM's training resumes from %s", checkpoint.path)
        with checkpoint.as_directory() as folder:
            return self._torch.load(Path(folder, "state.pt"), "cpu", weights_only=True)
