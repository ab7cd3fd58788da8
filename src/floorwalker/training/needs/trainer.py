"""Fits the need model to the labelled needs of every language, and to the taxonomy's needs and names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from floorwalker.arrays import Array
from floorwalker.embeddings.vocabulary import pad_rows
from floorwalker.locales import LANGUAGES
from floorwalker.taxonomy import load_taxonomy
from floorwalker.taxonomy.model import read_needs
from floorwalker.taxonomy.need_model import (
    MAX_WORD_COUNT,
    NEED_MODEL_PATH,
    NeedModel,
    compute_word_features,
    get_word_key,
)
from floorwalker.taxonomy.type_model import load_type_model
from floorwalker.training.needs.corpus import LabelledNeed, read_labelled_needs
from floorwalker.training.needs.evaluation import measure_accuracy
from floorwalker.training.needs.network import NeedNetwork
from floorwalker.training.parser.messages import Segment

_TYPE_WEIGHTS = (1, 0.6, 0.45, 0.35)  # of a need's first, second, third and fourth type
_MIN_WORD_COUNT, _MIN_PHRASE_COUNT, _MAX_PHRASE_COUNT = 2, 2, 4
_NEIGHBOR_SCALE = 12


class NeedTrainingConfig(NamedTuple):
    step_count: int = 2000
    batch_sizes: tuple[int, ...] = (96, 96, 288, 48)  # English needs, other languages', the taxonomy's, and names
    learning_rate: float = 1.4e-3
    weight_decay: float = 0.1
    smoothing_weight: float = 1.0  # of a target that spreads over the types near the labelled one
    phrase_weight: float = 0.5


class _Examples(NamedTuple):
    word_ids: Tensor
    type_indices: Tensor
    type_weights: Tensor
    phrase_ids: Tensor  # a phrase's index plus 1, padded with 0


def train_need_model(data_directory: Path) -> dict[str, float]:
    """Replace the shipped need model, and return its accuracy on the held-out needs of each language."""
    needs = [need for language in LANGUAGES for need in read_labelled_needs(language)]
    weights = fit_weights([need for need in needs if not need.is_held_out], NeedTrainingConfig())
    np.savez_compressed(NEED_MODEL_PATH, allow_pickle=False, **weights)
    return measure_accuracy(NeedModel(weights), needs)


def fit_weights(needs: Sequence[LabelledNeed], config: NeedTrainingConfig) -> dict[str, Array]:
    """Return the arrays of a weights file, trained on `needs` and the taxonomy."""
    torch.manual_seed(0)
    types = load_type_model()
    sources = [
        [need for need in needs if need.language == "en"],
        [need for need in needs if need.language != "en"],
        [LabelledNeed((Segment(text),), (type_id,)) for type_id, texts in read_needs().items() for text in texts],
        [
            LabelledNeed((Segment(name),), (each.id,), language=language)
            for language in LANGUAGES
            for each in load_taxonomy(language).values()
            for name in each.names
        ],
    ]
    counts = Counter((word, need.language) for source in sources for need in source for word in need.words)
    words = [("", "en"), *(word for word, _ in counts.most_common())]
    offset_count = 1 + sum(count >= _MIN_WORD_COUNT for count in counts.values())
    phrase_counts = Counter(phrase for need in needs for phrase in need.phrases)
    phrases = sorted(phrase for phrase, count in phrase_counts.items() if count >= _MIN_PHRASE_COUNT)
    features = np.concatenate(
        [compute_word_features([word], load_type_model(language).embeddings) for word, language in words]
    )
    network = NeedNetwork(features, offset_count, types, phrases)
    word_ids, phrase_ids = {word: i for i, word in enumerate(words)}, {text: i for i, text in enumerate(phrases, 1)}
    pairs = [(source, size) for source, size in zip(sources, config.batch_sizes, strict=True) if source]
    _fit_network(network, [(_build_examples(source, word_ids, phrase_ids), size) for source, size in pairs], config)
    keys = "\n".join(get_word_key(*word) for word in words[:offset_count])
    names = {"type_ids": types.taxonomy.ids, "phrases": phrases, "keys": bytearray(keys.encode())}
    weights: dict[str, Array] = network.export_weights()
    return weights | {name: np.array(values) for name, values in names.items()}


def _build_examples(
    needs: Sequence[LabelledNeed], word_ids: Mapping[tuple[str, str], int], phrase_ids: Mapping[str, int]
) -> _Examples:
    index_by_id, width = load_taxonomy().index_by_id, len(_TYPE_WEIGHTS)
    needs = [need for need in needs if need.words]
    words = pad_rows(([word_ids[w, need.language] for w in need.words] for need in needs), MAX_WORD_COUNT)
    types = pad_rows(([index_by_id[each] + 1 for each in need.type_ids] for need in needs), width)
    weights = (types > 0) * np.array(_TYPE_WEIGHTS[: types.shape[1]], np.float32)
    phrases = pad_rows(([phrase_ids.get(each, 0) for each in need.phrases] for need in needs), _MAX_PHRASE_COUNT)
    return _Examples(
        torch.from_numpy(words).long(),
        torch.from_numpy(types - 1).long().clamp(min=0),
        torch.from_numpy(weights / weights.sum(1, keepdims=True)),
        torch.from_numpy(phrases).long(),
    )


def _fit_network(network: NeedNetwork, sources: Sequence[tuple[_Examples, int]], config: NeedTrainingConfig) -> None:
    dense = [
        {"params": [*network.projection.parameters(), network.type_projection], "lr": config.learning_rate / 3},
        {"params": [network.type_offsets, network.phrase_offsets]},
        {"params": [network.phrase_bias], "lr": config.learning_rate * 3},
    ]
    optimizers = [
        torch.optim.AdamW(dense, config.learning_rate, weight_decay=config.weight_decay, fused=True),
        torch.optim.SparseAdam(network.offsets.parameters(), config.learning_rate, eps=1e-5),
    ]
    schedules = [torch.optim.lr_scheduler.LinearLR(each, 1, 0.01, config.step_count) for each in optimizers]
    neighbors = (_NEIGHBOR_SCALE * network.static_types @ network.static_types.T).softmax(1)
    for _ in range(config.step_count):
        batches = [_sample_batch(examples, size) for examples, size in sources]
        vectors = [network.encode_needs(batch.word_ids) for batch in batches]
        targets = torch.cat([_build_type_targets(batch, neighbors, config.smoothing_weight) for batch in batches])
        loss = torch.nn.functional.cross_entropy(network.score_types(torch.cat(vectors)), targets, reduction="sum")
        for batch, batch_vectors in zip(batches, vectors, strict=True):
            if batch.phrase_ids.any():
                likelihoods = network.score_phrases(batch_vectors, batch.type_indices[:, 0]).log_softmax(1)
                likelihoods = torch.nn.functional.pad(likelihoods, (1, 0)).gather(1, batch.phrase_ids)
                loss -= config.phrase_weight * likelihoods.sum()
        network.zero_grad()
        (loss / len(targets)).backward()
        for each in (*optimizers, *schedules):
            each.step()


def _sample_batch(examples: _Examples, size: int) -> _Examples:
    rows = torch.randint(len(examples.word_ids), (size,))
    batch = _Examples(*(column[rows] for column in examples))
    return batch._replace(word_ids=batch.word_ids[:, : int((batch.word_ids > 0).sum(1).max())])


def _build_type_targets(batch: _Examples, neighbors: Tensor, smoothing_weight: float) -> Tensor:
    targets = smoothing_weight * neighbors[batch.type_indices[:, 0]]
    return targets.scatter_add_(1, batch.type_indices, batch.type_weights)
