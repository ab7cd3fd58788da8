"""The shipped static embeddings: a text is the normalized sum of its words' and bigrams' int8 vectors."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from floorwalker.arrays import Array
from floorwalker.embeddings.tokenizer import split_tokens
from floorwalker.embeddings.vocabulary import EmbeddingVocabulary, pad_rows

MODEL_DIRECTORY = Path(__file__).with_name("data")
DIMENSION_COUNT = 128
MAX_ROW_COUNT = 96  # for each text
_INT8_MAX = 127
_CHUNK_SIZE = 128  # texts whose rows fit in the CPU cache together


class StaticModel:
    """Encodes text with numpy.

    Args:
        vocabulary: Maps words to rows of `table`.
        table: The int8 vector of each row.
        scales: The factor of each row, which includes the word's weight in a sum.
    """

    def __init__(self, vocabulary: EmbeddingVocabulary, table: Array, scales: Array) -> None:
        self.vocabulary, self.table, self.scales = vocabulary, table, scales

    def encode_texts(self, texts: Sequence[str]) -> Array:
        """Return a float32 unit vector for each of `texts`, or a zero vector for a text without words."""
        return self.encode_tokens([split_tokens(text) for text in texts])

    def encode_tokens(self, token_lists: Sequence[Sequence[str]]) -> Array:
        """Like `encode_texts`, for texts that `split_tokens` has split."""
        return normalize_rows(self.sum_vectors(token_lists))

    def sum_vectors(self, token_lists: Sequence[Sequence[str]]) -> Array:
        """Return the unnormalized embedding of each of `token_lists`. Its norm grows with the words' importance."""
        sums = np.empty((len(token_lists), self.table.shape[1]), np.float32)
        for start in range(0, len(token_lists), _CHUNK_SIZE):
            rows = pad_rows(map(self.vocabulary.get_rows, token_lists[start : start + _CHUNK_SIZE]), MAX_ROW_COUNT)
            vectors = self.table.take(rows, axis=0).astype(np.float32)
            sums[start : start + _CHUNK_SIZE] = (self.scales.take(rows)[:, None] @ vectors)[:, 0]
        return sums

    def save(self, directory: Path) -> None:
        """Write the files that `load_static_model` reads to `directory`."""
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "vocabulary.txt").write_text("\n".join(self.vocabulary.entries) + "\n", "utf-8")
        np.save(directory / "table.npy", self.table)
        np.save(directory / "scales.npy", self.scales.astype(np.float16))


@cache
def load_static_model(directory: Path = MODEL_DIRECTORY) -> StaticModel:
    """Return the model in `directory`. The table is memory-mapped, so processes share it."""
    vocabulary = EmbeddingVocabulary((directory / "vocabulary.txt").read_text("utf-8").splitlines())
    table = np.asarray(np.load(directory / "table.npy", mmap_mode="r"))
    return StaticModel(vocabulary, table, np.load(directory / "scales.npy").astype(np.float32))


def normalize_rows(vectors: Array) -> Array:
    """Return `vectors` scaled to unit length. A zero vector stays zero."""
    normalized: Array = vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + np.float32(1e-9))
    return normalized


def quantize_rows(vectors: Array, max_level: int = _INT8_MAX) -> tuple[Array, Array]:
    """Return `(levels, scales)` such that `levels * scales[:, None]` approximates `vectors`.

    `levels` is int8 within `max_level` of zero. A smaller `max_level` compresses better.
    """
    scales = np.abs(vectors).max(axis=1) / max_level
    return np.rint(vectors / np.maximum(scales, 1e-12)[:, None]).astype(np.int8), scales
