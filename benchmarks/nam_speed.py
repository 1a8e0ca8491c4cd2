"""Training throughput and scoring time of NAM against torch-rechub's DIN, at equal sizes and threads.

    pip install -r benchmarks/requirements-nam.txt
    python benchmarks/nam_speed.py [--threads 1]

The inputs are random, with every history full. Both models get the same item width, tower sizes and history
length. DIN has one tower, so it is compared with NAM on a log of clicks alone; NAM with both towers is shown
beside it. DIN is run with the same item attributes as NAM, and also with ids alone, which is its fastest form.
Where they cannot be equal, DIN has the lighter job: it takes no dense features, its batches are ready in memory,
and it trains at whichever batch size suits it best.
"""

import argparse
import io
import itertools
import statistics
import time
import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import onnxruntime
import torch
from torch_rechub.basic.features import SequenceFeature, SparseFeature
from torch_rechub.models.ranking import DIN

from floorwalker.nam import HISTORY_LENGTH, PAPER, QUERY_LENGTH, Items, Rows
from floorwalker.nam.batches import shuffled
from floorwalker.nam.export import export
from floorwalker.nam.network import Network
from floorwalker.nam.options import Options
from floorwalker.nam.survey import Survey
from floorwalker.nam.training import Trainer

PRODUCTS, SHOPPERS, WORDS = 10_000, 10_000, 1_000
SEARCHES, IMPRESSIONS, FEATURES, SCORED = 1024, 32, 30, 100
ATTRIBUTE_VALUES = 100
ITEMS = Items(*np.random.default_rng(0).integers(0, ATTRIBUTE_VALUES, (2, PRODUCTS), np.int32))
ATTRIBUTES = {"id": np.arange(PRODUCTS), "brand": ITEMS.brands, "category": ITEMS.categories}
DIN_BATCH_SIZES = 8, 32, 64  # searches
ROUNDS, SECONDS_PER_ROUND = 5, 0.25

Job = Callable[[], object]
Jobs = dict[tuple[str, int], Job]  # by task, and the searches that one call handles


def random_rows(searches: int, candidates: int, rng: np.random.Generator) -> Rows:
    past, page = (searches, HISTORY_LENGTH), (searches, candidates)
    luck = rng.random(page)
    return Rows(
        words=rng.integers(1, WORDS, (searches, QUERY_LENGTH), np.int32),
        shoppers=rng.integers(0, SHOPPERS, searches, np.int32),
        history=rng.integers(0, PRODUCTS, past, np.int32),
        history_users=rng.integers(0, 100, past).astype(np.float32),
        candidates=rng.integers(0, PRODUCTS, page, np.int32),
        candidate_users=rng.integers(0, 100, page).astype(np.float32),
        features=rng.random((*page, FEATURES), np.float32),
        clicked=luck < 0.1,
        bought=luck < 0.02,
        positions=np.tile(np.arange(1, candidates + 1, dtype=np.int16), (searches, 1)),
        shown=np.ones(searches, bool),
    )


def nam_jobs(options: Options, log: Rows, search: Rows) -> Jobs:
    survey = Survey.of([log])
    trainer = Trainer(Network(options, survey, ITEMS, SHOPPERS), options.learning_rate)
    batches = shuffled([log], options.batch_size, np.random.default_rng(0))
    ranker = export(Network(options, survey, ITEMS, SHOPPERS), survey)
    request = search.words[0], 0, search.history[0], search.candidates[0], search.features[0]
    users = np.resize(log.candidate_users, PRODUCTS)
    return {
        ("train", options.batch_size): lambda: trainer.step(next(batches)),
        ("onnx", 1): lambda: ranker.score(*request, users).rank,
    }


def din_model(options: Options, attributes: list[str]) -> DIN:
    width = options.width // len(attributes)
    sizes = {name: int(ATTRIBUTES[name].max()) + 1 for name in attributes}
    return DIN(
        features=[SparseFeature("user", SHOPPERS, width), SparseFeature("query", WORDS, width)],
        history_features=[
            SequenceFeature(f"past_{name}", size, width, pooling="concat", shared_with=name)
            for name, size in sizes.items()
        ],
        target_features=[SparseFeature(name, size, width) for name, size in sizes.items()],
        mlp_params={"dims": list(options.towers)},
        attention_mlp_params={},
    )


