"""Sentence embeddings as one more source of evidence for ranking."""

from floorwalker.embeddings.transformer.encoder import Encoder
from floorwalker.embeddings.transformer.similarity_scorer import SimilarityScorer, load_similarity_weight
from floorwalker.embeddings.transformer.vector_index import VectorIndex
from floorwalker.index import Index
from floorwalker.index.protocol import Progress
from floorwalker.lexicon import Lexicon

__all__ = ["SimilarityScorer", "open_similarity_scorer"]


def open_similarity_scorer(
    index: Index, lexicon: Lexicon, model: str | None = None, progress: Progress | None = None
) -> SimilarityScorer:
    """`model` is a hub name or a directory. Listings that it has not embedded before are embedded now."""
    encoder = Encoder(model)
    return SimilarityScorer(encoder, VectorIndex(index, encoder, progress), index, lexicon, load_similarity_weight())
