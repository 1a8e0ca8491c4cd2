"""How the benchmarks print their figures."""

from collections.abc import Sequence

from floorwalker.metrics import bootstrap_interval


def print_table(rows: list[dict]) -> None:
    """In Markdown, under the keys of the first row."""
    for cells in rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows):
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)


def with_interval(values: Sequence[float]) -> str:
    """The mean, and half the width of its 95% bootstrap interval."""
    mean, low, high = bootstrap_interval(values)
    return f"{mean:.4f} ± {(high - low) / 2:.4f}"
