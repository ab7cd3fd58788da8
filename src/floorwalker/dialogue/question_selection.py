"""Chooses a turn's question: a size for a selection, a confirmation, a relaxation, a type, or the policy's best."""

from msgspec.structs import replace

from floorwalker.constraints import Constraint, ValueConstraint
from floorwalker.dialogue.need_types import list_likely_types
from floorwalker.dialogue.question_builder import RELAXATION_TOPIC, CountedQuestion, QuestionBuilder
from floorwalker.dialogue.selection import SELECTION_TOPIC, list_sizes
from floorwalker.dialogue.state import PendingQuestion, State
from floorwalker.dialogue.state_tracker import drop_unavailable
from floorwalker.dialogue.turn_update import TurnEvent, TurnUpdate
from floorwalker.extraction.attribute_extractor import SIZE_NAME
from floorwalker.extraction.column_words import split_column_name
from floorwalker.extraction.term_ids import PRODUCT_TYPE
from floorwalker.lexicon import AUDIENCE
from floorwalker.linking import LinkingContext
from floorwalker.linking.product_type import build_type_option
from floorwalker.linking.requirements import link_exclusion, link_requirement
from floorwalker.locales import ENGLISH
from floorwalker.nlg import capitalize_text, load_localizer
from floorwalker.nlu.protocol import Intent
from floorwalker.policy import Objective
from floorwalker.policy.dialogue_policy import PolicyDecision
from floorwalker.search import Searcher, SearchRequest, SearchResult
from floorwalker.search.result_page import Page

_MAX_COLUMN_COUNT = 25
_NEED_TOPIC = "need"
_WORN_ATTRIBUTES = frozenset({AUDIENCE, "fit"})


class QuestionSelector:
    def __init__(self, searcher: Searcher, context: LinkingContext) -> None:
        self._searcher, self._context = searcher, context
        names = {name: split_column_name(name, context.locale) for name in context.index.statistics.attributes}
        self._logistics_attributes = {
            name for name, words in names.items() if context.locale.patterns["logistics_column"].search(words)
        }
        # Of many columns such as "seat construction", only those that matter for the type are asked about.
        columns = {name: ENGLISH.stem_text(words) for name, words in names.items() if " " in words}
        self._specifications = columns if len(columns) > _MAX_COLUMN_COUNT and context.locale is ENGLISH else {}

    def select_question(
        self, update: TurnUpdate, result: SearchResult, decision: PolicyDecision, page: Page, objective: Objective
    ) -> CountedQuestion | None:
        state, utterance = update.state, update.utterance
        if utterance.has_intent(Intent.BYE, Intent.HUMAN) and not (update.changes_constraints or update.choice):
            return None
        if update.is_digression and state.page:
            return self.recount_question(state, result.request)
        # Options are counted under the constraints that the next turn starts with.
        request, total = result.request, result.total
        context = self._context.get_language_context(state.language)
        builder = QuestionBuilder(self._searcher, context)
        if not total:
            request = replace(request, constraints=drop_unavailable(state.constraints, self._searcher.compiler))
            (total,) = self._searcher.count_matches(request, [request.constraints])
        if state.accepted_key and TurnEvent.NEW_ITEM not in update.events:
            return self._ask_for_size(update, request, context)
        phrase = utterance.uncertain_phrase
        if phrase and (counted := self._confirm_phrase(phrase, request, context)):
            return counted
        if not total:
            is_declined = RELAXATION_TOPIC in state.declined_topics and not update.changes_constraints
            closest = [group.hit.match for group in page.groups]
            return None if is_declined else builder.build_relaxation(request, result.matchers, closest)
        lacks_type = state.has_need and not state.get_product_type() and _NEED_TOPIC not in state.declined_topics
        if lacks_type and (counted := self._ask_for_type(result, request, context)):
            return counted
        candidates = [question for question, gain in decision.questions if gain > objective.asking_cost]
        return builder.build_refinement(request, total, candidates, decision.get_facets()) if candidates else None

    def recount_question(self, state: State, request: SearchRequest) -> CountedQuestion | None:
        """Return the pending question of `state` with current counts, or None if it has no option left."""
        if not (pending := state.pending_question):
            return None
        request = replace(request, constraints=drop_unavailable(state.constraints, self._searcher.compiler))
        counted = self._count_options(request, pending, self._context.get_language_context(state.language))
        return counted if counted.question.options or not pending.labels else None

    def find_irrelevant_attributes(self, state: State) -> set[str]:
        """Return the attributes not worth asking about for the requested type, as the color of a coffee maker."""
        product_type, taxonomy = state.get_product_type(), self._context.types.taxonomy
        type_ids = [each for each in product_type.type_ids if each in taxonomy] if product_type else []
        relevant = {
            name for type_id in type_ids for each in taxonomy.get_lineage(type_id) for name in taxonomy[each].attributes
        }
        if not relevant or (SIZE_NAME in relevant and not _WORN_ATTRIBUTES.isdisjoint(relevant)):
            return self._logistics_attributes  # the lexicon's attributes are those of things to wear
        stems = set(ENGLISH.stem_text(" ".join(relevant)))
        unrelated = {name for name, words in self._specifications.items() if stems.isdisjoint(words)}
        return self._logistics_attributes | unrelated | (self._context.lexicon.attributes.keys() - relevant)

    def _count_options(
        self, request: SearchRequest, pending: PendingQuestion, context: LinkingContext
    ) -> CountedQuestion:
        return QuestionBuilder(self._searcher, context).count_options(request, pending)

    def _ask_for_size(
        self, update: TurnUpdate, request: SearchRequest, context: LinkingContext
    ) -> CountedQuestion | None:
        if not (update.needs_size and update.choice):
            return None
        options: dict[str, Constraint] = {
            size: ValueConstraint(
                label=context.message_locale.format_label("size", size), attribute=SIZE_NAME, values=(size,)
            )
            for size in list_sizes(update.choice.product)
        }
        return self._count_options(request, PendingQuestion(SELECTION_TOPIC, SIZE_NAME, options), context)

    def _confirm_phrase(self, text: str, request: SearchRequest, context: LinkingContext) -> CountedQuestion | None:
        format_message = load_localizer(context.message_locale.language).format_message
        readings = {
            format_message("option.with", text=text): link_requirement(text, context),
            format_message("option.without", text=text): link_exclusion(text, context),
        }
        options: dict[str, Constraint] = {
            label: linked[0] for label, linked in readings.items() if linked and linked[0].is_required
        }
        counted = self._count_options(request, PendingQuestion("confirm", options=options), context)
        return counted if len(counted.question.options) > 1 else None

    def _ask_for_type(
        self, result: SearchResult, request: SearchRequest, context: LinkingContext
    ) -> CountedQuestion | None:
        """Offer the types that hold the most probability."""
        constraints = [build_type_option([type_id], context) for type_id in list_likely_types(result.ranking)]
        options: dict[str, Constraint] = {capitalize_text(each.label): each for each in constraints}
        counted = self._count_options(request, PendingQuestion(_NEED_TOPIC, PRODUCT_TYPE, options), context)
        return counted if len(counted.question.options) > 1 else None
