"""Converts the products of WooCommerce's Store API and REST API to rows of its CSV export.

A variation is an object of its own, either later in the list or inside its parent's `variations`.
"""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from floorwalker.catalog.containers.detection import JsonRecords
from floorwalker.catalog.read_context import ReadContext

type _Amount = str | float | None
type _Row = dict[str, object]

_UNKNOWN_PRICE = "0"  # it is read as no price, whereas a blank price would disable the variation
_PRICE_RANGE = re.compile("&ndash;|&#8211;|–|From:", re.IGNORECASE)


class _Term(Struct):
    name: str = ""
    slug: str = ""


class _Image(Struct):
    src: str | bool = ""  # false for a deleted file


class _Attribute(Struct):
    id: int = 0  # 0 for an attribute that is not a taxonomy
    name: str = ""
    visible: bool = True
    terms: list[_Term] = []  # Store API
    has_variations: bool = False
    value: str | None = None
    options: list[str | float] = []  # REST API
    variation: bool = False
    option: str | float | None = None


class _StorePrices(Struct):
    """Amounts in minor units."""

    price: _Amount = None
    regular_price: _Amount = None
    price_range: dict[str, Any] | None = None
    currency_code: str = ""
    currency_minor_unit: int = 2


class _Product(Struct):
    id: int
    name: str = ""
    type: str = ""
    permalink: str = ""
    sku: str | None = None
    description: str = ""
    short_description: str = ""
    average_rating: _Amount = None
    categories: list[_Term] = []
    tags: list[_Term] = []
    brands: list[_Term] = []
    images: list[_Image] = []
    attributes: list[_Attribute] = []
    variations: list[int | _Product] = []
    grouped_products: list[int] = []
    on_sale: bool | None = None
    # Store API
    parent: int = 0
    prices: _StorePrices | None = None
    review_count: int = 0
    is_in_stock: bool | None = None
    is_purchasable: bool = True
    is_password_protected: bool = False
    # REST API
    parent_id: int = 0
    status: str = "publish"
    catalog_visibility: str = "visible"
    post_password: str = ""
    global_unique_id: str | None = None
    image: _Image | list[_Image] | None = None
    price: _Amount = None
    regular_price: _Amount = None
    sale_price: _Amount = None
    price_html: str = ""
    date_on_sale_from_gmt: str | None = None
    date_on_sale_to_gmt: str | None = None
    stock_status: str | None = None
    in_stock: bool | None = None
    purchasable: bool = True
    total_sales: _Amount = None

    def has_price_fields(self) -> bool:
        """Return False for a reference in a Store API parent's `variations`, which has only an id and attributes."""
        return any(field is not None for field in (self.prices, self.price, self.regular_price))


def is_product(record: object) -> bool:
    """Return whether `record` is a product of WooCommerce's Store API or REST API."""
    if not isinstance(record, dict) or "id" not in record:
        return False
    is_store_product = isinstance(record.get("prices"), dict) and "currency_minor_unit" in record["prices"]
    return is_store_product or record.keys() >= {"regular_price", "type", "catalog_visibility"}


def convert_records(records: JsonRecords, context: ReadContext) -> JsonRecords:
    """Yield a CSV row for each product and variation in `records`. Raise a CatalogError for a malformed object."""
    parents: list[tuple[int, _Product]] = []
    variations: dict[int, _Product] = {}
    for row_number, record in records:
        try:
            product = msgspec.convert(_drop_nulls(record), _Product, strict=False)
        except (msgspec.ValidationError, RecursionError) as error:
            raise context.make_error(f"this is not a WooCommerce product: {error}", row_number) from error
        if "variation" in product.type or (not product.type and (product.parent or product.parent_id)):
            variations[product.id] = product
        elif not product.type and not product.categories and any(item.option for item in product.attributes):
            variations[product.id] = product  # older REST APIs name neither the type nor the parent
        else:
            parents.append((row_number, product))
    for row_number, product in parents:
        yield row_number, _convert_product(product)
        for row in _convert_variations(product, variations, row_number, context):
            yield row_number, row


def _drop_nulls(value: object) -> object:
    """Return `value` without its null fields, so that their defaults apply."""
    if isinstance(value, dict):
        return {key: _drop_nulls(item) for key, item in value.items() if item is not None}
    return [_drop_nulls(item) for item in value] if isinstance(value, list) else value


def _convert_product(product: _Product) -> _Row:
    is_protected = product.is_password_protected or product.post_password
    row = _convert_offer(product) | {
        "Type": product.type or "simple",
        "Name": product.name,
        "Visibility in catalog": "private" if is_protected else product.catalog_visibility,
        "Short description": product.short_description,
        "Description": product.description,
        "Categories": " > ".join(term.name.replace(",", r"\,") for term in product.categories),
        "Tags": "\n".join(term.name for term in product.tags),
        "Brands": product.brands[0].name if product.brands else "",
        "URL": product.permalink,
        "Rating": product.average_rating,
        "Popularity": product.total_sales or product.review_count,
        "Grouped products": ",".join(f"id:{member_id}" for member_id in product.grouped_products),
    }
    for number, attribute in enumerate(product.attributes, 1):
        values = [term.name for term in attribute.terms] or list(map(str, attribute.options))
        row |= _convert_attribute(number, attribute, values)
    return row


