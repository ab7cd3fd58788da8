"""The published static embeddings that ours are distilled from."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from model2vec import StaticModel

from floorwalker.arrays import Array

ENGLISH_TEACHER = "minishlab/potion-retrieval-32M"
MULTILINGUAL_TEACHER = "minishlab/potion-multilingual-128M"
_FILES = ("config.json", "tokenizer.json", "model.safetensors")


class Teacher:
    """The Model2Vec model with the hub name `name`."""

    def __init__(self, name: str) -> None:
        paths = [try_to_load_from_cache(name, file) or hf_hub_download(name, file) for file in _FILES]
        self._model = StaticModel.from_pretrained(Path(paths[0]).parent, normalize=True)

    def encode_texts(self, texts: Sequence[str]) -> Array:
        """Return a float32 unit vector for each of `texts`."""
        return np.asarray(self._model.encode(list(texts)), np.float32)
