from argparse import ArgumentParser, Namespace

from floorwalker.cli.catalog_arguments import show_progress_bar
from floorwalker.cli.evaluation_arguments import (
    add_experiment_arguments,
    build_experiment,
    build_users,
    print_json,
    print_rows,
)
from floorwalker.evaluation import tables
from floorwalker.evaluation.ablations import Ablation, run_ablations


def add_arguments(parser: ArgumentParser) -> None:
    add_experiment_arguments(parser)
    parser.add_argument("--only", action="extend", nargs="+", default=[], metavar="NAME", help="such as no-lexicon")


def run_command(options: Namespace) -> None:
    experiment = build_experiment(options)
    users = build_users(options, experiment)
    with show_progress_bar("Ablating") as progress:
        results = run_ablations(experiment, users, options.only, progress)
    if options.json:
        print_json(results)
    else:
        header = ["System", "Score", "Change", "95% interval", "Turns", "Change", "95% interval", "By turn 3"]
        print_rows([header, *map(_build_row, results)], f"{len(users):,} shoppers, paired with the whole system")


def _build_row(result: Ablation) -> list[str]:
    cells = [result.name]
    for name in ("score", "turns"):
        change = ["", ""] if result.name == "whole" else tables.format_estimate(name, result.change[name]).split("\n")
        cells += [tables.format_value(name, result.figures.metrics[name].value), *change]
    return [*cells, tables.format_value("by_turn_3", result.figures.metrics["by_turn_3"].value)]
