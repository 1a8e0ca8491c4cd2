"""Lookup time, accuracy and memory as the cache grows. Each size runs in a process of its own.

python benchmarks/rose_scale.py DATA [--sizes 10000 100000 ...]
"""

import argparse
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, islice
from pathlib import Path

from reporting import print_table
from rose_workloads import accuracy, latency, padded, real_probes, rewriter

from floorwalker import RobustCache

BUDGET = 11 * 10**9


def measure(data: Path, size: int) -> dict[str, object]:
    misspelt, uncached = real_probes(data)
    RobustCache.build(["warm"]).lookup_many(["up"])
    source, making = padded(data, size), 0.0

    def timed_batches() -> Iterator[list[str]]:
        """The stream of queries. The time to make them up is not the cache's."""
        nonlocal making
        while True:
            start = time.perf_counter()
            batch = list(islice(source, 100_000))
            making += time.perf_counter() - start
            if not batch:
                return
            yield batch

    start = time.perf_counter()
    cache = RobustCache.build(chain.from_iterable(timed_batches()), budget=BUDGET)
    built = time.perf_counter() - start - making
    probes = [typo for typo, _ in misspelt] + uncached
    # A pass over other queries first: the probes themselves must not be in the processor's cache.
    latency(cache.lookup, [probe[::-1] for probe in probes])
    timing = latency(cache.lookup, probes)
    start = time.perf_counter()
    cache.lookup_many(probes * 20)
    rate = 20 * len(probes) / (time.perf_counter() - start)
    return (
        {"queries": f"{len(cache):,}"}
        | accuracy(rewriter(cache), misspelt, uncached)
        | timing
        | {
            "batch lookups per second": f"{rate:,.0f}",
            "build s": f"{built:.2f}",
            "cache MB": f"{cache.nbytes / 1e6:,.0f}",
            "process peak MB": f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6:,.0f}",
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10**4, 10**5, 10**6, 10**7, 6 * 10**7])
    args = parser.parse_args()
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        print_table(list(pool.map(measure, [args.data] * len(args.sizes), args.sizes)))
