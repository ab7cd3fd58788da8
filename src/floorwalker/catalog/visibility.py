"""Whether a row is published. A status that is not understood hides the row."""

import re
from datetime import datetime

from floorwalker.catalog.availability import is_stock_phrase, parse_stock_cell
from floorwalker.catalog.cell_parsers import (
    NULL_VALUES,
    TRUE_KEYWORDS,
    clean_text,
    is_false,
    is_true,
    normalize_keyword,
    strip_spreadsheet_escape,
)
from floorwalker.catalog.column_mapping import ColumnMapping, Record
from floorwalker.catalog.column_names import split_words
from floorwalker.catalog.read_context import quote_value

_PUBLISHED_WORDS = (
    "active published publish live visible enabled enable public online listed show shown catalog search "
    "catalogsearch everywhere both approved activated aktiv sichtbar veröffentlicht actif publié activo activa "
    "publicado ativo attivo pubblicato actief gepubliceerd aktywny активен опубликован"
)
_HIDDEN_WORDS = (
    "draft archived archive hidden hide unpublished private unlisted inactive disabled disable deleted trash "
    "pending discontinued offline invisible deactivated suspended paused scheduled retired obsolete rejected "
    "notvisible notactive notpublished inaktiv entwurf inactif brouillon inactivo borrador inativo rascunho bozza "
    "inactief черновик"
)
PUBLISHED_KEYWORDS, HIDDEN_KEYWORDS = frozenset(_PUBLISHED_WORDS.split()), frozenset(_HIDDEN_WORDS.split())
_SALE_KEYWORDS = frozenset({"new", "sale", "onsale", "forsale", "clearance", "featured", "current", "selling"})
_VISIBLE_KEYWORDS = PUBLISHED_KEYWORDS | _SALE_KEYWORDS | TRUE_KEYWORDS
_DATE = re.compile(r"((?:19|2\d|99)\d\d)[-/.]\d\d?[-/.]\d\d?(?!\d)|(?:\d\d?[-/.]){2}(\d{4}|\d\d)\b")
_YEAR = re.compile(r"(?:19|20)\d\d\b")
NOT_PUBLISHED = "not published"


def get_hidden_reason(record: Record, mapping: ColumnMapping) -> str | None:
    """Return why shoppers must not see `record`, according to the status columns of `mapping`, or None."""
    reasons = [
        reason
        for column in mapping.columns.get("published", ())
        if (cell := record.cells.get(column)) and (reason := _get_cell_reason(cell, column, record.number, mapping))
    ]
    for column in mapping.columns.get("hidden", ()):
        cell = record.cells.get(column, "0")
        if cell not in NULL_VALUES and not is_false(cell):
            reasons.append(f"flagged in {quote_value(column)}")
    return min(reasons, key=lambda reason: reason not in HIDDEN_KEYWORDS, default=None)  # a named status is clearest


def find_required_columns(mapping: ColumnMapping) -> list[str]:
    """Return the status columns in which a blank cell means "not published": checkboxes and publication times."""
    required_columns = []
    for column in mapping.columns.get("published", ()):
        values = mapping.get_distinct_values(column)
        is_checkbox = any(map(is_true, values)) and all(is_true(value) or is_false(value) for value in values)
        # A blank "Publish date" may only be a missing fact, as in a book catalog.
        is_timestamp = values and all(map(is_date, values)) and "date" not in split_words(column)
        if is_checkbox or is_timestamp:
            required_columns.append(column)
    return required_columns


def is_date(cell: str) -> bool:
    """Return whether `cell` starts with a numeric date."""
    return bool(_DATE.match(cell))


def _get_cell_reason(cell: str, column: str, row: int, mapping: ColumnMapping) -> str | None:
    cell = clean_text(strip_spreadsheet_escape(cell))
    keyword = normalize_keyword(cell)
    if cell.startswith("-1"):  # WooCommerce
        return "draft"
    if not keyword or keyword in _VISIBLE_KEYWORDS:
        return None
    if keyword in HIDDEN_KEYWORDS:
        return keyword
    if is_false(cell) or cell in NULL_VALUES:
        return NOT_PUBLISHED
    if match := _DATE.match(cell):
        is_past_year = 100 < int(match[1] or match[2]) < datetime.fromtimestamp(mapping.context.now).year
        return None if is_past_year or mapping.date_parser.has_passed(cell, row) else "published in the future"
    if is_stock_phrase(cell):
        is_visibility_column = any(word.startswith("visib") for word in split_words(column))
        return keyword if is_visibility_column and not parse_stock_cell(cell) else None
    return None if _YEAR.match(cell) else f"{quote_value(cell)} in {quote_value(column)} is not known to mean published"
