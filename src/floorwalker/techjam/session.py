"""One benchmark conversation, tracked under the simulator model and the human model. The more probable one replies."""

from dataclasses import dataclass, field
from math import inf
from operator import add
from typing import NamedTuple

import numpy as np

from floorwalker.dialogue.manager import DialogueManager, TurnOptions
from floorwalker.dialogue.state import FeedbackType, PendingQuestion, State
from floorwalker.linking.utterance import Usage
from floorwalker.policy import Objective, plan_action
from floorwalker.policy.user_model import QuestionCandidate, UserModel
from floorwalker.ranking import Posterior
from floorwalker.techjam import exact_tracker
from floorwalker.techjam.attribute_table import QUESTIONS, AttributeTable
from floorwalker.techjam.fuzzy_tracker import MessageScorer
from floorwalker.techjam.simulator_model import Hypotheses, TargetPrior, predict_answers

_MIN_SIMULATOR_LOG_ODDS = -12.0  # at or below this, the simulator model is no longer tracked
_MAX_RETAINED_TURN_COUNT, _MAX_CACHED_OPENING_COUNT = 12, 1000
# A hit before an override does not count, and users override early, not always explicitly.
_LAST_TURN_WITHOUT_ELIMINATION = 2


class SessionContext(NamedTuple):
    """What the sessions of one agent share."""

    manager: DialogueManager
    objective: Objective
    user_model: UserModel
    table: AttributeTable | None  # None disables the simulator model
    prior: TargetPrior
    filler_words: frozenset[str]
    opening_cache: dict[tuple[str, int, int], _CachedOpening]  # by message, turn and page size


@dataclass(slots=True)
class SessionTurn:
    message: str
    question: QuestionCandidate | None = None
    shown: tuple[int, ...] = ()  # product keys
    usage: Usage = field(default_factory=Usage)
    is_in_dialogue_state: bool = False


class _CachedOpening(NamedTuple):
    hypotheses: Hypotheses
    posterior: Posterior | None
    question: QuestionCandidate | None
    shown: tuple[int, ...]


