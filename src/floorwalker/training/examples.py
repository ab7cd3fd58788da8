"""The ranking at one turn of a conversation, as examples for the two linear scorers."""

import numpy as np

from floorwalker.arrays import Array
from floorwalker.ranking import RankedCandidates
from floorwalker.ranking.feature_matrix import get_offset_names
from floorwalker.ranking.schema import DOC_FEATURE_NAMES
from floorwalker.training.conditional_logit import Example

_TOP_COUNT, _SAMPLE_SIZE = 40, 40  # a sample stands in for the negatives below the top
_RETRIEVAL_MASK = np.isin(DOC_FEATURE_NAMES, ["length", "within budget"])


def build_examples(
    ranking: RankedCandidates, rank: int, set_index: int, generator: np.random.Generator
) -> tuple[Example, Example]:
    """Return the examples for retrieval and for the likelihood. `rank` is the target's in `ranking`.

    The reranker is not refitted. Its scores are offsets, so the likelihood learns what they leave unexplained.
    """
    features, candidates = ranking.features, ranking.candidates
    negatives = np.delete(ranking.candidate_rows, rank)
    rest = negatives[_TOP_COUNT:]
    sample = generator.permutation(rest)[:_SAMPLE_SIZE]
    rows = np.concatenate([ranking.candidate_rows[rank : rank + 1], negatives[:_TOP_COUNT], sample])
    offsets = np.zeros(len(rows), np.float32)
    offsets[1 + _TOP_COUNT :] = np.log(max(len(rest), 1) / max(len(sample), 1))

    def build_example(covariates: Array, columns: Array, doc_features: Array) -> Example:
        return Example(
            feature_types=features.feature_types,
            covariates=covariates,
            names=[get_offset_names(query) for query in features.queries],
            strengths=features.strengths,
            columns=columns[rows],
            doc_features=doc_features[:, rows].T,
            popularity=np.log1p(candidates.doc_values["popularity"][rows]),
            offsets=offsets,
            set_index=set_index,
        )

    matches, doc_features = features.find_matches(candidates), features.compute_doc_features(candidates)
    has_feature = candidates.matches[: len(features.queries)].T > 0
    retrieval = build_example(
        features.covariates, has_feature[:, :, None].astype(np.int8) - 1, doc_features * _RETRIEVAL_MASK[:, None]
    )
    columns = np.full((*has_feature.shape, 2), -1, np.int8)
    columns[matches.products, matches.features] = np.column_stack([matches.field_groups, matches.length_groups])
    likelihood = build_example(matches.covariates, columns, doc_features)
    if reranking := ranking.reranking:
        likelihood.doc_features[:, 0] *= reranking.gate
        strengths = features.strengths * np.where(features.is_gated, reranking.gate, 1).astype(np.float32)
        likelihood = likelihood._replace(strengths=strengths, offsets=offsets + reranking.scores[rows])
    return retrieval, likelihood
