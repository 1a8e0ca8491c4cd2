"""The figures of `peers.py` as a picture."""

from pathlib import Path

from matplotlib.figure import Figure

COLOURS = {"Floorwalker": "#2f6fde", "Meilisearch": "#d9822b", "OpenSearch": "#7a8794"}
PANELS = {
    "new, a second": "First-time queries a second\n(more is better)",
    "new, p99": "Their p99, ms\n(less is better)",
    "index s": "Indexing, s\n(less is better)",
    "MB": "Memory, MB\n(less is better)",
    "NDCG@10": "NDCG@10\n(more is better)",
}


def plot(rows: list[dict], path: Path) -> None:
    shops = list(dict.fromkeys(row["Shop"] for row in rows))
    figure = Figure((13, 1.5 * len(shops) + 0.7), layout="constrained")
    for shop, panels in zip(shops, figure.subplots(len(shops), len(PANELS), sharey=True, squeeze=False), strict=True):
        engines = [row for row in reversed(rows) if row["Shop"] == shop]
        names = [row["Engine"].split()[0] for row in engines]
        panels[0].set_ylabel(shop.replace(", ", ",\n"), fontweight="bold")
        for axes, (column, title) in zip(panels, PANELS.items(), strict=True):
            bars = axes.barh(names, [row[column] for row in engines], color=[COLOURS[name] for name in names])
            axes.bar_label(bars, [f"{row[column]:,}" for row in engines], padding=3)
            axes.set(xticks=[], title=title if shop == shops[0] else "")
            axes.margins(x=0.3)
            axes.tick_params(length=0)
            axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=90)
