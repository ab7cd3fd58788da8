"""Magento's product export. The variants of a configurable product are simple products with their own rows."""

import re

from floorwalker.catalog.cell_parsers import (
    is_false,
    is_true,
    normalize_keyword,
    normalize_line,
    parse_quantity,
    split_list,
)
from floorwalker.catalog.column_mapping import Record
from floorwalker.catalog.column_names import load_aliases, make_key
from floorwalker.catalog.formats.platforms.reader import (
    Platform,
    PlatformReader,
    ProductRecord,
    VariantRecord,
    adjust_by_percent,
    copy_record,
    format_amount,
    format_categories,
    parse_pairs,
)

_PAIR_SEPARATOR = re.compile(r",(?=\w+=)")
_NO_PRICE = {"price": "", "sale_price": ""}
_ATTRIBUTE_FIELDS = ("brand", "color", "size", "gender")


def _convert_group(records: list[Record], reader: PlatformReader) -> ProductRecord:
    record = _merge_store_views(records)
    if not record["websites"] and reader.mapping.non_empty_columns.intersection(reader.get_cells(record, "websites")):
        return ProductRecord(record, [])  # it is assigned to no website
    if record["product_type"] == "configurable" and record["variations"]:
        variants = _convert_children(record, reader)
    else:
        variants = [VariantRecord(_get_priced_record(record, reader), {}, _parse_stock(record, reader))]
    attributes = _parse_public_attributes(record["attributes"])
    for name in {make_key(name) for variant in variants for name in variant.options}:
        attributes.pop(name, None)
    if "size" in attributes and len(variants) == 1:
        variants[0].options["size"] = attributes.pop("size")
    brand, url = attributes.pop("brand", record["brand"]), f"/{record['handle']}.html" if record["handle"] else ""
    return ProductRecord(copy_record(record, id=record["sku"], brand=brand, url=url), variants, attributes)


def _merge_store_views(records: list[Record]) -> Record:
    """Return the global values of a SKU with the overrides of the store view "default", which shoppers see."""
    base = next((record for record in records if record["store_view"] in ("", "admin")), records[0])
    merged = copy_record(base)
    for record in records:
        if record["store_view"] == "default":
            merged.update(record)
            merged.cells = merged.cells | record.cells
    return merged


def _convert_children(parent: Record, reader: PlatformReader) -> list[VariantRecord]:
    options_by_sku = {}
    for variation in parent["variations"].split("|"):
        pairs = parse_pairs(_PAIR_SEPARATOR.split(variation), "=")
        sku = pairs.pop("sku", "")
        options_by_sku[sku] = {
            name.replace("_", " "): value for name, value in pairs.items() if name not in ("default", "price")
        }
    is_parent_in_stock = _parse_stock(parent, reader) is not False
    children = [_merge_store_views(reader.groups[sku]) for sku in options_by_sku if sku in reader.groups]
    if not children:
        reader.context.add_warning("The export lacks the simple products of a configurable product", parent.number)
        return [
            VariantRecord(copy_record(parent, sku=sku), options, None if is_parent_in_stock else False)
            for sku, options in options_by_sku.items()
        ]
    return [
        VariantRecord(
            copy_record(child, variant_image=child["image"]),
            options_by_sku[child["sku"]],
            is_parent_in_stock and _parse_stock(child, reader),
        )
        for child in reader.select_published(parent, children, ignored_field="visibility")
    ]


def _get_priced_record(record: Record, reader: PlatformReader) -> Record:
    """Return `record` with the price that the storefront shows for its product type."""
    if record["product_type"] == "bundle":
        surcharges = re.findall(r"\bprice=([\d.]+)", record["bundle_values"])
        if record["bundle_price_type"] != "fixed" or any(amount.strip("0.") for amount in surcharges):
            return copy_record(record, **_NO_PRICE)  # the price depends on the shopper's selection
        price, percent = (reader.parse_amount(record[field], record.number) for field in _NO_PRICE)
        return copy_record(
            record, sale_price=format_amount(adjust_by_percent(price, percent - 100))
        )  # a bundle's special price is a percentage
    if record["product_type"] == "grouped":
        skus = (member.partition("=")[0] for member in split_list(record["members"], ","))
        members = [_merge_store_views(reader.groups[sku]) for sku in skus if sku in reader.groups]
        enabled = [
            row
            for row in members
            if reader.parse_amount(row["price"], row.number)
            and not reader.get_hidden_reason(row, ignored_field="visibility")
        ]
        cheapest = min(enabled, key=lambda row: reader.parse_amount(row["price"], row.number), default=None)
        return copy_record(cheapest, sku=record["sku"]) if cheapest else copy_record(record, **_NO_PRICE)
    return record


