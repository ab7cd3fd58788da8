"""One index's product vectors, in its index directory or in the cache."""

from itertools import islice
from pathlib import Path

import numpy as np

from floorwalker import text
from floorwalker.arrays import Array, find_sorted_indices
from floorwalker.embeddings.transformer import need_scorer
from floorwalker.embeddings.transformer.document_text import build_document_text
from floorwalker.embeddings.transformer.embedding_cache import SCALE, EmbeddingCache
from floorwalker.embeddings.transformer.encoder import Encoder
from floorwalker.errors import CatalogError
from floorwalker.extraction import term_ids
from floorwalker.index import EmbeddedIndex, Index, array_file
from floorwalker.index.protocol import Progress
from floorwalker.paths import hash_files
from floorwalker.taxonomy.model import NEEDS_DIRECTORY

MAX_SEARCHED_COUNT = 200_000  # a larger catalog's vectors stay on disk, and only the candidates' are read
CHUNK = 1024
_SKETCH_WIDTH = 64
_SAMPLE = 10_000
_SOURCES = [
    *Path(text.__file__).parent.glob("*.py"),
    *Path(__file__).parent.glob("*.py"),
    *NEEDS_DIRECTORY.glob("*.txt"),
]


class VectorIndex:
    def __init__(self, index: Index, encoder: Encoder, progress: Progress | None = None) -> None:
        self._name = name = hash_files(sorted(_SOURCES), f"{index.name} {encoder.name}")
        stored = index.arrays if isinstance(index, EmbeddedIndex) else {}
        self._arrays = {key.removeprefix(f"{name}."): each for key, each in stored.items() if key.startswith(name)}
        try:
            self._arrays = self._arrays or array_file.load_or_build_arrays(
                name, lambda: _build_arrays(index, encoder, progress)
            )
        except OSError as error:
            raise CatalogError(f"The vectors could not be written: {error}") from error

    def export_arrays(self) -> array_file.Arrays:
        """Return the arrays to store with the index. Their names identify the index, the model and this code."""
        return {f"{self._name}.{key}": array for key, array in self._arrays.items()}

    def compute_cosines(self, product_keys: Array, query: Array) -> Array:
        """The cosine with each product; 0 for one that a live index has gained since the vectors were built."""
        rows, found = find_sorted_indices(self._arrays["product_keys"], product_keys)
        cosines: Array = self._arrays["vectors"][rows].astype(np.float32) @ query * found / SCALE
        return cosines

    def compute_type_logits(self, query: Array) -> Array:
        return need_scorer.compute_type_logits(self._arrays, query)

    def find_nearest(self, query: Array, count: int) -> Array:
        """Roughly the nearest products' keys. None are found in a catalog too large to search."""
        product_keys: Array = self._arrays["product_keys"]
        if "sketch" not in self._arrays:
            return product_keys[:0]
        rough = query @ self._arrays["axes"] @ self._arrays["sketch"]
        rows: Array = np.argpartition(-rough, min(count, len(product_keys) - 1))[:count]
        return product_keys[rows]


def _build_arrays(index: Index, encoder: Encoder, progress: Progress | None) -> array_file.Arrays:
    cache, products, total = EmbeddingCache(encoder), index.scan_products(), index.statistics.product_count
    product_key_parts, key_parts, done = [], [], 0
    while chunk := list(islice(products, CHUNK)):
        if progress:
            progress(done, total)
        product_key_parts.append(term_ids.get_product_keys(product.id for product in chunk))
        key_parts.append(cache.add_texts([build_document_text(product) for product in chunk]))
        done += len(chunk)
    product_keys = np.concatenate(product_key_parts)
    order = product_keys.argsort()
    vectors = cache.load_vectors(np.concatenate(key_parts)[order])
    arrays = {"product_keys": product_keys[order], "vectors": vectors}
    arrays |= need_scorer.build_need_arrays(index.statistics.type_counts, cache)
    if progress:
        progress(total, total)
    return arrays | (_build_sketch(vectors) if done <= MAX_SEARCHED_COUNT else {})


def _build_sketch(vectors: Array) -> array_file.Arrays:
    """The vectors along their main axes, which are several times quicker to search."""
    sample = vectors[:_SAMPLE].astype(np.float32)  # keys are hashes, so the first are a fair sample
    axes = np.linalg.eigh(sample.T @ sample)[1][:, -_SKETCH_WIDTH:]
    return {"axes": axes, "sketch": axes.T @ vectors.T.astype(np.float32)}
