"""Rows of named cells, and finding the header in a grid."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from math import isfinite

from msgspec import Struct

from floorwalker.catalog import limits
from floorwalker.catalog.cell_parsers import clean_text
from floorwalker.catalog.read_context import ReadContext, quote_value

MAX_HEADER_ROW = 30  # rows

type ColumnPredicate = Callable[[str], bool]  # whether a column name means something to the caller
_REPEATABLE_COLUMN = re.compile(r"product.?(highlight|detail)", re.IGNORECASE)  # feeds repeat these columns


class Number(str):
    """A cell that the file stored as a number, so its decimal separator is unambiguous."""

    __slots__ = ()


class Row(Struct, gc=False):
    number: int
    cells: dict[str, str]  # non-empty cells only; the items of a list are on separate lines


class Table(Struct):
    container: str
    columns: list[str]
    rows: list[Row]


def convert_to_text(value: object) -> str:
    """Return the typed `value` as a cell."""
    if isinstance(value, float):
        return Number(int(value) if value.is_integer() else f"{value:.15g}") if isfinite(value) else ""
    if isinstance(value, datetime):
        return value.isoformat().removesuffix("T00:00:00")
    return "" if value is None else str(value).strip()


def check_field_lengths(row: Row, context: ReadContext) -> Row:
    """Return `row`, or raise CatalogError if a cell exceeds the length limit."""
    if max(map(len, row.cells.values()), default=0) > limits.MAX_FIELD_LENGTH:
        raise make_field_length_error(context, row.number)
    return row


def make_field_length_error(context: ReadContext, row: int) -> Exception:
    """Return the error for a cell in `row` that exceeds the length limit."""
    return context.make_error(f"a field is longer than {limits.MAX_FIELD_LENGTH:,} characters", row)


def check_column_count(column_count: int, context: ReadContext, row: int) -> None:
    """Raise CatalogError if `column_count`, in `row`, exceeds the limit."""
    if column_count > limits.MAX_COLUMN_COUNT:
        raise context.make_error(f"there are more than {limits.MAX_COLUMN_COUNT:,} columns", row)


def find_header(leading_rows: Iterable[Sequence[str]], is_known: ColumnPredicate) -> tuple[tuple[int, int], int]:
    """Return the score and index of the likeliest header. A score is (names that satisfy `is_known`, width)."""
    scores = []
    for cells in leading_rows:
        names = {clean_text(cell) for cell in cells[: limits.MAX_COLUMN_COUNT]} - {""}
        scores.append((sum(map(is_known, names)), len(names)))
    best = max(scores, default=(0, 0))
    return best, scores.index(best) if scores else 0


def build_table(container: str, grid: Iterable[tuple[int, Sequence[str]]], context: ReadContext) -> Table:
    """Return `grid`, a header and then numbered rows, as a table whose format is named `container`."""
    lines = iter(grid)
    start, header = next(lines)
    check_column_count(len(header), context, start)
    columns = _deduplicate_names(
        [" ".join(clean_text(name).split()) or f"Column {n}" for n, name in enumerate(header, 1)]
    )
    repeated = [name for name, count in Counter(columns).items() if count > 1]
    rows = []
    for number, values in lines:
        if extra := next(filter(None, values[len(columns) :]), None):
            cause = f"{quote_value(extra)} is past the last column. Put quotes around values that hold the separator"
            raise context.make_error(cause, number)
        cells = {name: value for name, value in zip(columns, values, strict=False) if value}
        for name in repeated:
            cells[name] = "\n".join(v for column, v in zip(columns, values, strict=False) if column == name)
        if values == header:
            context.report.add_left_out("repeats the header", [number], products=0)
        elif any(cells.values()):
            rows.append(Row(number, cells))
    return Table(container, list(dict.fromkeys(columns)), rows)


def _deduplicate_names(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(
            name if seen[name] == 1 or _REPEATABLE_COLUMN.match(name) else f"{name} (repeat {seen[name] - 1})"
        )
    return distinct
