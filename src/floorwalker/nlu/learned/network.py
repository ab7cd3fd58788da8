"""The forward pass in numpy. `floorwalker.training.parser.student` is the same network in PyTorch."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from floorwalker.arrays import Array
from floorwalker.nlu.learned.features import compute_ngram_rows, hash_text, unpack_features

LAYER_COUNT = 2
_WORD_CACHE_SIZE = 20_000


class Network:
    """Word embeddings, a residual bidirectional LSTM, a tag head, and an intent head over max-pooled states.

    Args:
        weights: The arrays of a weights file. An int8 matrix NAME has a factor for each row in NAME_scales.
    """

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._weights = weights
        self._input_matrix = self._dequantize_array("input")
        self._layers = [
            (
                self._dequantize_array(f"lstm{layer}_input"),
                weights[f"lstm{layer}_bias"],
                self._dequantize_array(f"lstm{layer}"),
            )
            for layer in range(LAYER_COUNT)
        ]
        self.embed_word = lru_cache(_WORD_CACHE_SIZE)(self._compute_embedding)

    def compute_logits(self, words: Sequence[str], features: Sequence[int], stage_index: int) -> tuple[Array, Array]:
        """Return the tag logits of each of `words`, which must not be empty, and the intent logits.

        Args:
            words: The normalized tokens.
            features: The `TokenFeature` bits of each word.
            stage_index: An index in `STAGES`.
        """
        weights = self._weights
        states = np.array([self.embed_word(word) for word in words]) @ self._input_matrix
        states += unpack_features(np.array(features)) @ weights["features"] + weights["stages"][stage_index]
        states = _run_lstm(states, *self._layers[0])
        for layer in self._layers[1:]:
            states += _run_lstm(states, *layer)
        tag_logits = states @ weights["tags"] + weights["tags_bias"]
        return tag_logits, states.max(axis=0) @ weights["intents"] + weights["intents_bias"]

    def has_word(self, word: str) -> bool:
        """Return True if the normalized `word` has an embedding of its own."""
        return self._find_row(word) is not None

    def _find_row(self, word: str) -> int | None:
        word_hashes, word_hash = self._weights["word_hashes"], np.uint32(hash_text(word))
        row = int(word_hashes.searchsorted(word_hash))
        return row if row < len(word_hashes) and word_hashes[row] == word_hash else None

    def _dequantize_array(self, name: str, rows: int | list[int] | slice = slice(None)) -> Array:
        matrix: Array = self._weights[name][rows] * self._weights[f"{name}_scales"][rows, ..., None].astype(np.float32)
        return matrix

    def _compute_embedding(self, word: str) -> Array:
        if (row := self._find_row(word)) is not None:
            return self._dequantize_array("words", row)
        embedding: Array = self._dequantize_array("ngrams", compute_ngram_rows(word)).mean(axis=0)
        return embedding


def _run_lstm(inputs: Array, input_matrix: Array, bias: Array, recurrent_matrices: Array) -> Array:
    """Return the forward and backward states of each row of `inputs`.

    Both directions advance in one step. The gates are ordered input, forget, output, candidate. The weights of the
    first three are stored halved, so that one tanh computes all four: sigmoid(x) = (tanh(x / 2) + 1) / 2.
    """
    length, size = len(inputs), recurrent_matrices.shape[1]
    projected = (inputs @ input_matrix + bias).reshape(length, 2, 1, 4 * size)
    projected[:, 1] = projected[::-1, 1]
    states = np.empty((length, 2, 1, size), np.float32)
    state, cell = np.zeros((2, 2, 1, size), np.float32)
    gates = np.empty((2, 1, 4 * size), np.float32)
    input_gate, forget_gate, output_gate, candidate = (gates[..., gate * size : (gate + 1) * size] for gate in range(4))
    scale = np.full_like(gates, 0.5)
    scale[..., 3 * size :] = 1
    offset = 1 - scale
    for step_input, next_state in zip(projected, states, strict=True):
        np.matmul(state, recurrent_matrices, out=gates)
        gates += step_input
        np.tanh(gates, out=gates)
        gates *= scale
        gates += offset
        cell *= forget_gate
        cell += input_gate * candidate
        state = np.multiply(np.tanh(cell), output_gate, out=next_state)
    return np.concatenate([states[:, 0, 0], states[::-1, 1, 0]], axis=1)
