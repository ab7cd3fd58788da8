"""Chooses the question and the result list with the highest expected reward, by one-step lookahead."""

from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array
from floorwalker.policy.rewards import PAGE_SIZE, STEPS_PER_RANK, Objective, compute_reward_by_rank

_INDEX_BITS = 7
MAX_CANDIDATE_COUNT = 1 << _INDEX_BITS  # less probable candidates are assumed to answer as these do
_DIVERSITY_DISCOUNT = 0.85  # on a full page, for each more probable candidate with the same answer
_MAX_DIVERSITY_DISCOUNT_COUNT = 2
_MIN_TAIL_PROBABILITY = 1e-3  # a lighter tail is ignored
# The reward of one nat in the tail is the slope between two ranks that are `_TAIL_NATS` apart: ln(80 / 4).
_TAIL_RANKS, _TAIL_NATS = (4, 80), 3
_CERTAIN_PROBABILITY, _MIN_GAIN = 1 - 1e-9, 1e-12
_INDICES = np.arange(MAX_CANDIDATE_COUNT)
_PRECEDES = np.triu(np.ones((MAX_CANDIDATE_COUNT, MAX_CANDIDATE_COUNT), bool), 1)
# Rank decrements in four cases: nothing is shown; or a more probable candidate is shown that answers differently,
# answers identically, or is indistinguishable.
_OVERALL_DECREMENTS, _GROUP_DECREMENTS, _DUPLICATE_DECREMENTS = (
    np.tri(4, k=-offset, dtype=np.intp)[:, :1] for offset in (1, 2, 3)
)


class AnswerPrediction(NamedTuple):
    """A user model's predicted answers, for each question and each candidate that may be the target.

    Attributes:
        answers: Integers of shape [questions, candidates], equal where the answers are equal.
        next_gain_nats: The information gain of the answer after this one.
        answer_probabilities: [questions, candidates]: the probability of an answer other than "no preference".
        noise: [questions, 1]: the fraction of differing candidates that an answer fails to eliminate.
            This and `answer_probabilities` are None if every question gets a true answer.
        duplicate_keys: [candidates], equal for candidates that no answer can distinguish.
    """

    answers: Array
    next_gain_nats: float
    answer_probabilities: Array | None = None
    noise: Array | None = None
    duplicate_keys: Array | None = None


class PolicyAction(NamedTuple):
    question: int | None  # None if no gain exceeds the objective's asking cost
    shown: list[int]  # indices of candidates
    gains: Array  # the expected reward that each question adds


class _RankState(NamedTuple):
    """For each candidate, the number of more probable candidates of three kinds."""

    overall: Array
    in_group: Array  # with the same answer
    in_duplicates: Array | None
    precedes_in_group: Array  # [i, j]: candidate i precedes j and has the same answer
    precedes_in_duplicates: Array | None


def plan_action(
    probabilities: Array, prediction: AnswerPrediction, objective: Objective, turn: int, page_size: int = PAGE_SIZE
) -> PolicyAction:
    """Return the question and the list that maximize the expected reward of `objective`.

    Args:
        probabilities: Of at most `MAX_CANDIDATE_COUNT` candidates, descending. The remainder to 1 is the tail's.
        prediction: The answers of the same candidates.
        objective: The rewards and costs.
        turn: The current turn, counted from 1.
        page_size: The maximum length of the list.
    """
    count = len(probabilities)
    if count == 0 or (count == 1 and probabilities[0] > _CERTAIN_PROBABILITY):
        return PolicyAction(None, list(range(min(count, page_size))), np.zeros(len(prediction.answers)))
    values = _ValueFunction(prediction, objective, 1 if objective.fills_page else min(turn, objective.horizon))
    overall, in_groups = _INDICES[:count], _compute_ranks_in_groups(prediction.answers)
    duplicates = None if prediction.duplicate_keys is None else _find_preceding_equals(prediction.duplicate_keys)
    in_duplicates = None if duplicates is None else duplicates.sum(axis=0)
    gains = values.compute_question_gains(probabilities, overall, in_groups, in_duplicates)
    best = int(gains.argmax()) if len(gains) else None
    question = best if best is not None and gains[best] > objective.asking_cost else None

    if objective.fills_page:
        discount_counts = 0 if question is None else np.minimum(in_groups[question], _MAX_DIVERSITY_DISCOUNT_COUNT)
        order = (-probabilities * _DIVERSITY_DISCOUNT**discount_counts).argsort(kind="stable")
        return PolicyAction(question, sorted(order[:page_size].tolist()), gains)
    if question is None:
        state = _RankState(overall, overall, in_duplicates, _PRECEDES[:count, :count], duplicates)
    else:
        precedes_in_group = _find_preceding_equals(prediction.answers[question])
        state = _RankState(overall, in_groups[question], in_duplicates, precedes_in_group, duplicates)
    return PolicyAction(question, _select_list(probabilities, state, values, question, page_size), gains)


