"""Wix Stores' export, in the `handleId` layout (surcharges) and the `handle` layout (a price per variant)."""

import re

from floorwalker.catalog.cell_parsers import (
    is_true,
    normalize_keyword,
    split_list,
)
from floorwalker.catalog.column_mapping import Record
from floorwalker.catalog.formats.platforms.reader import (
    Options,
    Platform,
    PlatformReader,
    ProductRecord,
    VariantRecord,
    adjust_by_percent,
    copy_record,
    expand_options,
    format_amount,
    format_categories,
)

_SWATCH = re.compile(r"\s*(?:#[0-9a-f]{3,8}|(?:rgb|hsl)a?\([^)]*\))\s*:", re.IGNORECASE)
_MEDIA_URL = "https://static.wixstatic.com/media/"


def _convert_group(records: list[Record], reader: PlatformReader) -> ProductRecord:
    product = next((record for record in records if record["row_type"] == "product"), records[0])
    variant_records = [record for record in records if record["row_type"] == "variant"]
    variants = [
        _convert_variant(record, product, _get_choices(record, product, reader)[0], reader)
        for record in reader.select_published(product, variant_records)
    ]
    if not variant_records:  # the shop manages one price and stock for all choices
        variants = [
            _convert_variant(product, product, options, reader) for options in _get_choices(product, product, reader)
        ]
    image = next(filter(None, (record["image"] for record in (product, *records))), "")
    return ProductRecord(copy_record(product, image=image), variants)


def _get_choices(record: Record, product: Record, reader: PlatformReader) -> list[Options]:
    """Return every combination of the choices in `record`, without the color code that precedes a swatch's label."""
    names, types = (reader.get_cells(product, field).values() for field in ("option_name", "option_type"))
    swatch_names = {
        name for name, type_ in zip(names, types, strict=False) if type_.upper().startswith(("COLOR", "SWATCH"))
    }
    values_by_name = {
        name: [
            value.split(":", 1)[-1] if name in swatch_names or _SWATCH.match(value) else value
            for value in (split_list(cell, ";") if record is product else [cell])
        ]
        for name, cell in reader.get_options(record, product).items()
    }
    return expand_options(values_by_name, reader.context, record.number)


def _convert_variant(record: Record, product: Record, options: Options, reader: PlatformReader) -> VariantRecord:
    priced = record if record["price"] else product
    price = reader.parse_amount(priced["price"], priced.number)
    if record is not product:
        price += reader.parse_amount(record["surcharge"], record.number)
    discount = reader.parse_amount(product["discount"], product.number)
    sale_price = (
        price - discount if product["discount_mode"].upper() == "AMOUNT" else adjust_by_percent(price, -discount)
    )
    variant = copy_record(
        record,
        sku=record["sku"] or product["sku"],
        price=format_amount(price),
        sale_price=format_amount(sale_price) if discount else "",
        full_price=priced["full_price"] if price else "",
    )
    stocked = record if record["quantity"] else product
    return VariantRecord(variant, options, is_true(stocked["preorder"]) or reader.parse_stock(stocked))


def _convert_media(cell: str) -> str:
    """The export has media ids, and an import file may have URLs."""
    media = cell.split(";")[0].strip()
    return media if "//" in media or not media else _MEDIA_URL + media


WIX = Platform(
    name="Wix",
    signatures=(("handle(?:id)?", "fieldtype"),),
    columns={
        "id": "handle id, handle",
        "row_type": "field type",
        "title": "name",
        "description": "description, plain description",
        "brand": "brand",
        "category": "collection, category slugs",
        "image": "product image url, media",
        "sku": "sku",
        "barcode": "barcode",
        "price": "price",
        "surcharge": "surcharge",
        "full_price": "strikethrough price",
        "discount_mode": "discount mode",
        "discount": "discount value",
        "quantity": "inventory",
        "preorder": "pre order enabled",
        "published": "visible",
    },
    column_patterns={
        "option_name": r"productoptionname\d",
        "option_type": r"productoptiontype\d",
        "option_value": r"productoption(?:description|choices)\d",
    },
    cell_converters={
        "row_type": normalize_keyword,
        "image": _convert_media,
        "category": lambda cell: format_categories(
            [name.replace("-", " ") if name.islower() else name] for name in split_list(cell, ";")
        ),
    },
    row_types=("product", "variant", "media"),
    convert_group=_convert_group,
)
