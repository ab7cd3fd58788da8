"""Converts products, prices and messages to UCP's JSON."""

from collections import Counter
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple
from urllib.parse import quote

from floorwalker.catalog import Product, Variant
from floorwalker.catalog.money import get_minor_unit_digits

type Json = dict[str, Any]
UCP_VERSION = "2026-08-25"
SEARCH_CAPABILITY, LOOKUP_CAPABILITY = "dev.ucp.shopping.catalog.search", "dev.ucp.shopping.catalog.lookup"
NO_CURRENCY = "XXX"  # ISO 4217's code for no currency
_GTIN_LENGTHS = (8, 12, 13, 14)


class Offer(NamedTuple):
    """A variant with a price, which UCP requires."""

    id: str  # the shop's id for it, which its checkout accepts; `qualified_id` if it has no id of its own
    qualified_id: str  # "PRODUCT#VARIANT"
    variant: Variant
    price: float


def get_offers(product: Product) -> list[Offer]:
    """Return the priced variants of `product`. Their ids are distinct, and do not depend on the variants' order."""
    offers, name_counts = [], Counter[str]()
    id_counts = Counter(variant.id for variant in product.variants)
    for variant in product.variants:
        shop_id = variant.id if id_counts[variant.id] == 1 else None
        name = quote(shop_id or "/".join(variant.options.values()) or variant.sku or "default")
        name_counts[name] += 1
        qualified_id = f"{product.id}#{name}" + f"+{name_counts[name]}" * (name_counts[name] > 1)
        if variant.price is not None:
            offers.append(Offer(shop_id or qualified_id, qualified_id, variant, variant.price))
    return offers


def get_product_id(qualified_id: str) -> str:
    """Return the product id in an offer's `qualified_id`."""
    return qualified_id.rpartition("#")[0]


def sort_featured_first(offers: Sequence[Offer]) -> list[Offer]:
    """Return `offers` by price, with the sold-out ones last."""
    return sorted(offers, key=lambda offer: (not offer.variant.in_stock, offer.price))


def to_minor_units(amount: float, currency: str | None) -> int:
    """Return `amount` in the minor unit of `currency`, such as cents."""
    return int(Decimal(str(amount)).scaleb(get_minor_unit_digits(currency)).to_integral_value(ROUND_HALF_UP))


def serialize_product(product: Product, listed_offers: Sequence[Offer]) -> Json:
    """Return `product` with the variants `listed_offers`, the featured one first. Ranges and options cover them all."""
    offers = get_offers(product)
    labels: dict[str, dict[str, None]] = {}
    for offer in offers:
        for name, label in offer.variant.options.items():
            labels.setdefault(name, {})[label] = None
    is_on_sale = any(offer.variant.full_price for offer in offers)
    return _omit_empty(
        id=product.id,
        title=product.title,
        description={"plain": "\n".join([*product.description, *product.features])},
        url=product.url,
        categories=product.categories and [{"value": " > ".join(product.categories), "taxonomy": "merchant"}],
        price_range=_serialize_range([offer.price for offer in offers], product),
        list_price_range=is_on_sale and _serialize_range([o.variant.full_price or o.price for o in offers], product),
        media=_serialize_media(listed_offers[0].variant.image, product.image),
        options=[{"name": name, "values": [{"label": label} for label in values]} for name, values in labels.items()],
        variants=[_serialize_variant(product, offer) for offer in listed_offers],
        rating=product.rating and {"value": product.rating, "scale_max": 5},
        metadata=_omit_empty(brand=product.brand, attributes=product.attributes),
    )


def serialize_selections(options: dict[str, str]) -> list[Json]:
    """Return `options`, which maps names to labels, as UCP's list."""
    return [{"name": name, "label": label} for name, label in options.items()]


def build_message(message_type: str, code: str, content: str) -> Json:
    """Return a UCP message. `message_type` is "info", "warning" or "error"."""
    return {"type": message_type, "code": code, "content": content}


def build_response(capability: str, messages: Sequence[Json], **body: Any) -> Json:
    """Return a successful response of `capability`. `body` has `product` or `products`."""
    messages = list(messages)
    products = [body["product"]] if "product" in body else body["products"]
    if any(product["price_range"]["min"]["currency"] == NO_CURRENCY for product in products):
        content = f"The catalog names no currency, so it is given as {NO_CURRENCY}, and amounts are in hundredths."
        messages.append(build_message("warning", "currency_unknown", content))
    return {"ucp": _build_envelope(capability, "success"), **body, **_omit_empty(messages=messages)}


def build_error_response(capability: str | None, code: str, content: str, severity: str = "unrecoverable") -> Json:
    """Return a response with one error message. `capability` is None if negotiation found none in common."""
    message = build_message("error", code, content) | {"severity": severity}
    return {"ucp": _build_envelope(capability, "error"), "messages": [message]}


def build_business_profile(mcp_url: str) -> Json:
    """Return the discovery document of a shop whose MCP endpoint is `mcp_url`."""
    base_url = f"https://ucp.dev/{UCP_VERSION}"
    service = {
        "version": UCP_VERSION,
        "spec": f"{base_url}/specification/overview",
        "schema": f"{base_url}/services/shopping/mcp.openrpc.json",
        "transport": "mcp",
        "endpoint": mcp_url,
    }
    capabilities = {
        capability: [
            {
                "version": UCP_VERSION,
                "spec": f"{base_url}/specification/shopping/catalog/{name}",
                "schema": f"{base_url}/schemas/shopping/catalog_{name}.json",
            }
        ]
        for capability, name in ((SEARCH_CAPABILITY, "search"), (LOOKUP_CAPABILITY, "lookup"))
    }
    services = {"dev.ucp.shopping": [service]}
    return {"ucp": {"version": UCP_VERSION, "services": services, "capabilities": capabilities, "payment_handlers": {}}}


def _build_envelope(capability: str | None, status: str) -> Json:
    capabilities = {capability: [{"version": UCP_VERSION}]} if capability else {}
    return {"version": UCP_VERSION, "status": status, "capabilities": capabilities}


def _serialize_variant(product: Product, offer: Offer) -> Json:
    variant = offer.variant
    title, barcode = " / ".join(variant.options.values()) or product.title, variant.barcode or ""
    is_gtin = barcode.isdigit() and len(barcode) in _GTIN_LENGTHS
    return _omit_empty(
        id=offer.id,
        sku=variant.sku,
        barcodes=barcode and [{"type": "GTIN" if is_gtin else "other", "value": barcode}],
        title=title,
        description={"plain": title},
        url=variant.url,
        price=_serialize_price(offer.price, product),
        list_price=variant.full_price and _serialize_price(variant.full_price, product),
        availability=variant.is_stock_known and {"available": variant.in_stock},
        options=serialize_selections(variant.options),
        media=_serialize_media(variant.image),
        metadata=_omit_empty(shop_id=variant.id),
    )


def _serialize_price(amount: float, product: Product) -> Json:
    return {"amount": to_minor_units(amount, product.currency), "currency": product.currency or NO_CURRENCY}


def _serialize_range(amounts: Sequence[float], product: Product) -> Json:
    return {"min": _serialize_price(min(amounts), product), "max": _serialize_price(max(amounts), product)}


def _serialize_media(*image_urls: str | None) -> list[Json]:
    return [{"type": "image", "url": url} for url in dict.fromkeys(image_urls) if url]


def _omit_empty(**fields: Any) -> Json:
    """UCP's optional fields are omitted, never null."""
    return {name: value for name, value in fields.items() if value}
