"""The linear model over constraint features: retrieval weights, the prior and the log-likelihood."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from floorwalker.arrays import Array
from floorwalker.constraints import Constraint, SimilarityConstraint, ValueConstraint, get_sort_order
from floorwalker.index import CandidateSet, Query, SortOrder, TermStatistics
from floorwalker.index.protocol import compute_static_features
from floorwalker.lexicon import AUDIENCE, Lexicon
from floorwalker.ranking.feature_matrix import ConstraintFeatures, FeatureMatrix, build_weight_tensor, pack_features
from floorwalker.ranking.features import ContextualConstraint, build_features
from floorwalker.ranking.schema import COLUMNS, COVARIATES, DOC_FEATURE_NAMES, FIELD_GROUPS
from floorwalker.ranking.weights import Weights

_MAX_CACHE_SIZE = 2_000
_MIN_RETRIEVAL_WEIGHT = 0.4  # a weaker feature hardly changes the candidates, and still counts in their ranking
_NO_AUDIENCE = ValueConstraint(
    attribute=AUDIENCE, values=("Women", "Men", "Girls", "Boys", "Baby"), is_ranking_only=True
)
_SORT_BOOSTS = {  # how a sort order biases the posterior; the page is then sorted exactly
    SortOrder.PRICE_ASCENDING: ("negative_log_price", 1.0),
    SortOrder.PRICE_DESCENDING: ("log_price", 1.0),
    SortOrder.RATING: ("rating", 1.0),
    SortOrder.POPULARITY: ("popularity", 0.4),
}


class LinearScores(NamedTuple):
    """Each candidate's log-likelihood, in two parts."""

    gated: Array  # of the included phrases and the listing's length, which the reranker also reads
    fixed: Array  # of exclusions, identifiers, exact lines, budgets, reference products and the sort order


class LinearRanker:
    """Scores the products of `terms.index` with `weights`."""

    def __init__(self, terms: TermStatistics, lexicon: Lexicon, weights: Weights) -> None:
        self._terms, self._lexicon, self._weights = terms, lexicon, weights
        self._retrieval_table = build_weight_tensor(weights.retrieval)[:, 0, : len(COVARIATES)]
        self._table = build_weight_tensor(weights.likelihood)
        self._doc_weights = np.array([weights.likelihood.facts.get(name, 0) for name in DOC_FEATURE_NAMES], np.float32)
        self._cache: dict[ContextualConstraint, ConstraintFeatures] = {}

    def build_features(self, constraints: Sequence[Constraint]) -> FeatureMatrix:
        """Return the features of `constraints` that some product has."""
        contextual = _add_context(constraints)
        # Shoppers ask for the same things over and over, so features are cached by what a constraint means.
        meanings = [
            ContextualConstraint(replace(each, id="", turn=min(each.turn, 2), label=each.label[:1]), later, earlier)
            for each, later, earlier in contextual
        ]
        cached = self._cache if len(self._cache) < _MAX_CACHE_SIZE else {}
        if missing := [meaning for meaning in meanings if meaning not in cached]:
            feature_lists = build_features(missing, self._terms, self._lexicon, self._weights.associations)
            for meaning, features in zip(missing, feature_lists, strict=True):
                cached[meaning] = pack_features(meaning.constraint, features, self._weights)
        self._cache = cached
        return FeatureMatrix([each.constraint for each in contextual], [cached[meaning] for meaning in meanings])

    def build_query(self, features: FeatureMatrix, size: int, gate: float = 1) -> Query:
        """Return a query for `size` candidates, with a slot for each of `features`. `gate` scales the gated ones."""
        scorer, prior = self._weights.retrieval, self._weights.prior
        weights = (self._retrieval_table[features.feature_types] * features.covariates).sum(axis=1)
        weights = (weights + features.retrieval_offsets) * features.strengths
        weights[features.is_gated] *= gate
        weights *= np.abs(weights) > _MIN_RETRIEVAL_WEIGHT
        static_boosts = {
            "length": scorer.facts.get("length", 0) * features.request_length * gate,
            "popularity": prior.popularity,
            "in_stock": prior.in_stock,
        }
        if order := get_sort_order(features.constraints):
            name, weight = _SORT_BOOSTS[order]
            static_boosts[name] = static_boosts.get(name, 0) + weight
        return Query(
            features.term_ranges,
            weights[features.range_rows],
            features.range_rows,
            len(weights),
            size,
            price_boosts=[(budget.bounds, scorer.facts.get("within budget", 0)) for budget in features.budgets],
            static_boosts=static_boosts,
        )

    def compute_log_prior(self, candidates: CandidateSet) -> Array:
        """Return the log prior of each of `candidates`, up to a constant."""
        doc_values, prior = candidates.doc_values, self._weights.prior
        stars = np.fmax(doc_values["rating"] - 4, -1) * (doc_values["rating"] > 0)
        logits: Array = prior.popularity * np.log1p(doc_values["popularity"]) + prior.rating * stars
        logits += prior.in_stock * doc_values["in_stock"]
        return logits

    def compute_log_likelihood(self, features: FeatureMatrix, candidates: CandidateSet) -> LinearScores:
        """Return the log-likelihood of `features` for each of `candidates`, up to a constant."""
        matches, size = features.find_matches(candidates), len(candidates.doc_values)
        values = (self._table[features.feature_types] @ matches.covariates[:, :, None])[:, :, 0]
        values[:, 1 : 1 + len(FIELD_GROUPS)] += (values[:, 0] + features.offsets)[:, None]
        values *= features.strengths[:, None]
        rows = matches.features * len(COLUMNS)
        by_match = values.take(rows + matches.field_groups) + values.take(rows + matches.length_groups)
        cells = matches.products + size * features.is_gated.take(matches.features)
        fixed, gated = np.bincount(cells, by_match, 2 * size).reshape(2, size)
        doc_features = features.compute_doc_features(candidates)
        fixed = fixed + self._doc_weights[1:] @ doc_features[1:]
        if order := get_sort_order(features.constraints):
            name, weight = _SORT_BOOSTS[order]
            fixed += weight * compute_static_features(candidates.doc_values)[name]
        return LinearScores(gated + self._doc_weights[0] * doc_features[0], fixed)


def _add_context(constraints: Sequence[Constraint]) -> list[ContextualConstraint]:
    """Return each constraint with what the others mean for it."""
    by_attribute: dict[str | None, list[Constraint]] = {}
    for constraint in constraints:
        if constraint.attribute and not (constraint.is_negated or constraint.is_ranking_only):
            by_attribute.setdefault(constraint.attribute, []).append(constraint)
    result = [] if AUDIENCE in by_attribute else [ContextualConstraint(_NO_AUDIENCE)]
    for constraint in constraints:
        if isinstance(constraint, SimilarityConstraint):
            unstated = tuple(value for value in constraint.reference_attributes if value[0] not in by_attribute)
            result.append(ContextualConstraint(replace(constraint, reference_attributes=unstated)))
        elif len(peers := by_attribute.get(constraint.attribute, [])) > 1 and constraint in peers:
            result.append(ContextualConstraint(constraint, peers[-1].turn > constraint.turn, peers[0] != constraint))
        else:
            result.append(ContextualConstraint(constraint))
    return result
