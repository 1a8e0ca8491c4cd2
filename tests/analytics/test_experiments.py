from collections import Counter
from datetime import UTC, timedelta

import pytest
from analytics.scenes import NOON

from floorwalker import InputError
from floorwalker.data.experiments import Arm, Experiment, Experiments

DAY, SECOND = timedelta(days=1), timedelta(seconds=1)


def experiment(name="test", **plan):
    return Experiment(name=name, started=NOON, ends=NOON + DAY, **plan)


def report(scene, days=14):
    scene.shop.experiments.start("test", started=NOON.replace(tzinfo=UTC), days=days)
    return scene.shop.experiments.report()


def crowd(scene, arm, shoppers, clickers=0, buyers=0, price=40.0):
    for n in range(shoppers):
        who = {"visitor": f"{arm}{n}", "after": SECOND}
        search = scene.page(experiment="test", arm=arm, **who)
        if n < clickers:
            scene.event("click", search_id=search, **who)
        if n < buyers:
            scene.event("purchase", price=price, **who)


def test_the_split_is_stable_as_planned_and_new_for_each_experiment():
    first, second = experiment("first", share=0.2), experiment("second")
    arms = Counter((first.arm_of(None, str(n))[0], second.arm_of(None, str(n))[0]) for n in range(10_000))
    assert arms["treatment", "control"] == pytest.approx(1000, abs=100)
    assert arms["treatment", "treatment"] == pytest.approx(1000, abs=100)
    assert len({second.arm_of("u", f"device {n}") for n in range(20)} | {second.arm_of("u", None)}) == 1
    assert second.arm_of(None, None) is None


def test_a_time_has_the_experiment_that_was_running_then():
    first, second = experiment("first"), Experiment(name="second", started=NOON + 2 * DAY, ends=NOON + 3 * DAY)
    found = [Experiments((first, second)).at(NOON + n * DAY) for n in range(-1, 4)]
    assert found == [None, first, None, second, None]
    assert first.started == NOON.replace(tzinfo=UTC)


def test_one_runs_at_a_time_and_names_are_not_used_again(scene):
    book = scene.shop.experiments
    assert book.start("a", treatment={"rewrite": False}).treatment.rewrite is False
    with pytest.raises(InputError, match="still running"):
        book.start("b")
    assert (book.list().running, book.report().state) == ("a", "running")
    book.stop()
    assert (book.list().running, book.report("a").state, book.report().verdict) == (None, "stopped", "too early")
    with pytest.raises(InputError, match="another name"):
        book.start("a")
    with pytest.raises(InputError, match="before the last one ended"):
        book.start("b", started=NOON)
    book.start("b")
    with pytest.raises(InputError, match="already ended"):
        book.stop("a")
    assert [listed.name for listed in book.list().experiments] == ["b", "a"]


@pytest.mark.parametrize(
    "plan",
    [{"name": name} for name in ("", "a/b", "a\n", "..", "x" * 65)]
    + [
        {"started": NOON.max},
        {"share": 1},
        {"days": 0},
        {"days": float("nan")},
        {"control": {"ranker": "x"}},
        {"control": {"snapshot": "x"}},
    ],
)
def test_a_wrong_plan_starts_nothing(scene, plan):
    with pytest.raises(InputError):
        scene.shop.experiments.start(**{"name": "a"} | plan)
    with pytest.raises(InputError, match="No experiment"):
        scene.shop.experiments.report()


def test_a_shopper_counts_once_in_the_first_arm_that_they_met(scene):
    scene.event("view", user="old friend", visitor="tablet", after=-30 * DAY)
    scene.time = NOON
    scene.event("purchase")  # before they met the experiment
    scene.page(experiment="test", arm="treatment")
    scene.page("shirt", user="u", experiment="test", arm="control")
    scene.page("gift", user="u", visitor="phone", experiment="test", arm="control")
    scene.event("purchase", "S1", user="u", visitor=None)
    scene.page(visitor="tablet", experiment="test", arm="control")
    scene.event("purchase", "S2", user="old friend", visitor=None)
    scene.event("purchase", user="never searched", visitor=None)
    scene.event("purchase", visitor="tablet", after=20 * DAY)  # after the end
    found = report(scene)
    assert (found.treatment.shoppers, found.treatment.searches, found.treatment.revenue) == (1, 3, 10)
    assert (found.control.shoppers, found.control.buyers, found.control.revenue, found.crossed) == (1, 1, 12, 1)
    assert (found.state, found.verdict, found.metrics[1].lift.low) == ("complete", "no clear difference", None)


