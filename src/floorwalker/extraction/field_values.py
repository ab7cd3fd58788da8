"""The values that a caller can filter by and count, as the shop writes them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array, compute_lengths, factorize_items
from floorwalker.catalog import Product
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import BRAND_NAME, CATEGORY_NAME, TAG_NAME
from floorwalker.lexicon.model import Value
from floorwalker.taxonomy import load_taxonomy

RATING_NAME = "rating"
_WORD = re.compile(r"[^\W\d_]{2,24}")


class ValueEntries(NamedTuple):
    rows: Array  # ascending, counted from the batch's first product or variant
    indices: Array  # into `FieldValues.values`


class FieldValues(NamedTuple):
    """A field that is an option of a product with several variants has entries for the variants only."""

    values: list[Value]  # (field name, label)
    products: ValueEntries
    variants: ValueEntries
    variant_count: int
    title_words: Counter[str]


def extract_field_values(products: Sequence[Product], types: Array, language: str) -> FieldValues:
    """Return the values of `products` and their variants. `types` has each product's index in the taxonomy."""
    product_values, variant_values = [], list[list[Value]]()
    for product, derived in zip(products, _list_derived_values(products, types, language), strict=True):
        own = [(CATEGORY_NAME, label) for label in product.categories] + [(TAG_NAME, tag) for tag in product.tags]
        own += [(BRAND_NAME, product.brand or ""), *derived, *product.attributes.items()]
        shared, by_variant = _split_by_variant(product, own)
        product_values.append(shared)
        variant_values += by_variant
    values, indices = factorize_items(chain.from_iterable(product_values + variant_values))
    product_rows, variant_rows = (
        np.arange(len(lists)).repeat(compute_lengths(lists)) for lists in (product_values, variant_values)
    )
    return FieldValues(
        values,
        ValueEntries(product_rows, indices[: len(product_rows)]),
        ValueEntries(variant_rows, indices[len(product_rows) :]),
        len(variant_values),
        Counter(_WORD.findall(" ".join([product.title for product in products]).lower())),
    )


def extract_derived_terms(products: Sequence[Product], types: Array, language: str) -> tuple[Array, Array]:
    """Return `(rows, term_ids)` of the filter terms for the type and the rating, which no line of a listing gives."""
    lists = list(_list_derived_values(products, types, language))
    values, indices = factorize_items(chain.from_iterable(lists))
    ids = np.array([term_ids.get_filter_id(*value) for value in values], np.uint64)
    return np.arange(len(lists), dtype=np.uint64).repeat(compute_lengths(lists)), ids[indices]


def _list_derived_values(products: Sequence[Product], types: Array, language: str) -> Iterator[list[Value]]:
    by_type = [[(term_ids.PRODUCT_TYPE, product_type.name)] for product_type in load_taxonomy(language).values()] + [[]]
    for product, type_index in zip(products, types.tolist(), strict=True):
        rating = [] if product.rating is None else [(RATING_NAME, f"{product.rating:.3g}")]
        yield by_type[type_index] + rating


def _split_by_variant(product: Product, own: list[Value]) -> tuple[list[Value], list[list[Value]]]:
    """Return the values that hold for every variant of `product`, and those of each variant."""
    variants = product.variants
    if len(variants) == 1 and not variants[0].options:
        return own, [[]]
    option_names = {name.casefold() for variant in variants for name in variant.options}
    shared = [value for value in own if value[0].casefold() not in option_names]
    by_variant = [list(variant.options.items()) for variant in variants]
    for values in by_variant:
        # As in a filter, a variant without an option has every value that its product has in that field.
        if len(values) < len(option_names):
            missing = option_names - {name.casefold() for name, _ in values}
            offered = (option for variant in variants for option in variant.options.items())
            values += [value for value in dict.fromkeys(chain(own, offered)) if value[0].casefold() in missing]
    return (shared + by_variant[0], [[]]) if len(variants) == 1 else (shared, by_variant)
