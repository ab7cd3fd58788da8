"""Amazon Reviews 2023 metadata, raw or as the TechJam catalog.

TechJam's text stays verbatim, because the benchmark's shopper quotes it. Only the title and the brand are unescaped.
"""

import json
import re
from collections.abc import Iterator
from math import isfinite
from typing import Any

import msgspec

from floorwalker.catalog import limits, money
from floorwalker.catalog.cell_parsers import clean_text, normalize_line, parse_url, unescape_entities
from floorwalker.catalog.containers import json_text
from floorwalker.catalog.containers.records import check_nesting
from floorwalker.catalog.containers.table import make_field_length_error
from floorwalker.catalog.model import Product, Variant
from floorwalker.catalog.read_context import ReadContext


class _Listing(msgspec.Struct, gc=False):
    parent_asin: str
    title: str | None = None
    features: list[str] | None = None
    description: list[str] | None = None
    categories: list[str] | None = None
    details: dict[str, Any] | None = None
    store: str | None = None
    price: int | float | str | None = None
    average_rating: float | None = None
    rating_number: float | None = None
    main_category: str | None = None  # this and the next are in the raw metadata only
    images: Any = None


_FIELDS = ("id", "title", "features", "description", "category", "attributes", "brand", "price", "rating",
           "popularity", "category", "image")  # fmt: skip
_FIELD_BY_KEY = dict(zip(_Listing.__struct_fields__, _FIELDS, strict=True))


def matches_content(data: bytes) -> bool:
    """Return whether the first record of `data` is a listing. A review also has a `parent_asin`, but has a user."""
    first = re.match(rb"\s*(?:\[.{0,20000}|\{[^\n]{1,1000000})", data, re.DOTALL)
    if first is None or b'"parent_asin"' not in first[0] or b'"user_id"' in first[0]:
        return False
    return not re.match(
        rb'\s*\{\s*"(?!features|description|categories|images|videos)\w+"\s*:\s*\[\s*\{', data
    )  # an envelope


def read_products(data: bytes, context: ReadContext) -> list[Product]:
    """Return the products in `data`, which is JSON Lines or a JSON array."""
    if re.match(rb"\s*\[", data):
        data = "\n".join(json.dumps(record) for _, record in json_text.iter_records(data, context)).encode()
    number, text = next(json_text.iter_lines(data))
    keys = _parse_leniently(text, context, number).keys()
    is_raw = not keys.isdisjoint(("main_category", "images"))
    report = context.report
    report.format = "Amazon Reviews 2023 JSON Lines" if is_raw else "TechJam JSON Lines"
    report.used = {key: _FIELD_BY_KEY[key] for key in keys if key in _FIELD_BY_KEY}
    report.ignored = [normalize_line(clean_text(key)) for key in keys if key not in _FIELD_BY_KEY]
    row_by_id: dict[str, int] = {}
    products = []
    for number, listing in _iter_listings(data, context):
        if not listing.parent_asin:
            raise context.make_error("the product has no parent_asin", number)
        if (first := row_by_id.setdefault(listing.parent_asin, number)) != number:
            raise context.make_duplicate_id_error(listing.parent_asin, first, number)
        product = _build_product(listing, context, number)
        if is_raw:
            _clean_product(product, listing, context, number)
        elif "&" in product.title or "&" in (product.brand or ""):
            _unescape_names(product)
        if is_raw and not product.title:
            report.add_left_out("no title", [number])
        else:
            products.append(product)
    return products


def _iter_listings(data: bytes, context: ReadContext) -> Iterator[tuple[int, _Listing]]:
    decode = msgspec.json.Decoder(_Listing).decode
    for number, text in json_text.iter_lines(data):
        if len(text) > limits.MAX_FIELD_LENGTH:
            raise make_field_length_error(context, number)
        try:
            yield number, decode(text)
        except msgspec.DecodeError, RecursionError:
            try:
                yield number, msgspec.convert(_parse_leniently(text, context, number), _Listing, strict=False)
            except (msgspec.ValidationError, UnicodeError) as error:
                raise context.make_error(f"this is not a listing ({error})", number) from error


def _parse_leniently(text: bytes, context: ReadContext, row: int) -> dict[str, Any]:
    """Parse a line whose values have unexpected types. This is the slow path."""
    # Remove lone surrogates, which truncation leaves and UTF-8 cannot encode.
    text = re.sub(rb"(\\ud[89ab]..\\ud[c-f]..|\\\\)|\\ud[89a-f]..", rb"\1", text, flags=re.IGNORECASE)
    record = json_text.parse_json(text, context, row)
    check_nesting(record, context, row)
    if not isinstance(record, dict):
        raise context.make_error("a product should be an object with named fields", row)
    record = {key: None if isinstance(v, float) and not isfinite(v) else v for key, v in record.items()}
    for key, value in record.items():
        if value is None:
            continue
        if key in ("features", "description", "categories"):
            record[key] = [str(item) for item in (value if isinstance(value, list) else [value]) if item is not None]
        elif key in ("parent_asin", "title", "store"):
            record[key] = str(value)
        elif key == "details" and isinstance(value, str):
            record[key] = json_text.parse_json(value.encode() or b"{}", context, row)
        elif value in ("", []):
            record[key] = None
    return record


def _build_product(listing: _Listing, context: ReadContext, row: int) -> Product:
    details = listing.details or {}
    for key, value in details.items():
        if type(value) is not str:
            check_nesting(value, context, row)
            details[key] = "" if value is None or value == [] else str(value)
    price_text = None if listing.price in (None, "") else str(listing.price)
    price = listing.price
    if type(price) is not float:
        digits = money.extract_digits(price_text) if price_text else None
        price = money.parse_amount(digits, ".") if digits else None
    return Product(
        listing.parent_asin,
        listing.title or "",
        [Variant(price=price, is_stock_known=False)],
        listing.store,
        listing.categories or [],
        listing.features or [],
        listing.description or [],
        details,
        rating=listing.average_rating,
        popularity=listing.rating_number or 0,
        price_text=price_text,
    )


def _unescape_names(product: Product) -> None:
    product.brand = product.brand and unescape_entities(product.brand)
    # The benchmark's shopper quotes the title of a listing that has none of these fields.
    if any(product.features) or any(product.attributes.values()) or product.price_text:
        product.title = unescape_entities(product.title)


def _clean_product(product: Product, listing: _Listing, context: ReadContext, row: int) -> None:
    from floorwalker.catalog.html_text import extract_text_blocks

    def clean_line(text: str | None) -> str:
        return normalize_line(clean_text(text or ""))

    product.id, product.title, product.brand = (
        clean_line(product.id),
        clean_line(product.title),
        clean_line(product.brand) or None,
    )
    product.categories = list(filter(None, map(clean_line, product.categories or [listing.main_category or ""])))
    product.description, bullets = extract_text_blocks(clean_text("\n".join(product.description)), context, row)
    product.features = [*filter(None, map(clean_line, product.features)), *bullets]
    product.attributes = {
        clean_line(name): text
        for name, value in product.attributes.items()
        if (text := clean_line(value)) and value[0] != "{"
    }
    product.price_text = clean_line(product.price_text) or None
    product.url = context.make_shop_url(f"dp/{product.id}") if product.id.isalnum() else None
    first = listing.images[0] if isinstance(listing.images, list) and listing.images else listing.images
    if isinstance(first, dict):  # a list of images, or a list for each size
        urls = first.get("large") or first.get("hi_res") or ""
        product.image = parse_url(clean_text(str(urls[0] if isinstance(urls, list) else urls)))
