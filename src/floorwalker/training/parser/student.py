"""The shipped network in PyTorch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from floorwalker.nlu.learned.decoding import INTENTS, TAG_COUNT
from floorwalker.nlu.learned.features import FEATURE_COUNT, NGRAM_BUCKET_COUNT, STAGES, compute_ngram_rows
from floorwalker.nlu.learned.network import LAYER_COUNT

EMBEDDING_SIZE, INPUT_SIZE, STATE_SIZE = 64, 96, 128
_DROPOUT, _WORD_DROPOUT = 0.12, 0.05


class Student(nn.Module):
    """A word's embedding is the mean of its n-grams' rows, plus its own vector if it is in the vocabulary.

    That vector is a learned projection of a pretrained one plus a learned offset, so that rare words stay near their
    synonyms. The export adds the three parts up.

    Args:
        words: Every word of the training examples. The vocabulary comes first.
        pretrained_vectors: A row for each word of the vocabulary.
    """

    def __init__(self, words: Sequence[str], pretrained_vectors: Tensor) -> None:
        super().__init__()
        self.vocabulary = words[: len(pretrained_vectors)]
        ngram_rows = [compute_ngram_rows(word) for word in words]
        width = max(map(len, ngram_rows))
        padded_rows = np.array([rows + [NGRAM_BUCKET_COUNT] * (width - len(rows)) for rows in ngram_rows], np.int32)
        self.ngram_rows = nn.Buffer(torch.from_numpy(padded_rows))
        self.pretrained_vectors = nn.Buffer(pretrained_vectors)
        self.projection = nn.Linear(pretrained_vectors.shape[1], EMBEDDING_SIZE)
        self.offsets = nn.Parameter(torch.zeros(len(pretrained_vectors), EMBEDDING_SIZE))
        self.ngrams = nn.EmbeddingBag(NGRAM_BUCKET_COUNT + 1, EMBEDDING_SIZE, padding_idx=NGRAM_BUCKET_COUNT)
        self.input = nn.Linear(EMBEDDING_SIZE, INPUT_SIZE, bias=False)
        self.features = nn.Linear(FEATURE_COUNT, INPUT_SIZE, bias=False)
        self.stages = nn.Embedding(len(STAGES), INPUT_SIZE)
        nn.init.normal_(self.ngrams.weight, std=0.3)
        nn.init.normal_(self.stages.weight, std=0.3)
        input_sizes = [INPUT_SIZE] + [2 * STATE_SIZE] * (LAYER_COUNT - 1)
        self.layers = nn.ModuleList(
            nn.LSTM(size, STATE_SIZE, batch_first=True, bidirectional=True) for size in input_sizes
        )
        self.tags = nn.Linear(2 * STATE_SIZE, TAG_COUNT)
        self.intents = nn.Linear(2 * STATE_SIZE, len(INTENTS))
        nn.init.constant_(self.intents.bias, -3)

    def embed_words(self, word_ids: Tensor) -> Tensor:
        """Return the embedding of each of the one-dimensional `word_ids`."""
        is_known = word_ids < len(self.vocabulary)
        if self.training:
            is_known &= torch.rand(len(word_ids), device=word_ids.device) > _WORD_DROPOUT
        rows = word_ids * is_known
        vectors = self.projection(self.pretrained_vectors[rows]) + functional.embedding(rows, self.offsets)
        embeddings: Tensor = self.ngrams(self.ngram_rows[word_ids]) + vectors * is_known[:, None]
        return embeddings

    def forward(self, word_ids: Tensor, features: Tensor, stage_indices: Tensor) -> tuple[Tensor, Tensor]:
        """Return the tag and intent logits of a batch of messages of equal length, so without padding."""
        embeddings = self.embed_words(word_ids.flatten()).unflatten(0, word_ids.shape)
        states = self.input(self._apply_dropout(embeddings))
        states = states + self.features(unpack_bits(features, FEATURE_COUNT).float())
        states = states + self.stages(stage_indices)[:, None]
        for index, layer in enumerate(self.layers):
            outputs = self._apply_dropout(layer(states)[0])
            states = states + outputs if index else outputs
        return self.tags(states), self.intents(states.amax(dim=1))

    def _apply_dropout(self, values: Tensor) -> Tensor:
        return functional.dropout(values, _DROPOUT, self.training)


def unpack_bits(masks: Tensor, bit_count: int) -> Tensor:
    """Return `masks` with a last axis of their `bit_count` lowest bits, as booleans."""
    return (masks[..., None] >> torch.arange(bit_count, device=masks.device) & 1).bool()
