"""The objectives, and the expected reward of a target at each rank."""

from functools import lru_cache
from math import exp
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array

PAGE_SIZE = 10
STEPS_PER_RANK = 8  # an expected rank is fractional, so rewards are tabulated in eighths
_RANKS = np.arange(160.0)
_INFORMATION_DECAY = 0.75  # the information gain of each answer, relative to the previous one
_MIN_INFORMATION_GAIN_NATS = 0.2  # at or below this, later answers are assumed to give none


class Objective(NamedTuple):
    """What the planner maximizes.

    Attributes:
        rank_rewards: The reward for showing the target at each rank on the first turn.
        turn_cost: Subtracted from the reward for each further turn.
        horizon: The last turn that earns a reward.
        fills_page: Whether every page is full. If so, every turn is planned as the first.
        asking_cost: The expected gain that a question must exceed to be asked.
    """

    rank_rewards: tuple[float, ...]
    turn_cost: float
    horizon: int
    fills_page: bool
    asking_cost: float

    def get_rewards(self, turn: int) -> Array:
        """Return the reward for showing the target at each rank on `turn`, which counts from 1."""
        return np.array([reward - self.turn_cost * (turn - 1) for reward in self.rank_rewards])


OBJECTIVES = {
    "score": Objective(
        rank_rewards=tuple(0.7 + 0.3 / rank for rank in range(1, PAGE_SIZE + 1)),
        turn_cost=0.02,
        horizon=10,
        fills_page=False,
        asking_cost=-1e-9,
    ),
    "page": Objective(
        rank_rewards=tuple(0.97 + 0.03 / rank for rank in range(1, PAGE_SIZE + 1)),
        turn_cost=0.1,
        horizon=10,
        fills_page=True,
        asking_cost=2e-4,
    ),
}


@lru_cache(maxsize=2048)
def compute_reward_by_rank(objective: Objective, turn: int, information_gain_nats: float) -> Array:
    """Return the expected reward from `turn` on for each rank of the target, indexed by `rank * STEPS_PER_RANK`.

    Each rank takes the best remaining reward, either on this turn's list or on a later turn, after the next answer
    has divided the rank by `exp(information_gain_nats)`. With no information gain the result is exact.
    """
    fractional_ranks = np.arange(len(_RANKS) * STEPS_PER_RANK) / STEPS_PER_RANK
    if turn > objective.horizon:
        return np.zeros(len(fractional_ranks))
    is_informative = information_gain_nats > _MIN_INFORMATION_GAIN_NATS
    next_gain = round(information_gain_nats * _INFORMATION_DECAY, 1) if is_informative else 0
    next_rewards = compute_reward_by_rank(objective, turn + 1, next_gain)
    deferred_rewards = np.interp(_RANKS * exp(-information_gain_nats), fractional_ranks, next_rewards)
    sorted_rewards = np.sort(np.concatenate([objective.get_rewards(turn), deferred_rewards]))[::-1]
    return np.asarray(np.interp(fractional_ranks, _RANKS, sorted_rewards[: len(_RANKS)]))
