"""False alarms and power of the experiment report, on simulated shoppers whose report is read every day.

python benchmarks/experiment_alarms.py
"""

import sys
from pathlib import Path

import numpy as np
from reporting import print_table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from analytics.rehearsal import DAYS, Rehearsal

from floorwalker.metrics.sequential import every_look_z, one_look_z

EXPERIMENTS = 200  # in each shop
SHOPS = 5
LIFT = 0.15


def plain_tests_alarm(reports) -> bool:
    """Whether an ordinary 95% interval would ever have left out zero."""
    for report in reports[:-1]:
        z = every_look_z(report.control.shoppers + report.treatment.shoppers, 0.01 / 3)
        for difference in (metric.difference for metric in report.metrics if metric.difference.low is not None):
            if abs(difference.value) > one_look_z(0.05) * (difference.high - difference.value) / z:
                return True
    return False


def share(flags) -> str:
    return f"{np.sum(flags)} of {len(flags)} ({np.mean(flags):.1%})"


def main() -> None:
    shops = [Rehearsal(seed, shoppers=20_000, searches=50_000, looks=range(1, DAYS + 1)) for seed in range(SHOPS)]
    print("Shoppers who take part:", [shop.size for shop in shops], end="\n\n")
    rows = []
    for title, rehearsals, split in (
        ("first shop", shops[:1], 0.5),
        ("all shops", shops, 0.5),
        ("10% treated", shops, 0.1),
    ):
        runs = [shop.reports(f"aa-{n}", share=split) for shop in rehearsals for n in range(EXPERIMENTS)]
        alarms = np.array([[report.verdict in ("better", "worse", "mixed") for report in run] for run in runs])
        rows.append(
            {
                "A/A": title,
                "alarm at any look": share(alarms.any(axis=1)),
                "before the end": share(alarms[:, :-1].any(axis=1)),
                "called unbalanced": share([any(not report.balance.ok for report in run) for run in runs]),
                "plain 95% tests, days 1-13": share([plain_tests_alarm(run) for run in runs]),
            }
        )
    print_table(rows)

    runs = [shops[0].reports(f"lift-{n}", lift=LIFT) for n in range(EXPERIMENTS)]
    rows = []
    for number in 1, 2:
        metrics = [[report.metrics[number] for report in run] for run in runs]
        bounded = [[metric.lift for metric in run if metric.lift.low is not None] for run in metrics]
        rows.append(
            {
                f"planted {LIFT:+.0%}": metrics[0][0].metric,
                "found at the end": share([run[-1].verdict == "better" for run in metrics]),
                "found before": share([any(metric.verdict == "better" for metric in run[:-1]) for run in metrics]),
                "covered at every look": share([all(lift.low <= LIFT <= lift.high for lift in run) for run in bounded]),
                "mean estimate": f"{np.mean([run[-1].value for run in bounded]):+.1%}",
            }
        )
    print_table(rows)


if __name__ == "__main__":
    main()
