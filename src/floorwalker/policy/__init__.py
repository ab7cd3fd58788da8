"""The dialogue policy: which question to ask and which candidates to show next."""

from floorwalker.policy.planner import MAX_CANDIDATE_COUNT, AnswerPrediction, PolicyAction, plan_action
from floorwalker.policy.rewards import OBJECTIVES, Objective

__all__ = ["MAX_CANDIDATE_COUNT", "OBJECTIVES", "AnswerPrediction", "Objective", "PolicyAction", "plan_action"]
