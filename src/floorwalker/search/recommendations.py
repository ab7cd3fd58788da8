"""Products that are like a given one, and products that go with it. All are in stock."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from math import inf, log

import numpy as np

from floorwalker.arrays import Array
from floorwalker.catalog import Product
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import BRAND_NAME, CATEGORY_NAME
from floorwalker.extraction.fields import ALL_FIELDS, NAME_FIELDS
from floorwalker.index import Query
from floorwalker.index.filters import IN_STOCK, MATCH_ALL, Clause, Filter, ProductKeys, match_any, match_terms, negate
from floorwalker.lexicon import AUDIENCE
from floorwalker.linking import LinkingContext
from floorwalker.linking.product_type import find_complements
from floorwalker.search.facets import get_facet_values
from floorwalker.search.result import Hit, SearchRequest, load_hits
from floorwalker.search.searcher import Searcher

_CANDIDATE_COUNT, _MAX_STEM_COUNT, _MAX_COMPLEMENT_TYPE_COUNT = 100, 16, 6
# A candidate's score is its share of the product's terms, weighted by IDF, plus these.
_COSINE_WEIGHT, _PRICE_WEIGHT, _POPULARITY_WEIGHT = 1.0, 0.15, 0.02


class RelatedProductFinder:
    def __init__(self, searcher: Searcher, context: LinkingContext) -> None:
        self._searcher, self._context, self._index = searcher, context, searcher.index

    def find_similar(self, product_key: int, filters: Sequence[Filter], limit: int) -> list[Hit]:
        """Return at most `limit` products that pass `filters` and could replace `product_key`, closest first."""
        if (product := self._index.get_products([product_key])[0]) is None:
            return []
        reference, filters = self._read_doc_values(product_key), self._build_filters(product_key, filters)
        scopes = [_match_types(self._get_type_ids(reference))]
        scopes += [match_terms(term_ids.get_filter_id(CATEGORY_NAME, each) for each in product.categories[-1:])]
        if not self._get_type_ids(reference) and not product.categories:
            scopes = [
                match_terms(map(term_ids.get_phrase_id, self._context.locale.stem_text(product.title)), NAME_FIELDS)
            ]
        keys: list[int] = []
        for scope in scopes:
            if len(keys) < limit:
                keys += self._rank_keys(product, reference, [*filters, Filter(scope)], _PRICE_WEIGHT)
                keys = list(dict.fromkeys(keys))
        return load_hits(self._index, keys[:limit], [], filters)

    def find_complements(self, product_key: int, filters: Sequence[Filter], limit: int) -> list[Hit]:
        """Return at most `limit` products that pass `filters` and are bought with `product_key`. Types alternate."""
        if (product := self._index.get_products([product_key])[0]) is None:
            return []
        reference, filters = self._read_doc_values(product_key), self._build_filters(product_key, filters)
        own_type = self._get_type_ids(reference)
        filters.append(Filter(negate(_match_types(own_type))))
        options = [Filter(_match_types([type_id])) for type_id in find_complements(own_type, self._context)]
        counts = self._index.count_products(filters, options) if options else []
        available = [option for option, count in zip(options, counts, strict=True) if count]
        rankings = [
            self._rank_keys(product, reference, [*filters, option], price_weight=0)
            for option in available[: min(limit, _MAX_COMPLEMENT_TYPE_COUNT)]
        ]
        keys = dict.fromkeys(key for key in chain.from_iterable(zip_longest(*rankings)) if key is not None)
        return load_hits(self._index, list(keys)[:limit], [], filters)

    def _rank_keys(self, product: Product, reference: Array, filters: list[Filter], price_weight: float) -> list[int]:
        """Return the best products for `product`, whose doc values are `reference`, with one of each family."""
        ids = [
            *map(
                term_ids.get_phrase_id,
                list(dict.fromkeys(self._context.locale.stem_text(product.title)))[:_MAX_STEM_COUNT],
            )
        ]
        values = [(BRAND_NAME, product.brand or ""), *((CATEGORY_NAME, each) for each in product.categories[-1:])]
        ids += [term_ids.get_filter_id(*value) for value in values]
        self._context.terms.prefetch_terms(ids)
        # A word that only this product has says nothing about any other.
        frequencies = {id_: count for id_ in ids if (count := self._context.terms.get_frequency(id_)) > 1}
        weights = np.log1p(self._index.statistics.product_count / np.array(list(frequencies.values()), np.float32))
        ranges = np.array([(id_, id_) for id_ in frequencies], np.int64).reshape(-1, 2)
        query = Query(ranges, weights / (weights.sum() or 1), np.zeros(len(ranges), np.intp), 1, _CANDIDATE_COUNT)
        query.filters, query.static_boosts = filters, {"popularity": _POPULARITY_WEIGHT}
        candidates = self._index.search(query)
        doc_values = candidates.doc_values
        scores = candidates.scores + _COSINE_WEIGHT * _compute_cosines(doc_values["vector"], reference["vector"])
        if price_weight and 0 < reference["min_price"] < inf:
            distances = np.abs(np.log(np.maximum(doc_values["min_price"], 0.01)) - log(reference["min_price"]))
            scores -= price_weight * np.nan_to_num(distances, nan=1)
        ranked = doc_values[(-scores).argsort(kind="stable")]
        by_family = {int(reference["collapse_key"]): 0}
        for family, key in zip(ranked["collapse_key"].tolist(), ranked["product_key"].tolist(), strict=True):
            by_family.setdefault(family, key)
        return list(by_family.values())[1:]

    def _build_filters(self, product_key: int, filters: Sequence[Filter]) -> list[Filter]:
        """Return `filters` with those for stock, merchant rules and the audience, and one against `product_key`."""
        audiences = [label for name, label in get_facet_values(product_key, self._index) if name == AUDIENCE]
        is_same = match_terms(term_ids.get_value_id(AUDIENCE, label) for label in audiences)
        is_for_anyone = negate(match_terms([term_ids.get_value_id(AUDIENCE, term_ids.ANY)]))
        return [
            IN_STOCK,
            *self._searcher.apply_rules(SearchRequest(filters=filters)).filters,
            Filter(match_any(is_same, is_for_anyone) if audiences else MATCH_ALL),
            Filter(negate(ProductKeys((product_key,)))),
        ]

    def _read_doc_values(self, product_key: int) -> Array:
        no_terms = np.zeros(0, np.intp)
        query = Query(no_terms.reshape(0, 2), np.zeros(0), no_terms, 0, 1, [Filter(ProductKeys((product_key,)))])
        doc_values: Array = self._index.search(query).doc_values[0]
        return doc_values

    def _get_type_ids(self, doc_values: Array) -> list[str]:
        """Return the product's type id in a list, which is empty if it has no type."""
        return self._context.types.taxonomy.ids[int(doc_values["type"]) :][:1]


def _match_types(type_ids: Sequence[str]) -> Clause:
    return match_terms(map(term_ids.get_type_term_id, type_ids), ALL_FIELDS)


def _compute_cosines(vectors: Array, reference: Array) -> Array:
    vectors, reference = vectors.astype(np.float32), reference.astype(np.float32)
    cosines: Array = vectors @ reference / (np.linalg.norm(vectors, axis=1) * np.linalg.norm(reference) + 1e-9)
    return cosines
