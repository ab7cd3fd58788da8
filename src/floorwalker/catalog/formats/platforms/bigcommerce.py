"""BigCommerce's exports: the current layout, and the legacy Bulk Edit and Default templates."""

import re

from floorwalker.catalog.cell_parsers import (
    is_false,
    is_true,
    normalize_keyword,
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
    format_amount,
    format_categories,
    get_row_group_key,
)

_OPTION = re.compile(r"Name=(.*?)\|Value=(.*?)(?:\[[^\]]*\])?\s*(?=\|?Type=\w+\||$)", re.DOTALL)
_LEGACY_OPTION = re.compile(r"\[([A-Z]{1,2})\]([^=]+)=(.*?)(?=,\s*\[[A-Z]{1,2}\]|$)", re.DOTALL)
_ADJUSTMENT = re.compile(r"(?:\[(ADD|REMOVE|FIXED)\])?\s*(.*?)(%?)", re.IGNORECASE | re.DOTALL)


def _convert_group(records: list[Record], reader: PlatformReader) -> ProductRecord:
    product = records[0]
    variant_records = [record for record in records if record["row_type"] in ("variant", "sku")]
    rules = [record for record in records if record["row_type"] == "rule" and not is_false(record["published"])]
    variants = [_convert_variant(record, product, rules, reader) for record in variant_records or [product]]
    images = sorted((record for record in records if record["image"]), key=lambda row: not is_true(row["is_thumbnail"]))
    title = product["title"] if product["row_type"] in ("product", "") else ""
    return ProductRecord(copy_record(product, title=title, image=images[0]["image"] if images else ""), variants)


def _convert_variant(record: Record, product: Record, rules: list[Record], reader: PlatformReader) -> VariantRecord:
    options = {} if record is product else dict(_parse_options(record))
    adjustments = [] if record is product else [record, *_select_rules(record, options, rules)]
    price, sale_price = (reader.parse_amount(product[field], product.number) for field in ("price", "sale_price"))
    retail_price = product["full_price"]
    for row in adjustments:
        if row["price"]:
            price, sale_price, is_fixed = _adjust_prices(price, sale_price, row, reader)
            retail_price = "" if is_fixed else retail_price
        if not row["sale_price"].upper().startswith(("[ADD]", "[REMOVE]")):
            sale_price = reader.parse_amount(row["sale_price"], row.number) or sale_price
    if sale_price > price:  # the sale price replaces the price, even if it is higher
        price = sale_price
    variant = copy_record(
        record,
        variant_id="" if record is product else record["id"],
        price=format_amount(price),
        sale_price=format_amount(sale_price),
        full_price=(record["full_price"] or retail_price) if price else "",
    )
    is_purchasable = not any(is_false(row["is_purchasable"]) for row in (product, *adjustments))
    return VariantRecord(variant, options, is_purchasable and _parse_stock(record, product, reader))


def _parse_stock(record: Record, product: Record, reader: PlatformReader) -> bool | None:
    tracking = normalize_keyword("".join(reader.get_cells(product, "tracker").values()))
    if tracking == "none" or is_false(tracking):
        return True
    return reader.parse_stock(product if tracking in ("product", "byproduct") else record)


def _adjust_prices(price: float, sale_price: float, row: Record, reader: PlatformReader) -> tuple[float, float, bool]:
    """Apply the price cell of `row`, such as "[ADD]5". Return `(price, sale_price, is_fixed)`."""
    match = _ADJUSTMENT.fullmatch(row["price"])
    operation, text, percent_sign = match.groups("FIXED") if match else ("", "", "")
    amount = reader.parse_amount(text, row.number)
    if operation.upper() == "FIXED":
        return (amount, 0, True) if amount else (price, sale_price, False)
    amount = -amount if operation.upper() == "REMOVE" else amount
    price, sale_price = (
        old and (adjust_by_percent(old, amount) if percent_sign else old + amount) for old in (price, sale_price)
    )
    return price, sale_price, False


def _select_rules(record: Record, options: Options, rules: list[Record]) -> list[Record]:
    """Return the `rules` that apply to the variant `record`. Several values of one option are alternatives."""
    selected = []
    for rule in rules:
        conditions = _parse_options(rule)
        satisfied_names = {name for name, value in conditions if options.get(name) == value}
        has_same_sku = rule["sku"] and rule["sku"] == record["sku"]
        if has_same_sku or (conditions and satisfied_names == {name for name, _ in conditions}):
            selected.append(rule)
            if is_true(rule["is_last_rule"]):
                break
    return selected


def _parse_options(record: Record) -> list[tuple[str, str]]:
    """Parse "Type=Swatch|Name=Color|Value=Red[#f00]", or the legacy "[CS]Color=Red:#f00" in the name column."""
    pairs = _OPTION.findall(record["options"]) or [
        (name, value.partition(":")[0] if type_ == "CS" else value)
        for type_, name, value in _LEGACY_OPTION.findall(record["title"])
    ]
    return [(name.strip(), value.strip()) for name, value in pairs]


def _convert_categories(cell: str) -> str:
    paths = re.findall(r"Category Path: ([^|]*)", cell) or re.split(r"(?<!&amp);", cell)
    return format_categories([level.replace("\\/", "/") for level in re.split(r"(?<!\\)/", path)] for path in paths)


BIGCOMMERCE = Platform(
    name="BigCommerce",
    signatures=(
        ("item", "name|options", "inventorytracking|binpickingnumber"),
        ("item", "id", "name", "isvisible"),
        ("itemtype", "productname|name", "productcodesku|productvisible|trackinventory"),
        ("productid", "calculatedprice", "productvisible|allowpurchases"),
    ),
    columns={
        "row_type": "item, item type",
        "id": "product id, id",
        "title": "product name, name",
        "options": "options",
        "description": "product description, description",
        "brand": "brand name, brand",
        "category": "category, categories, category details, category string",
        "tags": "search keywords",
        "condition": "product condition",
        "url": "product url",
        "variant_image": "variant image url",
        "is_thumbnail": "image is thumbnail",
        "sku": "product code sku, sku, code",
        "barcode": "upc ean, global trade number, global trade item number",
        "price": "price, calculated price",
        "sale_price": "sale price",
        "full_price": "retail price",
        "tracker": "inventory tracking, track inventory, product inventoried",
        "quantity": "current stock, current stock level, stock level",
        "is_purchasable": "allow purchases",
        "is_last_rule": "stop processing rules",
        "published": "is visible, product visible",
        "hidden": "product not visible",
    },
    column_patterns={
        "image": "internalimageurlexport|imageurlimport|productimage(?:url|file|path)1|(?:product)?images"
    },
    cell_converters={
        "row_type": normalize_keyword,
        "category": _convert_categories,
        "image": lambda cell: match[0] if (match := re.search(r"https?://[^|,]+", cell)) else "",
    },
    row_types=("product", "variant", "sku", "rule", "image", "video"),
    get_group_key=lambda record: get_row_group_key(record) if record["row_type"] in ("product", "") else None,
    has_unique_title=False,
    convert_group=_convert_group,
)
