"""The paper's first two experiments on MovieLens 1M: against its baselines, and with more implicit feedback.

    python benchmarks/merr_quality.py MOVIELENS_FOLDER

Every model but the default MerrSvdpp is tuned for each setting, on a split that is not reported.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from merr_movielens import PLOTS, Split, all_scores, als, ease, popularity, print_table, read_ratings, with_interval

from floorwalker.merr import Climf, CofiRank, CoRating, Feedback, MerrSvdpp, Svdpp, Xclimf
from floorwalker.metrics import bootstrap_interval

FEWEST_RATINGS = 45  # so that every setting has the same users
TUNING_SEED = 1000
MORE_RATINGS = {given: (given, 20) for given in (5, 10, 15)}
MORE_IMPLICIT = {implicit: (10, implicit) for implicit in (0, 10, 20, 30)}
DEFAULT, PAPER = "MerrSvdpp", "MerrSvdpp, paper's objective"

THIRDS = [float(f"{digit}e{power}") for power in range(-3, 4) for digit in (1, 3)]
LADDERS = {
    "passes": [1, 2, 4, 8, 16, 32],
    "rate": THIRDS,
    "penalty": THIRDS,
    "eta": THIRDS,
    "dimensions": [4, 8, 16, 32, 64],
    "factors": [4, 8, 12, 16, 24, 32, 64],
    "regularization": [10, 20, 40, 70, 100, 150, 220, 330, 500],
    "alpha": [2, 5, 10, 15, 20, 30, 50, 80],
    "grading": [0, 1, 2, 3],
}


def ours(kind: Callable, feedback: Feedback, **options: float) -> np.ndarray:
    return all_scores(kind(threads=1, **options).fit_numbers(feedback), feedback)


# Each model, with the options that its tuning starts from.
ASCENT = {"passes": 4, "rate": 0.03, "penalty": 1.0, "dimensions": 16}
MODELS: dict[str, tuple[Callable[..., np.ndarray], dict]] = {
    DEFAULT: (partial(ours, MerrSvdpp), {}),
    PAPER: (partial(ours, partial(MerrSvdpp, objective="paper")), ASCENT),
    "xCLiMF": (partial(ours, Xclimf), ASCENT),
    "CLiMF": (partial(ours, Climf), ASCENT),
    "SVD++": (partial(ours, Svdpp), ASCENT),
    "CofiRank": (partial(ours, CofiRank), ASCENT),
    "Co-Rating": (partial(ours, CoRating), {"eta": 1.0, "penalty": 10.0, "dimensions": 16, "passes": 8}),
    "Popularity": (popularity, {"grading": 1}),
    "ALS (implicit)": (als, {"factors": 16, "regularization": 150, "alpha": 20, "grading": 1}),
    "EASE": (ease, {"penalty": 1000.0, "grading": 1}),
}

Results = dict[tuple[str, int, str], list[float]]  # (model, x, metric) -> one value for each split


def tune(quality: Callable[..., float], options: dict) -> dict:
    """Move one option at a time along its ladder, until no single move helps."""
    quality, before = cache(quality), None
    while options != before:
        before = options
        for name in before:
            ladder, rung = LADDERS[name], LADDERS[name].index(options[name])
            moves = [options | {name: value} for value in ladder[max(rung - 1, 0) : rung + 2]]
            options = max([options, *moves], key=lambda move: round(quality(**move), 4))
    return options


class Experiments:
    def __init__(self, folder: Path, splits: int) -> None:
        ratings = read_ratings(folder)
        self.tuning = Split.draw(ratings, FEWEST_RATINGS, TUNING_SEED)
        self.splits = [Split.draw(ratings, FEWEST_RATINGS, seed) for seed in range(splits)]
        self.latest = {name: options for name, (_, options) in MODELS.items()}
        self.chosen: dict[tuple[str, tuple[int, int]], dict] = {}
        self.measure = cache(self._measure)

    def run(self, models: list[str], settings: dict[int, tuple[int, int]]) -> Results:
        results: Results = defaultdict(list)
        for name in models:
            for x, setting in settings.items():
                for measures in self.measure(name, setting):
                    for metric, value in measures.items():
                        results[name, x, metric].append(value)
        return results

    def _measure(self, name: str, setting: tuple[int, int]) -> list[dict[str, float]]:
        model, training = MODELS[name][0], self.tuning.training(*setting)
        options = tune(lambda **tried: self.tuning.measure(model(training, **tried))["NDCG@5"], self.latest[name])
        self.latest[name] = self.chosen[name, setting] = options
        return [split.measure(model(split.training(*setting), **options)) for split in self.splits]


def report(results: Results, x_label: str, plot: Path) -> None:
    models, xs, metrics = (list(dict.fromkeys(part)) for part in zip(*results, strict=True))
    figure, panels = plt.subplots(1, len(metrics), figsize=(10, 4), layout="constrained")
    for metric, panel in zip(metrics, panels, strict=True):
        rows = [[name, *(with_interval(results[name, x, metric]) for x in xs)] for name in models]
        print_table(f"{metric}, by {x_label}", ["Model", *xs], rows)
        for name in models:
            mean, low, high = np.transpose([bootstrap_interval(results[name, x, metric]) for x in xs])
            style = {"color": f"C{list(MODELS).index(name)}", "linewidth": 2.5 if name == DEFAULT else 1.2}
            panel.errorbar(xs, mean, [mean - low, high - mean], label=name, capsize=3, **style)
        panel.set(xlabel=x_label, ylabel=metric, xticks=xs, ylim=0)
        panel.grid(alpha=0.3)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.suptitle("MovieLens 1M: means over splits, with 95% intervals")
    figure.savefig(plot, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--plots", type=Path, default=PLOTS)
    args = parser.parse_args()
    experiments = Experiments(args.folder, args.splits)
    print(f"{experiments.tuning.everything.n_users:,} users, {args.splits} splits")
    report(experiments.run(list(MODELS), MORE_RATINGS), "training ratings per user", args.plots / "merr-ratings.png")
    users_of_implicit = [DEFAULT, PAPER, "SVD++", "Co-Rating", "Popularity", "ALS (implicit)"]
    report(
        experiments.run(users_of_implicit, MORE_IMPLICIT), "implicit items per user", args.plots / "merr-implicit.png"
    )
    rows = [[name, *setting, options] for (name, setting), options in experiments.chosen.items() if options]
    print_table("Tuned options", ["Model", "Ratings", "Implicit", "Options"], rows)


if __name__ == "__main__":
    main()
