"""The terms of each variant: what its options, codes and price establish."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

from floorwalker.catalog import Product, Variant
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import ON_SALE, extract_option_values
from floorwalker.extraction.fields import ATTRIBUTE, AUXILIARY, FEATURE, TITLE
from floorwalker.lexicon import Lexicon
from floorwalker.lexicon.model import Value
from floorwalker.text import split_words

_MIN_CODE_PART_LENGTH, _MAX_CODE_PART_LENGTH = 4, 40
_CODE_SEGMENT = re.compile(rf"[^\W_]{{{_MIN_CODE_PART_LENGTH},}}")
ON_SALE_ID = term_ids.get_variant_value_id(*ON_SALE)
PRICE_CHANGE_ID = term_ids.get_variant_value_id("\0price", "changes")  # of a product with a dated sale


class _OptionTerms(NamedTuple):
    ids: frozenset[int]
    values: frozenset[Value]


def extract_variant_terms(product: Product, lexicon: Lexicon) -> tuple[list[set[int]], dict[int, set[int]]]:
    """Return the term ids of each variant of `product`, and by field those that the variants add to the product.

    The product gets every variant term too, so that a filter can test whether its variants decide a constraint.
    """
    variants = product.variants
    options = [[_get_option_terms(option, lexicon) for option in variant.options.items()] for variant in variants]
    terms = [set[int]().union(*[option.ids for option in own_options]) for own_options in options]
    code_ids, part_ids = zip(*map(_extract_code_ids, variants), strict=True)
    shared_part_ids = set.intersection(*part_ids)
    for variant, own_terms, own_code_ids, own_part_ids in zip(variants, terms, code_ids, part_ids, strict=True):
        if variant.full_price:
            own_terms.add(ON_SALE_ID)
        if len(variants) > 1:
            own_terms.update(map(term_ids.VARIANT_CODE_MASK.__xor__, own_code_ids))
            own_terms.update(map(term_ids.VARIANT_CODE_PART_MASK.__xor__, own_part_ids - shared_part_ids))
    variant_ids = (term_ids.get_variant_term_id(variant.id) for variant in variants if variant.id)
    # The options of sold-out variants are included, since an override may restock them.
    filter_ids = starmap(term_ids.get_filter_id, {option for variant in variants for option in variant.options.items()})
    schedule_ids = (PRICE_CHANGE_ID for variant in variants if variant.price_changes)
    return terms, {
        AUXILIARY: set().union(*terms),
        TITLE: set().union(*code_ids),
        FEATURE: set().union(*part_ids),
        ATTRIBUTE: {*_extract_offer_terms(variants, options), *variant_ids, *filter_ids, *schedule_ids},
    }


def _extract_code_ids(variant: Variant) -> tuple[set[int], set[int]]:
    """Return the ids of the SKU and barcode of `variant`, and those of their segments, prefixes and suffixes."""
    if not (variant.sku or variant.barcode):
        return set(), set()
    codes, parts = [], []
    for code in filter(None, (variant.sku, variant.barcode)):
        codes.append(normalized := term_ids.normalize_code(code))
        lengths = range(_MIN_CODE_PART_LENGTH, min(len(normalized), _MAX_CODE_PART_LENGTH))
        parts += _CODE_SEGMENT.findall(code.casefold())
        parts += [normalized[:length] for length in lengths]
        parts += [normalized[-length:] for length in lengths]
    return term_ids.get_normalized_code_ids(codes), term_ids.get_normalized_code_ids(parts)


def _extract_offer_terms(variants: list[Variant], options: list[list[_OptionTerms]]) -> Iterator[int]:
    """Yield the ranking terms for a sale, and for each attribute of which several values are in stock."""
    if any(variant.full_price and variant.in_stock for variant in variants):
        yield term_ids.get_value_id(*ON_SALE)
    offers = [
        set[Value]().union(*[option.values for option in own_options])
        for variant, own_options in zip(variants, options, strict=True)
        if own_options and variant.in_stock
    ]
    if offers:
        varying = set.union(*offers) - set.intersection(*offers)
        yield from (term_ids.get_value_id(name, term_ids.SEVERAL) for name in {name for name, _ in varying})


@lru_cache(maxsize=20_000)
def _get_option_terms(option: tuple[str, str], lexicon: Lexicon) -> _OptionTerms:
    name, label = option
    values = extract_option_values(Variant(options={name: label}), lexicon)
    ids = [
        *(term_ids.get_variant_value_id(key, each) for key, value in values for each in (value, term_ids.ANY)),
        *(term_ids.get_variant_filter_id(name, each) for each in (label, term_ids.ANY)),
        *map(term_ids.get_variant_word_id, label_stems := lexicon.locale.stem_text(label)),
    ]
    if any(stem[0].isdecimal() for stem in label_stems):
        ids += map(term_ids.get_variant_word_id, lexicon.locale.units.extract_dimension_terms(split_words(label)))
        ids += (term_ids.get_variant_amount_id(*amount) for amount in lexicon.locale.units.extract_amounts(label))
    return _OptionTerms(frozenset(ids), frozenset(values))
