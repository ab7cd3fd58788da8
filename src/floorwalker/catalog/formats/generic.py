"""Any table with a row per product or per variant, which includes the Google Merchant and OpenAI feeds."""

import re

from floorwalker.catalog import availability, column_names, inference, limits, visibility
from floorwalker.catalog.availability import StockStatus
from floorwalker.catalog.cell_parsers import is_false, is_true, normalize_line, split_list
from floorwalker.catalog.column_mapping import ColumnMapping, Record
from floorwalker.catalog.containers.records import VARIANTS
from floorwalker.catalog.containers.table import Table
from floorwalker.catalog.formats import feeds
from floorwalker.catalog.formats.grouping import find_parent_record, group_records
from floorwalker.catalog.model import COLOR, SIZE, Product, Variant
from floorwalker.catalog.product_builder import ProductBuilder, normalize_attribute_name, normalize_options
from floorwalker.catalog.read_context import ReadContext
from floorwalker.catalog.sizes import is_size

_NON_CATALOG_COLUMNS = (
    "Lineitem name",
    "Order ID",
    "Order number",
    "user_id",
    "Customer ID",
    "Accepts Email Marketing",
)

type _Options = dict[str, str]


def read_products(table: Table, context: ReadContext) -> list[Product]:
    """Return the published products of `table`, and record the other rows in `context.report`."""
    feed_name = feeds.detect_feed_name(table)
    context.report.format = f"{feed_name} {table.container}" if feed_name else table.container
    mapping = _map_columns(table, context, is_feed=feed_name is not None)
    builder = ProductBuilder(mapping, minor_units=feeds.is_nested_openai(table))
    required_columns = [] if feed_name else visibility.find_required_columns(mapping)
    products = []
    for product_id, records in group_records(mapping).items():
        parent = find_parent_record(records, product_id)
        rows = [record for record in records if record is not parent]
        reasons = _get_hidden_reasons(parent, rows, required_columns, mapping)
        visible_rows = [row for row, reason in zip(rows, reasons, strict=True) if not reason]
        head = _merge_records([parent, *visible_rows] if parent else visible_rows) if visible_rows else None
        if head is None or not head["title"]:
            context.report.add_left_out(next(filter(None, reasons), "no title"), sorted({r.number for r in records}))
            continue
        for row, reason in zip(rows, reasons, strict=True):
            if reason:
                context.report.add_left_out(reason, [row.number], products=0)
        products.append(_build_product(product_id, head, parent, visible_rows, builder))
    return products


def _map_columns(table: Table, context: ReadContext, *, is_feed: bool) -> ColumnMapping:
    aliases = column_names.load_aliases()["fields"] | column_names.load_aliases()["generic"]
    # In other tables, a vendor may be the supplier and a store may be a branch.
    if column_names.has_any_column(table.columns, "handle", "parent_asin"):
        aliases["brand"] = [*aliases["brand"], "vendor", "store"]
    mapping = ColumnMapping(table, aliases, context)
    is_contact_list = "price" not in mapping.columns and column_names.has_any_column(
        table.columns, "Email", "Email address"
    )
    is_other_export = is_contact_list or column_names.has_any_column(table.columns, *_NON_CATALOG_COLUMNS)
    if is_other_export and "title" not in mapping.configured_names:
        cause = "this looks like orders, customers or reviews. If it is a catalog, pass --map title=COLUMN"
        raise context.make_error(cause)
    inference.infer_localized_columns(mapping, aliases)
    mapping.require_field("title")
    feeds.claim_columns(mapping)
    mapping.claim_standard_attributes()
    inference.infer_status_columns(mapping)
    if not is_feed:  # a feed's specification names its price and stock columns
        inference.infer_stock_columns(mapping)
        inference.infer_price_columns(mapping)
        inference.infer_sale_columns(mapping)
        inference.warn_of_embedded_variants(mapping)
    return mapping


def _get_hidden_reasons(
    parent: Record | None, rows: list[Record], required_columns: list[str], mapping: ColumnMapping
) -> list[str | None]:
    """Return why each of `rows` is hidden. A row without a status inherits that of the product's first row."""
    first = parent or rows[0]
    is_blank = any(column not in first.cells for column in required_columns)
    inherited = visibility.get_hidden_reason(first, mapping) or (visibility.NOT_PUBLISHED if is_blank else None)
    return [
        inherited
        if (parent and inherited) or row is first or not (row["published"] or row["hidden"])
        else visibility.get_hidden_reason(row, mapping)
        for row in rows
    ]


def _merge_records(records: list[Record]) -> Record:
    """Return a record with each field from the first of `records` that has it."""
    head = Record()
    head.number, head.cells = records[0].number, {}
    for record in reversed(records):
        head.update(record)
        head.cells.update(record.cells)
    return head


