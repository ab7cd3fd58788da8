from argparse import ArgumentParser, Namespace

from floorwalker.cli.catalog_arguments import parse_pair
from floorwalker.cli.evaluation_arguments import (
    add_experiment_arguments,
    build_experiment,
    build_users,
    print_json,
    print_rows,
)
from floorwalker.evaluation import tables
from floorwalker.evaluation.metrics import METRICS
from floorwalker.evaluation.sweep import run_sweep


def add_arguments(parser: ArgumentParser) -> None:
    add_experiment_arguments(parser)
    vary = "a setting or a number of the weights, with the values to try, such as prior.popularity=0,0.2,0.5"
    parser.add_argument("--vary", action="append", type=parse_pair, required=True, metavar="NAME=A,B", help=vary)
    parser.add_argument("--metric", choices=METRICS, default="score", help="the metric to select by")


def run_command(options: Namespace) -> None:
    experiment, grid = build_experiment(options), {name: values.split(",") for name, values in options.vary}
    result = run_sweep(experiment, build_users(options, experiment), grid, options.metric)
    if options.json:
        print_json(result)
        return
    rows = [[*point.settings.values(), tables.format_value(result.metric, point.value)] for point in result.points]
    best = " ".join(f"{name}={value}" for name, value in result.points[0].settings.items())
    print_rows([[*grid, tables.TITLES[result.metric]], *rows], f"Selected on {result.selection_count:,} shoppers")
    print_rows(tables.build_metric_rows({best: result.held_out}, "Best"), "On the shoppers who were held out")
    print_rows(tables.build_difference_rows(result.against_default), "The best minus the default, on those shoppers")
