"""Filters in OpenSearch's query language. Variants are nested documents."""

import sys
from collections.abc import Sequence
from functools import lru_cache
from itertools import batched
from typing import NamedTuple

from floorwalker.extraction.fields import ALL_FIELDS
from floorwalker.index.filters import (
    MATCH_ALL,
    MATCH_NONE,
    AllOf,
    AnyOf,
    Clause,
    Filter,
    InStock,
    Not,
    PriceRange,
    ProductKeys,
    TermRange,
    Terms,
    match_all,
    match_any,
    negate,
)
from floorwalker.index.opensearch.client import Json
from floorwalker.index.opensearch.mappings import ANY_FIELD, FIELD_MASKS, format_token

PRODUCT_TERMS, VARIANT_TERMS = "terms", "variants.terms"
MAX_FILTER_CLAUSE_COUNT = 420  # of the engine's default limit of 1,024; the rest is for scoring
_MAX_TERMS_PER_CLAUSE = 65_536  # the default of index.max_terms_count


class Branch(NamedTuple):
    """The products that match `product` and have a variant that matches `variant`."""

    product: Clause
    variant: Clause


def expand_filters(filters: Sequence[Filter]) -> list[Branch]:
    """Return disjoint branches, one for each combination of the filters' distinct conditions.

    A nested query cannot read its parent, so it cannot test a condition itself.
    """
    branches = [Branch(MATCH_ALL, MATCH_ALL)]
    for condition in dict.fromkeys(filter_.condition for filter_ in filters):
        group = [filter_ for filter_ in filters if filter_.condition == condition]
        cases = (
            Branch(condition, match_all(*(filter_.variant for filter_ in group))),
            Branch(match_all(negate(condition), *(filter_.product for filter_ in group)), MATCH_ALL),
        )
        branches = [
            Branch(*map(match_all, branch, case, strict=True))
            for branch in branches
            for case in cases
            if MATCH_NONE not in case
        ]
    return branches


def fits_clause_limit(filters: Sequence[Filter]) -> bool:
    """Return True if the translation of `filters` has at most MAX_FILTER_CLAUSE_COUNT leaf clauses."""
    conditions = {filter_.condition for filter_ in filters} - {MATCH_ALL, MATCH_NONE}
    common_count, branch_count = 0, 1.0 + sum(_count_leaves(condition) + 1 for condition in conditions)
    for filter_ in filters:
        if not filter_.is_per_variant:
            common_count += _count_leaves(filter_.product)
        elif filter_.condition is MATCH_ALL:
            branch_count += _count_leaves(filter_.variant)
        else:  # half of the branches test the variant, and half the product
            branch_count += (_count_leaves(filter_.variant) + _count_leaves(filter_.product)) / 2
    return branch_count <= (MAX_FILTER_CLAUSE_COUNT - common_count) / (1 << len(conditions))


def relax_filters(filters: Sequence[Filter]) -> list[Filter]:
    """Return filters within the clause limit that every match of `filters` passes."""
    relaxed: list[Filter] = []
    for filter_ in filters:
        # Dropping the variant clause of a conditional filter leaves one that does not double the branches.
        weaker = filter_ if filter_.condition is MATCH_ALL else Filter(match_any(filter_.product, filter_.condition))
        if fits_clause_limit([*relaxed, weaker]):
            relaxed.append(weaker)
    return relaxed


def translate_filters(filters: Sequence[Filter]) -> Json:
    """Return the query for the products that have a variant that passes all `filters`."""
    common = match_all(*(filter_.product for filter_ in filters if not filter_.is_per_variant))
    branches = expand_filters([filter_ for filter_ in filters if filter_.is_per_variant])
    return {"bool": {"filter": [translate_clause(common), _join_alternatives(list(map(translate_branch, branches)))]}}


def translate_branch(branch: Branch) -> Json:
    queries = [translate_clause(branch.product)]
    if branch.variant is not MATCH_ALL:
        query = translate_clause(branch.variant, VARIANT_TERMS)
        queries.append({"nested": {"path": "variants", "query": query, "score_mode": "none"}})
    return {"bool": {"filter": queries}}


def translate_clause(clause: Clause, terms_field: str = PRODUCT_TERMS) -> Json:
    """Return the query for `clause`. `terms_field` says whether it tests products or variants."""
    match clause:
        case Terms():
            return _translate_terms(clause, terms_field)
        case AllOf(operands):
            return {"bool": {"filter": [translate_clause(operand, terms_field) for operand in operands]}}
        case AnyOf(operands):
            return _join_alternatives([translate_clause(operand, terms_field) for operand in operands])
        case Not(operand):
            return {"bool": {"must_not": translate_clause(operand, terms_field)}}
        case ProductKeys(keys):
            return match_product_keys(keys)
        case PriceRange(low, high):
            return {"range": {"variants.price": {"gte": low, "lte": min(high, sys.float_info.max)}}}
        case InStock():
            return {"term": {"variants.in_stock": True}}


def match_range(term_range: TermRange, field: int = ANY_FIELD, terms_field: str = PRODUCT_TERMS) -> Json:
    low, high = (format_token(term_id, field) for term_id in term_range)
    return {"term": {terms_field: low}} if low == high else {"range": {terms_field: {"gte": low, "lte": high}}}


def match_product_keys(product_keys: Sequence[int]) -> Json:
    return _join_alternatives(
        [{"terms": {"product_key": keys}} for keys in batched(product_keys, _MAX_TERMS_PER_CLAUSE, strict=False)]
    )


@lru_cache(maxsize=1024)
def _count_leaves(clause: Clause) -> int:
    """Return an upper bound. The engine adds a match-all clause to each negation."""
    match clause:
        case Terms(ranges, fields):
            return 1 + sum(low != high for low, high in ranges) * (1 if fields == ALL_FIELDS else fields.bit_count())
        case AllOf(operands) | AnyOf(operands):
            return sum(map(_count_leaves, operands)) or 1
        case Not(operand):
            return 1 + _count_leaves(operand)
        case _:
            return 1


def _translate_terms(clause: Terms, terms_field: str) -> Json:
    is_anywhere = clause.fields == ALL_FIELDS or terms_field == VARIANT_TERMS
    fields = [ANY_FIELD] if is_anywhere else [field for field in FIELD_MASKS if field & clause.fields]
    tokens = [format_token(low, field) for low, high in clause.ranges if low == high for field in fields]
    ranges = [match_range(each, field, terms_field) for each in clause.ranges if each[0] != each[1] for field in fields]
    return _join_alternatives([{"terms": {terms_field: tokens}}, *ranges])


def _join_alternatives(queries: list[Json]) -> Json:
    return {"match_none": {}} if not queries else queries[0] if len(queries) == 1 else {"bool": {"should": queries}}
