"""Google Merchant feeds. Google's own notation is rewritten, and the generic reader then reads the table."""

import re

from floorwalker.catalog import column_names
from floorwalker.catalog.cell_parsers import is_true, normalize_keyword
from floorwalker.catalog.containers.table import Row, Table
from floorwalker.catalog.dates import DateParser
from floorwalker.catalog.formats import feeds, generic
from floorwalker.catalog.model import Product
from floorwalker.catalog.read_context import ReadContext

_STRUCTURED_TEXT = re.compile(r"""(?:(?:trained_algorithmic_media|default)?:)?(?:"(.*)"|(.*))""", re.DOTALL)
_VARIANT_OPTION = "variant_option."
_REWRITTEN_KEYS = ("pause", "expirationdate", "itemgrouptitle", "variantoption", "structuredtitle",
                   "structuredtitlecontent", "structureddescription", "structureddescriptioncontent")  # fmt: skip


def matches_table(table: Table) -> bool:
    """Return whether `table` has the columns of a Google Merchant feed."""
    return feeds.detect_feed_name(table) == feeds.GOOGLE


def read_products(table: Table, context: ReadContext) -> list[Product]:
    """Return the products of `table` that are neither paused nor expired, and report the other rows in `context`."""
    columns = {column_names.make_key(re.sub(r"^g:|\(.*", "", column)): column for column in reversed(table.columns)}
    if "producthighlight" in columns and table.container != "XML":
        for row in table.rows:
            _split_highlights(row, columns["producthighlight"])
    if any(key in columns for key in _REWRITTEN_KEYS):
        context.report.used |= {columns[key]: "feed attribute" for key in _REWRITTEN_KEYS if key in columns}
        date_parser = DateParser(table, context)
        rows = [row for row in table.rows if _is_active(row, columns, date_parser, context)]
        for row in rows:
            _rewrite_cells(row, columns)
        all_columns = dict.fromkeys([*table.columns, *(column for row in rows for column in row.cells)])
        table = Table(table.container, list(all_columns), rows)
    return generic.read_products(table, context) if table.rows else []


def _split_highlights(row: Row, column: str) -> None:
    """Split a quoted list. Unquoted text is one highlight, because feeds rarely escape the commas in it."""
    if row.cells.get(column, "").startswith('"'):
        row.cells[column] = "\n".join(map(feeds.unquote_value, feeds.split_unquoted(row.cells[column], ",\n")))


def _is_active(row: Row, columns: dict[str, str], date_parser: DateParser, context: ReadContext) -> bool:
    pause, expiration = (row.cells.get(columns.get(key, ""), "") for key in ("pause", "expirationdate"))
    if normalize_keyword(pause) == "all" or is_true(pause):  # "ads" pauses advertising only
        context.report.add_left_out("paused", [row.number])
    elif expiration and date_parser.has_passed(expiration, row.number, is_end=True):
        context.report.add_left_out("expired", [row.number])
    else:
        return True
    return False


def _rewrite_cells(row: Row, columns: dict[str, str]) -> None:
    cells = {key: row.cells.get(columns.get(key, ""), "") for key in _REWRITTEN_KEYS}
    for field in ("title", "description"):
        match = _STRUCTURED_TEXT.fullmatch(cells[f"structured{field}"])
        if text := cells[f"structured{field}content"] or (
            match and (match[2] or feeds.unquote_value(f'"{match[1] or ""}"'))
        ):
            row.cells.setdefault(columns.get(field, field), text)
    if cells["itemgrouptitle"]:
        row.cells[columns.get("title", "title")] = cells["itemgrouptitle"]
    for name, value in feeds.parse_groups(cells["variantoption"]).items():
        row.cells[_VARIANT_OPTION + name] = value
