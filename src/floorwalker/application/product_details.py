"""What the chat's details view shows of one product."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from floorwalker.application.errors import NotFoundError
from floorwalker.catalog import Variant
from floorwalker.catalog.model import SIZE
from floorwalker.catalog.sizes import get_size_sort_key
from floorwalker.dialogue import State
from floorwalker.dialogue.displayed_type import find_confident_type
from floorwalker.dialogue.selection import list_allowed_variants
from floorwalker.extraction import term_ids
from floorwalker.extraction.fields import ALL_FIELDS
from floorwalker.index.filters import IN_STOCK, Filter, match_terms
from floorwalker.linking.product_type import find_complements
from floorwalker.matching import compile_hard_filters
from floorwalker.shop import Shop
from floorwalker.taxonomy import load_taxonomy

_MAX_COMPLEMENT_COUNT = 4


class VariantDetails(Struct):
    id: str | None
    sku: str | None
    options: dict[str, str]
    price: float | None
    full_price: float | None
    in_stock: bool | None  # None when the catalog does not say
    image: str | None
    url: str | None


class ProductDetails(Struct):
    id: str
    title: str
    brand: str | None
    product_type: str | None
    description: list[str]  # paragraphs
    features: list[str]
    attributes: dict[str, str]
    images: list[str]
    currency: str | None
    rating: float | None
    url: str | None
    options: dict[str, list[str]]  # the values of each option, with sizes from the smallest
    variants: list[VariantDetails]
    complements: list[str]  # the names of the shop's product types that go with it


def build_product_details(shop: Shop, product_id: str, state: State) -> ProductDetails:
    """Return the details of `product_id` in `shop`, with the variants and complements that `state` allows."""
    product, filters = shop.product(product_id), state.filters
    language = state.language or shop.index.statistics.language
    if not product or not (variants := list_allowed_variants(product, filters, shop.index)):
        raise NotFoundError(f"The catalog has no product {product_id!r}{' that passes the filters' * bool(filters)}.")
    key = term_ids.get_product_key(product_id)
    ranking = shop.manager.searcher.search(shop.manager.build_request(State(), [key])).ranking
    product_type = find_confident_type(ranking, key, language)
    return ProductDetails(
        id=product.id,
        title=product.title,
        brand=product.brand,
        product_type=product_type.name if product_type else None,
        description=product.description,
        features=product.features,
        attributes=product.attributes,
        images=list(dict.fromkeys(filter(None, [product.image, *(variant.image for variant in variants)]))),
        currency=product.currency,
        rating=product.rating,
        url=product.url,
        options=_list_option_values(variants),
        variants=list(map(_build_variant_details, variants)),
        complements=_list_complements(shop, product_type.id, filters, language) if product_type else [],
    )


def _build_variant_details(variant: Variant) -> VariantDetails:
    in_stock = variant.in_stock if variant.is_stock_known else None
    return VariantDetails(
        variant.id,
        variant.sku,
        variant.options,
        variant.price,
        variant.full_price,
        in_stock,
        variant.image,
        variant.url,
    )


def _list_option_values(variants: Sequence[Variant]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, value in dict.fromkeys(pair for variant in variants for pair in variant.options.items()):
        values.setdefault(name, []).append(value)
    values.get(SIZE, []).sort(key=get_size_sort_key)
    return values


def _list_complements(shop: Shop, type_id: str, filters: Mapping[str, Sequence[str]], language: str) -> list[str]:
    context = shop.manager.context
    type_ids = find_complements([type_id], context)
    options = [Filter(match_terms([term_ids.get_type_term_id(each)], ALL_FIELDS)) for each in type_ids]
    required = [*compile_hard_filters(filters), IN_STOCK]
    counts = shop.index.count_products(required, options) if options else []
    names = [load_taxonomy(language)[each].name for each, count in zip(type_ids, counts, strict=True) if count]
    return names[:_MAX_COMPLEMENT_COUNT]
