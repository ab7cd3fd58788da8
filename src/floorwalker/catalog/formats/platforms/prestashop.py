"""PrestaShop's product import layout and the product list that its back office exports."""

import re

from floorwalker.catalog.cell_parsers import (
    is_false,
    is_true,
    split_list,
)
from floorwalker.catalog.column_mapping import Record
from floorwalker.catalog.column_names import is_confidential
from floorwalker.catalog.formats.platforms.reader import (
    Platform,
    PlatformReader,
    ProductRecord,
    VariantRecord,
    adjust_by_percent,
    copy_record,
    format_amount,
    format_categories,
    get_row_group_key,
    parse_pairs,
)

_NET_PRICES = "price tax excluded, price tax excl, montant ht, prix ht, precio imp excl, precio sin iva, base price"
_GROSS_PRICES = (
    "price tax included, price tax incl, montant ttc, prix ttc, precio imp incl, precio con iva, final price"
)
_ANY_PRICE = "|".join(f"{_NET_PRICES},{_GROSS_PRICES}".replace(" ", "").split(","))


def _convert_group(records: list[Record], reader: PlatformReader) -> ProductRecord:
    record = records[0]
    if not record["price"] and record["net_price"] and record["tax_rule"] and not is_false(record["tax_rule"]):
        reader.context.add_warning(
            'The price excludes tax. To show it with tax, add "Price tax included"', record.number
        )
    price_cell = "" if is_false(record["show_price"]) else record["price"] or record["net_price"]
    price, amount = (reader.parse_amount(cell, record.number) for cell in (price_cell, record["discount_amount"]))
    percent = reader.parse_amount(record["discount_percent"].rstrip("% "), record.number)
    sale_price = (
        format_amount(price - amount if amount else adjust_by_percent(price, -percent)) if amount or percent else ""
    )
    record = copy_record(record, price=format_amount(price), sale_price=sale_price)
    allows_backorders = is_true(record["out_of_stock_action"])
    in_stock = not is_false(record["is_orderable"]) and (allows_backorders or reader.parse_stock(record))
    features = (
        re.sub(r"(?::\d*){1,2}$", "", item) if item.count(":") > 1 else item
        for item in split_list(record["feature"], ",")
    )
    attributes = {name: value for name, value in parse_pairs(features, ":").items() if not is_confidential(name)}
    url = record["url"] or (f"/index.php?controller=product&id_product={record['id']}" if record["id"] else "")
    return ProductRecord(copy_record(record, url=url), [VariantRecord(record, {}, in_stock)], attributes)


def _clear_zero_date(cell: str) -> str:
    return "" if cell.startswith("0000") else cell


PRESTASHOP = Platform(
    name="PrestaShop",
    signatures=(
        ("(?:active|actif|activo)01", "name|nom|nombre"),
        ("categoriesxyz", "name"),
        ("(?:product)?id", "image|imagen", "r[eé]f[eé]renc(?:e|ia)", _ANY_PRICE, "status|état|estado|position"),
    ),
    columns={
        "id": "product id, id",
        "title": "name, nom, nombre",
        "description": "summary, short description, description, résumé, resumen, descripción",
        "brand": "manufacturer, brand, marque, fabricant, marca",
        "tags": "tags x y z",
        "condition": "condition",
        "url": "url",
        "sku": "reference, référence, referencia",
        "barcode": "ean13, upc, isbn",
        "price": _GROSS_PRICES,
        "net_price": f"{_NET_PRICES}, price tax excl or price tax incl, price",
        "tax_rule": "tax rules id, tax rule id",
        "discount_amount": "discount amount",
        "discount_percent": "discount percent",
        "quantity": "quantity, quantité, cantidad",
        "out_of_stock_action": "out of stock action, action when out of stock, out of stock",
        "published": "active 0 1, actif 0 1, activo 0 1, status, état, estado, visibility, visibilité, visibilidad",
    },
    column_patterns={
        "category": "cat[eé]gor(?:y|ie|ies|ía|ías)(?:xyz)?",
        "image": "imageurls?(?:xyz)?|imagen?",
        "feature": "features?namevalue.*",
        "sale_start": "discountfrom.*",
        "sale_end": "discountto.*",
        "is_orderable": "availablefororder.*",
        "show_price": "showprice.*",
    },
    cell_converters={
        "category": lambda cell: format_categories(
            [name for name in path.split("/") if name != "Home"] for path in cell.split(",")
        ),
        "sale_start": _clear_zero_date,
        "sale_end": _clear_zero_date,
    },
    visible_values={"published": "both catalog search"},
    get_group_key=get_row_group_key,
    convert_group=_convert_group,
)
