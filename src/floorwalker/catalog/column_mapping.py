"""Maps columns to fields. A column that nothing claims is never read, which keeps it private."""

import re
from collections.abc import Iterator
from functools import cached_property

from floorwalker.catalog import column_names
from floorwalker.catalog.cell_parsers import (
    BLOCK_SEPARATOR,
    NULL_VALUES,
    clean_text,
    normalize_line,
    parse_quantity,
    strip_spreadsheet_escape,
    to_title_case,
)
from floorwalker.catalog.containers.records import VARIANTS
from floorwalker.catalog.containers.table import Number, Row, Table
from floorwalker.catalog.dates import DateParser
from floorwalker.catalog.json_cells import expand_literal
from floorwalker.catalog.read_context import ReadContext, quote_value

_CONCATENATED_FIELDS = ("description", "features", "tags")
_STATUS_FIELDS = ("published", "hidden")
_MULTI_COLUMN_FIELDS = (*_CONCATENATED_FIELDS, *_STATUS_FIELDS)  # these claim every matching column
_ID_FIELDS = ("id", "group", "variant_id", "barcode")
_TEXT_FIELDS = frozenset({*_CONCATENATED_FIELDS, "title", "brand", "size", "color", "option1", "option2", "option3"})
_CONTAINER_PREFIX = re.compile(r"^(?:attributes|details|specs|specifications|properties|fields)\.", re.IGNORECASE)
_UNIT_SUFFIX = re.compile(r"(.+?)[ _]*[(（_ ](mm|cm|m|in|g|kg|oz|lbs?|ml|l)[)）]?", re.IGNORECASE)


class Record(dict[str, str]):
    """A row's cleaned cells by field. A field that is empty or has no column is ""."""

    __slots__ = ("cells", "number")
    cells: dict[str, str]
    number: int

    def __missing__(self, field: str) -> str:
        return ""

    def is_nested(self) -> bool:
        """Return whether the row is one of a nested record's variants, all of which have the record's number."""
        return any(column.startswith(f"{VARIANTS}.") for column in self.cells)