def _convert_offer(product: _Product) -> _Row:
    """Return the cells that products and variations share."""
    images = [product.image] if isinstance(product.image, _Image) else product.images
    stock = next((s for s in (product.is_in_stock, product.stock_status, product.in_stock) if s is not None), None)
    has_cart_button = product.type not in ("external", "grouped") and product.status == "publish"
    if has_cart_button and not (product.is_purchasable and product.purchasable):
        stock = False
    return {
        "ID": product.id,
        "Published": 1 if product.status == "publish" else product.status,
        "SKU": product.sku,
        "GTIN": product.global_unique_id,
        "Images": (images[0].src or "") if images else "",
        "In stock?": stock,
    } | _convert_prices(product)


def _convert_prices(product: _Product) -> _Row:
    if prices := product.prices:
        price, regular_price = (_to_major_units(amount, prices) for amount in (prices.price, prices.regular_price))
        is_on_sale = price is not None and regular_price is not None and price < regular_price
        return {
            "Regular price": regular_price if is_on_sale else price,
            "Sale price": price if is_on_sale else None,
            "Currency": prices.currency_code,
        }
    start, end = (f"{date}Z" if date else "" for date in (product.date_on_sale_from_gmt, product.date_on_sale_to_gmt))
    has_sale = product.on_sale is not False or start or end
    return {
        "Regular price": _to_number(product.regular_price or product.price),
        "Sale price": _to_number(product.sale_price) if has_sale else None,
        "Date sale price starts": start,
        "Date sale price ends": end,
    }


def _to_number(amount: _Amount) -> _Amount:
    """The APIs write amounts with a decimal point, so "1.250" is not ambiguous."""
    return float(amount) if isinstance(amount, str) and re.fullmatch(r"\d{1,15}(?:\.\d+)?", amount) else amount


def _to_major_units(amount: _Amount, prices: _StorePrices) -> float | None:
    number = _to_number(amount)
    return number / 10 ** min(max(prices.currency_minor_unit, 0), 8) if isinstance(number, int | float) else None


def _convert_attribute(number: int, attribute: _Attribute, values: list[str]) -> _Row:
    return {
        f"Attribute {number} name": attribute.name,
        f"Attribute {number} value(s)": ", ".join(value.replace(",", r"\,") for value in values),
        f"Attribute {number} visible": int(attribute.visible),
        f"Attribute {number} global": int(attribute.id != 0),
    }


def _convert_variations(
    parent: _Product, variations: dict[int, _Product], row_number: int, context: ReadContext
) -> Iterator[_Row]:
    references = [_Product(item) if isinstance(item, int) else item for item in parent.variations]
    has_details = any(item.id in variations or item.has_price_fields() for item in references)
    if references and not has_details:
        context.add_warning("The file lacks the variations' own prices and stock, which --feed fetches", row_number)
        if not references[0].attributes:  # the REST API lists ids only, so every combination is assumed
            references = [_Product(0)]
    for reference in references:
        variation = variations.get(reference.id, reference)
        if has_details and not variation.has_price_fields():
            continue  # the API does not return it, so shoppers cannot buy it
        row = _convert_offer(variation) if has_details else _infer_offer(parent) | {"ID": reference.id or None}
        row |= {"Type": "variation", "Parent": f"id:{parent.id}", "Variation URL": variation.permalink}
        yield row | _convert_selection(parent, reference.attributes or variation.attributes)


def _infer_offer(parent: _Product) -> _Row:
    """Return what `parent` says about every one of its variations. Its price is only the lowest of a range."""
    has_price_range = parent.prices.price_range if parent.prices else _PRICE_RANGE.search(parent.price_html)
    offer = _convert_offer(parent)
    is_sold_out = offer["In stock?"] in (False, "outofstock")
    prices = {"Regular price": _UNKNOWN_PRICE} if has_price_range else _convert_prices(parent)
    return prices | {"In stock?": False if is_sold_out else None}


def _convert_selection(parent: _Product, selection: list[_Attribute]) -> _Row:
    """Return the attribute cells of a variation. The Store API gives term slugs, and omits or nulls "any value"."""
    values_by_name = {attribute.name: str(attribute.option or attribute.value or "") for attribute in selection}
    row: _Row = {}
    for number, attribute in enumerate(parent.attributes, 1):
        if attribute.has_variations or attribute.variation or attribute.name in values_by_name:
            value = values_by_name.get(attribute.name, "")
            label = next((term.name for term in attribute.terms if term.slug == value), value)
            row |= _convert_attribute(number, attribute, [label] if label else [])
    return row