class _ValueFunction:
    """The expected reward of a candidate from the next turn on, given its ranks as in `_RankState`."""

    def __init__(self, prediction: AnswerPrediction, objective: Objective, turn: int) -> None:
        self._prediction, self.immediate_rewards = prediction, objective.get_rewards(turn)
        self._by_fractional_rank = compute_reward_by_rank(objective, turn + 1, round(prediction.next_gain_nats, 1))
        self._by_rank = self._by_fractional_rank[::STEPS_PER_RANK]
        self._by_rank_without_answers = compute_reward_by_rank(objective, turn + 1, 0)[::STEPS_PER_RANK]

    def compute_values(
        self, question: int | slice | None, overall: Array, in_group: Array, in_duplicates: Array | None
    ) -> Array:
        """Return each candidate's expected reward after `question`, or after no question if it is None."""
        answer_probabilities, noise = self._prediction.answer_probabilities, self._prediction.noise
        if question is None:
            values = self._by_rank.take(overall, mode="clip")
        elif answer_probabilities is None or noise is None:
            values = self._by_rank.take(in_group, mode="clip")
        else:
            unanswered = self._by_rank.take(overall, mode="clip")
            ranks = in_group + noise[question] * (overall - in_group)
            answered = self._by_fractional_rank.take((ranks * STEPS_PER_RANK + 0.5).astype(np.intp), mode="clip")
            values = unanswered + answer_probabilities[question] * (answered - unanswered)
        if in_duplicates is not None:
            values = np.minimum(values, self._by_rank_without_answers.take(in_duplicates, mode="clip"))
        return values

    def compute_question_gains(
        self, probabilities: Array, overall: Array, in_groups: Array, in_duplicates: Array | None
    ) -> Array:
        """Return the expected reward that each question adds, over the candidates and the tail."""
        with_questions = self.compute_values(slice(None), overall, in_groups, in_duplicates)
        gains: Array = (with_questions - self.compute_values(None, overall, in_groups, in_duplicates)) @ probabilities
        if (tail_probability := 1 - probabilities.sum()) > _MIN_TAIL_PROBABILITY:
            gains += tail_probability * self._compute_tail_gains(overall, in_groups)
        return gains

    def _compute_tail_gains(self, overall: Array, in_groups: Array) -> Array:
        """In the tail, the reward of an answer is proportional to its mean information gain."""
        answer_probabilities, noise = self._prediction.answer_probabilities, self._prediction.noise
        ranks = in_groups if noise is None else in_groups + noise * (overall - in_groups)
        nats = np.log((overall + 1) / (ranks + 1)) * (1 if answer_probabilities is None else answer_probabilities)
        reward_per_nat = (self._by_rank[_TAIL_RANKS[0]] - self._by_rank[_TAIL_RANKS[1]]) / _TAIL_NATS
        gains: Array = reward_per_nat / len(overall) * nats.sum(axis=1)
        return gains


def _select_list(
    probabilities: Array, state: _RankState, values: _ValueFunction, question: int | None, page_size: int
) -> list[int]:
    """Fill the list greedily while the gain is positive. Showing a candidate also promotes those behind it."""
    overall, in_group, in_duplicates, precedes_in_group, precedes_in_duplicates = state
    probabilities, shown = probabilities.copy(), list[int]()
    for rank in range(min(page_size, len(probabilities), len(values.immediate_rewards))):
        duplicate_ranks = None if in_duplicates is None else in_duplicates - _DUPLICATE_DECREMENTS
        deferred = values.compute_values(
            question, overall - _OVERALL_DECREMENTS, in_group - _GROUP_DECREMENTS, duplicate_ranks
        )
        steps = (deferred[1:] - deferred[:-1]) * probabilities
        promotion_gains = steps[0, ::-1].cumsum()[::-1] - steps[0] + precedes_in_group @ steps[1]
        if precedes_in_duplicates is not None:
            promotion_gains += precedes_in_duplicates @ steps[2]
        gains = probabilities * (values.immediate_rewards[rank : rank + 2, None] - deferred[0]) + promotion_gains
        gains[:, shown] = -1
        best = int(gains[0].argmax())
        if shown and gains[0, best] <= _MIN_GAIN:
            break
        shown.append(best)
        gains[:, best] = -1
        if gains[-1].max() <= 0:  # gains only decrease, so the next rank has none
            break
        probabilities[best] = 0
        overall, in_group = overall - _PRECEDES[best, : len(probabilities)], in_group - precedes_in_group[best]
        if in_duplicates is not None and precedes_in_duplicates is not None:
            in_duplicates = in_duplicates - precedes_in_duplicates[best]
    return shown


def _find_preceding_equals(keys: Array) -> Array:
    """Return a matrix whose [i, j] is True if i < j and their `keys` are equal."""
    matrix: Array = (keys[:, None] == keys) & _PRECEDES[: len(keys), : len(keys)]
    return matrix


def _compute_ranks_in_groups(answers: Array) -> Array:
    """Return, for each question and candidate, the number of more probable candidates with the same answer."""
    count = answers.shape[1]
    packed = np.sort(answers << _INDEX_BITS | _INDICES[:count], axis=1)
    candidates, codes = packed & (MAX_CANDIDATE_COUNT - 1), packed >> _INDEX_BITS
    group_starts = np.zeros(answers.shape, np.intp)
    np.multiply(codes[:, 1:] != codes[:, :-1], _INDICES[1:count], out=group_starts[:, 1:])
    ranks = np.empty(answers.shape, np.intp)
    ranks[np.arange(len(answers))[:, None], candidates] = _INDICES[:count] - np.maximum.accumulate(group_starts, axis=1)
    return ranks
