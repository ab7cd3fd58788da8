from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from floorwalker.cli.catalog_arguments import add_catalog_arguments
from floorwalker.cli.evaluation_arguments import (
    add_json_argument,
    build_catalog,
    check_outputs,
    parse_positive_integer,
    print_json,
    print_rows,
)
from floorwalker.errors import strip_control_characters
from floorwalker.evaluation import tables
from floorwalker.evaluation.inputs import EvaluationError
from floorwalker.events import log_path
from floorwalker.optional_dependencies import require_extra
from floorwalker.ranking import load_weights

if TYPE_CHECKING:
    from floorwalker.training.training_run import ValidationResult


def add_arguments(parser: ArgumentParser) -> None:
    add_catalog_arguments(parser)
    files = "cards or an event log (default: the log of serving CATALOG); OTHER=FILE goes on to another catalog"
    parser.add_argument("files", nargs="*", metavar="FILE", help=files)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="where better weights are written")
    parser.add_argument(
        "--held-out", type=parse_positive_integer, default=20, metavar="PERCENT", help="of the targets (default: 20)"
    )
    parser.add_argument("--keep-prior", action="store_true", help="leave the weight of popularity as it is")
    parser.add_argument("--from-scratch", action="store_true", help="start from, and compare with, rough guesses")
    parser.add_argument(
        "--quoting", type=parse_positive_integer, default=0, metavar="N", help="add shoppers who quote listings"
    )
    parser.add_argument("--use-all", action="store_true", help="if the fit is better, fit again with nothing held out")
    add_json_argument(parser)


def run_command(options: Namespace) -> None:
    require_extra("lab", "scipy")
    from floorwalker.training import build_initial_weights
    from floorwalker.training.training_data import read_source
    from floorwalker.training.training_run import FitOptions, fit_and_validate

    if options.held_out >= 100 or (options.from_scratch and options.weights):
        raise EvaluationError("--held-out must be below 100, and --from-scratch takes no --weights.")
    pairs = _pair_arguments([options.catalog, *options.files])
    check_outputs([options.out], [each for pair in pairs for each in pair])
    # What --out holds may be an earlier fit, which is replaced only by a better one.
    earlier = load_weights(options.out) if options.out.exists() else None
    catalogs = {catalog: build_catalog(Namespace(**vars(options) | {"catalog": catalog})) for catalog, _ in pairs}
    sources = [read_source(catalogs[catalog], path) for catalog, path in pairs]
    current = earlier if earlier and not options.weights else sources[0].catalog.shop.manager.weights
    fit_options = FitOptions(options.held_out / 100, not options.keep_prior, options.quoting, options.use_all)
    weights, validation = fit_and_validate(
        sources, build_initial_weights() if options.from_scratch else current, fit_options
    )
    if validation.is_better:
        weights.save(options.out)
    if options.json:
        print_json(validation)
    else:
        _print_validation(validation, options.out)


def _pair_arguments(arguments: list[str]) -> list[tuple[str, Path]]:
    """Each file goes with the catalog that was last named."""
    catalog, pairs = "", []
    for argument in arguments:
        if "=" in argument and not Path(argument).exists():
            catalog, _, file = argument.partition("=")
            pairs.append((catalog, Path(file)))
        elif catalog:
            pairs.append((catalog, Path(argument)))
        else:
            catalog = argument
    return pairs or [(catalog, log_path(catalog))]


def _print_validation(validation: ValidationResult, out: Path) -> None:
    rows = [
        [
            tables.TITLES.get(name, "Log loss"),
            *(tables.format_value(name, value) for value in (each.before, each.after)),
            *tables.format_estimate(name, each.change).split("\n"),
        ]
        for name, each in validation.figures.items()
    ]
    title = f"Fitted on {validation.fitted_on:,} conversations, and judged on {validation.held_out:,} others"
    print_rows([["Figure", "Before", "After", "Change", "95% interval"], *rows], title)
    if validation.is_better:
        print(strip_control_characters(f"The new weights are better. Use them with --weights {out}"))
    else:
        print("The new weights are not clearly better, so the old ones stay and nothing was written.")
