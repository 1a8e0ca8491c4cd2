"""The paper's first two experiments on MovieLens 1M: against its baselines, and with more implicit feedback.

    python benchmarks/merr_quality.py MOVIELENS_FOLDER

Every model but the default MerrSvdpp is tuned for each setting, on a split that is not reported.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from merr_movielens import PLOTS, Split, all_scores, als, ease, popularity, read_ratings
from reporting import print_table, with_interval

from floorwalker.merr import Climf, CofiRank, CoRating, Feedback, MerrSvdpp, Svdpp, Xclimf
from floorwalker.metrics import bootstrap_interval

FEWEST_RATINGS = 45  # so that every setting has the same users
TUNING_SEED = 1000
MORE_RATINGS = {given: (given, 20) for given in (5, 10, 15)}
MORE_IMPLICIT = {implicit: (10, implicit) for implicit in (0, 10, 20, 30)}
DEFAULT, PAPER = "MerrSvdpp", "MerrSvdpp, paper's objective"

SCALE = [float(f"{digits}e{power}") for power in range(-4, 5) for digits in (1, 1.5, 2, 3, 5, 7)]
LADDERS = dict.fromkeys(["rate", "penalty", "eta"], SCALE) | {
    # A penalty is tuned as a multiple of the implicit data's weight: moved alone, neither finds their ridge.
    "alpha": [5, 10, 15, 20, 25, 30, 40, 50, 70, 100],
    "ratio": [2, 3, 4, 5, 6, 6.5, 7, 7.5, 8, 9, 10, 12, 14, 16, 18, 20, 24, 30, 40, 50, 70, 100],
    "passes": [1, 2, 3, 4, 6, 8, 12, 16, 24, 32],
    "dimensions": [2, 4, 6, 8, 12, 16, 24, 32, 64, 128],
    "factors": [4, 6, 8, 12, 16, 24, 32, 64, 128],
    "rank": [4, 6, 8, 12, 16, 24, 32],  # Co-Rating's dimensions: its exact solves are cubic in them
    "grading": [0, 0.5, 1, 1.5, 2, 3, 4],
}
STRIDES = 3, 1  # in rungs of a ladder


def ours(kind: Callable, feedback: Feedback, **options: float) -> np.ndarray:
    return all_scores(kind(threads=1, **options).fit_numbers(feedback), feedback)


def co_rating(feedback: Feedback, eta: float, ratio: float, rank: int) -> np.ndarray:
    return ours(CoRating, feedback, eta=eta, penalty=ratio * eta, dimensions=rank, passes=8)


def implicit_als(feedback: Feedback, alpha: float, ratio: float, **options: float) -> np.ndarray:
    return als(feedback, alpha=alpha, regularization=ratio * alpha, iterations=20, **options)


def grid(**choices: list) -> list[dict]:
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


# Each model, with the options that its tuning may start from.
ASCENT = grid(passes=[3], rate=[0.001, 0.01, 0.1], penalty=[0.1, 1, 10, 100], dimensions=[8])
MODELS: dict[str, tuple[Callable[..., np.ndarray], list[dict]]] = {
    DEFAULT: (partial(ours, MerrSvdpp), [{}]),
    PAPER: (partial(ours, partial(MerrSvdpp, objective="paper")), ASCENT),
    "xCLiMF": (partial(ours, Xclimf), ASCENT),
    "CLiMF": (partial(ours, Climf), ASCENT),
    "SVD++": (partial(ours, Svdpp), ASCENT),
    "CofiRank": (partial(ours, CofiRank), ASCENT),
    "Co-Rating": (co_rating, grid(eta=[0.2, 0.3, 3], ratio=[16, 40, 50], rank=[32])),
    "Popularity": (popularity, grid(grading=[1])),
    "ALS (implicit)": (implicit_als, grid(alpha=[30], ratio=[7.5], factors=[24], grading=[0.5])),
    "EASE": (ease, grid(penalty=[1000], grading=[1])),
}

Results = dict[tuple[str, int, str], list[float]]  # (model, x, metric) -> one value for each split


def tune(quality: Callable[..., float], starts: list[dict]) -> dict:
    """From the best start, move one option at a time along its ladder until no move helps: far, and then near."""
    quality = cache(quality)
    best = partial(max, key=lambda options: round(quality(**options), 4))
    options = best(starts)
    for stride in STRIDES:
        before = None
        while options != before:
            before = options
            for name in before:
                ladder, rung = LADDERS[name], LADDERS[name].index(options[name])
                rungs = np.clip([rung, rung - stride, rung + stride], 0, len(ladder) - 1)
                options = best([options | {name: ladder[each]} for each in rungs])
    return options


class Experiments:
    def __init__(self, folder: Path, splits: int) -> None:
        ratings = read_ratings(folder)
        self.tuning = Split.draw(ratings, FEWEST_RATINGS, TUNING_SEED)
        self.splits = [Split.draw(ratings, FEWEST_RATINGS, seed) for seed in range(splits)]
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
        (model, starts), training = MODELS[name], self.tuning.training(*setting)
        starts = starts + [options for (other, _), options in self.chosen.items() if other == name]
        options = tune(lambda **tried: self.tuning.measure(model(training, **tried))["NDCG@5"], starts)
        self.chosen[name, setting] = options
        return [split.measure(model(split.training(*setting), **options)) for split in self.splits]


def report(results: Results, x_label: str, plot: Path) -> None:
    models, xs, metrics = (list(dict.fromkeys(part)) for part in zip(*results, strict=True))
    figure, panels = plt.subplots(1, len(metrics), figsize=(10, 4), layout="constrained")
    for metric, panel in zip(metrics, panels, strict=True):
        heading = f"{metric}, by {x_label}"
        print_table([{heading: name} | {x: with_interval(results[name, x, metric]) for x in xs} for name in models])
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
    args.plots.mkdir(parents=True, exist_ok=True)
    experiments = Experiments(args.folder, args.splits)
    print(f"{experiments.tuning.everything.n_users:,} users, {args.splits} splits")
    report(experiments.run(list(MODELS), MORE_RATINGS), "training ratings per user", args.plots / "merr-ratings.png")
    users_of_implicit = [DEFAULT, PAPER, "Co-Rating", "Popularity", "ALS (implicit)", "EASE"]
    report(
        experiments.run(users_of_implicit, MORE_IMPLICIT), "implicit items per user", args.plots / "merr-implicit.png"
    )
    chosen = experiments.chosen.items()
    print_table([{"Model": name, "Ratings, implicit": given, "Options": options} for (name, given), options in chosen])


if __name__ == "__main__":
    main()
