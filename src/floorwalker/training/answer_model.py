"""How likely a question is to get an answer, and how much the answer tells."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from floorwalker.policy.user_model import TOPICS
from floorwalker.ranking.weights import AnswerModelParameters

_STATES, _MAX_ANSWER_COUNT = 4, 6
_PSEUDO_COUNT = 3  # how many observations the initial value is worth


class Outcome(NamedTuple):
    topic: str
    state: int  # as `user_model.get_topic_state` gives it
    answers_before: int
    is_answered: bool
    nats: float | None  # None when it could not be measured


def fit_answer_model(outcomes: Sequence[Outcome], initial: AnswerModelParameters) -> AnswerModelParameters:
    if not outcomes:
        return initial
    cells = np.array([TOPICS.index(each.topic) * _STATES + each.state for each in outcomes])
    before = np.minimum([each.answers_before for each in outcomes], _MAX_ANSWER_COUNT)
    answered = np.array([each.is_answered for each in outcomes], float)
    initial_probabilities = np.array([initial.get_answer_probabilities(topic) for topic in TOPICS]).ravel()
    decay = np.ones(_MAX_ANSWER_COUNT + 1)
    for _ in range(5):  # each factor in turn, given the other
        probabilities = (
            np.bincount(cells, answered, len(initial_probabilities)) + _PSEUDO_COUNT * initial_probabilities
        ) / (np.bincount(cells, decay[before], len(initial_probabilities)) + _PSEUDO_COUNT)
        decay = (np.bincount(before, answered, len(decay)) + 1) / (
            np.bincount(before, probabilities[cells], len(decay)) + 1
        )
    gains = {
        topic: [each.nats for each in outcomes if each.topic == topic and each.nats is not None] for topic in TOPICS
    }
    return AnswerModelParameters(
        probabilities=dict(zip(TOPICS, probabilities.reshape(-1, _STATES).round(3).tolist(), strict=True)),
        decay=tuple(np.minimum.accumulate(decay).clip(0.05).round(3).tolist()),
        information_gains={
            topic: round(
                max(
                    0.1, (sum(nats) + _PSEUDO_COUNT * initial.get_information_gain(topic)) / (len(nats) + _PSEUDO_COUNT)
                ),
                2,
            )
            for topic, nats in gains.items()
        },
    )
