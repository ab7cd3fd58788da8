"""The reader that all declared platforms share. A `Platform` supplies the columns and the platform's own rules."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from floorwalker.catalog import availability, limits
from floorwalker.catalog.cell_parsers import (
    clean_text,
    is_false,
    is_true,
    make_slug,
    normalize_keyword,
    normalize_line,
    strip_spreadsheet_escape,
)
from floorwalker.catalog.column_mapping import ColumnMapping, Record
from floorwalker.catalog.column_names import make_key
from floorwalker.catalog.containers.table import Number, Table
from floorwalker.catalog.formats.grouping import iter_product_records
from floorwalker.catalog.model import Product, Variant
from floorwalker.catalog.product_builder import ProductBuilder, normalize_options
from floorwalker.catalog.read_context import ReadContext, quote_value

type Options = dict[str, str]

# `--map` can fill these fields even if the platform has no column for them.
_CONFIGURABLE_FIELDS = ("published", "hidden", "description", "features", "brand", "category", "subcategory", "tags",
                        "currency", "barcode", "image", "rating", "popularity", "gender", "age_group")  # fmt: skip


class VariantRecord(Struct):
    """A variant before its cells are parsed. `in_stock` is None if the export does not state it."""

    record: Record
    options: Options
    in_stock: bool | None


class ProductRecord(Struct):
    """A product before its cells are parsed. `record` holds the product-level fields."""

    record: Record
    variants: list[VariantRecord]
    attributes: dict[str, str] = {}


def get_default_group_key(record: Record) -> str | None:
    """Return the key of the product that `record` names, or None if it continues the previous product."""
    return (record["id"] or record["handle"] or record["title"]) if record["id"] or record["title"] else None


def get_row_group_key(record: Record) -> str:
    """Return a group key for layouts with one row per product."""
    return record["id"] or f"row {record.number}"


class Platform(Struct, frozen=True, kw_only=True):
    """The description of one platform's export.

    Attributes:
        signatures: Alternative lists of regular expressions. The format applies if, for one list, every
            expression matches the key (`make_key`) of some column.
        columns: Comma-separated column names by field, best first.
        column_patterns: Regular expressions on column keys by field, for numbered or per-location columns.
        cell_converters: Functions by field that rewrite a cell in the generic notation.
        visible_values: Space-separated keywords by status field that mean "published". Any other value hides the
            row, except that the field `published` also accepts every spelling of true.
        row_types: The valid values of the field `row_type`, in layouts that have one.
        get_group_key: Returns the key shared by a product's rows, or None to continue the previous product.
        has_unique_title: Whether two titles under one group key mean a duplicate id.
        variant_key_fields: For exports without a product id. A row that repeats these fields under one group key
            starts another product.
        convert_group: Converts the rows of one product.
    """

    name: str
    signatures: tuple[tuple[str, ...], ...]
    columns: dict[str, str]
    column_patterns: dict[str, str] = {}
    cell_converters: dict[str, Callable[[str], str]] = {}
    visible_values: dict[str, str] = {}
    row_types: tuple[str, ...] = ()
    get_group_key: Callable[[Record], str | None] = get_default_group_key
    has_unique_title: bool = True
    variant_key_fields: tuple[str, ...] = ()
    convert_group: Callable[[list[Record], PlatformReader], ProductRecord]

    def matches_keys(self, column_keys: list[str]) -> bool:
        """Return whether a table with `column_keys` is an export of this platform."""
        header = "\n".join(column_keys)
        return any(
            all(re.search(f"(?m)^(?:{pattern})$", header) for pattern in signature) for signature in self.signatures
        )

    def read_products(self, table: Table, context: ReadContext) -> list[Product]:
        """Return the published products of `table`, and report the other rows in `context`."""
        context.report.format = f"{self.name} {table.container}"
        return list(PlatformReader(self, table, context).iter_products())


class PlatformReader:
    """Reads one table. `groups` holds each product's rows by group key."""

    def __init__(self, platform: Platform, table: Table, context: ReadContext) -> None:
        self.platform, self.context = platform, context
        self.mapping = _map_columns(platform, table, context)
        self._builder = ProductBuilder(self.mapping)
        self._id_counts: Counter[str] = Counter()
        is_status_ignored = "published" in self.mapping.configured_names and "published" not in self.mapping.columns
        self._visible_values = {} if is_status_ignored else {"published": ""} | platform.visible_values
        self.groups = self._group_records()

    def iter_products(self) -> Iterator[Product]:
        """Yield the published products in file order."""
        for records in itertools.chain.from_iterable(map(self._split_group, self.groups.values())):
            product = self.platform.convert_group(records, self)
            reason = self.get_hidden_reason(product.record) or (None if product.record["title"] else "no title")
            if reason or not product.variants:
                row_numbers = [record.number for record in records]
                self.context.report.add_left_out(reason or "no published variant", row_numbers)
            else:
                yield self._build_product(product)

    def get_hidden_reason(self, record: Record, *, ignored_field: str = "") -> str | None:
        """Return why `record` is not published, or None. The status field `ignored_field` is not checked."""
        for field, keywords in self._visible_values.items():
            for column, cell in self.get_cells(record, field).items() if field != ignored_field else ():
                if (
                    cell
                    and normalize_keyword(cell) not in keywords.split()
                    and not (field == "published" and is_true(cell))
                ):
                    return f"{quote_value(column)} is {quote_value(cell)}"
        for column, cell in self.get_cells(record, "hidden").items():
            if cell and not is_false(cell):
                return f"marked in {quote_value(column)}"
        return None

    def select_published(
        self, product_record: Record, records: list[Record], *, ignored_field: str = ""
    ) -> list[Record]:
        """Return the published variant rows among `records`, and report the others if `product_record` is published."""
        published = []
        for record in records:
            if not self.get_hidden_reason(record, ignored_field=ignored_field):
                published.append(record)
            elif not self.get_hidden_reason(product_record):
                self.context.report.add_left_out("a disabled variant", [record.number], products=0)
        return published

    def get_cells(self, record: Record, field: str) -> dict[str, str]:
        """Return the cell of `record` in every column of `field`, by column, including the empty ones."""
        columns = self.mapping.columns.get(field, ())
        return {column: clean_text(strip_spreadsheet_escape(record.cells.get(column, ""))) for column in columns}

    def get_options(self, record: Record, name_record: Record) -> Options:
        """Pair the `option_value` cells of `record` with its `option_name` cells, or those of `name_record`."""
        columns = (
            self.get_cells(record, "option_name").values(),
            self.get_cells(name_record, "option_name").values(),
            self.get_cells(record, "option_value").values(),
        )
        rows = enumerate(itertools.zip_longest(*columns, fillvalue=""), 1)
        return {name or default or f"Option {index}": value for index, (name, default, value) in rows if value}

    def parse_stock(self, record: Record) -> bool | None:
        """Return whether the `quantity` or `availability` of `record` allows a purchase, or None if both are empty."""
        return availability.parse_stock(copy_record(record, published=""), self.context)

    def parse_amount(self, text: str, row_number: int) -> float:
        """Return the signed amount of money in `text`, or 0 if it has none. `row_number` is for error messages."""
        is_negative = text.startswith(("-", "−", "(")) or text.endswith("-")
        unsigned_text = type(text)(text.strip("+-−()"))  # a Number stays a Number
        amount = self._builder.price_parser.parse_amount(unsigned_text, row_number) or 0
        return -amount if is_negative else amount

    def _group_records(self) -> dict[str, list[Record]]:
        groups: dict[str, list[Record]] = {}
        key = ""
        for record in iter_product_records(self.mapping):
            for field, convert_cell in self.platform.cell_converters.items():
                if record[field]:
                    record[field] = convert_cell(record[field])
            if record["row_type"] and record["row_type"] not in self.platform.row_types:
                cause = (
                    f"the row type {quote_value(record['row_type'])} is not one of {', '.join(self.platform.row_types)}"
                )
                raise self.context.make_error(cause, record.number)
            key = self.platform.get_group_key(record) or key
            records = groups.setdefault(key, [])
            records.append(record)
            if self.platform.has_unique_title and len({records[0]["title"], record["title"]} - {""}) > 1:
                raise self.context.make_duplicate_id_error(key, records[0].number, record.number)
        return groups

    def _split_group(self, records: list[Record]) -> Iterator[list[Record]]:
        """Yield the rows of each product in `records`, according to the platform's `variant_key_fields`."""
        start_index = 0
        variant_keys: set[tuple[str, ...]] = set()
        for index, record in enumerate(records if self.platform.variant_key_fields else ()):
            variant_key = tuple(record[field] for field in self.platform.variant_key_fields)
            if variant_key in variant_keys:
                yield records[start_index:index]
                start_index, variant_keys = index, set()
            variant_keys.add(variant_key)
        yield records[start_index:]

    def _build_product(self, product: ProductRecord) -> Product:
        record = product.record
        product_id = record["id"] or record["handle"] or make_slug(record["title"]) or f"row-{record.number}"
        self._id_counts[product_id] += 1
        if self._id_counts[product_id] > 1:
            product_id += f"~{self._id_counts[product_id]}"
        all_options = normalize_options([variant.options for variant in product.variants])
        variants = list(map(self._build_variant, product.variants, all_options, strict=True))
        attributes = product.attributes | self.mapping.get_attributes(record)
        attributes |= {name.title(): normalize_line(record[name]) for name in ("material", "condition") if record[name]}
        if attributes.get("Condition", "").lower() == "new":
            del attributes["Condition"]
        return self._builder.build_product(product_id, record, variants, attributes)

    def _build_variant(self, source: VariantRecord, options: Options) -> Variant:
        variant = self._builder.build_variant(source.record, options, in_stock=source.in_stock)
        variant.id = normalize_line(source.record["variant_id"]) or None
        variant.image = self._builder.resolve_url(source.record["variant_image"])
        return variant