class ColumnMapping:
    """Assigns the columns of `table` to fields, by `context.options.columns` and otherwise by `aliases`."""

    def __init__(self, table: Table, aliases: column_names.Aliases, context: ReadContext) -> None:
        self.table, self.context = table, context
        self.date_parser = DateParser(table, context)
        self.non_empty_columns = set[str]().union(*(row.cells for row in table.rows))
        self.columns: dict[str, list[str]] = {}  # field -> columns
        self.attributes: dict[str, str] = {}  # column -> attribute name
        self.summed_fields: set[str] = set()  # their value is the sum of their columns, not the first
        self.configured_pairs = list(self._iter_configured_pairs(aliases))
        self.configured_names = {name for name, _ in self.configured_pairs}
        self._configured_columns = {column for _, column in self.configured_pairs}
        for field, keys in aliases.items():
            # Configuring one status column does not disable the others.
            is_additive = field in _STATUS_FIELDS and (field, "") not in self.configured_pairs
            if field not in self.configured_names or is_additive:
                self.claim_columns(field, *self._find_columns(keys, match_all=field in _MULTI_COLUMN_FIELDS))
        for name, column in self.configured_pairs:
            if column and name in aliases:
                self.claim_columns(name, column)
            elif column:
                self.claim_attribute(to_title_case(name.replace("_", " ")), column)

    def claim_columns(self, field: str, *columns: str) -> None:
        """Read `field` from `columns`, after any that it already has."""
        if columns:
            self.columns.setdefault(field, []).extend(columns)
            for column in columns:
                self.context.report.used.setdefault(column, field)

    def release_column(self, field: str, column: str) -> None:
        """Stop reading `field` from `column`."""
        self.columns[field].remove(column)
        self.context.report.used.pop(column, None)

    def claim_attribute(self, name: str, column: str) -> None:
        """Read `column` as the public attribute `name`."""
        self.attributes[column] = self.context.report.used[column] = name

    def claim_standard_attributes(self) -> None:
        """Claim the unclaimed columns that the [attributes] section of column_names.toml lists."""
        name_by_key = {key: name for name, keys in column_names.load_aliases()["attributes"].items() for key in keys}
        configured_keys = set(map(column_names.make_key, self.configured_names))
        for column in self.get_unclaimed_columns():
            base_name = _strip_prefix(column)
            unit_match = _UNIT_SUFFIX.fullmatch(base_name)
            name = name_by_key.get(column_names.make_keys(unit_match[1] if unit_match else base_name)[1])
            if name and column_names.make_key(name) not in configured_keys:
                self.claim_attribute(name, column)

    def get_unclaimed_columns(self) -> list[str]:
        """Return the non-empty columns that no field or attribute reads."""
        return [c for c in self.table.columns if c in self.non_empty_columns and c not in self.context.report.used]

    def get_distinct_values(self, column: str, limit: int | None = None) -> set[str]:
        """Return the distinct non-null values of `column` in lower case, from at most `limit` distinct cells."""
        cells = set()
        for row in self.table.rows:
            if (cell := row.cells.get(column)) and cell not in NULL_VALUES:
                cells.add(cell)
                if len(cells) == limit:
                    break
        return {strip_spreadsheet_escape(cell).lower() for cell in cells} - {""}

    def require_field(self, field: str) -> None:
        """Raise CatalogError if no column holds `field`."""
        if field not in self.columns:
            columns = self.table.columns
            raise self.context.make_error(
                f"no column is known to hold the {field}. If this is a catalog, pass --map {field}=COLUMN. "
                f"The columns are {', '.join(map(quote_value, columns[:12]))}{', ...' if columns[12:] else ''}"
            )

    @cached_property
    def records(self) -> list[Record]:
        """The rows as records. Access this only after every column has been claimed."""
        report, non_empty = self.context.report, self.non_empty_columns
        report.ignored += self.get_unclaimed_columns()
        report.used = {c: report.used[c] for c in self.table.columns if c in non_empty and c in report.used}
        sources = [(field, c) for field, columns in self.columns.items() for c in columns if c in non_empty]
        return [_build_record(row, sources, self.summed_fields) for row in self.table.rows]

    def iter_distinct_records(self) -> Iterator[Record]:
        """Yield the records without exact duplicates, which a paste or an overlapping export produces."""
        first_by_hash: dict[int, Record] = {}
        for record in self.records:
            first = first_by_hash.setdefault(hash(tuple(record.cells.values())), record)
            if first is not record and first.cells == record.cells:
                self.context.report.add_left_out("a copy of an earlier row", [record.number], products=0)
            else:
                yield record

    def get_attributes(self, record: Record) -> dict[str, str]:
        """Return the values of the claimed attributes in `record`, by name."""
        attributes = {}
        for column, name in self.attributes.items():
            if (cell := record.cells.get(column)) and cell not in NULL_VALUES:
                value = normalize_line(clean_text(expand_literal(cell)).replace("\n", ", "))
                if (unit_match := _UNIT_SUFFIX.fullmatch(column)) and re.fullmatch(r"[\d.,]+", value):
                    value = re.sub(r",(?=\d\d?$)", ".", value) + f" {unit_match[2].lower()}"
                if value:
                    attributes[name] = value
        return attributes

    def _iter_configured_pairs(self, aliases: column_names.Aliases) -> Iterator[tuple[str, str]]:
        """Yield (field or attribute name, column) for each entry of `options.columns`."""
        column_by_key = {column_names.make_key(column): column for column in reversed(self.table.columns)}
        field_by_key = {key: field for field, keys in reversed(aliases.items()) for key in keys}
        field_by_key |= {column_names.make_key(field): field for field in aliases}
        for name, requested in self.context.options.columns.items():
            is_exact = requested in self.table.columns or not requested
            column = requested if is_exact else column_by_key.get(column_names.make_key(requested))
            if column is None:
                cause = f"there is no column {quote_value(requested)} to map to {quote_value(name)}"
                raise self.context.make_error(cause)
            yield field_by_key.get(column_names.make_key(name), normalize_line(clean_text(name))), column

    def _find_columns(self, keys: list[str], *, match_all: bool) -> list[str]:
        """Return the columns that match `keys`: a variant's before its product's, and non-empty before empty."""
        matches = []
        for column in self.table.columns:
            base_name = _strip_prefix(column)
            if match_all:
                base_name = re.sub(r"[ _]?\d+$", "", base_name)  # "Bullet point 2"
            column_keys = (column_names.make_key(column), *column_names.make_keys(base_name))
            ranks = [keys.index(key) for key in column_keys if key in keys]
            if ranks and column not in self._configured_columns:
                is_product_level = not column.startswith(f"{VARIANTS}.")
                has_currency = len(column_keys[0]) < len("".join(column_names.split_words(column)))
                matches.append(
                    (is_product_level, column not in self.non_empty_columns, min(ranks), has_currency, column)
                )
        matches.sort(key=lambda match: match[:-1])
        if match_all:
            return [column for *_, column in matches]
        return list({level: column for level, *_, column in reversed(matches)}.values())[::-1]


def _strip_prefix(column: str) -> str:
    """Return `column` without its parent's path, except for a variant's id and title, which are not the product's."""
    name = column.removeprefix(f"{VARIANTS}.")
    return column if name.lower() in ("id", "title", "name", "product_id") else _CONTAINER_PREFIX.sub("", name)


def _build_record(row: Row, sources: list[tuple[str, str]], summed_fields: set[str]) -> Record:
    record = Record()
    record.number, record.cells = row.number, row.cells
    for field, column in sources:
        cell = row.cells.get(column)
        if cell is None or (cell in NULL_VALUES and field != "title" and not field.startswith("option")):
            continue
        if not isinstance(cell, Number):
            cell = clean_text(expand_literal(cell, field) if cell.startswith(("[", "{")) else cell)
            if cell.startswith(("'", "=")) and (field not in _TEXT_FIELDS or re.match(r"'(?:[-=+@]|[\d.]+$)", cell)):
                cell = strip_spreadsheet_escape(cell)
        if field in _ID_FIELDS and cell.endswith(".0") and cell[:-2].isdigit():
            cell = cell[:-2]  # a data tool parsed it as a float
        if field not in record:
            record[field] = cell
        elif field in _CONCATENATED_FIELDS and cell not in record[field]:
            record[field] += (BLOCK_SEPARATOR if field == "description" else "\n") + cell
        elif field in summed_fields:
            record[field] = f"{(parse_quantity(record[field]) or 0) + (parse_quantity(cell) or 0):.2f}"
    return record
