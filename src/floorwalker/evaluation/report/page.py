"""The layout of the report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from floorwalker.catalog import Product
from floorwalker.evaluation import tables
from floorwalker.evaluation.episodes import Episode
from floorwalker.evaluation.metrics import Summary
from floorwalker.evaluation.report import charts
from floorwalker.evaluation.report.markup import Child, make_description_list, make_tag
from floorwalker.evaluation.report.replays import render_replays

_CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_INTRODUCTION = (
    "Each simulated shopper wants one product, the target. A conversation ends when the target is shown, or after ten "
    "turns. The range under each value is its 95% confidence interval."
)
_EXPLANATIONS = {
    "score": "From 0 to 1, and higher is better: 0.5 × found + 0.3 × MRR + 0.02 × (11 − turns).",
    "hit": "The share of shoppers who were shown their target within ten turns.",
    "mrr": "Mean reciprocal rank: 1 if the target was first on its list, ½ if second, and 0 if never shown.",
    "turns": "The mean turn on which the target was shown. Lower is better, and a miss counts as 11.",
    "by_turn_3": "The share of shoppers who were shown their target in the first three turns.",
}


def render_report(
    run_info: Mapping[str, str], summary: Summary, episodes: Sequence[Episode], products: Mapping[str, Product]
) -> bytes:
    """Return the report as UTF-8 HTML.

    Args:
        run_info: Labels and texts that describe the run.
        summary: The metrics of `episodes`.
        episodes: The conversations to replay.
        products: The catalog, by id.
    """
    head = make_tag(
        "head",
        make_tag("meta", charset="utf-8"),
        make_tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        make_tag("meta", http_equiv="Content-Security-Policy", content=_CONTENT_SECURITY_POLICY),
        make_tag("title", "Floorwalker evaluation"),
        make_tag("style", Path(__file__).with_name("report.css").read_text("utf-8")),
    )
    latency = {"Time per turn": f"{summary.median_ms:.1f} ms (median), {summary.p95_ms:.1f} ms (95th percentile)"}
    body = make_tag(
        "main",
        make_tag("h1", "Floorwalker evaluation"),
        make_description_list({label.capitalize(): text for label, text in run_info.items()} | latency),
        make_tag("p", _INTRODUCTION, class_="note"),
        make_tag("div", *(_render_headline(metric, summary) for metric in tables.TITLES), class_="headlines"),
        make_tag("div", _render_curves(summary), _render_calibration(summary), class_="pair"),
        _render_section("By scenario", tables.INTERVAL_NOTE, _render_table(tables.build_scenario_rows(summary))),
        _render_causes(summary),
        _render_section(
            "Conversations",
            "Worst first. The numbers on the right are the target's rank among all candidates after each turn.",
            *render_replays(episodes, products),
        ),
    )
    page = tostring(make_tag("html", head, make_tag("body", body), lang="en"), "unicode", method="html")
    return f"<!doctype html>\n{page}\n".encode(errors="replace")


def _render_headline(metric: str, summary: Summary) -> Element:
    value = _render_cell(tables.format_estimate(metric, summary.overall.metrics[metric]))
    explanation = make_tag("p", _EXPLANATIONS[metric], class_="note")
    return make_tag("div", make_tag("span", tables.TITLES[metric]), *value, explanation)


def _render_curves(summary: Summary) -> Element:
    curves = {name: group.found_by_turn for name, group in summary.scenarios.items()}
    curves = ({"all": summary.overall.found_by_turn} if len(curves) > 1 else {}) | curves
    note = "The share of shoppers who had been shown their target by each turn."
    return _render_section("Found by turn", note, charts.plot_found_by_turn(curves))


def _render_calibration(summary: Summary) -> Element:
    if summary.calibration_error is None:
        return _render_section("Calibration", "This agent does not report probabilities.")
    note = (
        "How often the top product was the target. Dots below the diagonal mean that the agent is overconfident. "
        f"Mean distance from the diagonal: {summary.calibration_error:.1%}."
    )
    return _render_section("Calibration", note, charts.plot_calibration(summary.calibration))


def _render_causes(summary: Summary) -> Element:
    if not (summary.misses or summary.late):
        return _render_section("Misses by cause", "Every target was found by turn 3, or as soon as a hit could count.")
    note = (
        "Not retrieved: the target was not among the candidates. Outranked: it was, but never in the top ten. "
        "Not shown: it reached the top ten and was left off the list. Unexplained: the agent reports no ranking."
    )
    return _render_section("Misses by cause", note, _render_table(tables.build_cause_rows(summary)))


def _render_section(title: str, note: str, *content: Child) -> Element:
    return make_tag("section", make_tag("h2", title), make_tag("p", note, class_="note"), *content)


def _render_table(rows: tables.Rows) -> Element:
    header = make_tag("tr", *(make_tag("th", title, scope="col") for title in rows[0]))
    body = [make_tag("tr", *(make_tag("td", *_render_cell(text)) for text in row)) for row in rows[1:]]
    return make_tag("div", make_tag("table", make_tag("thead", header), make_tag("tbody", *body)), class_="scrollable")


def _render_cell(text: str) -> list[Child]:
    value, _, interval = text.partition("\n")
    return [value, make_tag("small", interval) if interval else None]
