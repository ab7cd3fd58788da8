"""Search bodies in OpenSearch's query language, without scripts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest

import numpy as np

from floorwalker.index.filters import Filter, PriceRange, TermRange
from floorwalker.index.opensearch.client import Json
from floorwalker.index.opensearch.filters import (
    VARIANT_TERMS,
    expand_filters,
    match_product_keys,
    match_range,
    translate_branch,
    translate_clause,
    translate_filters,
)
from floorwalker.index.opensearch.mappings import STATIC_FEATURE_OFFSET, get_rank_feature_name
from floorwalker.index.protocol import Query, SortOrder
from floorwalker.index.term_dictionary import MAX_SUGGESTION_COUNT, MIN_SUFFIX_LENGTH, get_max_edits

RECORD_FIELDS: Json = {"stored_fields": "_none_", "docvalue_fields": ["record"]}
PRODUCT_FIELDS: Json = {"stored_fields": ["product"]}
_STEPS_PER_UNIT = 256  # weights are rounded to whole steps, so that their sum is the same in any order
# With filters.MAX_FILTER_CLAUSE_COUNT, these stay under the default limit of 1,024 clauses. A penalty takes two.
_MAX_TERM_COUNT, _MAX_PRICE_RANGE_COUNT, _MAX_BOOST_LEVEL_COUNT = 256, 8, 32
_MAX_SPELLING_COUNT = 1000
_FLOAT32_MAX = float(np.finfo(np.float32).max)
_BY_WORD_COUNT = [{"count": "desc"}, "word"]


def build_count_search(query: Json) -> Json:
    return {"size": 0, "track_total_hits": True, "query": {"bool": {"filter": query}}}


def build_option_count_search(query: Json, options: list[Json]) -> Json:
    """Return a search that counts the matches of `query` for each of `options`, in one pass."""
    return build_count_search(query) | {"aggs": {"options": {"filters": {"filters": options}}}}


def build_sort_searches(filters: Sequence[Filter], order: SortOrder, limit: int) -> list[Json]:
    """Return searches whose hits, merged, are the first `limit` products. Hits are sorted by (value, product key)."""
    page = {"size": limit, "stored_fields": "_none_", "track_total_hits": False}
    if order in (SortOrder.RATING, SortOrder.POPULARITY):
        return [page | {"query": translate_filters(filters), "sort": [f"sort_{order.value}", "product_key"]}]
    direction, mode = ("asc", "min") if order == SortOrder.PRICE_ASCENDING else ("desc", "max")
    searches = []
    for branch in expand_filters(filters):
        nested = {"path": "variants", "filter": translate_clause(branch.variant, VARIANT_TERMS)}
        by_price = {"variants.price": {"order": direction, "mode": mode, "nested": nested}}
        # Counting every hit disables the skipping of documents, which loses hits under a nested sort.
        search = {"query": translate_branch(branch), "sort": [by_price, "product_key"], "track_total_hits": True}
        searches.append(page | search)
    return searches


def build_spelling_search(word: str) -> Json:
    fuzzy = {"value": word, "fuzziness": get_max_edits(word), "prefix_length": 1, "rewrite": "constant_score"}
    return {"size": _MAX_SPELLING_COUNT, "query": {"fuzzy": {"word": fuzzy}}, "sort": _BY_WORD_COUNT}


def build_completion_search(fragment: str) -> Json:
    prefixes = [{"prefix": {"word": fragment}}]
    prefixes += [{"prefix": {"reversed": fragment[::-1]}}] if len(fragment) >= MIN_SUFFIX_LENGTH else []
    query = {"bool": {"should": prefixes, "must_not": {"term": {"word": fragment}}}}
    return {"size": MAX_SUGGESTION_COUNT, "query": query, "sort": _BY_WORD_COUNT}


def build_retrieval_search(query: Query) -> Json:
    """Return a search that ranks as `query` does, up to rounding. Of very many terms, the weakest are left out."""
    term_weights: dict[TermRange, float] = defaultdict(float)
    for (low, high), weight in zip(query.term_ranges.tolist(), query.weights.tolist(), strict=True):
        term_weights[low, high] += weight
    terms = nlargest(_MAX_TERM_COUNT, term_weights.items(), key=lambda term: abs(term[1]))
    weighted = [(match_range(term_range), weight) for term_range, weight in terms]
    weighted += [(_match_prices(prices), weight) for prices, weight in query.price_boosts[-_MAX_PRICE_RANGE_COUNT:]]
    score_range = sum(abs(weight) for _, weight in weighted)
    score_range += 2 * STATIC_FEATURE_OFFSET * sum(map(abs, query.static_boosts.values()))
    weighted += _group_document_boosts(query, score_range + 1)
    clauses = [
        _weigh_clause(clause, steps / _STEPS_PER_UNIT)
        for clause, weight in weighted
        if (steps := round(weight * _STEPS_PER_UNIT))
    ]
    static_clauses = [
        {"rank_feature": {"field": f"static_features.{get_rank_feature_name(name, w)}", "linear": {}, "boost": abs(w)}}
        for name, w in query.static_boosts.items()
        if w
    ]
    # Every product matches a rank feature, and a disjunction with no filter is the engine's fastest query.
    filters = [translate_filters(query.filters)] if query.filters else [] if static_clauses else [{"match_all": {}}]
    return {
        "size": query.size,
        "query": {"bool": {"should": clauses + static_clauses, "filter": filters}},
        "sort": ["_score", "product_key"],
        "track_total_hits": False,
        **RECORD_FIELDS,
    }


def _group_document_boosts(query: Query, max_boost: float) -> Iterator[tuple[Json, float]]:
    """A boost beyond `max_boost` changes no order, and would cost the engine's 32-bit scores their precision."""
    boosts = np.fromiter(query.document_boosts.values(), float).clip(-max_boost, max_boost)
    product_keys, step = np.fromiter(query.document_boosts, np.int64), 1 / _STEPS_PER_UNIT
    while len(levels := np.unique(rounded := np.rint(boosts / step) * step)) > _MAX_BOOST_LEVEL_COUNT:
        step *= 2
    # One negated clause raises all other products. One for each penalty would visit every product each time.
    lowest = float(levels.min(initial=0))
    yield match_product_keys(product_keys.tolist()), lowest
    for level in levels.tolist():
        yield match_product_keys(product_keys[rounded == level].tolist()), level - lowest


def _weigh_clause(clause: Json, weight: float) -> Json:
    """Scores cannot be negative, so a penalty is a reward for all other products."""
    return {
        "constant_score": {"filter": clause if weight > 0 else {"bool": {"must_not": clause}}, "boost": abs(weight)}
    }


def _match_prices(prices: PriceRange) -> Json:
    low, high = np.clip([prices.low, prices.high], -_FLOAT32_MAX, _FLOAT32_MAX).tolist()
    return {"bool": {"filter": [{"range": {"max_price": {"gte": low}}}, {"range": {"min_price": {"lte": high}}}]}}