def test_a_guests_order_is_found_by_its_search_or_its_order_id(scene):
    search = scene.page(visitor="a", experiment="test", arm="control")
    scene.event("purchase", search_id=search, user="guest 1", visitor=None)
    scene.page(visitor="b", experiment="test", arm="treatment")
    scene.event("purchase", order_id="o", visitor="b", sender="address")
    scene.event("purchase", order_id="o", user="guest 2", visitor=None, price=30.0)
    found = report(scene)
    assert (found.control.revenue, found.treatment.revenue) == (40, 30)


def test_a_modest_lift_is_told_only_at_the_planned_end(scene):
    crowd(scene, "control", 1000, 400, 100)
    crowd(scene, "treatment", 1000, 400, 145)
    final = report(scene)
    assert (final.verdict, final.metrics[0].verdict) == ("better", "no clear difference")
    assert final.summary.startswith("The treatment is better on conversion and revenue per shopper.")
    assert 0 < final.metrics[1].lift.low < final.metrics[1].lift.value == pytest.approx(0.45)


def test_the_same_lift_is_too_early_to_tell_while_it_runs(scene, monkeypatch):
    monkeypatch.setattr("floorwalker.shop.traffic.wall_clock", lambda: NOON + DAY)
    crowd(scene, "control", 1000, 400, 100)
    crowd(scene, "treatment", 1000, 400, 145)
    early = report(scene)
    assert (early.state, early.verdict) == ("running", "too early")
    assert early.metrics[1].lift.low < 0 < 0.45 < early.metrics[1].lift.high


def test_an_arm_in_which_nobody_buys_is_found_out(scene):
    crowd(scene, "control", 300, 100, 60)
    crowd(scene, "treatment", 300, 200, 0)
    found = report(scene)
    assert (found.verdict, found.metrics[1].lift.low) == ("mixed", -1)
    assert found.summary == "The treatment is better on click rate, but worse on conversion and revenue per shopper."


def test_a_robot_and_a_wholesaler_decide_nothing(scene):
    crowd(scene, "control", 500, 200, 100)
    crowd(scene, "treatment", 500, 200, 100)
    scene.event("purchase", visitor="treatment0", quantity=10_000)
    for n in range(2000):
        scene.page(f"{n} lamps", visitor="robot", experiment="test", arm="control")
    found = report(scene)
    assert (found.revenue_cap, found.treatment.revenue) == (40, 404_000)
    assert [metric.lift.value for metric in found.metrics] == pytest.approx([0, 0, 0], abs=0.01)


def test_a_lopsided_split_overrules_the_metrics(scene):
    crowd(scene, "control", 400, 100, 50)
    crowd(scene, "treatment", 250, 200, 100)
    found = report(scene)
    assert (found.verdict, found.balance.ok) == ("unbalanced", False)
    assert "38.5% of shoppers and should have 50.0%" in found.summary


@pytest.mark.parametrize(("astray", "verdict"), [(0, "too early"), (1, "too early"), (20, "wrong build")])
def test_an_arm_that_was_served_another_build_than_its_own_is_flagged(scene, astray, verdict):
    for n in range(40):
        scene.page(experiment="test", arm="control", visitor=f"c{n}", snapshot="served")
        scene.page(experiment="test", arm="treatment", visitor=f"t{n}", snapshot="served" if n < astray else "old")
    scene.shop._folder.log.revise(
        "experiments", Experiments, lambda _: Experiments((experiment(treatment=Arm(snapshot="old")),))
    )
    found = scene.shop.experiments.report()
    assert (found.verdict, found.wrong_build) == (verdict, astray / 40)
    assert ("50% of pages" in found.summary) == (verdict == "wrong build")
