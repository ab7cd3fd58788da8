"""Shopify: the CSV export with old or new headers, and products as REST or GraphQL JSON."""

import re

from floorwalker.catalog import availability, column_names, visibility
from floorwalker.catalog.cell_parsers import (
    clean_text,
    is_false,
    is_true,
    make_slug,
    normalize_line,
    parse_quantity,
    split_list,
    to_title_case,
)
from floorwalker.catalog.column_mapping import ColumnMapping, Record
from floorwalker.catalog.containers.records import VARIANTS
from floorwalker.catalog.containers.table import Table
from floorwalker.catalog.model import COLOR, SIZE, Product, Variant
from floorwalker.catalog.product_builder import ProductBuilder, normalize_options
from floorwalker.catalog.read_context import ReadContext

_SIGNATURE_COLUMNS = ("Option1 Value", "Variant Price", "Variant SKU", "Body (HTML)", "descriptionHtml",
                      "variants.option1", "Published on online store", "Compare-at price", "onlineStoreUrl",
                      "variants.inventoryPolicy", "variants.availableForSale",
                      "variants.inventoryQuantity")  # fmt: skip
# Shopify's category metafields are public by design. A shop's custom metafields may hold anything.
_STANDARD_METAFIELD = re.compile(r"(.+) \(product\.metafields\.shopify\.([\w-]+)\)", re.IGNORECASE)
_METAFIELD_FIELDS = {"color-pattern": "color", "target-gender": "gender", "age-group": "age_group"}
_MATERIAL_METAFIELDS = ("fabric", "material", "jewelry-material", "footwear-material")
_GENERATED_HANDLE = re.compile(r"(?=.*[a-z]\d+[a-z])[a-z\d]{8}|gid://.*")
_MARKET_COLUMN = re.compile(r"(included|price|compare[- ]at price) / (.+)", re.IGNORECASE)
_MARKET_FIELDS = {"i": "market_included", "p": "market_price", "c": "market_full_price"}  # by first letter
_SELECTED_OPTIONS = f"{VARIANTS}.selectedOptions."
_PATTERNS = ("Abstract", "Animal", "Camouflage", "Checkered", "Dots", "Floral", "Geometric", "Paisley", "Plaid",
             "Solid", "Striped", "Tie Dye")  # fmt: skip
_OPTION_FIELDS = ("option1", "option2", "option3")
_STOREFRONT_PAGE_SIZES = (30, 250)  # the default and the maximum of /products.json


def matches_table(table: Table) -> bool:
    """Return whether `table` has the columns of a Shopify export."""
    columns = table.columns
    has_selected_options = any(column.startswith(_SELECTED_OPTIONS) for column in columns)
    # Other programs, such as Loyverse, copy Shopify's headers but call the title "Name".
    has_name = column_names.has_any_column(columns, "Name") and not column_names.has_any_column(columns, "Title")
    has_handle = column_names.has_any_column(columns, "Handle", "URL handle") and not has_name
    has_gid = table.rows[0].cells.get("id", "").startswith("gid://shopify/Product/")
    return has_gid or (
        has_handle and (has_selected_options or column_names.has_any_column(columns, *_SIGNATURE_COLUMNS))
    )


def read_products(table: Table, context: ReadContext) -> list[Product]:
    """Return the published products of `table`, and report the other rows in `context`."""
    context.report.format = f"Shopify {table.container}"
    builder = ProductBuilder(_map_columns(table, context))
    records_by_handle: dict[str, list[Record]] = {}
    for record in builder.mapping.iter_distinct_records():
        record["handle"] = record["id"] or make_slug(record["title"])
        records_by_handle.setdefault(record["handle"], []).append(record)
    is_saved_page = f"{VARIANTS}.available" in table.columns and "storefront_url" not in table.columns
    if is_saved_page and len(records_by_handle) in _STOREFRONT_PAGE_SIZES:
        context.report.notes.append(
            f"{len(records_by_handle)} products are one full page of /products.json. To read all pages, use --feed."
        )
    return [product for records in records_by_handle.values() if (product := _build_product(records, builder))]


