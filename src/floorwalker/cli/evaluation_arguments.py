"""What the evaluation commands share: the arguments of an experiment, and the output of tables and JSON."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path

import msgspec

from floorwalker.cli.catalog_arguments import add_catalog_arguments, open_shop, parse_pair, read_options
from floorwalker.errors import strip_control_characters
from floorwalker.evaluation.agent_loader import BUILT_IN_AGENTS, DEFAULT_AGENT
from floorwalker.evaluation.experiment import EvaluationCatalog, Experiment
from floorwalker.evaluation.inputs import EvaluationError
from floorwalker.evaluation.simulators import PERTURBATIONS, SAMPLED_SOURCES, SimulatedUser, sample_users
from floorwalker.evaluation.tables import Rows

_REDIRECTED_OUTPUT_WIDTH = 160


def parse_positive_integer(text: str) -> int:
    """Return `text` as an integer above 0, for argparse."""
    if not (text.isdecimal() and int(text)):
        raise ArgumentTypeError(f"{text!r} is not an integer above 0")
    return int(text)


def add_json_argument(parser: ArgumentParser) -> None:
    """Add --json to `parser`."""
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def add_experiment_arguments(parser: ArgumentParser, *, is_catalog_optional: bool = False) -> None:
    """Add the catalog, which is required unless `is_catalog_optional`, the shoppers and the agent to `parser`."""
    add_catalog_arguments(parser, is_optional=is_catalog_optional)
    add = parser.add_argument
    sources = f"{', '.join(SAMPLED_SOURCES)}, a card file or the kit's public_set.jsonl (default: {SAMPLED_SOURCES[0]})"
    add("--shoppers", metavar="WHO", help=sources)
    add("--count", type=parse_positive_integer, metavar="N", help="how many (default: 800, or the whole file)")
    add("--seed", type=int, default=1, metavar="N", help="for sampling the targets")
    add("--drift", choices=PERTURBATIONS, help="a perturbation of the TechJam shopper's messages")
    add("--agent", default=DEFAULT_AGENT, metavar="NAME", help=f"{', '.join(BUILT_IN_AGENTS)} or module:Class")
    add("--set", action="append", type=parse_pair, default=[], metavar="NAME=VALUE", help="an agent setting")
    add_json_argument(parser)


def build_catalog(options: Namespace) -> EvaluationCatalog:
    """Return the catalog that `options` name."""
    return EvaluationCatalog(options.catalog, read_options(options), lambda: open_shop(options))


def build_experiment(options: Namespace) -> Experiment:
    """Return the experiment that `options` describe."""
    if ":" in options.agent:
        sys.path.append(str(Path.cwd()))  # the TechJam kit has its agent in the working directory
    return Experiment(build_catalog(options), options.agent, dict(options.set))


def build_users(options: Namespace, experiment: Experiment) -> Sequence[SimulatedUser]:
    """Return the users that `options` describe, with targets in the catalog of `experiment`."""
    source = options.shoppers or SAMPLED_SOURCES[0]
    return sample_users(source, experiment.catalog.products, options.count, options.seed, options.drift)


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[str | Path | None]) -> None:
    """Raise `EvaluationError` if one of `outputs` is a directory, one of `inputs` or another output."""
    used_paths = {Path(path).resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in used_paths or path.is_dir():
            raise EvaluationError(f"{path} is a directory, or a file that this command already uses. Choose another.")
        used_paths.add(path.resolve())


def print_json(value: object) -> None:
    """Print `value`, which may contain structs, as indented JSON."""
    print(json.dumps(msgspec.to_builtins(value), indent=2))


def print_rows(rows: Rows, title: str = "") -> None:
    """Print `rows` as a table under `title`, unless there is only a header. A cell's second line is dimmed."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    header, *body = rows
    if not body:
        return
    is_numeric = [all(cell[:1] in "+-0123456789" for cell in column) for column in zip(*body, strict=True)]
    columns = [
        Column(name, justify="right" if numeric else "left", overflow="fold")
        for name, numeric in zip(header, is_numeric, strict=True)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for row in body:
        cells = [
            Text.assemble(strip_control_characters(first), newline, (strip_control_characters(rest), "dim"))
            for first, newline, rest in (cell.partition("\n") for cell in row)
        ]
        table.add_row(*cells)
    console = Console(highlight=False, width=None if sys.stdout.isatty() else _REDIRECTED_OUTPUT_WIDTH)
    console.print(*([Text(strip_control_characters(title), "bold")] if title else []), table, "")
