"""How near each listing is in meaning to what the shopper wants, as a log-likelihood."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np

from floorwalker.arrays import Array
from floorwalker.constraints import Constraint, PhraseConstraint, TermConstraint
from floorwalker.constraints.relations import is_product_type
from floorwalker.embeddings.static_model import normalize_rows
from floorwalker.embeddings.transformer.encoder import Encoder
from floorwalker.embeddings.transformer.vector_index import VectorIndex
from floorwalker.index import CandidateSet, Index, TermStatistics
from floorwalker.lexicon import Lexicon
from floorwalker.matching import ConstraintCompiler
from floorwalker.ranking.feature_matrix import FeatureMatrix
from floorwalker.ranking.query_words import collect_phrases

WEIGHTS = Path(__file__).with_name("weights.json")
_RETRIEVED_COUNT, _RETRIEVAL_BOOST = 30, 4.0  # about what one rare word adds in retrieval
_MAX_CACHE_SIZE = 10_000


def load_similarity_weight() -> float:
    return msgspec.json.decode(WEIGHTS.read_bytes(), type=dict[str, float])["similarity"]


class SimilarityScorer:
    def __init__(self, encoder: Encoder, vectors: VectorIndex, index: Index, lexicon: Lexicon, weight: float) -> None:
        self.weight = weight
        self._vectors, self._index, self._compiler = vectors, index, ConstraintCompiler(TermStatistics(index), lexicon)
        self._embed = lru_cache(_MAX_CACHE_SIZE)(encoder.encode_text)

    def export_arrays(self) -> Mapping[str, Array]:
        return self._vectors.export_arrays()

    def score_need(self, text: str) -> Array:
        return self._vectors.compute_type_logits(self._embed(text))

    def retrieve_candidates(self, features: FeatureMatrix) -> Mapping[int, float]:
        """Once the product type is known, lexical retrieval suffices and the vector search is skipped."""
        has_type = any(
            isinstance(each, PhraseConstraint) and each.type_ids and is_product_type(each)
            for each in features.constraints
        )
        if has_type or (query := self._encode_query(features.constraints)) is None:
            return {}
        return dict.fromkeys(self._vectors.find_nearest(query, _RETRIEVED_COUNT).tolist(), _RETRIEVAL_BOOST)

    def compute_log_likelihood(self, features: FeatureMatrix, candidates: CandidateSet) -> Array:
        return self.weight * self.compute_margins(features, candidates)

    def compute_margins(self, features: FeatureMatrix, candidates: CandidateSet) -> Array:
        """How much nearer each product is than the median candidate.

        It is never negative, and is zero for a product that violates a constraint. So such a product can never gain on
        one that does not, however near it is.
        """
        query = self._encode_query(features.constraints)
        if query is None or not len(candidates.doc_values):
            return np.zeros(len(candidates.doc_values), np.float32)
        cosines = self._vectors.compute_cosines(candidates.doc_values["product_key"], query)
        middle = (len(cosines) - 1) // 2
        margins: Array = np.maximum(cosines - np.partition(cosines, middle)[middle], 0)
        margins[self._find_violators(features, candidates)] = 0
        return margins

    def _encode_query(self, constraints: Sequence[Constraint]) -> Array | None:
        """Embed the request a phrase at a time, so that a turn embeds only its own few words.

        The vector's length is the share of the constraints that are plain words, because typed values leave little to
        explain. Exclusions are left out, because a model puts "no wool" next to "wool".
        """
        included = [
            each for each in constraints if isinstance(each, PhraseConstraint) and each.stems and not each.is_negated
        ]
        plain_count = sum(isinstance(each, TermConstraint) and not each.attribute for each in included)
        phrases = [each for each in collect_phrases(constraints) if each.text and not each.is_excluded]
        if not phrases or (included and not plain_count):
            return None
        vector = normalize_rows(np.sum([each.weight * self._embed(each.text) for each in phrases], axis=0))
        return vector * (plain_count / len(included) if included else 1)

    def _find_violators(self, features: FeatureMatrix, candidates: CandidateSet) -> Array:
        selection = self._index.select_products(candidates.doc_values["product_key"])
        violations = [
            self._compiler.compile_constraint(each).violated
            for each in features.constraints
            if isinstance(each, PhraseConstraint) and each.label
            if each.is_negated or (each.attribute and (each.is_required or _is_denial(each)))
        ]
        is_violator = np.ones(selection.products.size, bool)
        is_violator[selection.find_product_rows(selection.evaluate_filters(each.invert() for each in violations))] = (
            False
        )
        return is_violator


def _is_denial(constraint: Constraint) -> bool:
    """Return True for the constraint that an exclusion implies, as Sleeveless is for "no sleeves"."""
    return constraint.is_ranking_only and not constraint.stems
