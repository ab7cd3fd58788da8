"""Fits the scorer's ensemble with PyTorch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from floorwalker.arrays import Array
from floorwalker.training.answers.examples import Example

_MEMBER_COUNT, _WORD_UNIT_COUNT, _PAIR_UNIT_COUNT = 8, 24, 32
_EPOCH_COUNT, _BATCH_SIZE, _LEARNING_RATE, _WEIGHT_DECAY = 10, 64, 0.01, 0.05
_TOPIC_PENALTY, _DROPOUT = 0.002, 0.1

type Layers = dict[str, torch.Tensor]


def fit_network(examples: Sequence[Example], seed: int) -> dict[str, Array]:
    """Return the layers of a PassageScorer. Examples whose answer retrieval missed are left out."""
    torch.manual_seed(seed)
    generator = np.random.default_rng(seed)
    usable = [example for example in examples if any(example.labels) == example.is_answerable]
    usable = [usable[index] for index in generator.permutation(len(usable))]
    usable.sort(key=lambda example: example.features.word_features.shape[1])  # similar lengths need little padding
    batches = [_pad_batch(usable[start : start + _BATCH_SIZE]) for start in range(0, len(usable), _BATCH_SIZE)]
    layers = _initialize_layers(usable[0])
    optimizer = torch.optim.AdamW(layers.values(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, total_steps=_EPOCH_COUNT * len(batches))
    for _ in range(_EPOCH_COUNT):
        for index in generator.permutation(len(batches)):
            optimizer.zero_grad()
            _compute_loss(layers, *batches[index]).backward()
            optimizer.step()
            schedule.step()
    return {name: layer.detach().numpy() for name, layer in layers.items()}


def _initialize_layers(example: Example) -> Layers:
    features = example.features
    shapes = {
        "word_weights": (features.word_features.shape[2], _WORD_UNIT_COUNT),
        "pooled_weights": (2 * _WORD_UNIT_COUNT, _PAIR_UNIT_COUNT),
        "pair_weights": (features.pair_features.shape[1], _PAIR_UNIT_COUNT),
        "output_weights": (_PAIR_UNIT_COUNT, 1),
    }
    zero_shapes = {
        "topic_weights": (len(features.topics), _PAIR_UNIT_COUNT),
        "word_biases": (1, _WORD_UNIT_COUNT),
        "pair_biases": (1, _PAIR_UNIT_COUNT),
        "output_biases": (1, 1),
    }
    layers = {name: torch.randn(_MEMBER_COUNT, *shape) / shape[0] ** 0.5 for name, shape in shapes.items()}
    layers |= {name: torch.zeros(_MEMBER_COUNT, *shape) for name, shape in zero_shapes.items()}
    return {name: layer.requires_grad_() for name, layer in layers.items()}


def _pad_batch(examples: Sequence[Example]) -> list[torch.Tensor]:
    """Return one row for each candidate of `examples`, with words padded to one length."""
    features = [example.features for example in examples]
    word_count = max(each.word_features.shape[1] for each in features)

    def pad_words(values: Array) -> Array:
        return np.pad(values, ((0, 0), (0, word_count - values.shape[1]), (0, 0)))

    arrays = (
        np.concatenate([pad_words(each.word_features) for each in features]),
        np.concatenate([pad_words(np.ones_like(each.word_features[..., :1])) for each in features]),
        np.concatenate([each.pair_features for each in features]),
        np.array([each.topics for each in features]),
        np.repeat(np.arange(len(features)), [len(each.candidates) for each in features]),
        np.concatenate([example.labels for example in examples]).astype(np.float32),
    )
    return list(map(torch.from_numpy, arrays))


def _compute_loss(layers: Layers, *batch: torch.Tensor) -> torch.Tensor:
    """The loss is a softmax over the candidates and abstention, whose logit is 0, and a logistic loss on each."""
    words, mask, pairs, topics, owners, labels = batch
    hidden = torch.relu(words.flatten(0, 1) @ layers["word_weights"] + layers["word_biases"])
    hidden = hidden.unflatten(1, words.shape[:2]) * mask
    pooled = functional.dropout(torch.cat([hidden.sum(2) / mask.sum(1), hidden.amax(2)], 2), _DROPOUT)
    context = pairs @ layers["pair_weights"] + (topics @ layers["topic_weights"])[:, owners] + layers["pair_biases"]
    logits = torch.relu(pooled @ layers["pooled_weights"] + context) @ layers["output_weights"]
    logits = (logits + layers["output_biases"])[..., 0].clamp(-30, 30)
    zeros = torch.zeros(_MEMBER_COUNT, len(topics))
    totals, correct = zeros.index_add(1, owners, logits.exp()) + 1, zeros.index_add(1, owners, logits.exp() * labels)
    listwise = (totals.log() - (correct + (correct == 0)).log()).mean()
    pointwise = functional.binary_cross_entropy_with_logits(logits, labels.expand_as(logits), reduction="sum")
    penalty = _TOPIC_PENALTY * layers["topic_weights"].square().sum() / _MEMBER_COUNT
    return listwise + 0.3 * pointwise / zeros.numel() + penalty
