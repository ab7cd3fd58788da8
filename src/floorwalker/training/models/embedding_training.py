"""Trains and saves the static embeddings and the type vectors."""

from pathlib import Path

import numpy as np

from floorwalker.embeddings.static_model import MODEL_DIRECTORY, normalize_rows
from floorwalker.taxonomy import load_taxonomy
from floorwalker.taxonomy.model import read_needs
from floorwalker.taxonomy.type_model import TYPE_VECTORS_PATH, save_type_vectors
from floorwalker.training.models.corpus import read_corpus
from floorwalker.training.models.data_files import HELD_OUT_NEED_POSITION
from floorwalker.training.models.distillation import Distillation, DistillationConfig
from floorwalker.training.models.teacher import ENGLISH_TEACHER, Teacher


def train_embeddings(data_directory: Path) -> dict[str, float]:
    """Replace the shipped embeddings and type vectors, and return their accuracy on held-out needs."""
    taxonomy, needs = load_taxonomy(), read_needs()
    held_out = {type_id: sentences.pop(HELD_OUT_NEED_POSITION) for type_id, sentences in needs.items()}
    distillation = Distillation(read_corpus(data_directory), taxonomy, needs, Teacher(ENGLISH_TEACHER))
    model, type_vectors = distillation.train_model(DistillationConfig())
    model.save(MODEL_DIRECTORY)
    save_type_vectors(TYPE_VECTORS_PATH, taxonomy.ids, type_vectors)

    indices = [taxonomy.index_by_id[type_id] for type_id in held_out]
    cosines = model.encode_texts(list(held_out.values())) @ normalize_rows(type_vectors[indices]).T
    ranks = (cosines > cosines.diagonal()[:, None]).sum(axis=1)
    return {
        "need_top_1": float(np.mean(ranks < 1)),
        "need_top_5": float(np.mean(ranks < 5)),
        "need_top_1_of_50": float(np.mean((1 - ranks / len(ranks)) ** 49)),  # expected, among 50 random types
    }
