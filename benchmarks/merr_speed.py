"""Training time and memory of MerrSvdpp. Run it on an idle machine.

    python benchmarks/merr_speed.py size MOVIELENS_FOLDER       time against the amount of data
    python benchmarks/merr_speed.py surprise MOVIELENS_FOLDER   a pass, against Surprise's SVD++
    python benchmarks/merr_speed.py als MOVIELENS_FOLDER        time to reach the best score of implicit's ALS
    python benchmarks/merr_speed.py memory                      peak memory on simulated interactions

Timings are taken after compilation, from data that each library has in its own form. They are the best of
several runs, but for Surprise's pass and the fit that measures memory.
"""

import argparse
import os
import resource
import time
import timeit
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import surprise
from merr_movielens import PLOTS, Split, all_scores, als, as_feedback, fit_als, matrix_of, read_ratings
from reporting import print_table

from floorwalker.merr import Feedback, MerrSvdpp, Svdpp

REPEATS = 3
ALS_OPTIONS = {"regularization": 225, "alpha": 30}  # as merr_quality.py tunes them, with 64 factors
ALS_GRADING = 0.5


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=REPEATS))


def seconds_per_pass(model: Callable, feedback: Feedback) -> float:
    ends: list[float] = []
    model(passes=REPEATS + 1, threads=1).fit_numbers(feedback, lambda: ends.append(time.perf_counter()))
    return np.diff(ends).min()


def against_size(args: argparse.Namespace) -> None:
    ratings = read_ratings(args.folder)
    users = ratings["user"].unique().sort().shuffle(seed=0)
    shares = [args.share * fifth / 5 for fifth in range(1, 6)]
    samples = [ratings.filter(pl.col("user").is_in(users.head(round(s * len(users))).implode())) for s in shares]
    sizes, rows = [len(sample) for sample in samples], []
    figure, panel = plt.subplots(figsize=(6, 4), layout="constrained")
    for objective in "catalog", "paper":
        times = [seconds_per_pass(partial(MerrSvdpp, objective=objective), as_feedback(s)) for s in samples]
        cells = {f"{size:,}": f"{t:.3f}" for size, t in zip(sizes, times, strict=True)}
        fit = {"R²": f"{np.corrcoef(sizes, times)[0, 1] ** 2:.3f}"}
        rows.append({"Seconds per pass, by ratings": f"{objective} objective"} | cells | fit)
        panel.plot(np.divide(sizes, 1000), times, "o-", label=f"{objective} objective")
    print_table(rows)
    panel.set(xlabel="thousands of ratings", ylabel="seconds per pass, one core", xlim=0, ylim=0)
    panel.set_title("MovieLens 1M, by share of its users")
    panel.grid(alpha=0.3)
    panel.legend(frameon=False)
    figure.savefig(args.plots / "merr-size.png", dpi=110)


def against_surprise(args: argparse.Namespace) -> None:
    ratings = read_ratings(args.folder).sample(fraction=args.share, seed=0)
    feedback, rows = as_feedback(ratings), []
    raw = [(*row, None) for row in ratings.select("user", "item", "rating").rows()]
    trainset = surprise.Dataset(surprise.Reader()).construct_trainset(raw)
    for factors in args.factors:
        peer = partial(surprise.SVDpp, n_factors=factors, cache_ratings=True)  # its faster mode
        setup, whole = (timeit.timeit(partial(peer(n_epochs=n).fit, trainset), number=1) for n in (0, 1))
        theirs = whole - setup
        rows.append({"Model": "Surprise's SVD++", "Factors": factors, "Seconds": f"{theirs:.3f}", "Speed": "1x"})
        for name, model in [
            ("MerrSvdpp", MerrSvdpp),
            ("MerrSvdpp, paper's objective", partial(MerrSvdpp, objective="paper")),
            ("Svdpp", Svdpp),
        ]:
            ours = seconds_per_pass(partial(model, dimensions=factors), feedback)
            rows.append({"Model": name, "Factors": factors, "Seconds": f"{ours:.3f}", "Speed": f"{theirs / ours:.1f}x"})
    print(f"One pass over {len(ratings):,} ratings, on one core")
    print_table(rows)


def against_als(args: argparse.Namespace) -> None:
    ratings = read_ratings(args.folder).sample(fraction=args.share, seed=0)
    splits = [Split.draw(ratings, fewest_ratings=35, seed=seed) for seed in range(args.splits)]
    feedback, cores, rows = splits[0].training(10, 20), sorted({1, os.cpu_count()}), []

    def add_row(name: str, scores: Callable[[Feedback], np.ndarray], fit: Callable[[int], object]) -> None:
        ndcg = np.mean([split.measure(scores(split.training(10, 20)))["NDCG@5"] for split in splits])
        times = {f"Seconds on {n} core{'s' * (n > 1)}": f"{seconds(partial(fit, n)):.3f}" for n in cores}
        rows.append({"Model": name, "NDCG@5": f"{ndcg:.4f}"} | times)

    met = matrix_of(feedback, ALS_GRADING)
    for factors, iterations in product((24, 64), (5, 8, 11, 15, 30)):
        options = ALS_OPTIONS | {"factors": factors, "iterations": iterations}
        add_row(
            f"ALS, {factors} factors, {iterations} iterations",
            partial(als, grading=ALS_GRADING, **options),
            lambda n, options=options: fit_als(met, num_threads=n, **options),
        )
    for options in *({"dimensions": d, "passes": n} for d, n in product((64, 128), (1, 2, 3, 4, 6))), {}:
        model = MerrSvdpp(**options)
        add_row(
            f"MerrSvdpp({', '.join(f'{name}={value}' for name, value in options.items())})",
            lambda given, model=model: all_scores(model.fit_numbers(given), given),
            lambda n, model=model: replace(model, threads=n).fit_numbers(feedback),
        )
    print(f"10 ratings and 20 implicit items per user, mean of {args.splits} splits")
    print_table(rows)


def simulated(interactions: int) -> pl.DataFrame:
    """Users, of 100 actions on average, who each favour one hundredth of a long-tailed catalog."""
    rng, n_users, per_group = np.random.default_rng(0), interactions // 100, max(interactions // 20_000, 10)
    users = rng.integers(n_users, size=interactions, dtype=np.int32)
    strays = rng.random(interactions, np.float32) < 0.3
    groups = np.where(strays, rng.integers(100, size=interactions, dtype=np.int32), users % 100)
    items = groups * per_group + (per_group * rng.random(interactions, np.float32) ** 3).astype(np.int32)
    return pl.DataFrame({"user": users, "item": items, "time": np.arange(interactions)})


def memory(args: argparse.Namespace) -> None:
    actions, start = simulated(round(20_000_000 * args.share)), time.perf_counter()
    MerrSvdpp().fit(implicit=actions)
    elapsed, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    row = {
        "Simulated interactions": f"{len(actions):,}",
        "Users": f"{actions['user'].n_unique():,}",
        "Items": f"{actions['item'].n_unique():,}",
        "Seconds on all cores": f"{elapsed:.0f}",
        "Peak GB, with the input frame": f"{peak:.2f}",
    }
    print_table([row])


if __name__ == "__main__":
    experiments = {"size": against_size, "surprise": against_surprise, "als": against_als, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--share", type=float, default=1, help="of the data")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--factors", type=int, nargs="+", default=[20, MerrSvdpp().dimensions], help="against Surprise")
    parser.add_argument("--plots", type=Path, default=PLOTS)
    arguments = parser.parse_args()
    if arguments.folder is None and arguments.experiment != "memory":
        parser.error("this experiment needs the MovieLens folder")
    experiments[arguments.experiment](arguments)
