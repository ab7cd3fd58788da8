"""Predicts the product types that serve a need, and the words of the listings that fit it."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array
from floorwalker.embeddings.static_model import DIMENSION_COUNT, StaticModel, normalize_rows
from floorwalker.taxonomy.model import load_taxonomy

NEED_MODEL_PATH = Path(__file__).with_suffix(".npz")  # not among the data files, which key an index
MAX_WORD_COUNT = 60
TYPE_SCALE, PHRASE_SCALE, ATTENTION_SCALE = 20.0, 12.0, 3.0  # from cosines to logits


class NeedVectors(NamedTuple):
    """Two poolings of a need's words: "glare" says sunglasses, and "off the water" says polarized."""

    for_types: Array
    for_phrases: Array


class NeedModel:
    """Pools word vectors by attention. `training.needs.network` is the same network in PyTorch.

    A word's vector is a projection of its static embedding, plus an offset if the training needs have the word.

    Args:
        weights: The arrays of a weights file. An int8 matrix NAME has a factor for each row in NAME_scales.
    """

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.phrases: list[str] = weights["phrases"].tolist()  # in English
        self._weights, self._phrase_vectors = weights, normalize_rows(weights["phrase_vectors"].astype(np.float32))
        self._row_by_key = {key: row for row, key in enumerate(bytes(weights["keys"]).decode().split("\n"))}
        # A type that was added since training gets the last row, which is zero.
        row_by_id = {type_id: row for row, type_id in enumerate(weights["type_ids"].tolist())}
        rows = [row_by_id.get(type_id, -1) for type_id in load_taxonomy()]
        self._type_vectors = normalize_rows(np.pad(weights["type_vectors"], ((0, 1), (0, 0)))[rows].astype(np.float32))

    def encode_need(self, words: Sequence[str], language: str, embeddings: StaticModel) -> NeedVectors:
        """Return the vectors of the need `words`, which must not be empty. `embeddings` are those of `language`."""
        words, weights = words[:MAX_WORD_COUNT], self._weights
        rows = [self._row_by_key.get(get_word_key(word, language), 0) for word in words]
        vectors = compute_word_features(words, embeddings) @ weights["projection"] + weights["projection_bias"]
        vectors += weights["offsets"][rows] * weights["offsets_scales"][rows, None]
        logits = ATTENTION_SCALE * vectors[:, DIMENSION_COUNT:].T
        attention = np.exp(logits - logits.max(axis=1, keepdims=True))
        return NeedVectors(*normalize_rows(attention @ vectors[:, :DIMENSION_COUNT]))

    def score_types(self, vectors: NeedVectors) -> Array:
        """Return the logit of each type of the taxonomy."""
        logits: Array = TYPE_SCALE * self._type_vectors @ vectors.for_types
        return logits

    def score_phrases(self, vectors: NeedVectors, type_index: int) -> Array:
        """Return the logit of each of `phrases`, for a listing of the type at `type_index` in the taxonomy."""
        query = vectors.for_phrases + self._type_vectors[type_index] @ self._weights["type_projection"]
        logits: Array = PHRASE_SCALE * self._phrase_vectors @ query + self._weights["phrase_bias"]
        return logits


def get_word_key(word: str, language: str) -> str:
    """Return the key of the offset of `word`. Languages share none, as "gift" is poison in German."""
    return f"{language} {word}"


def compute_word_features(words: Sequence[str], embeddings: StaticModel) -> Array:
    """Return the direction and the log norm of the static embedding of each of `words`."""
    vectors = embeddings.sum_vectors([[word] for word in words])
    norms = np.sqrt(np.vecdot(vectors, vectors))[:, None]
    return np.concatenate([normalize_rows(vectors), 0.1 * np.log(norms + 0.05)], axis=1)


@cache
def load_need_model(path: Path = NEED_MODEL_PATH) -> NeedModel:
    """Return the model whose weights file is at `path`."""
    with np.load(path) as weights:
        return NeedModel(dict(weights))
