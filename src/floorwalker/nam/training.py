"""The training loop: stream batches, average the weights, and keep those that validate best."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from floorwalker.nam.batches import in_turn, shuffled, to_tensors
from floorwalker.nam.embeddings import SparseAdagrad, Table
from floorwalker.nam.gradients import add_up
from floorwalker.nam.losses import total_loss
from floorwalker.nam.network import Network
from floorwalker.nam.options import Options
from floorwalker.nam.rows import Items, Rows
from floorwalker.nam.survey import Survey
from floorwalker.nam.team import ALONE, Team

FEWEST_STEPS = 300
CHECKS = 12
PATIENCE = 3
WEIGHT_DECAY = 0.05
VALIDATION_BATCH = 128
CALIBRATION_BATCHES = 800
LEAST_SHARED_LAYER = 256  # Narrower towers get one thread: on busy cores, several are far slower.
_STATEFUL = "network", "average", "_dense"


class Trainer:
    """Takes steps on a network, and keeps beside it a running average of its dense weights."""

    def __init__(self, network: Network, learning_rate: float, team: Team = ALONE) -> None:
        self._team = team
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.network = network.to(self.device)
        tables = [module for module in network.modules() if isinstance(module, Table)]
        shared = {id(table.weight): table.weight for table in tables}
        self.average = copy.deepcopy(network, dict(shared))
        self._weights, self._averages = (
            tuple(weight for weight in model.parameters() if id(weight) not in shared)
            for model in (network, self.average)
        )
        self._sparse = SparseAdagrad(tables)
        self._dense = torch.optim.AdamW(self._weights, learning_rate, weight_decay=WEIGHT_DECAY, fused=True)
        self._steps = 0

    def step(self, batch: Rows) -> None:
        if len(own := batch.take(self._team.share)):
            self._loss(self.network, own).backward()
        if self._team.size > 1:
            add_up(list(self.network.parameters()), self._team)
        self._dense.step()
        self._dense.zero_grad()
        self._sparse.step()
        self._steps += 1
        with torch.no_grad():
            torch._foreach_lerp_(self._averages, self._weights, 9 / (8 + self._steps))

    @torch.no_grad()
    def validate(self, rows: Rows) -> float:
        """The averaged network's loss."""
        batches = in_turn([rows.take(self._team.share)], VALIDATION_BATCH)
        return sum(self._team.gather(sum(float(self._loss(self.average, batch)) for batch in batches)))

    def state(self) -> dict[str, Any]:
        parts = {name: getattr(self, name).state_dict() for name in _STATEFUL}
        return parts | {"squares": self._sparse.squares, "steps": self._steps}

    def restore(self, state: dict[str, Any]) -> None:
        for name in _STATEFUL:
            getattr(self, name).load_state_dict(state[name])
        self._sparse.squares, self._steps = [each.to(self.device) for each in state["squares"]], state["steps"]

    def calibrate(self, partitions: Sequence[Rows]) -> None:
        """Fit the averaged network's corrections to the impressions of the first searches of these partitions."""
        network, seen = self.average, []
        with torch.no_grad():
            for batch in islice(in_turn(partitions, VALIDATION_BATCH), CALIBRATION_BATCHES):
                inputs, labels = to_tensors(batch, self.device)
                ctr, cvr, popularity = network(inputs)[0]
                examined = network.examination()[labels.positions]
                columns = ctr, ctr if cvr is None else cvr, popularity, examined, labels.clicked, labels.bought
                seen.append(torch.stack(columns)[:, (labels.stands_for > 0) & labels.shown[:, None]])
        ctr, cvr, popularity, examined, clicked, bought = torch.cat(seen, 1)
        network.ctr_correction.fit(ctr, popularity, examined, clicked)
        if network.cvr is not None:
            network.cvr_correction.fit(cvr[clicked > 0], popularity[clicked > 0], 1.0, bought[clicked > 0])

    def _loss(self, network: Network, batch: Rows) -> Tensor:
        inputs, labels = to_tensors(batch, self.device)
        return total_loss(network(inputs)[0], network.examination(), labels)


@contextmanager
def threads_for(options: Options) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(before if max(options.towers) >= LEAST_SHARED_LAYER else 1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def train(
    options: Options,
    survey: Survey,
    partitions: Sequence[Rows],
    validation: Rows,
    items: Items,
    n_shoppers: int,
    on_step: Callable[[int, int], object],
    team: Team = ALONE,
) -> Network:
    with torch.random.fork_rng([]):  # leave the caller's random numbers alone
        torch.default_generator.manual_seed(options.seed)
        trainer = Trainer(Network(options, survey, items, n_shoppers), options.learning_rate, team)
    steps = max(FEWEST_STEPS, options.epochs * survey.searches / options.batch_size)
    between_checks = math.ceil(steps / CHECKS)
    total = CHECKS * between_checks
    first, best_loss, best_check, best_weights = 0, math.inf, 0, {}
    if saved := team.last_checkpoint():
        state, first, best_loss, best_check, best_weights = saved
        trainer.restore(state)
    batches = shuffled(partitions, options.batch_size, np.random.default_rng(options.seed))
    batches = islice(batches, first * between_checks, None)
    for check in range(first, CHECKS):
        for step in range(between_checks):
            trainer.step(next(batches))
            on_step(check * between_checks + step + 1, total)
        if (loss := trainer.validate(validation)) < best_loss:
            best_loss, best_check, best_weights = loss, check, copy.deepcopy(trainer.average.state_dict())
        elif check - best_check == PATIENCE:
            on_step(total, total)
            break
        team.checkpoint((trainer.state(), check + 1, best_loss, best_check, best_weights))
    trainer.average.load_state_dict(best_weights)
    if survey.calibrated:
        trainer.calibrate([validation, *reversed(partitions)])
    return trainer.average.cpu().eval()
