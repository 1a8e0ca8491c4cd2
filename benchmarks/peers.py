"""Floorwalker beside Meilisearch and OpenSearch, each in turn under the same load. Run it on an idle machine.

    micromamba create -p PEERS -c conda-forge meilisearch opensearch
    python benchmarks/peers.py DATA PEERS

It needs `wrk`. DATA has the `homedepot` and `groceries` tasks. The third shop is simulated.
"""

import argparse
import json
import random
import subprocess
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

import numpy as np
import peer_cases
from peer_engines import ENGINES, Engine
from peer_plot import plot
from reporting import print_table

from floorwalker.metrics import ndcg

CONNECTIONS = 8
MOST_A_SECOND = 6000  # so many distinct queries are made
PROBES = 1500
WARM_UP, ROUNDS = 3, 7  # turns


def load(engine: Engine, asked: list[tuple[str, str | None]], seconds: int) -> dict[str, float]:
    (engine.folder / "requests").write_text("".join(json.dumps(engine.body(*one)) + "\n" for one in asked))
    headers = [
        part for name in ("Authorization", "Content-Type") for part in ("-H", f"{name}: {engine.client.headers[name]}")
    ]
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout", "30s", *headers]
    command += ["-s", Path(__file__).with_name("peer_load.lua"), f"{engine.client.base_url}{engine.route}"]
    found = json.loads(
        subprocess.check_output([*command, "--", engine.folder / "requests"], text=True).splitlines()[-1]
    )
    assert not found["failed"], found
    assert found["requests"] < len(asked), "The queries ran out, so some were repeated"
    return {
        "a second": round(found["requests"] / found["seconds"]),
        "p50": round(found["p50"], 1),
        "p99": round(found["p99"], 1),
    }


def quality(engine: Engine) -> float:
    probes = random.Random(0).sample(engine.case.probes, min(PROBES, len(engine.case.probes)))

    def score(probe: dict, body: dict) -> float:
        gains = [probe["relevant"].get(id_, 0) for id_ in engine.ids(engine.post(engine.route, json=body))[:10]]
        return ndcg(gains, 10, list(probe["relevant"].values()))

    scores = [[score(probe, body) for body in engine.ways(probe["query"], probe.get("user"))] for probe in probes]
    return float(np.mean(scores, axis=0).max())


def measure(engines: list[Engine], seconds: int, indexings: int) -> list[dict]:
    """A machine's speed drifts, so the engines take short turns."""
    case, count = engines[0].case, MOST_A_SECOND * seconds
    first_time, repeating = case.first_time((ROUNDS + WARM_UP) * count * 11 // 10), case.repeating(3 * count)
    turns = [first_time[n :: ROUNDS + WARM_UP] for n in range(ROUNDS + WARM_UP)]
    indexing = np.median([[engine.index_afresh() for engine in engines] for _ in range(indexings)], axis=0)
    rows, pauses = [], [ExitStack() for _ in engines]
    with ExitStack() as all_running:
        for engine, indexed, pause in zip(engines, indexing.tolist(), pauses, strict=True):
            engine.learn()
            starting = all_running.enter_context(engine.running(engine.route, engine.body(*first_time[0])))
            score = quality(engine)
            rows.append({"index s": round(indexed, 1), "start s": round(starting, 2), "NDCG@10": round(score, 3)})
            for turn in turns[:WARM_UP]:  # a JVM needs all of this
                load(engine, repeating, seconds)
                load(engine, turn, seconds)
            all_running.enter_context(pause).enter_context(engine.paused())

        timed = [defaultdict(list) for _ in engines]
        for traffic, asked in [*(("new", turn) for turn in turns[WARM_UP:]), *[("repeating", repeating)] * ROUNDS]:
            for engine, pause, figures in zip(engines, pauses, timed, strict=True):
                pause.close()
                for name, figure in load(engine, asked, seconds).items():
                    figures[f"{traffic}, {name}"].append(figure)
                figures["MB"].append(round(engine.megabytes()))
                pause.enter_context(engine.paused())
    return [
        {"Shop": case.name, "Engine": engine.name}
        | {name: _summed_up(name, each) for name, each in figures.items()}
        | row
        for engine, figures, row in zip(engines, timed, rows, strict=True)
    ]


def _summed_up(name: str, rounds: list[float]) -> float:
    """Throughput is a mean, so that it counts the rounds in which an engine tidies its store."""
    return round(mean(rounds)) if name.endswith("a second") else round(median(rounds), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--shops", nargs="+", default=["homedepot", "groceries", "simulated"])
    parser.add_argument("--engines", nargs="+", default=list(ENGINES), choices=ENGINES)
    parser.add_argument("--trained", type=Path, help="a folder of built shops by those names, to save training them")
    parser.add_argument("--plot", type=Path, help="where to save a picture")
    parser.add_argument("--seconds", type=int, default=3, help="of each turn")
    args, rows = parser.parse_args(), []
    cases = {
        "homedepot": lambda: peer_cases.task(args.data / "homedepot"),
        "groceries": lambda: peer_cases.task(args.data / "groceries", peer_cases.FACETS),
        "simulated": lambda: peer_cases.simulated(1_000_000),
    }
    for shop in args.shops:
        case = cases[shop]()
        case.trained = args.trained / shop if args.trained and (args.trained / shop).exists() else None
        with tempfile.TemporaryDirectory() as scratch:
            engines = [
                ENGINES[name](case, Path(scratch) / name, args.peers.absolute() / "bin") for name in args.engines
            ]
            rows += measure(engines, args.seconds, 1 if shop == "simulated" else 3)
        print(*rows[-len(engines) :], sep="\n", flush=True)
    print_table(rows)
    if args.plot:
        plot(rows, args.plot)


if __name__ == "__main__":
    main()
