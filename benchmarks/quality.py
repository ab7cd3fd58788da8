"""Measures every quality figure again, and fails if one differs from its value in docs/benchmarks.md."""

import io
import json
import shlex
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from floorwalker import cli
from floorwalker.evaluation.metrics import METRICS

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
HEADER = "| Shoppers | Figure | Value | Tolerance | Command |"
# The keys that lead to each figure in the output of --json. "pass_rate:SKILL" is the pass rate of one skill.
FIGURE_PATHS = {
    **{metric: ("overall", "metrics", metric) for metric in METRICS},
    "ndcg": ("ndcg",),
    "pass_rate": ("overall", "pass_rate"),
}


class Row(NamedTuple):
    shoppers: str
    figure: str
    value: str
    tolerance: str
    command: str

    def is_within_tolerance(self, measured: float) -> bool:
        """Return False also if the row's value is a placeholder."""
        return _is_number(self.value) and round(abs(measured - float(self.value)), 9) <= float(self.tolerance)

    def to_markdown(self) -> str:
        return f"| {' | '.join(self)} |"


def read_rows(page: Path) -> list[Row]:
    """Return the rows of every table in `page` that has `HEADER`."""
    rows = []
    for table in page.read_text("utf-8").split(HEADER)[1:]:
        for line in takewhile(lambda line: line.startswith("|"), table.splitlines()[2:]):
            cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
            row = Row(*cells) if len(cells) == len(Row._fields) else None
            if not (row and _get_figure_path(row.figure) and _is_number(row.tolerance)):
                sys.exit(f"{page} has a row that cannot be measured: {line}")
            rows.append(row)
    if not rows:
        sys.exit(f"{page} has no table headed {HEADER}")
    return rows


def measure_row(row: Row, data_directory: Path) -> float:
    """Run the command of `row` with `data_directory` for $DATA, and return its figure."""
    _, *arguments = (word.replace("$DATA", str(data_directory)) for word in shlex.split(row.command.strip("`")))
    extra_arguments = ("--min-pass-rate", "0") if "--scenarios" in arguments else ()
    node = _run_command((*arguments, *extra_arguments, "--json"))
    for key in _get_figure_path(row.figure):
        if key not in node:
            sys.exit(f"The output of {row.command} has no figure {row.figure}")
        node = node[key]
    return float(node["value"])


def _get_figure_path(figure: str) -> tuple[str, ...]:
    name, _, skill = figure.partition(":")
    return ("skills", skill, name) if name == "pass_rate" and skill else FIGURE_PATHS.get(figure, ())


@cache
def _run_command(arguments: tuple[str, ...]) -> Any:
    with redirect_stdout(io.StringIO()) as output:
        if status := cli.main(arguments):
            sys.exit(status)
    return json.loads(output.getvalue())


def _is_number(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal()


def _format_like(measured: float, row: Row) -> str:
    """Keep the number of decimals that the page has."""
    digit_count = len(row.value.partition(".")[2]) or (2 if row.figure == "turns" else 3)
    return f"{measured:.{digit_count}f}"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help="the directory that the commands call $DATA")
    parser.add_argument("--table", action="store_true", help="print the table with new values, and check nothing")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the rows that contain this text")
    parser.add_argument("--skip", action="append", default=[], metavar="TEXT", help="omit the rows that contain it")
    parser.add_argument("--page", type=Path, default=PAGE, help="the page with the tables")
    options = parser.parse_args(arguments)
    rows = [row for row in read_rows(options.page) if options.only in row.to_markdown()]
    rows = [row for row in rows if not any(text in row.to_markdown() for text in options.skip)]
    if not rows:
        parser.error("no row is left to measure")
    if options.table:
        print(HEADER, "|---" * len(Row._fields) + "|", sep="\n")
    has_drift = False
    for row in rows:
        measured = measure_row(row, options.data)
        text = _format_like(measured, row)
        if options.table:
            print(row._replace(value=text).to_markdown(), flush=True)
            continue
        status = "ok" if row.is_within_tolerance(measured) else "DRIFTED"
        has_drift |= status != "ok"
        print(f"{status:8}{row.shoppers}: {row.figure} is {text}, and the page says {row.value}", flush=True)
    return int(has_drift)


if __name__ == "__main__":
    sys.exit(main())
