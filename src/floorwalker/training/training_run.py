"""Fits on some targets, validates on the others, and reports whether the new weights are better."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from floorwalker.arrays import Array
from floorwalker.evaluation import metrics
from floorwalker.evaluation.experiment import Experiment
from floorwalker.evaluation.inputs import EvaluationError
from floorwalker.evaluation.metrics import Difference
from floorwalker.evaluation.splits import split_by_target
from floorwalker.ranking import Weights
from floorwalker.training import build_quoting_dialogues, compute_log_loss, fit_weights
from floorwalker.training.training_data import TrainingSource

MIN_TARGET_COUNT = 10  # on each side of the split


class FitOptions(NamedTuple):
    held_out_share: float = 0.2
    fit_prior: bool = True
    quoting: int = 0  # simulated shoppers who quote the first catalog's listings, to learn from as well
    use_all: bool = False  # once the fit has proved better, fit again with the held-out conversations too


class MetricChange(Struct):
    before: float
    after: float
    change: Difference


class ValidationResult(Struct):
    fitted_on: int
    held_out: int
    figures: dict[str, MetricChange]  # on the held-out conversations: log_loss and, for cards, the metrics
    is_better: bool


def fit_and_validate(
    sources: Sequence[TrainingSource], old: Weights, options: FitOptions
) -> tuple[Weights, ValidationResult]:
    """Return weights fitted to `sources` if they are better on held-out targets, and otherwise `old`."""
    training, held_out = zip(*(_split_source(source, options.held_out_share) for source in sources), strict=True)
    if min(_count_targets(training), _count_targets(held_out)) < MIN_TARGET_COUNT:
        raise EvaluationError(
            f"There is too little to learn from: {_count_targets(training)} products to fit on and "
            f"{_count_targets(held_out)} to judge by. Each must be at least {MIN_TARGET_COUNT}."
        )
    new = _fit_sources(training, old, options)
    before, after = _compute_metrics(held_out, old), _compute_metrics(held_out, new)
    figures = {
        name: MetricChange(
            float(before[name].mean()), float(after[name].mean()), metrics.estimate_difference(after[name] - each)
        )
        for name, each in before.items()
    }
    # A lower loss must be more than luck, and must not be paid for with conversations that go clearly worse.
    is_better = figures["log_loss"].change.high < 0 and ("score" not in figures or figures["score"].change.high >= 0)
    validation = ValidationResult(_count_conversations(training), _count_conversations(held_out), figures, is_better)
    if not is_better:
        return old, validation
    return _fit_sources(sources, old, options) if options.use_all else new, validation


def _split_source(source: TrainingSource, held_out_share: float) -> list[TrainingSource]:
    sides = zip(
        split_by_target(source.dialogues, held_out_share), split_by_target(source.cards, held_out_share), strict=True
    )
    return [source._replace(dialogues=dialogues, cards=cards) for dialogues, cards in sides]


def _fit_sources(sources: Sequence[TrainingSource], start: Weights, options: FitOptions) -> Weights:
    training_sets, first = (
        [(each.catalog.shop, each.dialogues) for each in sources if each.dialogues],
        sources[0].catalog.shop,
    )
    if options.quoting:
        training_sets.append(
            (first, split_by_target(build_quoting_dialogues(first, options.quoting), options.held_out_share)[0])
        )
    return fit_weights(training_sets, start, fit_prior=options.fit_prior)


def _compute_metrics(sources: Sequence[TrainingSource], weights: Weights) -> dict[str, Array]:
    """Each figure, conversation by conversation."""
    losses, episodes = [], []
    for source in sources:
        experiment = Experiment(source.catalog).with_weights(weights)
        losses += [compute_log_loss(experiment.shop, [dialogue]) for dialogue in source.dialogues]
        episodes += experiment.run_episodes(source.cards) if source.cards else []
    played = {name: metrics.get_values(episodes, name) for name in metrics.METRICS if episodes}
    return {"log_loss": np.array(losses), **played}


def _count_targets(sources: Sequence[TrainingSource]) -> int:
    return len({dialogue.target for source in sources for dialogue in source.dialogues})


def _count_conversations(sources: Sequence[TrainingSource]) -> int:
    return sum(len(source.dialogues) for source in sources)
