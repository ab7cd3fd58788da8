"""Square's item library: one row per variation, with a quantity column for each location."""

import re

from floorwalker.catalog.cell_parsers import (
    is_false,
    normalize_keyword,
    parse_quantity,
    split_list,
)
from floorwalker.catalog.column_mapping import Record
from floorwalker.catalog.column_names import make_key
from floorwalker.catalog.formats.platforms.reader import (
    Platform,
    PlatformReader,
    ProductRecord,
    VariantRecord,
    copy_record,
    format_categories,
)


def _convert_group(records: list[Record], reader: PlatformReader) -> ProductRecord:
    first = next((record for record in records if not reader.get_hidden_reason(record)), records[0])
    variants = [
        _convert_variation(record, reader)
        for record in reader.select_published(first, records)
        if not (locations := reader.get_cells(record, "enabled")) or not all(map(is_false, locations.values()))
    ]
    description = next(filter(None, (record["description"] for record in records)), "")  # on the first row only
    return ProductRecord(
        copy_record(first, title=first["display_title"] or first["title"], description=description), variants
    )


def _convert_variation(record: Record, reader: PlatformReader) -> VariantRecord:
    options = reader.get_options(record, record) or ({} if _is_default(record) else {"Title": record["variation"]})
    quantities = [parse_quantity(cell) for cell in _get_location_cells(record, "quantity", reader)]
    tracked_quantities = [quantity for quantity in quantities if quantity is not None]
    in_stock = max(tracked_quantities) > 0 if tracked_quantities else None
    prices = {cell or record["price"] for cell in _get_location_cells(record, "location_price", reader)}
    price = prices.pop() if len(prices) == 1 else record["price"]  # an override counts if every location has it
    return VariantRecord(
        copy_record(record, price="" if normalize_keyword(price) == "variable" else price), options, in_stock
    )


def _get_location_cells(record: Record, field: str, reader: PlatformReader) -> list[str]:
    """Return the cells of `field` for the locations at which `record` is enabled."""
    enabled_cells = reader.get_cells(record, "enabled")
    disabled = {make_key(column).removeprefix("enabled") for column, cell in enabled_cells.items() if is_false(cell)}
    return [
        cell
        for column, cell in reader.get_cells(record, field).items()
        if re.sub("^(?:currentquantity|price)", "", make_key(column)) not in disabled
    ]


def _is_default(record: Record) -> bool:
    return normalize_keyword(record["variation"]) in ("", "regular") and not record["option_value"]


def _convert_categories(cell: str) -> str:
    paths = (re.sub(r" \([A-Z0-9]{20,}\)", "", path) for path in split_list(cell, ","))  # drop category tokens
    return format_categories(path.split(">") for path in paths)


SQUARE = Platform(
    name="Square",
    signatures=(("itemname", "variationname", "token|price.*"),),
    columns={
        "variant_id": "token, variation id",
        "title": "item name",
        "display_title": "customer facing name",
        "variation": "variation name",
        "description": "description",
        "category": "categories, category, reporting category",
        "sku": "sku",
        "barcode": "gtin",
        "price": "price",
        "sale_price": "online sale price",
        "published": "square online item visibility, sellable",
        "hidden": "archived",
    },
    column_patterns={
        "option_name": r"optionname\d",
        "option_value": r"optionvalue\d",
        "enabled": "enabled.+",
        "quantity": "currentquantity.*",
        "location_price": "price.+",
    },
    cell_converters={"category": _convert_categories},
    visible_values={"published": "visible"},
    variant_key_fields=("variation", "option_value"),
    convert_group=_convert_group,
)
