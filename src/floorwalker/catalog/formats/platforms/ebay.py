"""eBay's active listings report and its price and quantity template. Variations follow a summary row."""

import re

from floorwalker.catalog.cell_parsers import (
    normalize_keyword,
)
from floorwalker.catalog.column_mapping import Record
from floorwalker.catalog.formats.platforms.reader import (
    Platform,
    PlatformReader,
    ProductRecord,
    VariantRecord,
    copy_record,
    parse_pairs,
)


def _convert_group(records: list[Record], reader: PlatformReader) -> ProductRecord:
    first = records[0]
    variations = [record for record in records if record["variation"] and not _is_summary(record, records)]
    variants = [
        VariantRecord(
            copy_record(record, price=record["start_price"] or record["price"]),
            parse_pairs(re.split(r"\||;(?=[^;|=]+=)", record["variation"]), "="),
            reader.parse_stock(record),
        )
        for record in variations
    ]
    if not variants:
        is_auction = normalize_keyword(first["format"]) in ("auction", "chinese")  # a bid is not a price
        price = first["buy_now_price"] if is_auction else first["price"] or first["start_price"]
        variants = [VariantRecord(copy_record(first, price=price), {}, reader.parse_stock(first))]
    url = f"https://www.ebay.com/itm/{first['id']}" if first["id"].isdigit() else ""
    return ProductRecord(copy_record(first, url=url), variants)


def _is_summary(record: Record, records: list[Record]) -> bool:
    """Return whether `record` lists all values of the listing's variations, as in "Size=S;M"."""
    is_repeated = (
        any(other["variation"] == record["variation"] for other in records[1:]) if record is records[0] else False
    )
    return is_repeated or bool(re.search(r";[^;|=]*(?:[;|]|$)", record["variation"]))


def _get_group_key(record: Record) -> str | None:
    """A spreadsheet rounds item numbers to "2.27E+11", so the title then tells listings apart."""
    if "E+" in record["id"]:
        record["id"] = ""
    return record["id"] or record["title"] or None


EBAY = Platform(
    name="eBay",
    signatures=(
        ("itemnumber|itemid", "title|itemtitle", "availablequantity|quantityavailable", "(?:start|current)price"),
        ("itemnumber", "title", "variationdetails|customlabelsku", "(?:start|current)price"),
    ),
    columns={
        "id": "item number, item id",
        "title": "title",
        "variation": "variation details, relationship details",
        "category": "ebay category 1 name, category name",
        "condition": "condition",
        "sku": "custom label sku, custom label",
        "barcode": "p upc, p ean, p isbn",
        "format": "format",
        "currency": "currency",
        "price": "current price",
        "start_price": "start price",
        "buy_now_price": "auction buy it now price, buy it now price",
        "quantity": "available quantity, quantity available",
        "popularity": "sold quantity",
        "published": "status, listing status, sold status",
    },
    cell_converters={
        "category": lambda cell: re.sub(r" \(\d+\)$", "", cell),
        "barcode": lambda cell: cell if cell[0].isdigit() else "",  # "Does not apply"
    },
    visible_values={"published": "active"},
    get_group_key=_get_group_key,
    has_unique_title=False,
    convert_group=_convert_group,
)
