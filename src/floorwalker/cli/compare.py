from argparse import ArgumentParser, Namespace
from pathlib import Path

from floorwalker.cli.evaluation_arguments import add_json_argument, print_json, print_rows
from floorwalker.evaluation import metrics, tables
from floorwalker.evaluation.episodes import read_log


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("before", type=Path, metavar="BEFORE", help="a log from `floorwalker evaluate --log`")
    parser.add_argument("after", type=Path, metavar="AFTER", help="a log of the same shoppers")
    add_json_argument(parser)


def run_command(options: Namespace) -> None:
    before, after = read_log(options.before), read_log(options.after)
    change = metrics.compare_runs(before, after)
    runs = {"before": metrics.compute_metrics(before), "after": metrics.compute_metrics(after)}
    if options.json:
        print_json({**runs, "change": change})
    else:
        print_rows(tables.build_metric_rows(runs, "Run"))
        print_rows(tables.build_difference_rows(change), "After minus before, by paired bootstrap")
