"""What an evaluation finds, and the tables in which the terminal and the report show it."""

import math
from datetime import datetime
from typing import NamedTuple

import msgspec

ALL = "all searches"
FREQUENT = 20  # earlier searches for a query


class Figure(msgspec.Struct):
    """A value with its 95% interval. All are NaN where the log cannot tell."""

    value: float
    low: float
    high: float

    def text(self, layout: str = ".3f") -> str:
        half = f"{(self.high - self.low) / 2:{layout.lstrip('+')}}"
        return "" if math.isnan(self.value) else f"{self.value:{layout}}±{half.removeprefix('0')}"


class Quality(msgspec.Struct):
    ranker: str
    segment: str
    searches: int  # in which something was chosen
    ndcg: Figure
    lift: Figure  # in NDCG over the untrained ranking, on the same searches
    err: Figure
    mrr: Figure
    auc: Figure
    gauc: Figure


class Calibration(msgspec.Struct):
    ranker: str
    level: str  # of popularity
    conversions: int
    pcoc: Figure  # predicted over actual conversions


class HitRate(msgspec.Struct):
    measure: str
    rate: Figure


class Familiarity(msgspec.Struct):
    """Conversion rates of the products that the shopper had met before, and of the others."""

    level: str
    met: Figure
    others: Figure


class Evaluation(msgspec.Struct, kw_only=True):
    cut: datetime  # the models learned from earlier events, and were tested on later searches
    searches: int
    has_impressions: bool
    conversion: str  # "purchase" or, in a log with none, "click"
    quality: list[Quality]
    calibration: list[Calibration]
    hit_rates: list[HitRate]
    familiarity: list[Familiarity]
    report: str | None = None  # the HTML file


class Section(NamedTuple):
    key: str
    title: str
    note: str
    header: list[str]
    rows: list[list[str]]


def summary(found: Evaluation) -> str:
    tested = (
        f"Trained on events before {found.cut:%Y-%m-%d %H:%M} UTC, and tested on {found.searches:,} later searches."
    )
    method = (
        "Each ranker reordered the pages that were shown, with a correction for position bias."
        if found.has_impressions
        else "The log has no impressions, so each ranker ordered what retrieval finds."
    )
    return f"{tested} {method} Each ± is half of a 95% bootstrap interval over shoppers."


def sections(found: Evaluation) -> list[Section]:
    return [_overall(found), _segments(found), _calibration(found), _hit_rates(found), _familiarity(found)]


_METRICS = ["Ranker", "NDCG@10", "Lift", "ERR@10", "MRR", "AUC", "GAUC"]


def _overall(found: Evaluation) -> Section:
    note = f"Lift is in NDCG@10 over the untrained ranking. AUC and GAUC are for a {found.conversion}."
    return Section("quality", "Ranking", note, _METRICS, [_metrics(q) for q in found.quality if q.segment == ALL])


def _segments(found: Evaluation) -> Section:
    rows = [[q.segment, f"{q.searches:,}", *_metrics(q)] for q in found.quality if q.segment != ALL]
    note = f"A query is rare below {FREQUENT} earlier searches. A new shopper had done nothing before the search."
    return Section("segments", "By query and shopper", note, ["Segment", "Searches", *_METRICS], rows)


def _metrics(q: Quality) -> list[str]:
    lift = "" if q.ranker == "untrained" else q.lift.text("+.3f")
    return [q.ranker, q.ndcg.text(), lift, *(figure.text() for figure in (q.err, q.mrr, q.auc, q.gauc))]


def _calibration(found: Evaluation) -> Section:
    rows = [[c.level, f"{c.conversions:,}", c.ranker, c.pcoc.text(".2f")] for c in found.calibration]
    note = (
        "PCOC is predicted over actual conversions: 1 is right. Products are ranked by their earlier exposure."
        if rows
        else "Scores are probabilities only where a log has impressions."
    )
    return Section("calibration", "Calibration", note, ["Products", "Conversions", "Ranker", "PCOC"], rows)


def _hit_rates(found: Evaluation) -> Section:
    note = "How often a chosen product is among the 30 nearest to the shopper's last one."
    rows = [[h.measure, h.rate.text(".1%")] for h in found.hit_rates]
    return Section("hit_rates", "Similarity measures", note, ["Measure", "HitRate@30"], rows)


def _familiarity(found: Evaluation) -> Section:
    note = f"The share of {'impressions' if found.has_impressions else 'candidates'} with a {found.conversion}."
    rows = [
        [
            f.level,
            f.met.text(".2%"),
            f.others.text(".2%"),
            f"{f.met.value / f.others.value:.1f}" if f.others.value > 0 <= f.met.value else "",
        ]
        for f in found.familiarity
    ]
    return Section("familiarity", "Products met before", note, ["Products", "Met before", "Others", "Ratio"], rows)
