"""The --scenarios mode of `floorwalker evaluate`."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from pathlib import Path

from floorwalker.cli.catalog_arguments import open_shop, show_progress_bar
from floorwalker.cli.evaluation_arguments import print_json, print_rows
from floorwalker.errors import strip_control_characters
from floorwalker.evaluation import tables
from floorwalker.evaluation.agent_loader import DEFAULT_AGENT
from floorwalker.evaluation.inputs import EvaluationError
from floorwalker.evaluation.scenario_suites import ScenarioSuite, read_suites
from floorwalker.evaluation.scenarios import ScenarioSummary, TurnResult, play_scenario, summarize_results
from floorwalker.shop import Shop

_INCOMPATIBLE_OPTIONS = ("shoppers", "count", "drift", "set", "html", "log", "queries")


def add_scenario_arguments(parser: ArgumentParser) -> None:
    """Add --scenarios and its options to `parser`."""
    add = parser.add_argument
    add("--scenarios", type=Path, metavar="DIRECTORY", help="play scripted conversations instead, and check each reply")
    add("--only-language", action="append", metavar="CODE", help="play only the scenarios in this language")
    add("--min-pass-rate", type=_parse_rate, metavar="RATE", help="exit with 1 if fewer turns pass (default: 1)")


def evaluate_scenarios(options: Namespace) -> int:
    """Play the scenarios that `options` name, print the results, and return 1 if the pass rate is too low, else 0."""
    incompatible = [name for name in _INCOMPATIBLE_OPTIONS if getattr(options, name)]
    if incompatible or options.agent != DEFAULT_AGENT:
        raise EvaluationError(f"--scenarios cannot be combined with --{incompatible[0] if incompatible else 'agent'}.")
    results = []
    for suite in read_suites(options.scenarios, options.catalog, options.only_language or ()):
        shop = _open_suite_shop(suite, options)
        with show_progress_bar("Playing") as progress:
            for count, scenario in enumerate(suite.scenarios, 1):
                results += play_scenario(shop, scenario)
                if progress:
                    progress(count, len(suite.scenarios))
    summary = summarize_results(results)
    if options.json:
        print_json(summary)
    else:
        _print_summary(summary)
    overall, min_pass_rate = summary.overall, 1 if options.min_pass_rate is None else options.min_pass_rate
    if overall.pass_rate.value >= min_pass_rate:
        return 0
    counts = f"{overall.passed:,} of {overall.turns:,} turns passed"
    print(f"floorwalker: {counts}, which is below --min-pass-rate {min_pass_rate:g}.", file=sys.stderr)
    return 1


def _parse_rate(text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and float(text) <= 1):
        raise ArgumentTypeError(f"{text!r} is not a number from 0 to 1, such as 0.9")
    return float(text)


def _open_suite_shop(suite: ScenarioSuite, options: Namespace) -> Shop:
    if suite.catalog is None:
        from floorwalker.cli.demo import get_demo_source

        return get_demo_source().open_shop()
    pages = options.pages or suite.pages
    return open_shop(Namespace(**vars(options) | {"catalog": suite.catalog, "pages": pages}))


def _print_summary(summary: ScenarioSummary) -> None:
    for failure in summary.failures:
        print(*map(strip_control_characters, _format_failure(failure)), "", sep="\n")
    rows = [
        [skill, f"{rate.turns:,}", f"{rate.passed:,}", tables.format_value("pass_rate", rate.pass_rate.value)]
        for skill, rate in (*summary.skills.items(), ("all", summary.overall))
    ]
    print_rows([["Skill", "Turns", "Passed", "Pass rate"], *rows])


def _format_failure(failure: TurnResult) -> Iterator[str]:
    yield f"FAILED {failure.scenario}, turn {failure.turn} ({failure.skill})"
    yield from (f"  Shopper:  {message}" for message in failure.messages)
    yield f"  Reply:    {failure.reply}"
    yield f"  Wishes:   {' · '.join(failure.wishes) or '(none)'}"
    yield f"  Products: {' · '.join(failure.products) or '(none)'}"
    yield from (f"  Check:    {error}" for error in failure.errors)
