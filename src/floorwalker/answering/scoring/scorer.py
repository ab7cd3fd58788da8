"""Ranks passages for a question, with the probability that each answers it."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from floorwalker.answering.scoring.analysis import AnalyzedQuestion
from floorwalker.answering.scoring.features import Features, build_features
from floorwalker.answering.scoring.passage_index import PassageIndex
from floorwalker.answering.scoring.topic_model import TopicModel
from floorwalker.arrays import Array

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
TITLE_WEIGHTS_FILE = Path(__file__).with_name("title_weights.npz")


class ScoredPassage(NamedTuple):
    position: int  # in the PassageIndex
    probability: float


class PassageScorer:
    """An ensemble of small networks. Each encodes every question word's match, pools the words, and scores the pair.

    Args:
        arrays: The layers, whose first axis is the ensemble's member.
    """

    def __init__(self, topic_model: TopicModel, arrays: Mapping[str, Array]) -> None:
        self.topic_model, self._arrays = topic_model, arrays

    def rank_passages(self, question: AnalyzedQuestion, index: PassageIndex) -> list[ScoredPassage]:
        """Return the candidates for `question` in `index`, the likeliest first."""
        features = build_features(question, index)
        probabilities = 1 / (1 + np.exp(-np.clip(self.compute_logits(features), -30, 30)))
        ranked = map(ScoredPassage, features.candidates, probabilities.tolist(), strict=True)
        return sorted(ranked, key=lambda scored: -scored.probability)

    def compute_logits(self, features: Features) -> Array:
        """Return a logit for each candidate. training.answers.network has the same computation in PyTorch."""
        arrays, (candidate_count, word_count, _) = self._arrays, features.word_features.shape
        hidden = features.word_features.reshape(candidate_count * word_count, -1) @ arrays["word_weights"]
        hidden = np.maximum(hidden + arrays["word_biases"], 0).reshape(len(hidden), candidate_count, word_count, -1)
        pooled = np.concatenate([hidden.mean(axis=2), hidden.max(axis=2)], axis=2) @ arrays["pooled_weights"]
        context = features.pair_features @ arrays["pair_weights"] + features.topics[None] @ arrays["topic_weights"]
        logits = np.maximum(pooled + context + arrays["pair_biases"], 0) @ arrays["output_weights"]
        mean_logits: Array = (logits + arrays["output_biases"]).mean(axis=0)[:, 0]
        return mean_logits


def get_odds(probability: float) -> float:
    return probability / (1.001 - probability)


@cache
def load_scorer() -> PassageScorer:
    """Return the shipped scorer."""
    with np.load(WEIGHTS_FILE) as file:
        arrays = dict(file)
    return PassageScorer(TopicModel(arrays), arrays)


@cache
def load_title_scorer() -> PassageScorer:
    """Return the shipped scorer for a title alone. The other one takes a title's words for the product's name."""
    with np.load(TITLE_WEIGHTS_FILE) as file:
        return PassageScorer(load_scorer().topic_model, dict(file))
