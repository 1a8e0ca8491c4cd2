"""An experiment's verdict in words."""

from floorwalker.data.experiments import LABELS, ExperimentReport


def summary_of(report: ExperimentReport) -> str:
    experiment, shoppers = report.experiment, report.control.shoppers + report.treatment.shoppers
    if report.verdict == "wrong build":
        return (
            f"Do not trust these figures. In an arm that names a build, {report.wrong_build:.0%} of pages came from "
            "the served one instead, as its own could not be used. The server's log says why."
        )
    if not report.balance.ok:
        return (
            f"Do not trust these figures. The treatment has {report.balance.share:.1%} of shoppers and should have "
            f"{experiment.share:.1%}, which chance cannot explain. Look for a cache in front of the server, or for "
            "requests that fail in one arm."
        )
    if report.verdict in ("better", "worse", "mixed"):
        findings = [f"{side} on {names}" for side in ("better", "worse") if (names := _named(report, side))]
        unclear = _named(report, "too early", "no clear difference")
        rest = "There is no clear difference in" if report.state == "complete" else "It is too early to tell for"
        return f"The treatment is {', but '.join(findings)}." + (f" {rest} {unclear}." if unclear else "")
    opening = {
        "running": f"Too early to tell. It ends on {experiment.ends:%Y-%m-%d at %H:%M} UTC.",
        "stopped": "It was stopped too early to tell.",
        "complete": "There is no clear difference.",
    }[report.state]
    if not shoppers:
        return f"{opening} No shopper has taken part: only requests to the server that name a user or a visitor do."
    conversion = next(comparison.lift for comparison in report.metrics if comparison.metric == "conversion")
    if conversion.low is None:
        return f"{opening} Too few shoppers have bought to put bounds on conversion."
    return f"{opening} The change in conversion lies between {conversion.low:+.1%} and {conversion.high:+.1%}."


def _named(report: ExperimentReport, *verdicts: str) -> str:
    names = [LABELS[comparison.metric] for comparison in report.metrics if comparison.verdict in verdicts]
    return " and ".join(", ".join(names).rsplit(", ", 1))
