"""Traffic and experiments in a terminal."""

from collections.abc import Iterable, Sequence

import msgspec

from floorwalker.cli.display import say, show_table
from floorwalker.data.clock import wall_clock
from floorwalker.data.experiments import LABELS, Arm, Estimate, Experiment, ExperimentReport, Listing
from floorwalker.data.traffic import Figures, Traffic

BARS = " ▁▂▃▄▅▆▇█"
FIGURES = "searches", "clicked", "bought", "revenue"


def show_traffic(traffic: Traffic) -> None:
    totals = traffic.totals
    say(f"{traffic.since} to {traffic.until}, {traffic.timezone}", "bold")
    if not totals.searches:
        say(f"There were no searches in these days. Revenue: {traffic.shop_revenue:,.2f}.")
        return
    most = max(period.searches for period in traffic.series)
    bars = "".join(BARS[-(-period.searches * (len(BARS) - 1) // most)] for period in traffic.series)
    say(f"Searches: {totals.searches:,}. Shoppers: {totals.shoppers:,}. By {traffic.step}: {bars}")
    rates = {"Clicked": totals.click_rate, "Bought": totals.conversion, "Found nothing": totals.no_results_rate}
    say(" ".join(f"{name}: {rate:.1%}." for name, rate in rates.items() if rate is not None))
    unpriced = f" Purchases with no price: {traffic.unpriced:,}." if traffic.unpriced else ""
    say(f"Revenue: {totals.revenue:,.2f} from search, and {traffic.shop_revenue:,.2f} in all.{unpriced}")
    if latency := traffic.latency:
        say(f"Latency: median {latency.p50_ms:.1f} ms, p95 {latency.p95_ms:.1f} ms, p99 {latency.p99_ms:.1f} ms.")
    _table(["Top queries"], FIGURES, ([row.query, *_figures(row)] for row in traffic.top_queries))
    for title, rows in ("No results", traffic.no_results), ("No clicks", traffic.no_clicks):
        _table(
            [title], ["searches", "shoppers"], ([row.query, f"{row.searches:,}", f"{row.shoppers:,}"] for row in rows)
        )
    _table(
        ["Rewrites", "to"],
        FIGURES,
        (
            [row.query, row.rewritten + ("" if row.active else " (no longer)"), *_figures(row)]
            for row in traffic.rewrites
        ),
    )


def show_experiment(experiment: Experiment) -> None:
    state = experiment.state(wall_clock())
    say(
        f"{experiment.name}: {state}, {experiment.started:%Y-%m-%d %H:%M} to {experiment.ends:%Y-%m-%d %H:%M} UTC",
        "bold",
    )
    say(f"Control, {1 - experiment.share:.0%} of shoppers: {_changes(experiment.control)}")
    say(f"Treatment, {experiment.share:.0%} of shoppers: {_changes(experiment.treatment)}")


def show_listing(listing: Listing) -> None:
    for experiment in listing.experiments:
        show_experiment(experiment)
    if not listing.experiments:
        say("No experiment has been started.")


def show_report(report: ExperimentReport) -> None:
    show_experiment(report.experiment)
    rows = [["shoppers", f"{report.control.shoppers:,}", f"{report.treatment.shoppers:,}", "", ""]]
    for metric in report.metrics:
        form = ",.2f" if metric.metric == "revenue" else ".2%"
        means = _number(metric.control, form), _number(metric.treatment, form)
        changes = _number(metric.difference.value, f"+{form}"), _number(metric.lift.value, "+.1%")
        rows.append([LABELS[metric.metric], *means, *changes])
        if metric.difference.low is not None:
            rows.append(["", "", "", _bounds(metric.difference, f"+{form}"), _bounds(metric.lift, "+.1%")])
    _table([""], ["control", "treatment", "difference", "lift"], rows)
    say("")
    say(report.summary, "bold")
    if report.balance.ok and report.balance.share is not None:
        say(
            f"The split is as planned. Shoppers who met both arms, and count in their first: {report.crossed:,}.", "dim"
        )


def _table(texts: Sequence[str], numbers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    if rows := list(rows):
        say("")
        show_table([*texts, *numbers], rows, len(numbers))


def _figures(row: Figures) -> list[str]:
    return [f"{row.searches:,}", _number(row.click_rate, ".1%"), _number(row.conversion, ".1%"), f"{row.revenue:,.2f}"]


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _bounds(estimate: Estimate, form: str) -> str:
    return "" if estimate.low is None else f"{estimate.low:{form}} to {estimate.high:{form}}"


def _changes(arm: Arm) -> str:
    usual = msgspec.structs.asdict(Arm())
    changed = {name: value for name, value in msgspec.structs.asdict(arm).items() if value != usual[name]}
    return ", ".join(f"{name}={value or 'false'}" for name, value in changed.items()) or "the shop as it is"
