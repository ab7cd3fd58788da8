from math import log2

import numpy as np
import pytest

from floorwalker.evaluation import metrics
from floorwalker.evaluation.agent_runner import get_session_id
from floorwalker.evaluation.baselines import OracleAgent
from floorwalker.evaluation.episodes import Episode, EpisodeTurn, TargetRank
from floorwalker.evaluation.relevance import JudgedQuery, measure_ndcg


def make_episode(ranks, shown=(), first_scored_turn=1, top_probability=0.5):
    """The target has these ranks in the posterior, and the last turn shows `shown`."""
    log = [EpisodeTurn("", "", None, [], 1, TargetRank(rank, 0, top_probability, 0)) for rank in ranks]
    log[-1].shown = list(shown)
    return Episode.from_turns("t", "buying", log, first_scored_turn)


def test_metrics_match_techjam_definitions():
    metric_set = metrics.compute_metrics(
        [make_episode([1], "t"), make_episode([9, 5, 3, 2], "xt"), make_episode([None] * 10)]
    )
    hit, mrr, turns = 2 / 3, 1.5 / 3, (1 + 4 + 11) / 3
    score = 0.5 * hit + 0.3 * mrr + 0.2 * (11 - turns) / 10
    expected = {"score": score, "hit": hit, "mrr": mrr, "turns": turns, "by_turn_3": 1 / 3}
    assert {name: entry.value for name, entry in metric_set.metrics.items()} == pytest.approx(expected)
    assert metric_set.found_by_turn == pytest.approx([1 / 3] * 3 + [2 / 3] * 7)


def test_miss_is_attributed_to_the_failing_stage():
    assert make_episode([40, None]).classify_miss() == "not retrieved"
    assert make_episode([None, 11]).classify_miss() == "outranked"
    assert make_episode([10, 30]).classify_miss() == "not shown"
    assert make_episode([1, 1, 30], first_scored_turn=3).classify_miss() == "outranked"
    late = make_episode([50, 40, 30, 1], "t")
    assert (late.classify_miss(), late.classify_miss(3)) == (None, "outranked")
    assert make_episode([1, 1, 1, 1], "t", first_scored_turn=4).classify_miss(3) is None


def test_calibration_compares_predicted_with_observed():
    summary = metrics.summarize_episodes(
        [make_episode([2, 2, 2, 1], top_probability=1.0), make_episode([2, 2, 2, 1], top_probability=0.25)]
    )
    bins = [(entry.turn_count, entry.predicted, entry.observed.value) for entry in summary.calibration]
    assert bins == [(4, 0.25, 0.25), (4, 1, 0.25)]
    assert summary.calibration_error == 0.375


@pytest.mark.parametrize("estimator", [metrics.estimate_mean, metrics.estimate_proportion])
def test_intervals_have_nominal_coverage(estimator):
    estimates = [estimator(sample) for sample in np.random.default_rng(1).random((300, 200)) < 0.3]
    assert 0.91 < np.mean([entry.low <= 0.3 <= entry.high for entry in estimates]) < 0.99


def test_proportion_of_one_has_nonzero_interval():
    assert metrics.estimate_proportion(np.ones(10)).low == pytest.approx(0.7225, abs=1e-3)


def test_paired_bootstrap_detects_constant_gain_but_not_noise():
    before = [make_episode([1] * (2 + number % 9), "t") for number in range(27)]
    sooner = metrics.compare_runs(before, [make_episode([1] * (entry.hit_turn - 1), "t") for entry in before])["turns"]
    assert (sooner.low, sooner.high) == (-1, -1)
    assert sooner.p < 0.01
    shuffled = metrics.compare_runs(before, before[::-1])["turns"]
    assert shuffled.low < 0 < shuffled.high
    assert metrics.compare_runs(before, before)["score"].p == 1


def test_ndcg_is_relative_to_the_best_page():
    agent = OracleAgent({get_session_id(0): "b", get_session_id(1): "c"})
    queries = [JudgedQuery("hat", {"a": 2, "b": 1}), JudgedQuery("cap", {"a": 1})]
    assert measure_ndcg(agent, queries, "abc").value == pytest.approx(1 / (2 + 1 / log2(3)) / 2)
