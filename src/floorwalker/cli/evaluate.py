import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import msgspec

from floorwalker.cli.catalog_arguments import show_progress_bar
from floorwalker.cli.evaluate_scenarios import add_scenario_arguments, evaluate_scenarios
from floorwalker.cli.evaluation_arguments import (
    add_experiment_arguments,
    build_experiment,
    build_users,
    check_outputs,
    print_json,
    print_rows,
)
from floorwalker.evaluation import metrics, relevance, tables
from floorwalker.evaluation.episodes import write_log
from floorwalker.evaluation.experiment import Experiment
from floorwalker.evaluation.inputs import EvaluationError
from floorwalker.evaluation.report import render_report
from floorwalker.evaluation.simulators import SAMPLED_SOURCES
from floorwalker.paths import write_atomically

_INPUT_OPTIONS = ("catalog", "shoppers", "weights", "lexicon", "sales", "config", "inventory", "enrichment")


def add_arguments(parser: ArgumentParser) -> None:
    add_experiment_arguments(parser, is_catalog_optional=True)
    parser.add_argument("--html", type=Path, metavar="FILE", help="write a report with plots and every conversation")
    parser.add_argument("--log", type=Path, metavar="FILE", help="write every conversation, for `floorwalker compare`")
    parser.add_argument("--queries", type=Path, metavar="FILE", help="measure nDCG@10 on judged queries instead")
    add_scenario_arguments(parser)


def run_command(options: Namespace) -> int:
    if options.scenarios:
        return evaluate_scenarios(options)
    if not options.catalog:
        raise EvaluationError("Pass a CATALOG, or --scenarios DIRECTORY.")
    if options.min_pass_rate is not None or options.only_language:
        raise EvaluationError("--min-pass-rate or --only-language needs --scenarios.")
    check_outputs([options.html, options.log], [getattr(options, name) for name in _INPUT_OPTIONS])
    evaluate = _evaluate_queries if options.queries else _evaluate_users
    evaluate(build_experiment(options), options)
    return 0


def _evaluate_users(experiment: Experiment, options: Namespace) -> None:
    users = build_users(options, experiment)
    with show_progress_bar("Shopping") as progress:
        episodes = experiment.run_episodes(users, progress)
    summary, run_info = metrics.summarize_episodes(episodes), _describe_run(options, len(episodes))
    if options.json:
        print_json({"run": run_info} | msgspec.to_builtins(summary))
    else:
        print_rows(tables.build_scenario_rows(summary), tables.INTERVAL_NOTE)
        print_rows(tables.build_cause_rows(summary))
    if options.log:
        write_log(options.log, episodes)
    if options.html:
        with write_atomically(options.html) as file:
            file.write(render_report(run_info, summary, episodes, experiment.catalog.products))
        print(f"The report is in {options.html}", file=sys.stderr)


def _evaluate_queries(experiment: Experiment, options: Namespace) -> None:
    if options.html or options.log or options.drift or options.shoppers:
        raise EvaluationError("--queries cannot be combined with --shoppers, --drift, --html or --log.")
    queries = relevance.read_queries(options.queries, experiment.catalog.products)[: options.count]
    if experiment.is_floorwalker:
        experiment = experiment.with_settings({"objective": "page"} | dict(options.set))
    ndcg = relevance.measure_ndcg(experiment.create_agent(), queries, experiment.catalog.products)
    if options.json:
        print_json({"queries": len(queries), "ndcg": ndcg})
    else:
        print_rows([["Queries", "nDCG@10"], [f"{len(queries):,}", tables.format_estimate("ndcg", ndcg)]])


def _describe_run(options: Namespace, user_count: int) -> dict[str, str]:
    source = options.shoppers or SAMPLED_SOURCES[0]
    seed = [] if Path(source).is_file() else [f"seed {options.seed}"]
    drift = [f"drift: {options.drift}"] if options.drift else []
    weights = [f"weights {Path(options.weights).name}"] if options.weights else []
    return {
        "catalog": Path(options.catalog).name,
        "shoppers": ", ".join([f"{user_count:,} {Path(source).name}", *seed, *drift]),
        "agent": ", ".join([options.agent, *(f"{name}={text}" for name, text in options.set), *weights]),
    }
