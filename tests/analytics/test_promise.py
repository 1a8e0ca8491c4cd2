"""The report keeps its promise on simulated shoppers. benchmarks/experiment_alarms.py looks on every day."""

import pytest
from analytics.rehearsal import Rehearsal


@pytest.fixture(scope="module")
def rehearsal():
    return Rehearsal(seed=0, shoppers=6000, searches=20_000, looks=[2, 7, 14])


def test_200_experiments_with_no_effect_raise_about_5_percent_of_alarms(rehearsal):
    verdicts = [{report.verdict for report in rehearsal.reports(f"aa-{n}")} for n in range(200)]
    alarms = sum(bool(seen - {"too early", "no clear difference"}) for seen in verdicts)
    assert 2 <= alarms <= 16  # what 200 draws at 4% to 5% may give


def test_a_planted_lift_is_found_and_covered(rehearsal):
    *early, final = rehearsal.reports("planted", lift=0.4)
    assert (final.verdict, final.metrics[0].verdict) == ("better", "no clear difference")
    assert 0 < final.metrics[1].lift.low < 0.4 < final.metrics[1].lift.high
    assert all(metric.lift.low < 0.4 < metric.lift.high for metric in (*early[-1].metrics[1:], final.metrics[2]))
