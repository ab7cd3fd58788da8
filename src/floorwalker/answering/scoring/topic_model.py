"""Linear classifiers that say what a question asks about, and what a passage states: weight, returns, and so on."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from floorwalker.answering.scoring.terms import get_topic_features, get_topic_stem
from floorwalker.arrays import Array
from floorwalker.embeddings.static_model import load_static_model, normalize_rows

QUESTION_SIDE, PASSAGE_SIDE = 0, 1
OTHER_TOPIC = "other"


class TopicModel:
    """A topic's logit is the sum of sparse word weights, and of embedding similarities to the topic's keywords.

    Only cosines are used, so the weights stay valid when the embeddings are trained again.

    Args:
        arrays: `topics`, `keywords` and `features` are UTF-8 lines. The weights are a sparse matrix with a row for
            each feature: `offsets`, `columns`, and `weights` by side. `biases` and `similarity_weights` are by side.
    """

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.topics, keywords, features = (
            arrays[name].tobytes().decode().split("\n") for name in ("topics", "keywords", "features")
        )
        self._row_by_feature = {feature: row for row, feature in enumerate(features)}
        self._offsets, self._columns = arrays["offsets"].astype(np.intp), arrays["columns"].astype(np.intp)
        self._weights = arrays["weights"].astype(np.float32)
        self._biases, self._similarity_weights = arrays["biases"], arrays["similarity_weights"]
        self._centroids = load_static_model().encode_texts(keywords).T

    def compute_similarities(self, word_vectors: Array, starts: Array) -> Array:
        """Return the cosines of each topic with each text's sum and with its closest word, as (2, texts, topics).

        `word_vectors` has the words of all texts, and `starts` the first row of each text.
        """
        closest = np.maximum.reduceat(normalize_rows(word_vectors) @ self._centroids, starts)
        return np.stack([normalize_rows(np.add.reduceat(word_vectors, starts)) @ self._centroids, closest])

    def find_entries(self, texts: Sequence[Sequence[str]]) -> tuple[Array, Array]:
        """Return the index of each weight that applies to `texts`, and its cell in a flat (texts, topics) matrix."""
        get_row = self._row_by_feature.get
        row_lists = [[row for row in map(get_row, get_topic_features(words)) if row is not None] for words in texts]
        rows = np.fromiter(chain.from_iterable(row_lists), np.intp)
        starts, counts = self._offsets[rows], self._offsets[rows + 1] - self._offsets[rows]
        entries = np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts)
        text_offsets = np.repeat(np.arange(len(texts)) * len(self.topics), list(map(len, row_lists)))
        return entries, np.repeat(text_offsets, counts) + self._columns[entries]

    def predict_topics(self, texts: Sequence[Sequence[str]], similarities: Array, side: int) -> Array:
        """Return the probability of each topic for each of `texts`. A question has one topic; a passage, any number."""
        entries, cells = self.find_entries(texts)
        sums = np.bincount(cells, self._weights[side, entries], len(texts) * len(self.topics))
        first, second = self._similarity_weights[side]
        logits = sums.reshape(len(texts), -1) + self._biases[side] + first * similarities[0] + second * similarities[1]
        odds: Array = np.exp(np.minimum(logits, 60, dtype=np.float32))
        if side == PASSAGE_SIDE:
            odds[:, self.topics.index(OTHER_TOPIC)] = 0  # two texts with no known topic do not agree
        return odds / (odds.sum(axis=1, keepdims=True) if side == QUESTION_SIDE else 1 + odds)

    def describe_word(self, word: str, topic_probabilities: Array) -> tuple[float, float]:
        """Return the log of the number of topics that use `word`, and its expected weight in the question's topic."""
        if (row := self._row_by_feature.get(get_topic_stem(word))) is None:
            return 0, 0
        own = slice(self._offsets[row], self._offsets[row + 1])
        weight = self._weights[QUESTION_SIDE, own] @ topic_probabilities[self._columns[own]]
        return float(np.log1p(own.stop - own.start)), float(weight)


def embed_words(texts: Sequence[Sequence[str]]) -> tuple[Array, Array]:
    """Return a vector for each word of `texts`, and the first row of each text. An empty text has one zero vector."""
    padded = [words or [","] for words in texts]
    row_by_word = {word: row for row, word in enumerate(dict.fromkeys(chain.from_iterable(padded)))}
    vectors = load_static_model().sum_vectors([[word] for word in row_by_word])
    starts = np.cumsum([0, *map(len, padded[:-1])])
    return vectors[list(map(row_by_word.__getitem__, chain.from_iterable(padded)))], starts
