"""The features of the active constraints as arrays, and their matches in a candidate set."""

from collections.abc import Sequence
from itertools import chain
from math import log1p
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array
from floorwalker.constraints import PRICE, Constraint, PhraseConstraint, RangeConstraint
from floorwalker.index import CandidateSet
from floorwalker.index.protocol import compute_log_length
from floorwalker.ranking.features import Feature, FeatureQuery
from floorwalker.ranking.schema import (
    CANDIDATE_COVARIATES,
    COLUMNS,
    COVARIATES,
    DOC_FEATURE_NAMES,
    FEATURE_NAMES,
    FIELD_GROUPS,
    LENGTH_GROUPS,
)
from floorwalker.ranking.weights import Scorer, Weights

_COLUMN_BY_FIELDS = np.array([
    next(index for index, masks in enumerate(FIELD_GROUPS.values(), 1) if any(fields & m == m for m in masks))
    for fields in range(256)
], np.uint8)  # fmt: skip
_LENGTH_EDGES = np.array(list(LENGTH_GROUPS.values()), np.float32)
_TYPE, _STRENGTH, _DEPTH, _RANGE_COUNT, _RETRIEVAL_OFFSET, _OFFSET, _IS_GATED, _COVARIATES = range(8)


class ConstraintFeatures(NamedTuple):
    """One constraint's features, ready to be stacked with others'."""

    queries: list[FeatureQuery]
    identities: list[int]
    term_ranges: Array
    table: Array  # a row for each feature; the columns are named above


def pack_features(constraint: Constraint, features: Sequence[Feature], weights: Weights) -> ConstraintFeatures:
    """Return `features`, which are those of `constraint`, as arrays with their offsets from `weights`."""
    is_gated = isinstance(constraint, PhraseConstraint) and not constraint.is_negated
    rows, depth = [], 0
    for query, covariates in features:
        depth = (depth + 1) * query.is_fallback
        retrieval_offset = offset = 0.0
        for name in get_offset_names(query):
            retrieval_offset += weights.retrieval.names.get(name, 0)
            offset += weights.likelihood.names.get(name, 0)
        header = query.feature_type, query.strength, depth, len(query.term_ranges), retrieval_offset, offset, is_gated
        rows.append((*header, *covariates))
    queries = [query for query, _ in features]
    return ConstraintFeatures(
        queries,
        [hash((query.feature_type, query.term_ranges)) for query in queries],
        np.array([term_range for query in queries for term_range in query.term_ranges], np.int64).reshape(-1, 2),
        np.array(rows, np.float32).reshape(-1, _COVARIATES + len(COVARIATES)),
    )


class FeatureMatches(NamedTuple):
    """One entry for each feature that counts for a candidate."""

    features: Array
    products: Array
    field_groups: Array  # where the listing has the feature, as an index in COLUMNS
    length_groups: Array  # the listing's length, likewise
    covariates: Array  # by feature, not by entry: COVARIATES and CANDIDATE_COVARIATES


class FeatureMatrix:
    """One row for each feature of `constraints`. Two constraints that share a feature count it once."""

    def __init__(self, constraints: Sequence[Constraint], blocks: Sequence[ConstraintFeatures]) -> None:
        self.constraints = constraints
        self.queries = list(chain.from_iterable(block.queries for block in blocks))
        table = np.concatenate([block.table for block in blocks])
        self.feature_types, self._depths, range_counts = table[:, [_TYPE, _DEPTH, _RANGE_COUNT]].T.astype(np.intp)
        self.term_ranges = np.concatenate([block.term_ranges for block in blocks])
        self.range_rows = np.arange(len(table)).repeat(range_counts)
        self.covariates = table[:, _COVARIATES:]
        self.retrieval_offsets, self.offsets = table[:, _RETRIEVAL_OFFSET], table[:, _OFFSET]
        # The reranker reads the same words as these features, so it scales them. Exclusions and codes keep their value.
        self.is_gated = table[:, _IS_GATED] > 0
        first_rows: dict[int, int] = {}
        identities = chain.from_iterable(block.identities for block in blocks)
        is_first = [first_rows.setdefault(identity, row) == row for row, identity in enumerate(identities)]
        self.strengths = table[:, _STRENGTH] * np.array(is_first, bool)
        self.budgets = [each for each in constraints if isinstance(each, RangeConstraint) and each.attribute == PRICE]
        # The longer the request, the more a long listing matches by chance.
        self.request_length = log1p(sum(len(each.stems) for each in constraints if each.label)) / 2

    def find_matches(self, candidates: CandidateSet) -> FeatureMatches:
        """Return the features that count. A fallback counts only where those that it falls back from do not match."""
        counted = candidates.matches[: len(self.queries)] > 0
        earlier = counted.copy()
        for depth in range(1, self._depths.max(initial=0) + 1):
            rows = (self._depths == depth).nonzero()[0]
            before = earlier[rows - 1]
            counted[rows] &= ~before
            earlier[rows] |= before
        cells, size = counted.reshape(-1).nonzero()[0], len(candidates.doc_values)
        bounds = cells.searchsorted(np.arange(len(counted) + 1) * size)
        counts = bounds[1:] - bounds[:-1]
        features = np.arange(len(counted)).repeat(counts)
        products = cells - features * size
        share = ((counts + 1) / (size + 1)).astype(np.float32)[:, None]
        length_groups = _LENGTH_EDGES.searchsorted(candidates.doc_values["length"]) + 1 + len(FIELD_GROUPS)
        field_groups = _COLUMN_BY_FIELDS.take(candidates.matches.take(cells))
        covariates = np.concatenate([self.covariates, np.log(share) / -3 - 0.5, share - 0.3], axis=1)
        return FeatureMatches(features, products, field_groups, length_groups.take(products), covariates)

    def compute_doc_features(self, candidates: CandidateSet) -> Array:
        """Return a [DOC_FEATURE_NAMES, candidates] matrix."""
        values = np.zeros((len(DOC_FEATURE_NAMES), len(candidates.doc_values)), np.float32)
        values[0] = compute_log_length(candidates.doc_values) * self.request_length
        for budget in self.budgets:
            min_prices = candidates.doc_values["min_price"]
            values[1] += budget.bounds.overlaps(min_prices, candidates.doc_values["max_price"])
            values[2] += np.isnan(min_prices)
            if target := budget.target or budget.high:
                gap = np.log((min_prices + 1) / (target + 1)).clip(-2.5, 2.5)
                values[3] += np.fmax(gap, 0)
                values[4] -= np.fmin(gap, 0)
        return values


def get_offset_names(query: FeatureQuery) -> list[str]:
    """Return the keys of `query` in `Scorer.names`."""
    return [f"{FEATURE_NAMES[query.feature_type]}:{name}" for name in query.names]


def build_weight_tensor(scorer: Scorer) -> Array:
    """Return the table of `scorer` as a [feature types, COLUMNS, covariates] array."""
    tensor = np.zeros((len(FEATURE_NAMES), len(COLUMNS), len(COVARIATES) + len(CANDIDATE_COVARIATES)), np.float32)
    for name, rows in scorer.table.items():
        for column, row in rows.items():
            tensor[FEATURE_NAMES.index(name), COLUMNS.index(column), : len(row)] = row
    return tensor
