"""Fits the ranking weights to conversations whose target is known. `models` and `parser` train the shipped models."""

from floorwalker.training.dialogues import Dialogue, Exchange, build_card_dialogue, build_quoting_dialogues
from floorwalker.training.initial_weights import build_initial_weights
from floorwalker.training.weight_fitting import TrainingSet, compute_log_loss, fit_weights

__all__ = [
    "Dialogue",
    "Exchange",
    "TrainingSet",
    "build_card_dialogue",
    "build_initial_weights",
    "build_quoting_dialogues",
    "compute_log_loss",
    "fit_weights",
]