def _map_columns(platform: Platform, table: Table, context: ReadContext) -> ColumnMapping:
    names_by_field = dict.fromkeys((*_CONFIGURABLE_FIELDS, *platform.column_patterns), "") | platform.columns
    aliases = {field: [make_key(name) for name in names.split(",") if name] for field, names in names_by_field.items()}
    mapping = ColumnMapping(table, aliases, context)
    for field, pattern in platform.column_patterns.items():
        if field not in mapping.configured_names and field not in mapping.columns:
            mapping.claim_columns(field, *(name for name in table.columns if re.fullmatch(pattern, make_key(name))))
    mapping.require_field("title")
    return mapping


def copy_record(record: Record, **fields: str) -> Record:
    """Return a copy of `record` in which `fields` are replaced."""
    copy = Record(record | fields)
    copy.number, copy.cells = record.number, record.cells
    return copy


def format_amount(amount: float) -> str:
    """Return a computed `amount` as a price cell, which is empty unless the amount is positive."""
    return Number(f"{round(amount, 3):.15g}") if amount > 0 else ""


def adjust_by_percent(amount: float, percent: float) -> float:
    """Return `amount` changed by the signed `percent`, rounded half up to two decimals."""
    return round(amount * (1 + percent / 100) + 1e-9, 2)


