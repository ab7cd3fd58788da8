"""How near a need is to the example needs of each type that the shop sells."""

from collections.abc import Collection

import numpy as np

from floorwalker.arrays import Array
from floorwalker.embeddings.static_model import normalize_rows
from floorwalker.embeddings.transformer.embedding_cache import SCALE, EmbeddingCache
from floorwalker.index import array_file
from floorwalker.taxonomy.model import load_taxonomy, read_needs

_EXAMPLE_COUNT = 15  # of each type
_NEAREST_EXAMPLE_SHARE, _LOGIT_SCALE = 0.4, 25.0
_RESCORED_TYPE_COUNT = 24


def build_need_arrays(type_ids: Collection[str], cache: EmbeddingCache) -> array_file.Arrays:
    """Embed the name and the example needs of each of `type_ids`."""
    taxonomy, needs = load_taxonomy(), read_needs()
    types = [each for each in taxonomy.values() if each.id in type_ids]
    groups = ([", ".join([*t.names[:2], *t.listing_terms[:4]]), *needs.get(t.id, ())] for t in types)
    texts = [group[index % len(group)] for group in groups for index in range(_EXAMPLE_COUNT)]
    examples = cache.load_vectors(cache.add_texts(texts))
    examples = examples.reshape(len(types), _EXAMPLE_COUNT, examples.shape[-1])
    return {
        "type_indices": np.array([taxonomy.index_by_id[each.id] for each in types], np.int64),
        "need_examples": examples,
        "need_centroids": normalize_rows(examples.mean(axis=1, dtype=np.float32)),
    }


def compute_type_logits(arrays: array_file.Arrays, query: Array) -> Array:
    """Return a logit of at most 0 for each type of the taxonomy, given `build_need_arrays` and the need's vector."""
    cosines = arrays["need_centroids"] @ query
    rows = (-cosines).argsort()[:_RESCORED_TYPE_COUNT]
    nearest = (arrays["need_examples"][rows] @ query).max(axis=1) / SCALE
    cosines[rows] += _NEAREST_EXAMPLE_SHARE * (nearest - cosines[rows])
    logits = np.zeros(len(load_taxonomy()), np.float32)
    logits[arrays["type_indices"]] = _LOGIT_SCALE * (cosines - cosines.max(initial=-1))
    return logits
