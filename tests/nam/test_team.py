"""A team, and a run that was cut short and taken up again, must learn what one unbroken run does."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from nam.planted import ITEMS, SHOPPERS, scores, searches

from floorwalker.nam import Nam, Team
from floorwalker.nam.network import Network
from floorwalker.nam.options import Options
from floorwalker.nam.survey import Survey
from floorwalker.nam.training import Trainer


class Member(Team):
    """One of three, who hears from the others if `heard` is given."""

    size = 3

    def __init__(self, rank, heard=()):
        self.rank, self.heard = rank, list(heard)

    def gather(self, own):
        self.said = copy.deepcopy(own)
        return [*self.heard, own]


@pytest.mark.parametrize("count", [64, 2])  # with two searches, the last member has none
def test_the_members_gradients_add_up_to_the_whole_batchs_step(count):
    rows = searches(200)
    rows = replace(rows, shown=np.arange(200) % 4 > 0)
    torch.manual_seed(0)
    network, batch = Network(Options(), Survey.of([rows]), ITEMS, SHOPPERS), rows.take(slice(count))

    def stepped(team):
        trainer = Trainer(copy.deepcopy(network), 0.005, team)
        trainer._dense = torch.optim.SGD(trainer._weights, 0.01)  # Adam would blow up a rounding error of a zero
        trainer.step(batch)
        return trainer.network.state_dict()

    first, second = Member(0), Member(1)
    stepped(first), stepped(second)
    together = stepped(Member(2, [first.said, second.said]))
    torch.testing.assert_close(together, stepped(Team()), atol=1e-5, rtol=1e-4)
    assert not torch.equal(together["items.ids.weight"], network.state_dict()["items.ids.weight"])


@pytest.mark.slow
def test_training_goes_on_from_a_checkpoint_as_if_it_had_not_stopped():
    class Keeper(Team):
        def __init__(self, *kept):
            self.kept = list(kept)

        def checkpoint(self, state):
            self.kept.append(copy.deepcopy(state))

        def last_checkpoint(self):
            return self.kept[-1] if self.kept else None

    def fit(team):
        steps = []
        ranker = Nam().fit_rows(
            [searches(3000)], searches(200, seed=1), ITEMS, SHOPPERS, lambda n, _: steps.append(n), team
        )
        return scores(ranker, searches(20, seed=2)), steps

    unbroken, all_steps = fit(keeper := Keeper())
    resumed, steps = fit(Keeper(keeper.kept[0]))
    assert steps == all_steps[25:]
    np.testing.assert_allclose(resumed, unbroken, atol=1e-6)