def _parse_stock(record: Record, reader: PlatformReader) -> bool | None:
    is_unmanaged = is_false(record["manage_stock"])
    if is_unmanaged and is_false(record["use_config_manage_stock"]):
        return True
    if is_false(record["availability"]):
        return False
    has_own_quantity = record["product_type"] not in ("configurable", "grouped", "bundle")
    allows_backorders = bool(parse_quantity(record["backorders"]))
    quantity = parse_quantity(record["quantity"])
    if (
        has_own_quantity
        and quantity is not None
        and not (allows_backorders or (is_unmanaged and record["availability"]))
    ):
        return quantity > (parse_quantity(record["min_quantity"]) or 0)
    return is_true(record["availability"]) or None


def _parse_public_attributes(cell: str) -> dict[str, str]:
    """Return the well-known attributes in `additional_attributes`. The others may be internal, such as `cost`."""
    aliases = load_aliases()
    keys_by_name = aliases["attributes"] | {field: aliases["fields"][field] for field in _ATTRIBUTE_FIELDS}
    values = {make_key(code): value for code, value in parse_pairs(_PAIR_SEPARATOR.split(cell), "=").items()}
    return {
        name: ", ".join(normalize_line(value.strip('"')) for value in values[key].split("|"))
        for name, keys in keys_by_name.items()
        for key in keys
        if key in values
    }


def _convert_categories(cell: str) -> str:
    """Each path starts at the store's root category, which shoppers do not see."""
    paths = [re.split(r"(?<!\\)/", path) for path in re.split(r",(?! )", cell)]
    roots = {path[0] for path in paths}
    start = 1 if len(roots) == 1 and roots.pop().lower().endswith(("category", "catalog")) else 0
    return format_categories([level.replace("\\/", "/") for level in path[start:]] for path in paths)


def _convert_image(cell: str) -> str:
    return "" if cell == "no_selection" else cell if "//" in cell else f"/media/catalog/product/{cell.lstrip('/')}"


def _convert_quantity(cell: str) -> str:
    return re.sub(r"\.0+$", "", cell)


MAGENTO = Platform(
    name="Magento",
    signatures=(
        ("sku", "attributesetcode|storeviewcode|productonline|configurablevariations"),
        ("sku", "attributeset", "type", "visibility"),
    ),
    columns={
        "sku": "sku",
        "store_view": "store view code, store",
        "websites": "product websites",
        "product_type": "product type, type",
        "title": "name",
        "description": "short description, description",
        "brand": "manufacturer, brand",
        "category": "categories, category",
        "handle": "url key",
        "image": "base image, image",
        "attributes": "additional attributes",
        "variations": "configurable variations",
        "members": "associated skus",
        "bundle_price_type": "bundle price type",
        "bundle_values": "bundle values",
        "price": "price",
        "sale_price": "special price",
        "sale_start": "special price from date, special from date",
        "sale_end": "special price to date, special to date",
        "quantity": "qty",
        "min_quantity": "out of stock qty, min qty",
        "availability": "is in stock",
        "backorders": "allow backorders, backorders",
        "manage_stock": "manage stock",
        "use_config_manage_stock": "use config manage stock",
        "published": "product online, status",
        "visibility": "visibility",
    },
    cell_converters={
        "product_type": normalize_keyword,
        "category": _convert_categories,
        "image": _convert_image,
        "quantity": _convert_quantity,
    },
    visible_values={"published": "enabled", "visibility": "catalogsearch catalog search 2 3 4"},
    get_group_key=lambda record: record["sku"] or None,
    has_unique_title=False,
    convert_group=_convert_group,
)
