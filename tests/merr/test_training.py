from dataclasses import replace
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from merr.planted import purchases, walks

from floorwalker.merr import Feedback, MerrSvdpp
from floorwalker.merr.examples import Entries, in_folds, in_order, shuffle_moments
from floorwalker.merr.feedback import FIVE_STARS, Histories
from floorwalker.merr.sampling import Rivals
from floorwalker.merr.training import MOST_PASSES, PATIENCE, best_of
from floorwalker.merr.validation import Validation

RING = walks(n_users=2000, n_items=400)


def histories_of(lengths):
    users = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    feedback = Feedback(users, *purchases(range(len(users))), None, len(lengths), len(users))
    return Histories.of(feedback, FIVE_STARS)


def share_of_next_steps_found(factors):
    return np.mean([factors.scores(factors.taste(*purchases([n, n + 1])))[n + 2 :].argmax() == 0 for n in range(300)])


@pytest.mark.parametrize("threads", [1, 3])
def test_a_validated_fit_learns_the_next_step(threads):
    assert share_of_next_steps_found(MerrSvdpp(dimensions=32, threads=threads).fit_numbers(RING)) > 0.9


def test_one_thread_repeats_exactly():
    first, second = (MerrSvdpp(threads=1, passes=2).fit_numbers(RING) for _ in range(2))
    assert all(map(np.array_equal, first.arrays, second.arrays, strict=True))


def test_training_stops_early_on_noise_and_then_uses_every_action():
    rng, passes = np.random.default_rng(0), []
    noise = Feedback(RING.users, *purchases(rng.integers(400, size=len(RING.users))), RING.times, 2000, 400)
    factors = MerrSvdpp(dimensions=16, threads=1).fit_numbers(noise, on_pass=lambda: passes.append(1))
    assert len(passes) < MOST_PASSES / 2
    buyers = np.bincount(Histories.of(noise, FIVE_STARS).items)
    assert factors.item_biases == pytest.approx(np.log1p(buyers))


def test_the_best_pass_is_kept_and_no_more_are_made_than_patience_allows():
    qualities = iter([0.1, 0.09, 0.3, *[0.2] * PATIENCE, 0.9])
    assert best_of(qualities, float) == 0.3
    assert list(qualities) == [0.9]


def test_validation_holds_out_last_actions():
    validation = Validation.hold_out(Histories.of(RING, FIVE_STARS), np.random.default_rng(0))
    for user, target in zip(validation.users, validation.targets, strict=True):
        assert [*validation.rest.of_user(user)[0], target] == RING.items[RING.users == user].tolist()
    assert len(validation.rest.items) + len(validation.users) == len(RING.items)


def test_small_data_is_not_held_out():
    assert Validation.hold_out(Histories.of(walks(50, 20), FIVE_STARS), np.random.default_rng(0)) is None


@given(st.lists(st.integers(0, 4) | st.integers(0, 260), max_size=6))
def test_examples_in_order_see_only_the_past_and_repeat_no_target(lengths):
    entries = Entries.of(histories_of(lengths), fading=1.0)
    predicted = np.zeros(len(entries.items), int)
    for user, begin, first, last, end in in_order(entries, np.random.default_rng(0)):
        assert entries.starts[user] <= begin < first < last == end <= entries.starts[user + 1]
        predicted[first:last] += 1
    assert predicted.max(initial=0) <= 1
    assert predicted.sum() >= 0.95 * sum(length - 1 for length in lengths if length)


@given(st.lists(st.integers(2, 20), max_size=6))
def test_folds_predict_each_item_once_from_its_own_user(lengths):
    histories = histories_of(lengths)
    entries, predicted = Entries.of(histories, fading=0.0), []
    for user, begin, first, last, end in in_folds(entries):
        assert sorted(entries.items[begin:end]) == histories.of_user(user)[0].tolist()
        assert last - first < end - begin
        predicted += entries.items[first:last].tolist()
    assert sorted(predicted) == histories.items.tolist()


@pytest.mark.parametrize(
    ("times", "orders"),
    [
        (np.array([1, 2, 2, 2, 3]), {"01234", "02134"}),
        (None, {"".join(first) + second for first in permutations("012") for second in ("34", "43")}),
    ],
)
def test_only_a_users_simultaneous_actions_change_places(times, orders):
    users, items, weights = np.int32([0, 0, 0, 1, 1]), np.arange(5), np.arange(5) + 1.0
    histories = Histories.of(Feedback(users, items, np.full(5, np.nan), weights, times, 2, 5), FIVE_STARS)
    entries, rng, seen = Entries.of(histories, fading=0.0), np.random.default_rng(0), set()
    for _ in range(200):
        shuffle_moments(entries, histories.moments, rng.random(5, np.float32))
        assert entries.pulls.tolist() == entries.relevance.tolist() == weights[entries.items].tolist()
        seen.add("".join(map(str, entries.items)))
    assert seen == orders


@pytest.mark.parametrize("size", [1, 10, 39, 40, 100])
def test_rivals_are_distinct_and_drawn_with_their_stated_chances(size):
    items = np.repeat(np.arange(40), np.arange(40) ** 3 // 30)
    feedback = Feedback(np.arange(len(items), dtype=np.int32), *purchases(items), None, len(items), 40)
    sampler = Rivals.among(Histories.of(feedback, FIVE_STARS), size)
    samples = sampler.draw(4000, np.random.default_rng(0))
    assert samples.shape == (4000, min(size, 40))
    assert (np.diff(np.sort(samples)) > 0).all()
    assert np.bincount(samples.ravel(), minlength=40) / 4000 == pytest.approx(sampler.chances, abs=0.03)


def test_any_two_items_can_be_rivals_together():
    sampler, rng = Rivals.among(histories_of([12]), 3), np.random.default_rng(0)
    together = np.zeros((12, 12), bool)
    for _ in range(30):
        for sample in sampler.draw(4, rng):
            together[np.ix_(sample, sample)] = True
    assert together.all()


@pytest.mark.parametrize("timed", [True, False])
def test_machines_that_each_take_some_users_learn_as_well_as_one(timed):
    feedback, shards = replace(walks(n_users=4500, n_items=400), **({} if timed else {"times": None})), []

    def twice(task, items):
        for item in items:
            shards.append(len(item.examples))
            task(item)  # as if its first worker had died
            yield task(item)

    model = MerrSvdpp(dimensions=16, passes=6, threads=1)
    one, four = (model.fit_numbers(feedback, machines=each) for each in (None, SimpleNamespace(count=4, map=twice)))
    assert len(shards) == 6 * 4 and max(shards) < 1.1 * min(shards)
    assert four.user_vectors.any(axis=1).all()
    quality = Validation.hold_out(Histories.of(feedback, FIVE_STARS), np.random.default_rng(0)).quality
    assert quality(four) > 0.95 * quality(one) > 0.2
