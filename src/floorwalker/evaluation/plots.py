"""An evaluation's plots, as SVG."""

import io
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from matplotlib import figure, rc_context, ticker

from floorwalker.data.evaluation import ALL, Evaluation, Figure

Point = tuple[str, str, Figure]  # a row, a series, and a value with its interval
STYLE = {"font.size": 10, "axes.spines.top": False, "axes.spines.right": False, "svg.hashsalt": "floorwalker"}


def plots(found: Evaluation) -> dict[str, str]:
    """By the key of the section that each belongs to."""
    quality, familiarity = found.quality, found.familiarity
    lifts = [(q.segment, q.ranker, q.lift) for q in quality if q.ranker != "untrained"]
    rates = [(f.level, name, rate) for f in familiarity for name, rate in (("met before", f.met), ("others", f.others))]
    return {
        "quality": _dots(((q.ranker, "", q.ndcg) for q in quality if q.segment == ALL), "NDCG@10"),
        "segments": _dots(lifts, "NDCG@10 over the untrained ranking", line=0),
        "calibration": _dots(((c.level, c.ranker, c.pcoc) for c in found.calibration), "PCOC", line=1),
        "hit_rates": _dots(((h.measure, "", h.rate) for h in found.hit_rates), "HitRate@30", in_percent=True),
        "familiarity": _dots(rates, "conversion rate", line=0, in_percent=True),
    }


def _dots(points: Iterable[Point], label: str, line: float | None = None, in_percent: bool = False) -> str:
    """A dot and a whisker for each point, or nothing if there are none."""
    rows: dict[str, int] = {}
    series = defaultdict(list)
    for row, name, value in points:
        if not np.isnan(value.value):
            series[name].append((rows.setdefault(row, len(rows)), value.value, value.low, value.high))
    if not rows:
        return ""
    with rc_context(STYLE):  # type: ignore[arg-type]
        plot = figure.Figure((7.5, 0.8 + len(rows) * (0.2 + 0.1 * len(series))), layout="constrained")
        axes = plot.subplots(subplot_kw={"xlabel": label, "ylim": (len(rows) - 0.5, -0.5)})
        for number, (name, values) in enumerate(series.items()):
            places, middles, lows, highs = np.transpose(values)
            places += 0.7 * (number + 0.5) / len(series) - 0.35
            axes.hlines(places, lows, highs, f"C{number}")
            axes.plot(middles, places, "o", color=f"C{number}", markersize=5, label=name)
        axes.set_yticks(range(len(rows)), list(rows))
        axes.grid(axis="x", alpha=0.3)
        if line is not None:
            axes.axvline(line, color="0.3", linewidth=0.8)
        if in_percent:
            axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
        if any(series):
            plot.legend(loc="outside right upper", frameon=False)
        plot.savefig(svg := io.StringIO(), format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return svg.getvalue()[svg.getvalue().index("<svg") :]
