"""Rescores the best candidates with a small neural network that was trained on judged queries and shopper cards."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array
from floorwalker.embeddings.static_model import normalize_rows
from floorwalker.index import CandidateSet
from floorwalker.ranking.text_features import RerankerInputs, build_inputs, compute_type_matches
from floorwalker.ranking.text_query import TextQuery

NETWORK_PATH = Path(__file__).with_name("reranker.npz")
RERANK_DEPTH = 64
CENTERING_COUNT = 20  # the pooled matches are relative to the mean of this many best candidates
# The first pass, which chooses the candidates to rerank, is a weighted sum of these.
_TERM_WEIGHT, _COSINE_WEIGHT, _TYPE_WEIGHT = 10.0, 8.0, 1.5
_MIN_TAIL_SLOPE = 0.1


class Reranking(NamedTuple):
    """A candidate's logit is its fixed linear score + `gate` * its gated linear score + its entry in `scores`."""

    gate: float
    scores: Array
    rows: Array  # of the candidates that the network scored, in the order of the first pass
    inputs: RerankerInputs
    gated: Array  # by row of `rows`
    fixed: Array


class Network(NamedTuple):
    """Weights with a leading axis for the members of an ensemble. training/models/reranker_network.py mirrors it."""

    word_weights: Array
    word_bias: Array
    word_output_weights: Array  # to the bias of each word's match layer, and to its two attention logits
    word_output_bias: Array
    match_weights: Array
    pooled_weights: Array
    candidate_weights: Array
    request_weights: Array  # to the hidden layer, and to the gate
    request_bias: Array
    output_weights: Array

    def score_candidates(self, inputs: RerankerInputs) -> tuple[float, Array]:
        """Return the gate on the linear model, and a score for each candidate of `inputs`."""
        feature_count, word_count, size = inputs.matches.shape
        member_count, hidden_size, _ = self.match_weights.shape
        words = np.maximum(inputs.words @ self.word_weights + self.word_bias, 0)
        words = (words @ self.word_output_weights + self.word_output_bias).mT
        products = self.match_weights.reshape(-1, feature_count) @ inputs.matches.reshape(feature_count, -1)
        hidden = products.reshape(member_count, hidden_size, word_count, size)
        hidden += words[:, :hidden_size, :, None]
        np.maximum(hidden, 0, out=hidden)
        # One pooling is a weighted mean over the words. The other grows with their number, as a likelihood does.
        attention = np.logaddexp(words[:, hidden_size:], 0) + 1e-6
        attention /= attention.sum(axis=2, keepdims=True) ** np.array([[1], [0.5]], np.float32)
        pooled = (attention[:, None] @ hidden).reshape(member_count, -1, size)
        pooled -= pooled[:, :, :CENTERING_COUNT].mean(axis=2, keepdims=True)
        request = inputs.request @ self.request_weights + self.request_bias
        layer = pooled.mT @ self.pooled_weights + inputs.candidates @ self.candidate_weights + request[:, None, :-1]
        np.maximum(layer[:, :, 1:], 0, out=layer[:, :, 1:])  # the first unit is linear
        scores = (layer @ self.output_weights)[:, :, 0]
        return float(np.logaddexp(request[:, -1], 0).mean()), scores.mean(axis=0)


@cache
def load_network(path: Path = NETWORK_PATH) -> Network:
    """Return the network in the file at `path`."""
    with np.load(path) as arrays:
        return Network(**arrays)


def rerank_candidates(query: TextQuery, candidates: CandidateSet, gated: Array, fixed: Array) -> Reranking:
    """Score `candidates`, which `query.extend_query` retrieved, given their `gated` and `fixed` linear scores."""
    doc_values, size = candidates.doc_values, len(gated)
    slot_matches = candidates.matches[-query.slot_weights.size :]
    term_scores = query.slot_weights.ravel() @ (slot_matches > 0) - 0.5 * np.log(doc_values["length"] + 20)
    term_scores -= np.log(np.count_nonzero(doc_values["title_words"], axis=1) + 4, dtype=np.float32)
    text_scores = _TERM_WEIGHT / (1.5 * query.importances.sum() + 3) * term_scores
    text_scores += _COSINE_WEIGHT * (normalize_rows(doc_values["vector"].astype(np.float32)) @ query.vector)
    text_scores += _TYPE_WEIGHT * np.sqrt(compute_type_matches(query, doc_values["likeliest_type"]))
    text_scores *= query.balance.text
    first_scores = text_scores + query.balance.first_pass_gate * gated + fixed
    rows = (-first_scores).argsort(kind="stable")[:RERANK_DEPTH]

    slot_matches = slot_matches.take(rows, axis=1).reshape(*query.slot_weights.shape, len(rows))
    inputs = build_inputs(query, doc_values.take(rows), slot_matches, first_scores[rows])
    gate, network_scores = load_network().score_candidates(inputs)
    scores = np.empty(size)
    if size > len(rows):
        # The others continue from the last quarter of those that were reranked. Their text scores count as much as
        # they predict the network's, which is little for a broad request.
        centered = text_scores[rows] - text_scores[rows].mean()
        slope = min(max(centered @ network_scores / (centered @ centered + 1), _MIN_TAIL_SLOPE), 1)
        last = slice(-len(rows) // 4, None)
        scores = slope * (text_scores - 0.5) + (network_scores - slope * text_scores[rows])[last].mean()
    scores[rows] = network_scores
    return Reranking(gate, scores, rows, inputs, gated[rows], fixed[rows])
