"""Squarespace's product export. The first row of a product is also its first variant."""

from floorwalker.catalog.column_mapping import Record
from floorwalker.catalog.formats.platforms.reader import (
    Platform,
    PlatformReader,
    ProductRecord,
    VariantRecord,
    copy_record,
    format_categories,
)


def _convert_group(records: list[Record], reader: PlatformReader) -> ProductRecord:
    first = records[0]
    variants = [
        VariantRecord(
            copy_record(record, on_sale=record["on_sale"] or first["on_sale"] or "No"),
            reader.get_options(record, first),
            reader.parse_stock(record),
        )
        for record in reader.select_published(first, records)
    ]
    url = f"/{first['page'].strip('/')}/p/{first['handle'].strip('/')}" if first["page"] and first["handle"] else ""
    return ProductRecord(copy_record(first, url=url), variants)


SQUARESPACE = Platform(
    name="Squarespace",
    signatures=(("productpage", "title", "onsale", "hostedimageurls|variantid|optionname1"),),
    columns={
        "id": "product id",
        "variant_id": "variant id",
        "page": "product page",
        "handle": "product url",
        "title": "title",
        "description": "description",
        "category": "categories",
        "tags": "tags",
        "image": "hosted image urls",
        "sku": "sku",
        "barcode": "gtin",
        "price": "price",
        "sale_price": "sale price",
        "on_sale": "on sale",
        "quantity": "stock",
        "published": "visible",
    },
    column_patterns={"option_name": r"optionname\d", "option_value": r"optionvalue\d"},
    cell_converters={
        "category": lambda cell: format_categories(path.replace("-", " ").split("/") for path in cell.split(","))
    },
    convert_group=_convert_group,
)