class Session:
    """The recent `turns` of one conversation, and the `posterior` after the last."""

    def __init__(self, context: SessionContext) -> None:
        self.posterior: Posterior | None = None
        self._context = context
        self.turns: list[SessionTurn] = []
        self._hypotheses: Hypotheses | None = None
        self._is_exact = context.table is not None
        self._simulator_log_odds = 0.0 if context.table else -inf
        self._state: State | None = None

    def respond(self, message: str, turn_number: int, page_size: int) -> SessionTurn:
        """Return the turn that answers `message` at `turn_number`, with at most `page_size` products."""
        turn, table = SessionTurn(message), self._context.table
        self.turns.append(turn)
        cache, cache_key = (
            self._context.opening_cache if len(self.turns) == 1 else {},
            (message, turn_number, page_size),
        )
        if cached := cache.get(cache_key):
            self._hypotheses, self.posterior, turn.question, turn.shown = cached
            return turn
        if table and self._simulator_log_odds > _MIN_SIMULATOR_LOG_ODDS:
            self._track_simulator(table)
        if table and self._simulator_log_odds > 0 and self._hypotheses:
            self._reply_to_simulator(table, self._hypotheses, turn_number, page_size)
            if self._is_exact and len(cache) < _MAX_CACHED_OPENING_COUNT:
                cache[cache_key] = _CachedOpening(self._hypotheses, self.posterior, turn.question, turn.shown)
        else:
            self._reply_to_person(page_size)
        if len(self.turns) > _MAX_RETAINED_TURN_COUNT:
            self._update_dialogue_state()
            self.turns, self._hypotheses, self._simulator_log_odds = self.turns[-2:], None, -inf
        return turn

    def _track_simulator(self, table: AttributeTable) -> None:
        context, last = self._context, len(self.turns) - 1
        if self._is_exact:
            message, topic = self.turns[last].message, self._get_asked_topic(last)
            hypotheses = self._remove_shown(table, last)
            self._hypotheses = exact_tracker.update_hypotheses(table, hypotheses, message, topic, context.prior)
            self._is_exact = self._hypotheses is not None and len(self._hypotheses.rows) > 0
            self._simulator_log_odds = float(self._is_exact)
            if self._is_exact:
                return
            self._hypotheses = None
        # An earlier exact match may have been a truncated attribute, so the fuzzy tracker starts at the first turn.
        for index in range(last if self._hypotheses else 0, last + 1):
            scorer = MessageScorer(table, self.turns[index].message, context.filler_words)
            if hypotheses := self._remove_shown(table, index):
                self._hypotheses, log_odds = scorer.score_answer(hypotheses, self._get_asked_topic(index), index + 1)
            else:
                self._hypotheses, log_odds = scorer.score_opening(context.prior) or (None, -inf)
            self._simulator_log_odds += log_odds
            if self._simulator_log_odds <= _MIN_SIMULATOR_LOG_ODDS:
                return

    def _get_asked_topic(self, index: int) -> str | None:
        """Return the topic of the question that the turn at `index` answers."""
        question = self.turns[index - 1].question if index else None
        return question.topic if question else None

    def _remove_shown(self, table: AttributeTable, index: int) -> Hypotheses | None:
        """A target that was shown before the turn at `index` ends the conversation, unless an override is pending."""
        if (hypotheses := self._hypotheses) is None:
            return None
        shown = np.array(self.turns[index - 1].shown, np.int64)
        is_unshown = (table.product_keys[hypotheses.rows] != shown[:, None]).all(axis=0)
        return hypotheses.select_subset((hypotheses.awaits_override | is_unshown).nonzero()[0])

    def _reply_to_simulator(
        self, table: AttributeTable, hypotheses: Hypotheses, turn_number: int, page_size: int
    ) -> None:
        context, turn = self._context, self.turns[-1]
        questions = slice(0 if context.user_model.open_questions else 1, None)
        self.posterior, prediction = predict_answers(table, hypotheses, questions)
        action = plan_action(self.posterior.probabilities, prediction, context.objective, turn_number, page_size)
        # Always ask: it costs nothing in the benchmark, and the user may not be the simulator.
        turn.question = QuestionCandidate(QUESTIONS[questions][action.question or 0])
        turn.shown = tuple(dict.fromkeys(self.posterior.product_keys[action.shown].tolist()))
        if context.objective.fills_page and len(turn.shown) < page_size:
            ranking = context.manager.ranker.compute_posterior(self._update_dialogue_state().constraints, {})
            turn.shown = tuple(dict.fromkeys([*turn.shown, *ranking.product_keys[:page_size].tolist()]))[:page_size]

    def _reply_to_person(self, page_size: int) -> None:
        context, turn, state = self._context, self.turns[-1], self._update_dialogue_state()
        manager, options = context.manager, TurnOptions(context.objective, page_size)
        self.posterior = ranking = manager.ranker.compute_posterior(state.constraints, state.get_feedback_penalties())
        decision = manager.decide_action(state, ranking, context.user_model, options)
        turn.question = decision.questions[0][0] if decision.questions else None
        turn.shown = tuple(ranking.product_keys[decision.ranks].tolist())

    def _update_dialogue_state(self) -> State:
        """Apply the messages that are not in the dialogue state yet. They are parsed only when it is needed."""
        state = self._state or State()
        for index, turn in enumerate(self.turns):
            if turn.is_in_dialogue_state:
                continue
            previous = self.turns[index - 1] if index else SessionTurn("")
            # The conversation would have ended if the previous list had held the target.
            is_early = state.turn <= _LAST_TURN_WITHOUT_ELIMINATION
            state.add_feedback(previous.shown, FeedbackType.SKIPPED if is_early else FeedbackType.ELIMINATED)
            question = previous.question
            state.pending_question = PendingQuestion(question.topic, question.attribute) if question else None
            update = self._context.manager.start_turn(state).apply_utterance(turn.message)
            self.turns[-1].usage = Usage(*map(add, self.turns[-1].usage, update.utterance.usage, strict=True))
            state, turn.is_in_dialogue_state = update.state, True
        self._state = state
        return state
