"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from operator import itemgetter

from floorwalker.catalog import limits
from floorwalker.catalog.containers.table import (
    MAX_HEADER_ROW,
    ColumnPredicate,
    Table,
    build_table,
    find_header,
    make_field_length_error,
)
from floorwalker.catalog.read_context import ReadContext

type _Line = tuple[int, list[str]]  # a row number and its cells


def read_delimited(data: bytes, context: ReadContext, is_known: ColumnPredicate) -> Table:
    """Parse `data` with the separator under which a leading row has the most cells that satisfy `is_known`."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FIELD_LENGTH))
    headers = {separator: find_header(_read_leading_rows(data, separator), is_known) for separator in ",\t;|"}
    separator = max(headers, key=lambda separator: headers[separator][0])
    (known_count, _), header_index = headers[separator]
    lines = _read_lines(data, separator, context)[header_index:]
    if not lines or (not known_count and len({len(cells) for _, cells in lines}) > 1):
        raise context.make_error("this is not a table with a header. If it is a catalog, pass --map title=COLUMN")
    _remove_comments(lines, context)
    _check_short_rows(lines, data.endswith((b"\n", b"\r")), context)
    return build_table("TSV" if separator == "\t" else "CSV", lines, context)


def _open_reader(data: bytes, separator: str, *, strict: bool, use_quotes: bool = True) -> Iterator[list[str]]:
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="ignore", newline="")
    quote = '"' if use_quotes else None
    return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict, quotechar=quote)


def _iter_non_blank_lines(rows: Iterator[list[str]]) -> Iterator[_Line]:
    """Blank rows are never stored, since a small compressed file can hold millions of them."""
    for number, cells in filter(itemgetter(1), enumerate(rows, 1)):
        if any(cells := list(map(str.strip, cells))):
            yield number, cells


def _read_leading_rows(data: bytes, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # `_read_lines` reports it, with its row
        lines = _iter_non_blank_lines(_open_reader(data[: 2**18], separator, strict=False))
        rows.extend(cells for _, cells in islice(lines, MAX_HEADER_ROW))
    return rows


def _read_lines(data: bytes, separator: str, context: ReadContext, *, use_quotes: bool = True) -> list[_Line]:
    use_quotes = use_quotes and not (separator == "\t" and _has_stray_quote(data))
    lines: list[_Line] = []
    try:
        rows = _open_reader(data, separator, strict=True, use_quotes=use_quotes)
        lines.extend(islice(_iter_non_blank_lines(rows), limits.MAX_ROW_COUNT + 1))
    except csv.Error as error:
        row = lines[-1][0] + 1 if lines else 1
        if "limit" in str(error):
            raise make_field_length_error(context, row) from error
        if "end of data" in str(error):
            raise context.make_error("a quote is never closed. Is the file cut short?", row) from error
        # Some programs align columns by padding after the closing quote.
        unpadded, padding_count = re.subn(rb'" +(?=[%b\r\n]|\Z)' % separator.encode(), b'"', data)
        if padding_count:
            return _read_lines(unpadded, separator, context, use_quotes=use_quotes)
        if separator == "\t" and use_quotes:  # feeds often quote nothing, so a value may start with a literal quote
            return _read_lines(data, separator, context, use_quotes=False)
        raise context.make_error('a quote is misplaced. Inside a quoted value, write it twice: ""', row) from error
    if len(lines) > limits.MAX_ROW_COUNT:
        raise context.make_error(f"there are more than {limits.MAX_ROW_COUNT:,} rows")
    return lines


def _has_stray_quote(data: bytes) -> bool:
    """Return whether each physical line of the TSV `data` is a whole row, although one has an unclosed quote."""
    tab_count, has_odd_line = None, False
    for line in filter(bytes.strip, io.BytesIO(data)):
        if tab_count not in (None, tab_count := line.count(b"\t")):
            return False
        has_odd_line = has_odd_line or line.count(b'"') % 2 == 1
    return has_odd_line and data.endswith(b"\n") and re.search(rb'(?m)(?:^|\t)"(?:[^"\n]|"")*+$', data) is not None


def _remove_comments(lines: list[_Line], context: ReadContext) -> None:
    """Remove comments, and a footer such as "Exported on Monday" that follows a blank row."""
    width = len(lines[0][1])
    comment_rows = {number for number, cells in lines[1:] if len(cells) < width and cells[0].startswith("# ")}
    for index in range(len(lines) - 1, 0, -1):
        number, cells = lines[index]
        if len(cells) == width:
            break
        if number > lines[index - 1][0] + 1:
            comment_rows.update(number for number, cells in lines[index:] if len(cells) <= 2)
            break
    if comment_rows:
        context.report.add_left_out("a comment, not a product", sorted(comment_rows), products=0)
        lines[:] = [line for line in lines if line[0] not in comment_rows]


def _check_short_rows(lines: list[_Line], ends_in_newline: bool, context: ReadContext) -> None:
    """Some programs omit the empty cells at the end of a row. In any other file, a short row is an error."""
    width = max(position for position, name in enumerate(lines[0][1], 1) if name)
    short_lines = [(number, cells) for number, cells in lines[1:] if len(cells) < width]
    if not short_lines:
        return
    number, cells = short_lines[0]
    omits_empty_cells = all(cells[-1] for _, cells in lines[1:])
    is_last = number == lines[-1][0]
    if (is_last and not ends_in_newline) or not omits_empty_cells or (len(short_lines) == 1 and len(cells) < width - 1):
        hint = "Is the file cut short?" if is_last else "Is the line broken?"
        raise context.make_error(f"the header has {width} columns, but this row has {len(cells)}. {hint}", number)
