"""Metrics as rows of text, for the terminal and the HTML report. The first row is the header."""

from collections.abc import Mapping

from floorwalker.evaluation.episodes import CAUSES
from floorwalker.evaluation.metrics import EARLY_TURN, PROPORTIONS, Difference, Estimate, MetricSet, Summary

type Rows = list[list[str]]
TITLES = {"score": "Score", "hit": "Found", "mrr": "MRR", "turns": "Turns", "by_turn_3": f"By turn {EARLY_TURN}"}
INTERVAL_NOTE = "With 95% confidence intervals. A miss counts as turn 11."


def format_value(metric: str, value: float, sign: str = "") -> str:
    """Return `value` with the precision of `metric`. `sign` is that of a format specification."""
    value = round(value, 9) + 0.0  # avoids "-0"
    return format(value, sign + (".1%" if metric in PROPORTIONS else ".2f" if metric == "turns" else ".3f"))


def format_estimate(metric: str, estimate: Estimate) -> str:
    """Return the value of `estimate` for `metric`, and its interval on a second line."""
    sign = "+" if isinstance(estimate, Difference) else ""
    value, low, high = (format_value(metric, number, sign) for number in (estimate.value, estimate.low, estimate.high))
    return f"{value}\n{low} to {high}"


def build_metric_rows(groups: Mapping[str, MetricSet], heading: str) -> Rows:
    """Return a row for each of `groups`, whose names form the column `heading`."""
    rows = [
        [name, f"{group.episode_count:,}", *(format_estimate(metric, group.metrics[metric]) for metric in TITLES)]
        for name, group in groups.items()
    ]
    return [[heading, "Cases", *TITLES.values()], *rows]


def build_scenario_rows(summary: Summary) -> Rows:
    """Return a row for each scenario of `summary`, and one for all if there are several."""
    overall = {"all": summary.overall} if len(summary.scenarios) > 1 else {}
    return build_metric_rows(summary.scenarios | overall, "Scenario")


def build_cause_rows(summary: Summary) -> Rows:
    """Return a row for each cause of a miss that occurs in `summary`."""
    rows = [
        [cause, f"{summary.misses.get(cause, 0):,}", f"{summary.late.get(cause, 0):,}"]
        for cause in CAUSES
        if cause in summary.misses | summary.late
    ]
    return [["Cause", "Never found", f"Not by turn {EARLY_TURN}"], *rows]


def build_difference_rows(differences: Mapping[str, Difference]) -> Rows:
    """Return a row for each metric in `differences`."""
    rows = [
        [TITLES[metric], *format_estimate(metric, difference).split("\n"), f"{difference.p:.3f}"]
        for metric, difference in differences.items()
    ]
    return [["Metric", "Change", "95% interval", "p"], *rows]
