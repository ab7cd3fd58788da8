"""Turns a batch of products into what every index stores: postings, doc values and facets."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array, compute_lengths, compute_offsets, factorize_items, gather_runs
from floorwalker.catalog import Product
from floorwalker.extraction import attribute_extractor, term_ids
from floorwalker.extraction.attribute_extractor import BRAND_NAME, CATEGORY_NAME, TAG_NAME
from floorwalker.extraction.facet_extractor import FacetEntries, extract_facets
from floorwalker.extraction.field_values import FieldValues, extract_derived_terms, extract_field_values
from floorwalker.extraction.fields import (
    ALL_FIELDS,
    ATTRIBUTE,
    AUXILIARY,
    BRAND,
    CATEGORY,
    DOC_VALUES_DTYPE,
    NAME_FIELDS,
)
from floorwalker.extraction.lines import LineTable
from floorwalker.extraction.postings import add_rows, pack_postings
from floorwalker.extraction.term_extractor import Occurrences, TermExtractor
from floorwalker.extraction.type_extractor import ENRICHED_TERM_ID, apply_inferred_types, extract_types
from floorwalker.extraction.variant_terms import extract_variant_terms
from floorwalker.lexicon import AUDIENCE, KIND, Lexicon
from floorwalker.lexicon.model import Value
from floorwalker.locales import Locale

_FIELD_ATTRIBUTES = {CATEGORY: CATEGORY_NAME, BRAND: BRAND_NAME, AUXILIARY: TAG_NAME}
_SOURCE_FIELDS = {KIND: NAME_FIELDS, AUDIENCE: NAME_FIELDS | ATTRIBUTE}  # from which an attribute's values are read
_DEFAULT_SOURCE_FIELDS = ALL_FIELDS & ~BRAND  # the brand "Purple State" is no color


class VariantDocuments(NamedTuple):
    postings: Array  # sorted, with rows counted from the batch's first variant
    counts: Array  # by product
    prices: Array  # NaN when unknown
    in_stock: Array
    next_price_change: float  # Unix time, or infinity


class DocumentBatch(NamedTuple):
    postings: Array  # unsorted, with duplicates
    doc_values: Array
    facets: FacetEntries
    word_counts: dict[str, int]
    variants: VariantDocuments
    currencies: set[str]
    field_values: FieldValues


def build_documents(products: Sequence[Product], lexicon: Lexicon, first_row: int = 0) -> DocumentBatch:
    """Return the documents of `products`. In the product postings, rows are counted from `first_row`."""
    lines = LineTable(products, lexicon)
    extractor = TermExtractor(lines.texts, lines.fields, lexicon)
    value_occurrences, values = _extract_values(lines, extractor, lexicon)
    variants, postings = _build_variant_documents(products, lexicon, first_row)
    doc_values = _build_doc_values(products, variants)
    doc_values["length"] = np.bincount(lines.using_rows, extractor.line_lengths[lines.used_lines], len(products))
    type_rows, type_term_ids = extract_types(products, doc_values, lexicon.language)
    parts = [postings, add_rows(pack_postings(type_term_ids, CATEGORY), type_rows + first_row)]
    rows = apply_inferred_types(products, doc_values, lexicon.language)
    parts.append(add_rows(pack_postings(np.full(len(rows), ENRICHED_TERM_ID, np.uint64), AUXILIARY), rows + first_row))
    derived_rows, derived_ids = extract_derived_terms(products, doc_values["type"], lexicon.language)
    parts.append(add_rows(pack_postings(derived_ids, ATTRIBUTE), derived_rows + first_row))
    value_terms = _expand_value_terms(value_occurrences, values, lexicon)
    for occurrences in (*extractor.extract_terms(), value_terms, _extract_exact_terms(lines, lexicon.locale)):
        indices, rows = lines.expand_to_products(occurrences.lines)
        parts.append(add_rows(pack_postings(occurrences.ids, occurrences.fields)[indices], rows + first_row))
    facet_values = [attribute_extractor.get_facet_value(value, lexicon) for value in values]
    facets = extract_facets(products, doc_values["type"], lines, value_occurrences, facet_values)
    currencies = {product.currency for product in products if product.currency}
    field_values = extract_field_values(products, doc_values["type"], lexicon.language)
    return DocumentBatch(
        np.concatenate(parts), doc_values, facets, extractor.count_words(), variants, currencies, field_values
    )


def _extract_values(lines: LineTable, extractor: TermExtractor, lexicon: Lexicon) -> tuple[Occurrences, list[Value]]:
    """Return the occurrences of the values that phrases and cells establish, as indices into the returned list."""
    phrase_values = list(lexicon.document_phrases.values())
    cell_values = [attribute_extractor.extract_cell_values(lines.items[i], lexicon) for i in lines.ranges[ATTRIBUTE]]
    values, value_indices = factorize_items(chain(*phrase_values, *cell_values))
    phrases, cell_lines = extractor.find_phrases(list(lexicon.document_phrases)), np.array(lines.ranges[ATTRIBUTE], int)
    sources = np.concatenate([phrases.ids, len(phrase_values) + np.arange(len(cell_values))])
    indices, counts = gather_runs(compute_offsets(compute_lengths(phrase_values + cell_values)), sources)
    occurrences = Occurrences(
        np.concatenate([phrases.lines, cell_lines]).repeat(counts),
        value_indices[indices],
        np.concatenate([phrases.fields, lines.fields[cell_lines]]).repeat(counts),
    )
    source_fields = np.array([_SOURCE_FIELDS.get(name, _DEFAULT_SOURCE_FIELDS) for name, _ in values], np.uint8)
    retained = np.flatnonzero(occurrences.fields & source_fields[occurrences.ids])
    retained = retained[occurrences.lines[retained].argsort(kind="stable")]
    return Occurrences(*(column[retained] for column in occurrences)), values


def _expand_value_terms(occurrences: Occurrences, values: list[Value], lexicon: Lexicon) -> Occurrences:
    id_lists = [attribute_extractor.list_value_ids(value, lexicon) for value in values]
    indices, counts = gather_runs(compute_offsets(compute_lengths(id_lists)), occurrences.ids)
    ids = np.fromiter(chain.from_iterable(id_lists), np.uint64)[indices]
    return Occurrences(occurrences.lines.repeat(counts), ids, occurrences.fields.repeat(counts))


def _extract_exact_terms(lines: LineTable, locale: Locale) -> Occurrences:
    """Return the terms for categories, brands, tags and cells as written, and for the stems of brands."""
    items, ranges = lines.items, lines.ranges
    values = [(line, (name, items[line])) for field, name in _FIELD_ATTRIBUTES.items() for line in ranges[field]]
    terms = [(line, term_ids.get_value_id(*value)) for line, value in values]
    terms += [(line, term_ids.get_filter_id(*value)) for line, value in values]
    terms += [(line, term_ids.get_filter_id(*items[line])) for line in ranges[ATTRIBUTE]]
    # A brand may consist of stop words: "IT".
    brands = ((line, locale.normalize_phrase(items[line]) or items[line].casefold()) for line in ranges[BRAND])
    terms += [(line, term_ids.get_brand_id(phrase)) for line, phrase in brands]
    term_lines, ids = np.array(sorted(terms), np.int64).reshape(-1, 2).T
    return Occurrences(term_lines, ids.astype(np.uint64), lines.fields[term_lines])


def _build_variant_documents(
    products: Sequence[Product], lexicon: Lexicon, first_row: int
) -> tuple[VariantDocuments, Array]:
    """Return the variants' documents, and the postings that the variants add to their products."""
    counts = compute_lengths(product.variants for product in products)
    variant_groups: list[tuple[int, int, set[int]]] = []
    product_groups: list[tuple[int, int, set[int]]] = []
    for row, (product, first_variant) in enumerate(zip(products, compute_offsets(counts).tolist(), strict=False)):
        if attribute_extractor.has_variant_terms(product):
            variant_terms, product_terms = extract_variant_terms(product, lexicon)
            variant_groups += [(index, ATTRIBUTE, ids) for index, ids in enumerate(variant_terms, first_variant)]
            product_groups += [(first_row + row, field, ids) for field, ids in product_terms.items()]
    variants = [variant for product in products for variant in product.variants]
    documents = VariantDocuments(
        np.sort(_pack_groups(variant_groups)),
        counts,
        np.array([variant.price for variant in variants], float),
        np.array([variant.in_stock for variant in variants]),
        min((variant.price_changes[0].time for variant in variants if variant.price_changes), default=np.inf),
    )
    return documents, _pack_groups(product_groups)