def _map_columns(table: Table, context: ReadContext) -> ColumnMapping:
    # A market may be named like a currency, and "Price / EUR" would then match the alias "price".
    market_matches = [match for column in table.columns if (match := _MARKET_COLUMN.fullmatch(column))]
    configured_keys = set(map(column_names.make_key, context.options.columns.values()))
    excluded = {match[0] for match in market_matches if column_names.make_key(match[0]) not in configured_keys}
    base_table = Table(table.container, [column for column in table.columns if column not in excluded], table.rows)
    mapping = ColumnMapping(base_table, column_names.load_aliases()["shopify"], context)
    mapping.table = table
    mapping.require_field("title")
    for match in market_matches:  # the primary market comes first, unless the export lists foreign markets only
        if match[2] == market_matches[0][2] != "International" and "price" not in mapping.configured_names:
            mapping.claim_columns(_MARKET_FIELDS[match[1][0].lower()], match[0])
    for column in mapping.get_unclaimed_columns():
        if metafield := _STANDARD_METAFIELD.fullmatch(column):
            _claim_metafield(metafield, mapping)
        elif column.startswith(_SELECTED_OPTIONS):
            context.report.used[column] = "option"
    return mapping


def _claim_metafield(metafield: re.Match[str], mapping: ColumnMapping) -> None:
    """The label in the header is in the shop's language, and the metafield's key is not."""
    column, label, key = metafield[0], metafield[1], metafield[2]
    if key not in _METAFIELD_FIELDS:
        mapping.claim_attribute("Material" if key in _MATERIAL_METAFIELDS else label, column)
    elif _METAFIELD_FIELDS[key] not in mapping.configured_names:
        mapping.claim_columns(_METAFIELD_FIELDS[key], column)


def _build_product(records: list[Record], builder: ProductBuilder) -> Product | None:
    head = _find_product_record(records, builder.context)
    if reason := _get_hidden_reason(head, builder.mapping):
        builder.context.report.add_left_out(reason, sorted({record.number for record in records}))
        return None
    variant_records = [record for record in records if record["option1"] or record["price"] or record["sku"]] or [head]
    all_options = [_get_options(record, head) for record in variant_records]
    if len(variant_records) == 1:
        all_options[0].pop("Title", None)  # the placeholder option of a product that has none
    url = (
        builder.resolve_url(head["url"])
        or builder.make_product_url(head["handle"])
        or builder.resolve_url(head["storefront_url"])
    )
    variants = [
        _build_variant(record, options, url, builder)
        for record, options in zip(variant_records, normalize_options(all_options), strict=True)
    ]
    head["image"] = next((record["image"] for record in (head, *records) if record["image"]), "")
    product = builder.build_product(head["handle"], head, variants, _get_attributes(head, builder.mapping))
    for name in variants[0].options.keys() & {SIZE, COLOR}:
        product.attributes.pop(name, None)  # the metafield lists every value, and each variant has only one
    product.url = url
    return product


def _find_product_record(records: list[Record], context: ReadContext) -> Record:
    """Return the row with the product-level fields. Some tools repeat them on every variant."""
    head, *others = [record for record in records if record["title"]] or records[:1]
    for other in others:
        key_fields = _OPTION_FIELDS if head["option1"] else ("sku",)
        is_same_variant = other["price"] and all(other[field] == head[field] for field in key_fields)
        if other["title"] != head["title"] or (other.number != head.number if other.is_nested() else is_same_variant):
            raise context.make_duplicate_id_error(head["handle"], head.number, other.number)
    return head


