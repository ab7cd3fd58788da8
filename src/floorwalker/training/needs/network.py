"""The need model in PyTorch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from floorwalker.arrays import Array
from floorwalker.embeddings.static_model import DIMENSION_COUNT, quantize_rows
from floorwalker.taxonomy.need_model import ATTENTION_SCALE, PHRASE_SCALE, TYPE_SCALE
from floorwalker.taxonomy.type_model import TypeModel

_FEATURE_DROPOUT, _WORD_DROPOUT, _OFFSET_DROPOUT = 0.15, 0.25, 0.1
_MAX_OFFSET_LEVEL = 7


class NeedNetwork(nn.Module):
    """Starts as the cosine of static embeddings. A type's vector is its static one plus an offset for each ancestor.

    Args:
        word_features: The `compute_word_features` of each word. Word 0 is padding.
        offset_count: The first this many words have an offset.
        phrases: The listing phrases to predict.
    """

    def __init__(self, word_features: Array, offset_count: int, types: TypeModel, phrases: Sequence[str]) -> None:
        super().__init__()
        self.word_features = nn.Buffer(torch.from_numpy(word_features))
        self.lineages = nn.Buffer(torch.from_numpy(types.taxonomy.lineage_matrix[:-1]))
        self.static_types = nn.Buffer(torch.from_numpy(types.vectors))
        self.static_phrases = nn.Buffer(torch.from_numpy(types.embeddings.encode_texts(phrases)))
        self.projection = nn.Linear(DIMENSION_COUNT + 1, DIMENSION_COUNT + 2)  # the last two are attention logits
        self.projection.weight.data, self.projection.bias.data[:] = (
            torch.eye(DIMENSION_COUNT + 2, DIMENSION_COUNT + 1),
            0,
        )
        self.projection.weight.data[-1, -1] = 1
        self.type_projection = nn.Parameter(0.3 * torch.eye(DIMENSION_COUNT))
        self.offsets = nn.Embedding(offset_count, DIMENSION_COUNT + 2, padding_idx=0, sparse=True)
        self.offsets.weight.data[:] = 0
        self.type_offsets = nn.Parameter(torch.zeros(len(types.taxonomy) + 1, DIMENSION_COUNT))
        self.phrase_offsets = nn.Parameter(torch.zeros_like(self.static_phrases))
        self.phrase_bias = nn.Parameter(torch.zeros(len(phrases)))

    def encode_needs(self, word_ids: Tensor) -> Tensor:
        """Return the two unit vectors of each row of `word_ids`, as `NeedVectors` has them."""
        is_kept = word_ids > 0
        if self.training:
            is_drawn = is_kept & (torch.rand(word_ids.shape) > _WORD_DROPOUT)
            is_kept = torch.where(is_drawn.any(1, keepdim=True), is_drawn, is_kept)
        distinct, positions = word_ids.unique(return_inverse=True)
        has_offset = distinct < self.offsets.num_embeddings
        has_offset &= torch.rand(len(distinct)) >= _OFFSET_DROPOUT * self.training
        features = functional.dropout(self.word_features[distinct], _FEATURE_DROPOUT, self.training)
        vectors = self.projection(features) + self.offsets(distinct * has_offset)
        words = functional.embedding(positions, vectors)
        logits = ATTENTION_SCALE * words[..., DIMENSION_COUNT:].mT
        attention = logits.masked_fill(~is_kept[:, None], -torch.inf).softmax(2)
        return functional.normalize(attention @ words[..., :DIMENSION_COUNT], dim=2)

    def score_types(self, vectors: Tensor) -> Tensor:
        return TYPE_SCALE * vectors[:, 0] @ self._compute_type_vectors().T

    def score_phrases(self, vectors: Tensor, type_indices: Tensor) -> Tensor:
        queries = vectors[:, 1] + self._compute_type_vectors()[type_indices].detach() @ self.type_projection
        return PHRASE_SCALE * queries @ self._compute_phrase_vectors().T + self.phrase_bias

    @torch.no_grad()
    def export_weights(self) -> dict[str, Array]:
        """Return the learned arrays of a weights file."""
        offsets, scales = quantize_rows(self.offsets.weight.numpy(), _MAX_OFFSET_LEVEL)
        return {
            "projection": self.projection.weight.T.contiguous().numpy(),
            "projection_bias": self.projection.bias.numpy(),
            "offsets": offsets,
            "offsets_scales": scales.astype(np.float16),
            "type_vectors": quantize_rows(self._compute_type_vectors().numpy())[0],
            "phrase_vectors": quantize_rows(self._compute_phrase_vectors().numpy())[0],
            "type_projection": self.type_projection.numpy(),
            "phrase_bias": self.phrase_bias.numpy(),
        }

    def _compute_type_vectors(self) -> Tensor:
        offsets = functional.embedding_bag(self.lineages, self.type_offsets, mode="sum", padding_idx=-1)
        return functional.normalize(self.static_types + offsets)

    def _compute_phrase_vectors(self) -> Tensor:
        return functional.normalize(self.static_phrases + self.phrase_offsets)