def _build_product(
    product_id: str, head: Record, parent: Record | None, records: list[Record], builder: ProductBuilder
) -> Product:
    attributes, row_options = _split_attributes_and_options(head, records, builder.mapping)
    if not parent and len({record["title"] for record in records if record["title"]}) > 1:
        head["title"] = _strip_option_values(head["title"], row_options)
    pairs = [
        (r, expanded) for r, options in zip(records, row_options, strict=True) for expanded in _expand_sizes(options)
    ]
    variants = [
        _build_variant(record, parent or records[0], options, builder)
        for (record, _), options in zip(pairs, normalize_options([options for _, options in pairs]), strict=True)
    ]
    if column_names.make_key(attributes.get("Condition", "")) == "new":
        del attributes["Condition"]
    product = builder.build_product(product_id, head, variants, attributes)
    product.url = product.url or builder.make_product_url(head["handle"])
    return product


def _split_attributes_and_options(
    head: Record, records: list[Record], mapping: ColumnMapping
) -> tuple[dict[str, str], list[_Options]]:
    """Return the product's attributes and each record's options. An attribute that varies is an option."""
    attributes = feeds.get_details(head) | mapping.get_attributes(head)
    row_options = [feeds.get_options(record) for record in records]
    if len(records) == 1:
        if COLOR in row_options[0]:
            attributes[COLOR] = normalize_line(row_options[0].pop(COLOR).replace("\n", ", "))
        return attributes, row_options
    row_attributes = [feeds.get_details(record) | mapping.get_attributes(record) for record in records]
    for name in [name for name in attributes if len({row[name] for row in row_attributes if name in row}) > 1]:
        del attributes[name]
        for options, row in zip(row_options, row_attributes, strict=True):
            if name in row and name not in ("Model", "Weight"):
                options[name] = row[name]
    return attributes, row_options


def _build_variant(record: Record, first: Record, options: _Options, builder: ProductBuilder) -> Variant:
    variant = builder.build_variant(record, options, in_stock=_parse_stock(record, first, builder.mapping))
    has_price = record["price"] or record["full_price"]
    if record is not first and not has_price and not (record["title"] and feeds.get_options(first)):
        builder.price_parser.set_prices(variant, first)  # given once for the whole product
    variant.id = normalize_line(record["variant_id"] or record["id"]) or None
    if not variant.sku and builder.context.report.format.startswith(feeds.NAMES):
        variant.sku = variant.id  # both feeds specify the SKU as the id
    variant.url, variant.image = builder.resolve_url(record["url"]), builder.resolve_url(record["image"])
    return variant


def _parse_stock(record: Record, first: Record, mapping: ColumnMapping) -> bool | None:
    """Like `availability.parse_stock`, for a table in which no column is known to override another."""
    for column in mapping.columns.get("published", ())[1:]:
        cell = record.cells.get(column, "")
        if availability.is_stock_phrase(cell) and not availability.parse_stock_cell(cell):
            return False
    in_stock = availability.parse_stock(record, mapping.context)
    if in_stock is None:
        return False if availability.parse_stock_cell(first["availability"]) is False else None
    if availability.classify_stock(record["quantity"]) is not StockStatus.SOLD_OUT:
        return in_stock
    return _resolve_zero_quantity(record, mapping) if in_stock or _has_only_quantity(record) else False


def _has_only_quantity(record: Record) -> bool:
    return not (
        record["availability"] or is_true(record["sold_out"]) or availability.is_stock_phrase(record["published"])
    )


def _resolve_zero_quantity(record: Record, mapping: ColumnMapping) -> bool | None:
    """Return the stock of a `record` whose quantity is 0, and that no other column marks as sold out."""
    allows_backorders = is_true(record["backorders"]) or record["backorders"].lower() == "notify"
    if allows_backorders or availability.classify_stock(record["availability"]) is StockStatus.BACKORDER:
        return True
    is_available = availability.parse_stock_cell(record["availability"])
    if is_false(record["tracker"]):  # the quantity is not maintained
        return is_available
    if not is_available or is_true(record["tracker"]):
        return False
    is_nested = [mapping.columns[field][0].startswith(f"{VARIANTS}.") for field in ("availability", "quantity")]
    if is_nested[0] != is_nested[1]:
        return is_nested[0]  # a variant's own value overrides its product's
    mapping.context.add_warning("Stock is unknown where a row is available but its quantity is 0", record.number)
    return None


def _expand_sizes(options: _Options) -> list[_Options]:
    """Return a copy of `options` for each size in a cell such as "S, M, L"."""
    name = next((name for name in options if normalize_attribute_name(name) == SIZE), "")
    sizes = split_list(options[name]) if name and not re.fullmatch(r"\D*\d+,\d\D*", options[name]) else []
    if 1 < len(sizes) <= limits.MAX_COMBINATION_COUNT and all(map(is_size, sizes)):
        return [options | {name: size} for size in sizes]
    return [options]


def _strip_option_values(title: str, row_options: list[_Options]) -> str:
    """Return the first variant's `title` without the values of the options that differ between variants."""
    stripped = title
    for name, value in row_options[0].items():
        if any(options.get(name) != value for options in row_options):
            pattern = rf"(?:\b(?:in|size|colou?r):? )?(?<![\w'’-]){re.escape(value)}(?![\w'’-])"
            stripped = re.sub(pattern, "", stripped, flags=re.IGNORECASE)
    return re.sub(r"\([\s,/|-]*\)", "", " ".join(stripped.split())).strip(" ,/|-–—") or title