def din_inputs(rows: Rows, attributes: list[str]) -> dict[str, torch.Tensor]:
    """One row per impression, as DIN takes them."""
    search = np.arange(len(rows)).repeat(rows.candidates.shape[1])
    columns = {"user": rows.shoppers[search], "query": rows.words[search, 0]}
    for name in attributes:
        columns[name] = ATTRIBUTES[name][rows.candidates.ravel()]
        columns[f"past_{name}"] = ATTRIBUTES[name][rows.history[search]]
    return {name: torch.tensor(column).long() for name, column in columns.items()}


def din_training(model: DIN, attributes: list[str], log: Rows, batch_size: int) -> Job:
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    parts = (log.take(slice(start, start + batch_size)) for start in range(0, len(log), batch_size))
    batches = itertools.cycle([(din_inputs(rows, attributes), rows.clicked.ravel()) for rows in parts])

    def step() -> None:
        inputs, clicked = next(batches)
        torch.nn.functional.binary_cross_entropy(model(inputs), torch.tensor(clicked).float()).backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def din_jobs(options: Options, attributes: list[str], log: Rows, search: Rows) -> Jobs:
    model, request, graph = din_model(options, attributes).eval(), din_inputs(search, attributes), io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(model, (request, {}), graph, input_names=list(request), dynamo=False)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.getvalue(), settings)
    feed = {name: column.numpy() for name, column in request.items()}
    return {
        ("torch", 1): torch.inference_mode()(lambda: model(request)),
        ("onnx", 1): lambda: session.run(None, feed),
    } | {
        ("train", size): din_training(din_model(options, attributes), attributes, log, size) for size in DIN_BATCH_SIZES
    }


def seconds_per_search(models: dict[str, Jobs], threads: int) -> dict[str, dict[str, float]]:
    """By model and task. The jobs take turns, so that a machine whose speed drifts treats them alike."""
    times = {(model, *key): [] for model, jobs in models.items() for key in jobs}
    for _, (model, task, searches) in itertools.product(range(ROUNDS), times):
        torch.set_num_threads(threads if task == "train" else 1)
        job = models[model][task, searches]
        job()
        deadline = time.perf_counter() + SECONDS_PER_ROUND
        while (start := time.perf_counter()) < deadline:
            job()
            times[model, task, searches].append((time.perf_counter() - start) / searches)
    best = {model: {} for model in models}
    for (model, task, _), seconds in times.items():
        best[model][task] = min(statistics.median(seconds), best[model].get(task, np.inf))
    return best


def table_rows(size: str, seconds: dict[str, dict[str, float]]) -> list[str]:
    """In brackets, how many times faster NAM with one tower is."""
    ours, rows = seconds["NAM, one tower"], []
    for model, times in seconds.items():
        cells = []
        for task, our_task in ("train", "train"), ("torch", "onnx"), ("onnx", "onnx"):
            if task not in times:
                cells.append("")
                continue
            figure = f"{IMPRESSIONS / times[task]:,.0f}" if task == "train" else f"{1000 * times[task]:.3f}"
            cells.append(f"{figure} ({times[task] / ours[our_task]:.1f}x)" if "DIN" in model else figure)
        rows.append(f"| {size} | {model} | {' | '.join(cells)} |")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--threads", type=int, default=1, help="for training; scoring always uses one")
    threads = parser.parse_args().threads
    rng = np.random.default_rng(0)
    log, search = random_rows(SEARCHES, IMPRESSIONS, rng), random_rows(1, SCORED, rng)
    clicks = replace(log, bought=np.zeros_like(log.bought))
    print(f"| Size | Model | Training, impressions/s | Scoring {SCORED} in PyTorch, ms | In ONNX Runtime, ms |")
    print("|---|---|---|---|---|")
    for size, options in ("default", Options()), ("paper", Options(**PAPER)):
        models = {
            "NAM, one tower": nam_jobs(options, clicks, search),
            "NAM, two towers": nam_jobs(options, log, search),
            "DIN": din_jobs(options, list(ATTRIBUTES), log, search),
            "DIN, ids alone": din_jobs(options, ["id"], log, search),
        }
        print(*table_rows(size, seconds_per_search(models, threads)), sep="\n", flush=True)


if __name__ == "__main__":
    main()