def _pack_groups(groups: list[tuple[int, int, set[int]]]) -> Array:
    """Return the postings of `groups`, each of which is a row, a field and term ids."""
    id_sets = [ids for _, _, ids in groups]
    rows, fields = np.array([group[:2] for group in groups], np.int64).reshape(-1, 2).T
    lengths, ids = compute_lengths(id_sets), np.fromiter(chain.from_iterable(id_sets), np.uint64)
    return add_rows(pack_postings(ids, fields.repeat(lengths)), rows.repeat(lengths))


def _build_doc_values(products: Sequence[Product], variants: VariantDocuments) -> Array:
    doc_values = np.zeros(len(products), DOC_VALUES_DTYPE)
    doc_values["product_key"] = term_ids.get_product_keys(product.id for product in products)
    doc_values["collapse_key"] = term_ids.get_product_keys(
        f"\0{product.family}" if product.family else product.id for product in products
    )
    doc_values["content_hash"] = term_ids.get_product_keys(
        "\0".join(product.features or product.description or [product.title]) for product in products
    )
    paths, path_indices = factorize_items(tuple(product.categories) for product in products)
    hashes = term_ids.get_product_keys(map("\0".join, paths)) * list(map(bool, paths))
    doc_values["category_hash"] = hashes[path_indices]
    doc_values["popularity"] = np.maximum([product.popularity for product in products], 0)
    doc_values["rating"] = np.array([product.rating for product in products], float)
    set_offer_values(doc_values, variants.counts, variants.prices, variants.in_stock)
    return doc_values


def set_offer_values(doc_values: Array, counts: Array, prices: Array, in_stock: Array) -> None:
    """Set the `OFFER_COLUMNS` of `doc_values` from each product's `counts` variants' `prices` and `in_stock`."""
    starts = compute_offsets(counts)[:-1]
    doc_values["in_stock"] = np.logical_or.reduceat(in_stock, starts)
    prices = np.where(~in_stock & doc_values["in_stock"].repeat(counts), np.nan, prices)
    doc_values["min_price"] = np.fmin.reduceat(prices, starts)
    doc_values["max_price"] = np.fmax.reduceat(prices, starts)