def _get_hidden_reason(head: Record, mapping: ColumnMapping) -> str | None:
    if reason := visibility.get_hidden_reason(head, mapping):
        return reason
    if "published_at" in mapping.columns and not head["published_at"]:
        return "not published"
    if is_false(head["market_included"]):
        return "not included in the primary market"
    # The Storefront API returns published products only, and a headless shop has no online store URLs.
    is_storefront_api = any(
        column.endswith("amount") for column in mapping.columns.get("price", ())[:1] if column.startswith(VARIANTS)
    )
    if mapping.columns.get("url") == ["onlineStoreUrl"] and not head["url"] and not is_storefront_api:
        return "not published on the online store"
    return None if head["title"] else "no title"


def _get_attributes(head: Record, mapping: ColumnMapping) -> dict[str, str]:
    attributes = mapping.get_attributes(head)
    for column, name in mapping.attributes.items():
        if column in head.cells and name in attributes and (metafield := _STANDARD_METAFIELD.fullmatch(column)):
            attributes[name] = _convert_handles(attributes[name], metafield[2])
    labels = _convert_handles(head["color"], "color-pattern").split(", ")
    if colors := ", ".join(label for label in labels if label not in _PATTERNS):
        attributes[COLOR] = colors
    if patterns := ", ".join(label for label in labels if label in _PATTERNS):
        attributes["Pattern"] = patterns
    return {name: value for name, value in attributes.items() if value}


def _get_options(record: Record, head: Record) -> dict[str, str]:
    listed_names = dict(zip(_OPTION_FIELDS, head["option_names"].split("\n"), strict=False))
    options = {}
    for field in _OPTION_FIELDS:
        if value := record[field]:
            if metafield := head[f"{field}_link"]:
                value = _convert_handles(value, metafield.rpartition(".")[2]) or value
            options[head[f"{field}_name"] or listed_names.get(field) or "Title"] = value
    if listed_names or not options:
        options |= {
            column.removeprefix(_SELECTED_OPTIONS): clean_text(cell)
            for column, cell in record.cells.items()
            if column.startswith(_SELECTED_OPTIONS)
        }
    return {name: value for name, value in options.items() if value.lower() != "default title"}


def _build_variant(record: Record, options: dict[str, str], url: str | None, builder: ProductBuilder) -> Variant:
    if record["market_price"]:  # a fixed market price has its own compare-at price
        record["price"], record["full_price"] = record["market_price"], record["market_full_price"]
    variant = builder.build_variant(record, options, in_stock=_parse_stock(record, builder.mapping))
    variant.id = normalize_line(record["variant_id"]).rpartition("/")[2] or None
    variant.url = f"{url}?variant={variant.id}" if url and variant.id and variant.id.isdigit() else None
    image = record["variant_image"]
    if record["variant_image_id"] and not image:
        images_by_id = dict(zip(record["image_ids"].split("\n"), record["image"].split("\n"), strict=False))
        image = images_by_id.get(record["variant_image_id"], "")
    variant.image = builder.resolve_url(image)
    return variant


def _parse_stock(record: Record, mapping: ColumnMapping) -> bool | None:
    if record["availability"]:
        return availability.parse_stock(record, mapping.context)
    is_untracked = "tracker" in mapping.columns and (not record["tracker"] or is_false(record["tracker"]))
    allows_overselling = record["policy"].lower() == "continue" or is_true(record["policy"])
    quantity = parse_quantity(record["quantity"])
    return is_untracked or allows_overselling or (None if quantity is None else quantity > 0)


def _convert_handles(cell: str, metafield_key: str) -> str:
    """Convert metaobject handles such as "rose-gold; shopify--color-pattern-red" to labels. Random ones are dropped."""
    handles = (handle.removeprefix(f"shopify--{metafield_key}-") for handle in split_list(cell, ";"))
    return ", ".join(
        to_title_case(re.sub(r"(?<!\d)-|-(?!\d)", " ", handle))
        for handle in handles
        if not _GENERATED_HANDLE.fullmatch(handle)
    )
