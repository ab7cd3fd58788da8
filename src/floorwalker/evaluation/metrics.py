"""Metrics of episodes, each with a 95% confidence interval. The `name` of a field is its key in the JSON output."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import sqrt

import numpy as np
from msgspec import Struct, field

from floorwalker.arrays import Array
from floorwalker.evaluation.episodes import CAUSES, Episode
from floorwalker.evaluation.inputs import EvaluationError
from floorwalker.techjam.rules import MAX_TURN_COUNT

EARLY_TURN = 3  # the turn by which a person expects to have seen the product
METRICS: dict[str, Callable[[Episode], float]] = {
    "score": lambda episode: episode.score,
    "hit": lambda episode: episode.rank is not None,
    "mrr": lambda episode: 1 / episode.rank if episode.rank else 0,
    "turns": lambda episode: episode.hit_turn,
    "by_turn_3": lambda episode: episode.hit_turn <= EARLY_TURN,
}
PROPORTIONS = ("hit", "by_turn_3", "pass_rate")
_RESAMPLE_COUNT, _BIN_COUNT = 2000, 10
_Z_SCORE, _PERCENTILES = 1.96, (2.5, 97.5)


class Estimate(Struct):
    value: float
    low: float
    high: float


class Difference(Estimate):
    p: float  # two-sided


class CalibrationBin(Struct):
    """Turns on which the top candidate had about the same probability."""

    turn_count: int = field(name="turns")
    predicted: float = field(name="claimed")
    observed: Estimate  # how often that candidate was the target


class MetricSet(Struct):
    episode_count: int = field(name="conversations")
    metrics: dict[str, Estimate]
    found_by_turn: list[float]
    list_length: float


class Summary(Struct):
    overall: MetricSet
    scenarios: dict[str, MetricSet]
    misses: dict[str, int]  # by cause
    late: dict[str, int]  # not found by `EARLY_TURN`, by cause
    calibration: list[CalibrationBin]
    calibration_error: float | None  # the mean absolute difference between predicted and observed
    median_ms: float
    p95_ms: float


def summarize_episodes(episodes: Sequence[Episode]) -> Summary:
    """Return the metrics of `episodes`, overall and by scenario, with causes of misses, calibration and latency."""
    scenarios, bins = sorted({episode.scenario for episode in episodes}), _compute_calibration(episodes)
    errors, counts = [abs(bin_.predicted - bin_.observed.value) for bin_ in bins], [bin_.turn_count for bin_ in bins]
    latencies = [turn.latency_ms for episode in episodes for turn in episode.turns]
    median_ms, p95_ms = np.percentile(latencies, (50, 95)).tolist()
    return Summary(
        overall=compute_metrics(episodes),
        scenarios={
            name: compute_metrics([episode for episode in episodes if episode.scenario == name]) for name in scenarios
        },
        misses=_count_causes(episodes, MAX_TURN_COUNT),
        late=_count_causes(episodes, EARLY_TURN),
        calibration=bins,
        calibration_error=float(np.average(errors, weights=counts)) if bins else None,
        median_ms=median_ms,
        p95_ms=p95_ms,
    )


def compute_metrics(episodes: Sequence[Episode]) -> MetricSet:
    """Return an estimate of each of `METRICS` on `episodes`."""
    samples = {name: get_values(episodes, name) for name in METRICS}
    return MetricSet(
        episode_count=len(episodes),
        metrics={
            name: estimate_proportion(sample) if name in PROPORTIONS else estimate_mean(sample)
            for name, sample in samples.items()
        },
        found_by_turn=[float(np.mean(samples["turns"] <= turn)) for turn in range(1, MAX_TURN_COUNT + 1)],
        list_length=float(np.mean([len(turn.shown) for episode in episodes for turn in episode.turns])),
    )


def get_values(episodes: Sequence[Episode], metric: str) -> Array:
    """Return the value of `metric`, from `METRICS`, for each of `episodes`."""
    return np.array([METRICS[metric](episode) for episode in episodes], float)


def compare_runs(before: Sequence[Episode], after: Sequence[Episode]) -> dict[str, Difference]:
    """Return `after` minus `before` for each metric, by paired bootstrap. Both must be of the same users."""
    before_cases, after_cases = ([(episode.target, episode.scenario) for episode in run] for run in (before, after))
    if before_cases != after_cases:
        raise EvaluationError("The two runs are not of the same shoppers. Use the same --shoppers, --count and --seed.")
    return {name: estimate_difference(get_values(after, name) - get_values(before, name)) for name in METRICS}


def estimate_difference(differences: Array) -> Difference:
    """Return the mean of the paired `differences`, with its bootstrap interval and p-value."""
    means = _resample_means(differences)
    tail_count = min(int((means <= 1e-12).sum()), int((means >= -1e-12).sum()))
    low, high = np.percentile(means, _PERCENTILES).tolist()
    return Difference(float(differences.mean()), low, high, min(1, 2 * (tail_count + 1) / (_RESAMPLE_COUNT + 1)))


def estimate_mean(sample: Array) -> Estimate:
    """Return the mean of `sample`, with its bootstrap percentile interval."""
    return Estimate(float(sample.mean()), *np.percentile(_resample_means(sample), _PERCENTILES).tolist())


def estimate_proportion(sample: Array) -> Estimate:
    """Return the mean of the binary `sample` with Wilson's interval, which has a width even if all values are equal."""
    value, correction = float(sample.mean()), _Z_SCORE**2 / len(sample)
    center, margin = value + correction / 2, sqrt(correction * value * (1 - value) + correction**2 / 4)
    return Estimate(value, max(0, (center - margin) / (1 + correction)), min(1, (center + margin) / (1 + correction)))


def _count_causes(episodes: Sequence[Episode], last_turn: int) -> dict[str, int]:
    counts = Counter(episode.classify_miss(last_turn) for episode in episodes)
    return {cause: counts[cause] for cause in CAUSES if counts[cause]}


def _compute_calibration(episodes: Sequence[Episode]) -> list[CalibrationBin]:
    ranks = [target_rank for episode in episodes for target_rank in episode.get_target_ranks()]
    predicted = np.array([target_rank.top_probability for target_rank in ranks])
    is_correct = np.array([target_rank.rank == 1 for target_rank in ranks])
    bin_indices = np.minimum(predicted * _BIN_COUNT, _BIN_COUNT - 1).astype(int)
    return [
        CalibrationBin(int(mask.sum()), float(predicted[mask].mean()), estimate_proportion(is_correct[mask]))
        for mask in (bin_indices == index for index in np.unique(bin_indices))
    ]


def _resample_means(sample: Array) -> Array:
    """A sample has few distinct values, so drawing their counts is faster than drawing cases."""
    distinct, counts = np.unique(sample, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(sample), counts / len(sample), _RESAMPLE_COUNT)
    means: Array = draws @ distinct / len(sample)
    return means
