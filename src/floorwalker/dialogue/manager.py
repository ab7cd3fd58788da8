"""One shop's components, and the second half of a turn: search, policy, reply and the state that follows."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from floorwalker.answering import Answerer, ShopInformation
from floorwalker.catalog.model import SIZE
from floorwalker.dialogue.fallback_parser import FallbackParserFactory
from floorwalker.dialogue.question_selection import QuestionSelector
from floorwalker.dialogue.reference_resolution import ReferenceResolver
from floorwalker.dialogue.reply import Reply
from floorwalker.dialogue.reply_builder import build_reply
from floorwalker.dialogue.reply_message import TurnOutcome
from floorwalker.dialogue.rule_answers import apply_answer_rules
from floorwalker.dialogue.state import DisplayedProduct, State
from floorwalker.dialogue.state_tracker import StateTracker, TrackerComponents
from floorwalker.dialogue.turn_answers import TurnAnswers, answer_questions
from floorwalker.dialogue.turn_update import TurnEvent, TurnUpdate
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import CATEGORY_NAME
from floorwalker.index import Index, TermStatistics
from floorwalker.lexicon import AUDIENCE, KIND, Lexicon
from floorwalker.linking import LinkingContext, Utterance
from floorwalker.matching import ConstraintCompiler, compile_hard_filters
from floorwalker.merchandising import RuleSet
from floorwalker.policy import Objective
from floorwalker.policy.dialogue_policy import DialoguePolicy, PolicyDecision
from floorwalker.policy.user_model import TOPICS, QuestionHistory, UserModel
from floorwalker.ranking import RankedCandidates, Ranker, Weights
from floorwalker.ranking.ranker import AuxiliaryScorer
from floorwalker.search import Hit, Searcher, SearchRequest, SearchResult
from floorwalker.search.result_page import Page, build_page

_MAX_FAILURE_COUNT = 3  # consecutive turns, after which the shopper is offered a person


class OptionalComponents(NamedTuple):
    auxiliary_scorer: AuxiliaryScorer | None = None
    create_fallback_parser: FallbackParserFactory | None = None
    shop_information: ShopInformation | None = None
    rules: RuleSet = RuleSet()


class TurnOptions(NamedTuple):
    objective: Objective
    page_size: int


class DialogueManager:
    """It holds no conversation's state, so threads may share it."""

    def __init__(self, index: Index, lexicon: Lexicon, weights: Weights, components: OptionalComponents) -> None:
        self.index, self.lexicon, self.weights, self.components = index, lexicon, weights, components
        terms = TermStatistics(index)
        compiler = ConstraintCompiler(terms, lexicon)
        scorer = components.auxiliary_scorer
        self.context = LinkingContext(terms, lexicon, score_need=scorer.score_need if scorer else None)
        self.ranker = Ranker(self.context, weights, scorer)
        self.searcher = Searcher(index, lexicon, compiler, self.ranker, rules=components.rules)
        self.policy = DialoguePolicy(index, lexicon, weights.answering)
        self.answerer = Answerer(self.context, compiler, components.shop_information)
        self._compiler, self._questions = compiler, QuestionSelector(self.searcher, self.context)
        resolver = ReferenceResolver(self.context, self.ranker)
        parser = create_parser(self.ranker, resolver) if (create_parser := components.create_fallback_parser) else None
        self._tracker_components = TrackerComponents(
            self.context, compiler, self.ranker, resolver, parser, components.rules
        )

    def start_turn(self, state: State) -> StateTracker:
        return StateTracker(state, self._tracker_components)

    def finish_turn(self, update: TurnUpdate, options: TurnOptions) -> tuple[State, Reply]:
        """Return the state after the turn that `update` began, and the reply."""
        state, language = update.state, update.state.language or self.index.statistics.language
        answers = answer_questions(update, self.answerer, self.index, language)
        answers = apply_answer_rules(answers, update, self.components.rules, self.answerer, language)
        result, decision, page = self._search_page(state, _get_pinned_keys(update), options)
        counted = self._questions.select_question(update, result, decision, page, options.objective)
        question, pending = counted or (None, None)
        is_failure = TurnEvent.UNRESOLVED_REFERENCE in update.events or any(not each.source for each in answers.answers)
        is_failure |= update.changes_constraints and not result.total
        failure_count = state.failure_count + 1 if is_failure else 0
        if failure_count == _MAX_FAILURE_COUNT:
            answers = answers._replace(handoff=self.answerer.get_handoff(language))
        unavailable = [each.constraint for each in result.matchers if each.is_required and not result.total]
        outcome = TurnOutcome(
            update, result, decision, page, question, answers, list(filter(self._compiler.is_unavailable, unavailable))
        )
        displayed = [_to_displayed_product(group.hit) for group in page.groups]
        next_state = replace(state, pending_question=pending, page=displayed, failure_count=failure_count)
        return next_state, build_reply(outcome, self.index)

    def rebuild_reply(self, state: State, options: TurnOptions) -> Reply:
        """Return the page and the question of `state`, with the catalog's current prices, stock and counts."""
        result, decision, page = self._search_page(state, state.page_keys, options)
        page = page._replace(groups=[group for group in page.groups if group.hit.product_key in state.page_keys])
        counted = self._questions.recount_question(state, result.request)
        question = counted.question if counted else None
        outcome = TurnOutcome(TurnUpdate(state, Utterance()), result, decision, page, question, TurnAnswers(), [])
        return build_reply(outcome, self.index)

    def build_request(self, state: State, pinned_keys: Sequence[int] = ()) -> SearchRequest:
        filters = compile_hard_filters(state.filters)
        return SearchRequest(
            state.constraints, filters, state.get_feedback_penalties(), state.get_dismissed_keys(), pinned_keys
        )

    def decide_action(
        self, state: State, ranking: RankedCandidates, user_model: UserModel, options: TurnOptions
    ) -> PolicyDecision:
        history = self.get_question_history(state)
        if user_model.sees_options:
            history = history._replace(
                resolved_attributes=history.resolved_attributes | self._questions.find_irrelevant_attributes(state)
            )
        return self.policy.decide_action(ranking, history, user_model, options.objective, state.turn, options.page_size)

    def get_question_history(self, state: State) -> QuestionHistory:
        stated = {c.attribute for c in state.constraints if c.attribute and not (c.is_negated or c.is_ranking_only)}
        resolved = stated | set(state.resolved_attributes) | ({KIND} if CATEGORY_NAME in stated else set())
        topics = set(map(self.policy.get_topic, stated - {AUDIENCE}))
        answer_counts = {topic: count for topic, count in state.answer_counts.items() if topic in TOPICS}
        return QuestionHistory(answer_counts, topics, set(state.declined_topics), resolved, state.decline_count)

    def _search_page(
        self, state: State, pinned_keys: Sequence[int], options: TurnOptions
    ) -> tuple[SearchResult, PolicyDecision, Page]:
        result = self.searcher.search(self.build_request(state, pinned_keys), options.page_size)
        decision = self.decide_action(state, result.ranking, UserModel(), options)
        return result, decision, build_page(self.index, result, decision.ranks, state.get_rejected_keys())


def _get_pinned_keys(update: TurnUpdate) -> list[int]:
    """A digression leaves the page as it is, so that "the second one" keeps its meaning."""
    state = update.state
    if update.choice and TurnEvent.NEW_ITEM not in update.events:
        other_keys = [] if update.added else state.page_keys
        return list(dict.fromkeys([term_ids.get_product_key(update.choice.product.id), *other_keys]))
    if update.is_digression or (TurnEvent.UNRESOLVED_REFERENCE in update.events and not update.changes_constraints):
        return [*(key for key in update.subject_keys if key not in state.page_keys), *state.page_keys]
    return [*update.subject_keys] or ([state.accepted_key] if state.accepted_key else [])


def _to_displayed_product(hit: Hit) -> DisplayedProduct:
    variant = hit.match.variant
    return DisplayedProduct(
        hit.product_key,
        variant.price,
        variant.options.get(SIZE),
        " ".join(variant.options.values()),
        not hit.match.is_match,
    )
