"""The NAM paper's table: NAM, six baselines, two ablations and shuffled IIF, with LambdaMART on the same features.

    python benchmarks/nam_quality.py TASK_FOLDER
    python benchmarks/nam_quality.py simulated

Each figure is the mean over the seeds, with a 95% t interval. On the simulated shop, PCOC is also given against
the true probabilities.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import lightgbm
import numpy as np
import polars as pl
from reporting import print_table
from scipy import stats
from shop_data import builder_of, read_catalog

from floorwalker.build.lessons import Lessons
from floorwalker.build.progress import silently
from floorwalker.build.ranker import ABLATIONS, train_ranker
from floorwalker.data.evaluation import ALL
from floorwalker.evaluation import Trial
from floorwalker.evaluation.analyses import popularity_levels
from floorwalker.evaluation.quality import qualities
from floorwalker.evaluation.trial import Tested
from floorwalker.nam import ENCODERS, Nam, Ranker, Rows
from floorwalker.simulation import SimulatedShop

MODELS = {name: {"encoder": name} for name in ENCODERS} | ABLATIONS


def with_shuffled_iif(lessons: Lessons, seed: int) -> SimpleNamespace:
    """The masks and the gate get another product's count of users. The towers' features keep the true one."""
    users = np.random.default_rng(seed).permutation(lessons.snapshot.learned.popularity.users)

    def shuffled(rows: Rows) -> Rows:
        return replace(rows, history_users=users[rows.history], candidate_users=users[rows.candidates])

    lessons = lessons._replace(partitions=list(map(shuffled, lessons.partitions)), stopping=shuffled(lessons.stopping))
    ranker = train_ranker(lessons, Nam(seed=seed), silently)
    return SimpleNamespace(score=lambda *inputs: ranker.score(*inputs[:5], users, inputs[6]))


def lambdamart(lessons: Lessons, seed: int) -> SimpleNamespace:
    """LightGBM, told of positions and of how negatives were sampled, and stopped on the same searches as NAM."""

    def dataset(partitions: list[Rows]) -> lightgbm.Dataset:
        def flat(name: str) -> np.ndarray:
            return np.concatenate([getattr(rows, name)[rows.candidates >= 0] for rows in partitions])

        return lightgbm.Dataset(
            flat("features"),
            np.where(flat("bought"), 2, flat("clicked")),
            group=np.concatenate([(rows.candidates >= 0).sum(1) for rows in partitions]),
            init_score=np.log(flat("stands_for")),
            position=flat("positions").astype(np.int32) if partitions[0].shown.all() else None,
        )

    options = {"objective": "lambdarank", "eval_at": [10], "learning_rate": 0.05, "min_data_in_leaf": 100}
    options |= {"feature_fraction": 0.6, "seed": seed, "num_threads": 1, "verbose": -1}
    stop = lightgbm.early_stopping(50, verbose=False)
    model = lightgbm.train(options, dataset(lessons.partitions), 1000, [dataset([lessons.stopping])], callbacks=[stop])

    def score(*inputs: np.ndarray) -> SimpleNamespace:
        ranks = model.predict(inputs[4], num_threads=1) if len(inputs[4]) else np.zeros(0)
        return SimpleNamespace(rank=ranks, buy=None, click=None)

    return SimpleNamespace(score=score)


def over_seeds(values: list[float], layout: str = ".4f") -> str:
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values) if len(values) > 1 else 0
    return f"{np.mean(values):{layout}}" + f" ± {half:{layout}}" * (len(values) > 1)


def true_chances(truth: pl.DataFrame, tested: Tested) -> np.ndarray:
    """Of a purchase, for each tested impression. No two simulated searches are at the same time."""
    times = np.broadcast_to(tested.searches["time"].to_numpy()[:, None], tested.positions.shape)
    asked = pl.DataFrame({"time": times.ravel(), "position": tested.positions.ravel().astype(np.int64)})
    found = asked.join(truth.cast({"position": pl.Int64}), on=["time", "position"], how="left", maintain_order="left")
    return found["p_purchase"].fill_null(0).to_numpy().reshape(times.shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--searches", type=int, default=80_000, help="to simulate")
    args = parser.parse_args()
    if args.task.name == "simulated":
        simulated = SimulatedShop(seed=1, shoppers=args.searches // 7)
        log = simulated.log(args.searches)
        truth = log.impressions.join(log.searches.select("search_id", pl.col("time").dt.epoch("us")), on="search_id")
        builder = builder_of(simulated.catalog, log.events)
    else:
        builder, truth = builder_of(read_catalog(args.task), pl.read_parquet(args.task / "events.parquet")), None

    rankers: dict[str, Ranker | SimpleNamespace] = {}
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial.of(builder, Path(scratch))
        for seed in range(args.seeds):
            for name, options in MODELS.items():
                rankers[f"{name}/{seed}"] = train_ranker(trial.lessons, Nam(**options, seed=seed), silently)
            rankers[f"shuffled IIF/{seed}"] = with_shuffled_iif(trial.lessons, seed)
            rankers[f"LambdaMART/{seed}"] = lambdamart(trial.lessons, seed)
    tested = trial.test(rankers)

    found = list(qualities(tested, tested.gains == 2, rankers["nam/0"].examination, [ALL]))
    names = dict.fromkeys(name.split("/")[0] for name in tested.scores)
    runs = {name: [quality for quality in found if quality.ranker.split("/")[0] == name] for name in names}
    metrics = {"NDCG@10": "ndcg", "CTCVR AUC": "auc", "CTCVR GAUC": "gauc"}
    print(f"{found[0].searches:,} searches with a choice. NAM's NDCG@10 over shoppers: {runs['nam'][0].ndcg.text()}\n")
    print_table(
        [
            {"Model": name}
            | {label: over_seeds([getattr(q, m).value for q in runs[name]]) for label, m in metrics.items()}
            for name in names
        ]
    )
    if truth is not None:
        levels = popularity_levels(trial.past, tested.products)
        rows = []
        for against, actual in ("true chances", true_chances(truth, tested)), ("purchases", tested.gains == 2):
            for name in "nam", "aem":
                chances = [tested.chances[f"{name}/{seed}"] for seed in range(args.seeds)]
                pcocs = {level: [each[at].sum() / actual[at].sum() for each in chances] for level, at in levels.items()}
                rows.append(
                    {"PCOC": f"{name}, against {against}"} | {k: over_seeds(v, ".3f") for k, v in pcocs.items()}
                )
        print_table([*rows, {"": "purchases"} | {level: (tested.gains[at] == 2).sum() for level, at in levels.items()}])


if __name__ == "__main__":
    main()
