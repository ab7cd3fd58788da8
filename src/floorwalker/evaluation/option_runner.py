"""Runs an `OptionUser` against a shop, with the planner's questions or those of a baseline."""

from collections.abc import Callable
from copy import copy
from functools import partial
from time import perf_counter

import numpy as np

from floorwalker.arrays import Array
from floorwalker.constraints import PRICE
from floorwalker.dialogue import Conversation, Reply, State
from floorwalker.evaluation.episodes import Episode, EpisodeTurn, TargetRank
from floorwalker.evaluation.simulators.option_user import NO_PREFERENCE, OptionUser
from floorwalker.extraction.attribute_extractor import BRAND_NAME, CATEGORY_NAME, SIZE_NAME
from floorwalker.lexicon import AUDIENCE, COLOR, KIND
from floorwalker.policy import AnswerPrediction
from floorwalker.policy.dialogue_policy import DialoguePolicy
from floorwalker.policy.user_model import QuestionCandidate
from floorwalker.ranking import RankedCandidates
from floorwalker.shop import Shop
from floorwalker.techjam.rules import MAX_TURN_COUNT

QUESTION_STRATEGIES = ("planned", "fixed", "entropy")
_FIXED_ORDER = (CATEGORY_NAME, KIND, AUDIENCE, PRICE, COLOR, SIZE_NAME, BRAND_NAME, "material")  # then by name


class BaselinePolicy(DialoguePolicy):
    """Records the last ranking, and scores the planner's questions by `strategy`."""

    strategy: str
    last_ranking: RankedCandidates

    def score_questions(
        self,
        questions: list[QuestionCandidate],
        prediction: AnswerPrediction,
        ranking: RankedCandidates,
        gains: list[float],
    ) -> list[float]:
        self.last_ranking = ranking
        if self.strategy == "planned":
            return gains
        if self.strategy == "entropy":  # "no preference" counts as an answer
            gains = [_compute_entropy(answers, ranking.probabilities[: len(answers)]) for answers in prediction.answers]
        else:
            order = [*_FIXED_ORDER, *sorted(self.schema.names), None]
            gains = [len(order) - order.index(question.attribute) for question in questions]
        return [gain * bool(question.attribute) for question, gain in zip(questions, gains, strict=True)]


def _compute_entropy(answers: Array, probabilities: Array) -> float:
    distribution = np.bincount(np.unique(answers, return_inverse=True)[1], probabilities) / probabilities.sum()
    return -float(distribution @ np.log(distribution + 1e-30))


def run_option_episode(shop: Shop, user: OptionUser, strategy: str = "planned") -> Episode:
    """Run `user` against `shop` until a hit or the turn limit, with `strategy` from `QUESTION_STRATEGIES`."""
    manager = copy(shop.manager)
    manager.policy = policy = BaselinePolicy(shop.index, manager.lexicon, manager.weights.answering)
    policy.strategy = strategy
    conversation, turns = Conversation(manager, State()), list[EpisodeTurn]()
    while len(turns) < MAX_TURN_COUNT and not (turns and user.target in turns[-1].shown):
        description, action = _choose_action(conversation, shop, user)
        start_time = perf_counter()
        reply = action()
        latency_ms = round(1000 * (perf_counter() - start_time), 3)
        turn = EpisodeTurn(description, reply.message, None, [match.id for match in reply.products], latency_ms)
        turn.target_rank = TargetRank.from_posterior(user.target, policy.last_ranking)
        if question := reply.question:
            turn.agent_message, turn.asked = f"{reply.message} {question.text}", question.attribute
            turn.options = [option.label for option in question.options]
        turns.append(turn)
    return Episode.from_turns(user.target, user.scenario, turns)


def _choose_action(conversation: Conversation, shop: Shop, user: OptionUser) -> tuple[str, Callable[[], Reply]]:
    question = conversation.state.pending_question
    if conversation.state.turn and not question:
        return "[More]", conversation.more
    if question and (label := user.choose_option(question, shop)):
        return f"[{label}]", partial(conversation.choose, label)
    text = NO_PREFERENCE if question else user.get_opening(shop)
    return text, partial(conversation.say, text)