def format_categories(paths: Iterable[Iterable[str]]) -> str:
    """Return a category cell: the deepest of `paths`, or all of them if none is nested."""
    levels = [[level.strip() for level in path if level.strip()] for path in paths]
    deepest = max(levels, key=len, default=[])
    return "".join(f"{level} > " for level in (deepest if len(deepest) > 1 else itertools.chain(*levels)))


def parse_pairs(parts: Iterable[str], separator: str) -> Options:
    """Return the pairs among `parts` that have the form name, `separator`, value."""
    pairs = (part.partition(separator) for part in parts)
    return {name.strip(): value.strip() for name, _, value in pairs if name.strip() and value.strip()}


def expand_options(values_by_name: dict[str, list[str]], context: ReadContext, row_number: int) -> list[Options]:
    """Return every combination of `values_by_name`. Raise a CatalogError for `row_number` if there are too many."""
    values_by_name = {name: values for name, values in values_by_name.items() if values}
    if math.prod(map(len, values_by_name.values())) > limits.MAX_COMBINATION_COUNT:
        cause = f"the options of this row have more than {limits.MAX_COMBINATION_COUNT:,} combinations"
        raise context.make_error(cause, row_number)
    return [dict(zip(values_by_name, values, strict=True)) for values in itertools.product(*values_by_name.values())]
