"""The tools `lookup_catalog` and `get_product`, which resolve identifiers to products and variants."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from floorwalker.catalog import Product, Variant
from floorwalker.catalog.model import SIZE
from floorwalker.errors import MessageError
from floorwalker.extraction import term_ids
from floorwalker.extraction.fields import ATTRIBUTE, TITLE
from floorwalker.index import Index, Query
from floorwalker.index.filters import Filter, match_terms
from floorwalker.server.mcp import serializers
from floorwalker.server.mcp.filters import CatalogFilter
from floorwalker.server.mcp.schemas import GetProduct, Lookup
from floorwalker.server.mcp.serializers import LOOKUP_CAPABILITY, Json, Offer, get_offers, sort_featured_first
from floorwalker.shop import Shop

_MAX_MATCH_COUNT = 10  # products that share one code, or variants of one product that do


class _Resolution(NamedTuple):
    """What an identifier names: a whole product, or some of its variants."""

    product: Product
    offers: list[Offer]
    is_whole_product: bool


def lookup_catalog(shop: Shop, request: Lookup) -> Json:
    """Return the products of `shop` that `request.ids` name, each with the variants that they name."""
    catalog_filter = CatalogFilter(request, shop.index)
    messages, products = catalog_filter.warnings, dict[str, Product]()
    listed_offers: defaultdict[str, dict[str, Offer]] = defaultdict(dict)  # by product id, then by variant id
    inputs: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)  # by product id and variant id
    for id_ in dict.fromkeys(request.ids):
        resolutions = _resolve_identifier(shop.index, id_)
        if not any(resolution.offers for resolution in resolutions):
            messages.append(serializers.build_message("info", "no_price" if resolutions else "not_found", id_))
        for product, offers, is_whole_product in resolutions:
            offers = sort_featured_first(catalog_filter.filter_offers(product, offers))
            for offer in offers[: 1 if is_whole_product else _MAX_MATCH_COUNT]:
                products[product.id], listed_offers[product.id][offer.id] = product, offer
                inputs[product.id, offer.id].append({"id": id_, "match": "featured" if is_whole_product else "exact"})
    entities = [
        serializers.serialize_product(products[id_], [*offers.values()]) for id_, offers in listed_offers.items()
    ]
    for entity in entities:
        for variant in entity["variants"]:
            variant["inputs"] = inputs[entity["id"], variant["id"]]
    return serializers.build_response(LOOKUP_CAPABILITY, messages, products=entities)


def get_product(shop: Shop, request: GetProduct) -> Json:
    """Return the product of `shop` that `request.id` names, with the availability of each option value."""
    catalog_filter = CatalogFilter(request, shop.index)
    requested = {selection.name.casefold(): selection.label.casefold() for selection in request.selected}
    if len(requested) < len(request.selected):
        raise MessageError("`selected` names an option more than once.")
    resolutions = _resolve_identifier(shop.index, request.id)
    if not resolutions:
        return _build_error("not_found", f"The catalog has no product or variant {request.id}")
    product, named_offers, is_whole_product = resolutions[0]
    if len(resolutions) > 1 and not is_whole_product:
        return _build_error("ambiguous", "Several products have this code. Use lookup_catalog.")
    if not named_offers:
        return _build_error("no_price", "The catalog gives no price for it, and UCP needs one.")

    # A product id, or a SKU that several variants share, leaves the choice of variant open.
    requested = requested if is_whole_product or len(named_offers) > 1 else {}
    offers, retained = get_offers(product), _relax_selection(requested, request.preferences, named_offers)
    candidates = sort_featured_first(catalog_filter.filter_offers(product, _filter_by_options(named_offers, retained)))
    if not candidates:
        return _build_error("no_match", "No such variant passes the filters.", "recoverable")
    featured = candidates[0]
    selected = {n: label for n, label in featured.variant.options.items() if not requested or n.casefold() in retained}
    others = [
        o for o in catalog_filter.filter_offers(product, _filter_by_options(offers, selected)) if o.id != featured.id
    ]
    entity = serializers.serialize_product(product, [featured, *others])
    entity["selected"] = serializers.serialize_selections(selected)
    _add_option_availability(entity.get("options", ()), offers, selected)
    return serializers.build_response(LOOKUP_CAPABILITY, catalog_filter.warnings, product=entity)


def _build_error(code: str, content: str, severity: str = "unrecoverable") -> Json:
    return serializers.build_error_response(LOOKUP_CAPABILITY, code, content, severity)


def _add_option_availability(options: Sequence[Json], offers: Sequence[Offer], selected: dict[str, str]) -> None:
    """Set `exists` and `available` on each value of `options`, given the other `selected` values, in linear time."""
    selected_pairs = _normalize_options(selected)
    variants_by_value: defaultdict[tuple[str, str], list[Variant]] = defaultdict(list)
    for offer in offers:
        pairs = _normalize_options(offer.variant.options)
        mismatched_names = {name for name, _ in selected_pairs - pairs}
        for name, label in pairs:
            if mismatched_names <= {name}:
                variants_by_value[name, label].append(offer.variant)
    for option in options:
        for value in option["values"]:
            variants = variants_by_value[option["name"].casefold(), value["label"].casefold()]
            is_available = any(variant.in_stock and variant.is_stock_known for variant in variants)
            if is_available or all(variant.is_stock_known for variant in variants):
                value["available"] = is_available
            value["exists"] = bool(variants)


def _relax_selection(requested: dict[str, str], preferences: Sequence[str], offers: Sequence[Offer]) -> dict[str, str]:
    """Keep each requested option that is compatible with those before it: `preferences`, then size, then the rest."""
    retained: dict[str, str] = {}
    for name in dict.fromkeys(map(str.casefold, [*preferences, SIZE, *requested])):
        if name in requested and _filter_by_options(offers, retained | {name: requested[name]}):
            retained[name] = requested[name]
    return retained


def _filter_by_options(offers: Sequence[Offer], options: dict[str, str]) -> list[Offer]:
    pairs = _normalize_options(options)
    return [offer for offer in offers if pairs <= _normalize_options(offer.variant.options)]


def _normalize_options(options: dict[str, str]) -> set[tuple[str, str]]:
    return {(name.casefold(), label.casefold()) for name, label in options.items()}


def _resolve_identifier(index: Index, id_: str) -> list[_Resolution]:
    """Resolve `id_` as a product id and as a variant id, which may coincide; or else as a SKU or barcode."""
    product, parent = index.get_products([term_ids.get_product_key(i) for i in (id_, serializers.get_product_id(id_))])
    resolutions = [_Resolution(product, get_offers(product), True)] if product else []
    if parent and (offers := [offer for offer in get_offers(parent) if offer.qualified_id == id_]):
        resolutions.append(_Resolution(parent, offers, False))
    for candidate in _find_products(index, term_ids.get_variant_term_id(id_), ATTRIBUTE):
        offers = [offer for offer in get_offers(candidate) if offer.variant.id == id_]
        if any(variant.id == id_ for variant in candidate.variants):
            if candidate.id != id_:
                resolutions.append(_Resolution(candidate, offers, False))
            elif len(offers) == 1 < len(candidate.variants):  # the product took its id from this variant
                resolutions[0] = _Resolution(candidate, offers, False)
    return resolutions or [
        _Resolution(candidate, [o for o in get_offers(candidate) if id_ in (o.variant.sku, o.variant.barcode)], False)
        for candidate in _find_products(index, term_ids.get_code_id(id_), TITLE)
        if id_ and any(id_ in (variant.sku, variant.barcode) for variant in candidate.variants)
    ]


def _find_products(index: Index, term_id: int, fields: int) -> list[Product]:
    """Return up to `_MAX_MATCH_COUNT` products that have the term `term_id` in `fields`."""
    term_range, empty = (term_id, term_id), np.zeros(0, np.intp)
    if not index.get_frequencies([term_range])[0]:
        return []
    query = Query(empty.reshape(0, 2), empty, empty, 0, _MAX_MATCH_COUNT, [Filter(match_terms([term_id], fields))])
    return list(filter(None, index.get_products(index.search(query).doc_values["product_key"].tolist())))
