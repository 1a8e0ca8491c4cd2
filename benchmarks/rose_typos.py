"""Real typos: RobustCache against rensa + RapidFuzz, on the cached queries alone and padded to a million.

python benchmarks/rose_typos.py DATA [--padded 1000000]
"""

import argparse
import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from rapidfuzz import process
from rapidfuzz.distance import OSA
from rensa import RMinHash, RMinHashLSH
from reporting import print_table
from rose_workloads import Rewrite, accuracy, call_times, in_microseconds, padded, real_probes, rewriter

from floorwalker import RobustCache

SEED = 42
REPEAT_SECONDS = 5
DIGITS = re.compile(r"\d")


def paper_tokens(query: str) -> list[str]:
    return [query[i : i + n] for n in (1, 2, 3) for i in range(len(query) - n + 1)] + query.split()


def trigrams(query: str) -> list[str]:
    text = f" {query} "
    return [text[i : i + 3] for i in range(len(query))]


def nearest(query: str, candidates: list[str]) -> str | None:
    """The nearest candidate within three edits that has the same digits."""
    digits = DIGITS.findall(query)
    near = process.extract(query, candidates, scorer=OSA.distance, score_cutoff=3)
    return next((text for text, _, _ in near if DIGITS.findall(text) == digits), None)


def with_rensa(queries: list[str], tokens: Callable[[str], list[str]], bands: int, rows: int) -> Rewrite:
    """Built through rensa's batch interface, its fastest."""
    n_hashes = bands * rows
    tables = RMinHashLSH(0.5, n_hashes, bands)
    for start in range(0, len(queries), 1000):
        token_sets = list(map(tokens, queries[start : start + 1000]))
        tables.insert_matrix(RMinHash.digest_matrix_from_token_sets(token_sets, n_hashes, SEED), start)

    def rewrite(query: str) -> str | None:
        sketch = RMinHash(n_hashes, SEED)
        sketch.update(tokens(query))
        return nearest(query, [queries[number] for number in tables.query(sketch)])

    return rewrite


BUILDERS: dict[str, Callable[[list[str]], Rewrite]] = {
    "RobustCache": lambda queries: rewriter(RobustCache.build(queries)),
    "rensa + RapidFuzz, the paper's tokens, 36 x 3": partial(with_rensa, tokens=paper_tokens, bands=36, rows=3),
    "rensa + RapidFuzz, 3-grams, 36 x 3": partial(with_rensa, tokens=trigrams, bands=36, rows=3),
    "rensa + RapidFuzz, 3-grams, 32 x 2": partial(with_rensa, tokens=trigrams, bands=32, rows=2),
}


def timed(build: Callable[[list[str]], Rewrite], queries: list[str], probes: list[str]) -> tuple[Rewrite, float, list]:
    """An index, the median seconds to build it, and those of each lookup. Quick builds are repeated.

    Each index is timed on its first pass over the probes, before they are in the processor's cache.
    """
    build(queries[:100])("warm up")
    builds, lookups, deadline = [], [], time.perf_counter() + REPEAT_SECONDS
    while not builds or time.perf_counter() < deadline:
        rewrite = None  # frees the last index outside the timing
        start = time.perf_counter()
        rewrite = build(queries)
        builds.append(time.perf_counter() - start)
        lookups += call_times(rewrite, probes)
    return rewrite, median(builds), lookups


def compare(queries: list[str], misspelt: list[tuple[str, str]], uncached: list[str]) -> None:
    rows, ours = [], None
    for name, build in BUILDERS.items():
        rewrite, built, lookups = timed(build, queries, [typo for typo, _ in misspelt] + uncached)
        ours = ours or (median(lookups), built)
        rows.append(
            {f"{len(queries):,} queries": name}
            | accuracy(rewrite, misspelt, uncached)
            | in_microseconds(lookups)
            | {
                "built per second": f"{len(queries) / built:,.0f}",
                "lookup time, relative": f"{median(lookups) / ours[0]:.1f}",
                "build time, relative": f"{built / ours[1]:.1f}",
            }
        )
        del rewrite
    print_table(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--padded", type=int, default=1_000_000)
    args = parser.parse_args()
    for size in sorted({0, args.padded}):
        compare(list(padded(args.data, size)), *real_probes(args.data))
