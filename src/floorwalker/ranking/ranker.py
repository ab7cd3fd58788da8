"""Retrieval, then log P(product | conversation) = prior + linear log-likelihood + reranker."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
from msgspec.structs import replace

from floorwalker.arrays import Array, find_sorted_indices
from floorwalker.constraints import Constraint
from floorwalker.extraction.type_extractor import ENRICHED_TERM_ID
from floorwalker.index import CandidateSet, Filter, Query
from floorwalker.linking import LinkingContext
from floorwalker.locales import DEFAULT_LANGUAGE
from floorwalker.ranking.feature_matrix import FeatureMatrix
from floorwalker.ranking.inferred import score_inferred_words
from floorwalker.ranking.linear_ranker import LinearRanker
from floorwalker.ranking.needs import compute_need_log_likelihood
from floorwalker.ranking.posterior import Posterior, compute_probabilities, estimate_unretrieved_logit
from floorwalker.ranking.reranker import Reranking, rerank_candidates
from floorwalker.ranking.text_query import TextQuery, TextQueryBuilder
from floorwalker.ranking.title_match import score_title_words
from floorwalker.ranking.weights import Weights

CANDIDATE_COUNT = 250
_PIN_BOOST = 1e3


class RankedCandidates(Posterior):
    """The posterior over the retrieved candidates, with what it was computed from."""

    candidates: CandidateSet
    features: FeatureMatrix
    candidate_rows: Array  # by rank: the row in `candidates`
    reranking: Reranking | None  # None when the request has no words


class AuxiliaryScorer(Protocol):
    """A further source of evidence, such as a transformer's embeddings."""

    def retrieve_candidates(self, features: FeatureMatrix) -> Mapping[int, float]:
        """Return, by product key, what to add to some products' retrieval scores."""

    def compute_log_likelihood(self, features: FeatureMatrix, candidates: CandidateSet) -> Array:
        """Return what to add to the logit of each of `candidates`."""

    def score_need(self, text: str) -> Array:
        """Return what to add to the logit of each type of the taxonomy, for the English need `text`."""

    def export_arrays(self) -> Mapping[str, Array]:
        """Return the arrays that it needs in an index directory."""


class Ranker:
    """Ranks the products of `context.index` with `weights`. Threads may share it."""

    def __init__(self, context: LinkingContext, weights: Weights, scorer: AuxiliaryScorer | None = None) -> None:
        self.index, self.weights, self.candidate_count = context.index, weights, CANDIDATE_COUNT
        self._linear, self._scorer = LinearRanker(context.terms, context.lexicon, weights), scorer
        self._text_queries, self._terms = TextQueryBuilder(context), context.terms
        self.build_features = self._linear.build_features

    def compute_posterior(
        self,
        constraints: Sequence[Constraint],
        feedback_penalties: Mapping[int, float],
        filters: Sequence[Filter] = (),
        pinned_keys: Sequence[int] = (),
    ) -> RankedCandidates:
        """Retrieve candidates that pass `filters`, and rank them by posterior probability given `constraints`.

        Args:
            feedback_penalties: Log-likelihood added to a product's score, by product key.
            pinned_keys: Product keys that are retrieved whatever their score, if they pass `filters`.
        """
        features, text_query, query = self._build_query(constraints)
        retrieved = self._scorer.retrieve_candidates(features) if self._scorer else {}
        boosts = {**retrieved, **feedback_penalties, **dict.fromkeys(pinned_keys, _PIN_BOOST)}
        candidates = self.index.search(replace(query, filters=filters, document_boosts=boosts))
        product_keys = candidates.doc_values["product_key"]

        gated, fixed = self._linear.compute_log_likelihood(features, candidates)
        if text_query and len(product_keys):
            fixed += self._score_needs(text_query, candidates, gated + fixed)
        fixed += self._linear.compute_log_prior(candidates)
        reranking = None
        if text_query and len(product_keys):
            if (bonuses := text_query.slot_bonuses) is not None:
                fixed += bonuses.ravel() @ (candidates.matches[-bonuses.size :] > 0)
            reranking = rerank_candidates(text_query, candidates, gated, fixed)
            logits = fixed + reranking.gate * gated + reranking.scores
            if text_query.language != DEFAULT_LANGUAGE:
                logits += score_title_words(text_query, candidates.matches)
        else:
            logits = fixed + gated
        if self._scorer:
            logits += self._scorer.compute_log_likelihood(features, candidates)
        if feedback_penalties:
            rows, is_present = find_sorted_indices(product_keys, np.fromiter(feedback_penalties, np.int64))
            logits[rows[is_present]] += np.fromiter(feedback_penalties.values(), np.float32)[is_present]
        order = (-logits).argsort(kind="stable")
        unretrieved_logit = estimate_unretrieved_logit(candidates, logits, self.weights.outside)
        probabilities, unretrieved = compute_probabilities(logits[order], unretrieved_logit)
        return RankedCandidates(product_keys[order], probabilities, unretrieved, candidates, features, order, reranking)

    def retrieve_keys(self, constraints: Sequence[Constraint], filters: Sequence[Filter], count: int) -> list[int]:
        """Return the keys of the `count` products that pass `filters` and have the highest retrieval scores."""
        query = replace(self._build_query(constraints)[2], size=count, filters=filters)
        product_keys: list[int] = self.index.search(query).doc_values["product_key"].tolist()
        return product_keys

    def _score_needs(self, query: TextQuery, candidates: CandidateSet, constraint_scores: Array) -> Array | float:
        scores: Array | float = 0
        if query.is_need_only:
            scores += compute_need_log_likelihood(query.type_probabilities, candidates.doc_values["likeliest_type"])
        if self._is_enriched or query.is_inferred.any():
            matches = candidates.matches[-query.slot_weights.size :]
            scores += score_inferred_words(
                query.slot_weights, query.is_inferred, matches, constraint_scores, is_enriched=self._is_enriched
            )
        return scores

    @cached_property
    def _is_enriched(self) -> bool:
        return bool(self._terms.get_frequency(ENRICHED_TERM_ID))

    def _build_query(self, constraints: Sequence[Constraint]) -> tuple[FeatureMatrix, TextQuery | None, Query]:
        features = self._linear.build_features(constraints)
        text_query = self._text_queries.build_query(constraints) if self.weights.uses_reranker else None
        query = self._linear.build_query(
            features, self.candidate_count, text_query.balance.retrieval_gate if text_query else 1
        )
        return features, text_query, text_query.extend_query(query) if text_query else query
