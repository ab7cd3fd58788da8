"""Every text that a model has embedded, kept by its content, so that no text is embedded twice."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from floorwalker.arrays import Array, find_sorted_indices
from floorwalker.embeddings.transformer.encoder import Encoder
from floorwalker.extraction import term_ids
from floorwalker.index import array_file
from floorwalker.paths import get_cache_directory

SCALE = 400  # a unit vector's parts are small, so they fit a byte with little clipping
_RETENTION_SECONDS = 90 * 86400


class EmbeddingCache:
    """A directory of small immutable files. Each is published whole, so an interrupted build loses one at most."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._directory = encoder, get_cache_directory() / "vectors" / encoder.name
        self._known = {key for _, part in self._load_parts() for key in part["keys"].tolist()}

    def add_texts(self, texts: Sequence[str]) -> Array:
        """The texts' keys, once those that are new have been embedded and saved."""
        found = term_ids.hash_texts(texts)
        new = {key: text for key, text in zip(found.tolist(), texts, strict=True) if key not in self._known}
        if new:
            self.save_vectors(np.fromiter(new, np.uint64), self._encoder.encode_texts(list(new.values())))
        return found

    def save_vectors(self, text_keys: Array, vectors: Array) -> None:
        packed = np.rint(vectors * SCALE).clip(-127, 127).astype(np.int8)
        array_file.save_arrays(
            self._directory / f"{text_keys[0]:016x}-{len(text_keys)}.arrays", {"keys": text_keys, "vectors": packed}
        )
        self._known.update(text_keys.tolist())

    def load_vectors(self, text_keys: Array) -> Array:
        """As bytes: a unit vector times SCALE. Files that no build has used for months are then dropped."""
        unique_keys, inverse = np.unique(text_keys, return_inverse=True)
        vectors, is_filled = (
            np.zeros((len(unique_keys), self._encoder.width), np.int8),
            np.zeros(len(unique_keys), bool),
        )
        for path, part in self._load_parts():
            rows, found = find_sorted_indices(unique_keys, part["keys"])
            vectors[rows[found]], is_filled[rows[found]] = part["vectors"][found], True
            with suppress(OSError):  # another process may be dropping it too
                if found.any():
                    path.touch()
                elif time.time() - path.stat().st_mtime > _RETENTION_SECONDS:
                    path.unlink()
        if not is_filled.all():
            raise FileNotFoundError(f"some were deleted from {self._directory} during the build")
        return vectors[inverse]

    def _load_parts(self) -> Iterator[tuple[Path, array_file.Arrays]]:
        return (
            (path, part) for path in sorted(self._directory.glob("*.arrays")) if (part := array_file.load_arrays(path))
        )
