"""Grid search on half of the users, with the best settings reported on the other half."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod

from msgspec import Struct, field

from floorwalker.evaluation import metrics
from floorwalker.evaluation.experiment import Experiment
from floorwalker.evaluation.inputs import EvaluationError
from floorwalker.evaluation.metrics import Difference, MetricSet
from floorwalker.evaluation.simulators import SimulatedUser
from floorwalker.evaluation.splits import split_by_target

MAX_COMBINATION_COUNT = 256


class GridPoint(Struct):
    settings: dict[str, str]
    value: float  # on the selection half, so the best value is biased upwards


class SweepResult(Struct):
    metric: str
    selection_count: int = field(name="picked_on")
    points: list[GridPoint] = field(name="tried")  # best first
    held_out: MetricSet  # of the best point
    against_default: dict[str, Difference]  # on the held-out half


def run_sweep(
    experiment: Experiment, users: Sequence[SimulatedUser], grid: Mapping[str, Sequence[str]], metric: str = "score"
) -> SweepResult:
    """Run `experiment` on `users` with each combination in `grid` (setting to values), and select by `metric`."""
    selection, held_out = split_by_target(users, 0.5)
    if not (selection and held_out):
        raise EvaluationError("There are too few distinct targets for a selection set and a held-out set.")
    points = []
    for settings in _list_combinations(grid):
        episodes = experiment.with_settings(settings).run_episodes(selection)
        points.append(GridPoint(settings, float(metrics.get_values(episodes, metric).mean())))
    points.sort(key=lambda point: point.value, reverse=metric != "turns")
    best_episodes = experiment.with_settings(points[0].settings).run_episodes(held_out)
    differences = metrics.compare_runs(experiment.run_episodes(held_out), best_episodes)
    return SweepResult(metric, len(selection), points, metrics.compute_metrics(best_episodes), differences)


def _list_combinations(grid: Mapping[str, Sequence[str]]) -> list[dict[str, str]]:
    if (count := prod(map(len, grid.values()))) > MAX_COMBINATION_COUNT:
        raise EvaluationError(f"A sweep has at most {MAX_COMBINATION_COUNT} combinations, and this has {count:,}.")
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
