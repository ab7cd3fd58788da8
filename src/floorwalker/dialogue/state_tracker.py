"""Dialogue state tracking: applies a message or an action to a copy of the state."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from floorwalker.constraints import AnyPhraseConstraint, Constraint, ValueConstraint
from floorwalker.dialogue.constraint_update import ConstraintDelta, compute_delta, remove_dependents
from floorwalker.dialogue.fallback_parser import FallbackParser
from floorwalker.dialogue.feedback import apply_feedback, inherit_audience
from floorwalker.dialogue.item_switch import MAX_OTHER_ITEM_COUNT, is_new_item, switch_item
from floorwalker.dialogue.need_types import infer_need_type
from floorwalker.dialogue.reference_resolution import ReferenceResolver
from floorwalker.dialogue.selection import SELECTION_TOPIC, accept_product, deselect_product, select_variant
from floorwalker.dialogue.state import MAX_UNDO_DEPTH, DisplayedProduct, FeedbackType, State
from floorwalker.dialogue.turn_update import TurnEvent, TurnUpdate
from floorwalker.dialogue.understanding import understand_message
from floorwalker.extraction.attribute_extractor import SIZE_NAME
from floorwalker.lexicon import AUDIENCE
from floorwalker.linking import LinkingContext, Utterance
from floorwalker.linking.attribute_names import find_named_attribute
from floorwalker.linking.product_type import build_type_option, find_complements, generalize_type
from floorwalker.linking.utterance import SEARCH_INTENTS
from floorwalker.matching import ConstraintCompiler, compile_hard_filters
from floorwalker.merchandising import RuleSet
from floorwalker.nlu.protocol import Intent
from floorwalker.ranking import Ranker
from floorwalker.text import normalize_text

_ACTION_INTENTS = SEARCH_INTENTS | {
    Intent.ACCEPT, Intent.REJECT, Intent.LIKE, Intent.MORE, Intent.NO_PREFERENCE, Intent.UNDO, Intent.RESTART,
    Intent.NO,
}  # fmt: skip
_PRODUCT_INTENTS = (Intent.PRODUCT_QUESTION, Intent.COMPARE, Intent.ACCEPT, Intent.REJECT, Intent.LIKE)
_MAX_COMPLEMENT_COUNT, _MAX_SUBJECT_COUNT = 3, 4


class TrackerComponents(NamedTuple):
    context: LinkingContext
    compiler: ConstraintCompiler
    ranker: Ranker
    resolver: ReferenceResolver
    fallback_parser: FallbackParser | None = None
    rules: RuleSet = RuleSet()


def drop_unavailable(constraints: Sequence[Constraint], compiler: ConstraintCompiler) -> list[Constraint]:
    """Once the shopper has been told that no listing has a word or a type, the search goes on without it."""
    if not (unavailable := list(filter(compiler.is_unavailable, constraints))):
        return [*constraints]
    broader = {
        each: wide
        for each in unavailable
        if (wide := generalize_type(each, compiler.locale)) and not compiler.is_unavailable(wide)
    }
    dropped = [each for each in unavailable if each not in broader]
    removed, _, altered = remove_dependents(constraints, ConstraintDelta(dropped, [], broader), compiler.locale)
    return [altered.get(each, each) for each in constraints if each not in removed]


class StateTracker:
    """Tracks one turn. Call one of the `apply` methods, once."""

    def __init__(self, state: State, components: TrackerComponents) -> None:
        self._components, self._compiler = components, components.compiler
        self._question, self._snapshot, self._state = state.pending_question, state.take_snapshot(), state.copy_state()
        self._state.turn += 1

    @property
    def _context(self) -> LinkingContext:
        return self._components.context.get_language_context(self._state.language)

    def apply_utterance(self, text: str) -> TurnUpdate:
        if label := self._find_option(text.strip(" .!")):
            return self.apply_option(label)
        state, components = self._state, self._components
        if components.rules.find_answer(text):
            return TurnUpdate(state, Utterance(text, {Intent.POLICY}, public_text=text), is_digression=True)
        text = components.rules.replace_synonyms(text)
        utterance = understand_message(text, state, components.context, components.fallback_parser)
        if utterance.intents in ({Intent.YES}, {Intent.NO}) and (label := self._find_option(min(utterance.intents))):
            return self.apply_option(label)
        update = TurnUpdate(state, utterance, is_digression=utterance.intents.isdisjoint(_ACTION_INTENTS))
        subject_keys = self._resolve_subjects(update)
        if utterance.has_intent(Intent.PRODUCT_QUESTION, Intent.COMPARE):
            update.subject_keys, state.focus_key = subject_keys, subject_keys[0] if subject_keys else state.focus_key
            if not subject_keys and not state.page:  # with nothing shown, it can only ask for such a product
                return self._apply_as_search(update)
        return update if update.is_digression else self._apply_actions(update, subject_keys)

    def apply_option(self, label: str) -> TurnUpdate:
        """Apply an option of the pending question and nothing else, so that the result has the option's count."""
        if self._question is None or label in self._question.relaxations:
            return self.apply_removal(self._question.relaxations[label] if self._question else ())
        option = self._question.options[label]
        update = self._start_update(Utterance(label, {Intent.REFINE}, public_text=label))
        # An option that confirms an uncertain constraint replaces it.
        uncertain = [
            each for each in self._state.constraints if each.is_optional and each.stems and each.stems == option.stems
        ]
        self._apply_delta(update, ConstraintDelta(uncertain, [option], {}))
        update.removed = []
        return self._finish_turn(update)

    def apply_removal(self, constraint_ids: Collection[str]) -> TurnUpdate:
        labels = {each.label for each in self._state.constraints if each.id in constraint_ids}
        removed = [each for each in self._state.constraints if each.label in labels]
        self._question, update = None, self._start_update(Utterance(intents={Intent.RETRACT}))
        delta = remove_dependents(self._state.constraints, ConstraintDelta(removed, [], {}), self._context.locale)
        self._apply_delta(update, delta)
        return self._finish_turn(update)

    def apply_action(self, intent: Intent, product_key: int | None = None) -> TurnUpdate:
        self._question = None  # pressing a button does not decline the question
        return self._apply_actions(
            TurnUpdate(self._state, Utterance(intents={intent})), [product_key] if product_key else []
        )

    def apply_selection(self, product_id: str, options: Mapping[str, str] | None, quantity: int | None) -> TurnUpdate:
        update = TurnUpdate(self._state, Utterance())
        select_variant(update, product_id, options, quantity, self._context.index)
        return self._record_undo_step(update)

    def apply_deselection(self, product_id: str) -> TurnUpdate:
        update = TurnUpdate(self._state, Utterance())
        deselect_product(update, product_id)
        return self._record_undo_step(update)

    def _start_update(self, utterance: Utterance) -> TurnUpdate:
        self._start_search()
        return TurnUpdate(self._state, utterance)

    def _start_search(self) -> None:
        self._state.add_feedback(self._state.page_keys, FeedbackType.IMPRESSION)
        self._state.constraints = drop_unavailable(self._state.constraints, self._compiler)

    def _apply_as_search(self, update: TurnUpdate) -> TurnUpdate:
        utterance = understand_message(update.utterance.text, self._state, self._components.context, is_search=True)
        utterance.usage = update.utterance.usage
        return self._apply_actions(TurnUpdate(self._state, utterance), [])

    def _resolve_subjects(self, update: TurnUpdate) -> list[int]:
        utterance, state, resolver = update.utterance, self._state, self._components.resolver
        is_about_product = utterance.has_intent(*_PRODUCT_INTENTS)
        is_relative = utterance.references and (utterance.critiques or utterance.has_intent(Intent.NEXT_ITEM))
        if not (is_about_product or is_relative):
            return []
        keys: list[int] | None
        if utterance.subject_keys:
            keys = utterance.subject_keys
        elif utterance.has_intent(Intent.PRODUCT_QUESTION) and not utterance.has_intent(Intent.COMPARE):
            keys = resolver.resolve_question_subjects(utterance.references, utterance.text, state)
        else:
            keys = resolver.resolve_references(utterance.references, state)
        if keys is None and is_about_product:
            update.events.add(TurnEvent.UNRESOLVED_REFERENCE)
        if keys and len(keys) == 1 and utterance.has_intent(Intent.COMPARE):
            # "which is lighter?", "and against the Andie?"
            others = [state.focus_key] if utterance.references and state.focus_key else []
            keys = list(dict.fromkeys([*keys, *others, *state.page_keys]))[: 2 if utterance.references else 3]
        return (keys or [])[:_MAX_SUBJECT_COUNT]

    def _apply_actions(self, update: TurnUpdate, subject_keys: list[int]) -> TurnUpdate:
        utterance, state = update.utterance, self._state
        if utterance.has_intent(Intent.UNDO):
            return self._undo_action(update)
        if utterance.has_intent(Intent.RESTART):
            state.restore_snapshot(
                replace(
                    self._snapshot, constraints=[], other_items=[], dismissals={}, accepted_key=None, recipient=None
                )
            )
            state.clear_question_history()
            state.page, state.focus_key, self._question = [], None, None
        current_type = state.get_product_type()
        is_switch = is_new_item(utterance, state, self._context)
        self._start_search()
        if is_switch and utterance.has_intent(Intent.ACCEPT) and subject_keys:
            accept_product(update, subject_keys[0], self._context.index, self._compiler)
        apply_feedback(utterance, state, subject_keys, self._context)
        if is_switch or self._propose_complements(utterance, current_type):
            self._start_item(update, subject_keys)
        self._update_constraints(update)
        if not is_switch and utterance.has_intent(Intent.ACCEPT):
            for key in subject_keys[::-1]:
                accept_product(update, key, self._context.index, self._compiler)
        return self._finish_turn(update)

    def _undo_action(self, update: TurnUpdate) -> TurnUpdate:
        state = self._state
        update.events.add(TurnEvent.UNDONE if state.undo_stack else TurnEvent.NOTHING_TO_UNDO)
        update.is_digression = not state.undo_stack
        if state.undo_stack:
            state.restore_snapshot(state.undo_stack.pop())
            state.clear_question_history()
            state.pending_question = state.focus_key = None
        return update

    def _propose_complements(self, utterance: Utterance, current_type: AnyPhraseConstraint | None) -> bool:
        """For "what else do I need?", ask for the item that is waiting, or for what goes with the current one."""
        is_specified = utterance.need or any(each.label for each in utterance.constraints)
        if is_specified or not utterance.has_intent(Intent.NEXT_ITEM):
            return False
        if waiting := [item for item in self._state.other_items if not item[-1].id]:
            utterance.constraints = [*waiting[0]]
        elif type_ids := find_complements(current_type.type_ids if current_type else (), self._context):
            utterance.constraints = [build_type_option(type_ids[:_MAX_COMPLEMENT_COUNT], self._context)]
        else:
            utterance.constraints = []
        return bool(utterance.constraints)

    def _start_item(self, update: TurnUpdate, subject_keys: list[int]) -> None:
        utterance, state = update.utterance, self._state
        partner_key = next(iter(subject_keys), state.accepted_key)
        switch_item(utterance, state, self._context, self._compiler)
        if partner_key:
            inherit_audience(utterance, state, [DisplayedProduct(partner_key)], self._context)
        self._question, state.focus_key = None, None
        update.events.add(TurnEvent.NEW_ITEM)

    def _update_constraints(self, update: TurnUpdate) -> None:
        utterance, state = update.utterance, self._state
        if (recipient := utterance.recipient) and recipient.is_shopper and state.recipient:
            utterance.retracted.append(AUDIENCE)
        if recipient and (recipient.person or recipient.is_shopper):
            state.recipient = recipient.person
        if recipient and recipient.is_pronoun and any(each.attribute == AUDIENCE for each in state.constraints):
            utterance.constraints = [each for each in utterance.constraints if each.attribute != AUDIENCE]
        topic = self._question.topic if self._question else None
        delta = compute_delta(state.constraints, utterance, topic, self._context, self._compiler)
        if utterance.has_intent(Intent.MORE) and not delta.added:  # "any other brands?" excludes the one asked for
            values = [each for each in delta.removed if isinstance(each, ValueConstraint) and each.is_required]
            negate = partial(self._context.message_locale.format_label, "not")
            delta.added.extend(replace(each, label=negate(each.label), excluded_text=each.label) for each in values)
        previous, had_need = state.constraints, state.has_need
        self._apply_delta(update, delta)
        is_refinement = not utterance.need and any(each.is_required and not each.is_negated for each in delta.added)
        if had_need and is_refinement and not state.get_product_type():
            ranking = self._components.ranker.compute_posterior(previous, {}, compile_hard_filters(state.filters))
            if inferred := infer_need_type(ranking, state.constraints, self._compiler, self._context):
                state.update_constraints([], [inferred])
        state.other_items = [*state.other_items, *utterance.later_items][-MAX_OTHER_ITEM_COUNT:]
        update.declined_attributes = {
            name for text in utterance.retracted if (name := find_named_attribute(text, self._context.message_lexicon))
        }
        for attribute in update.declined_attributes:
            state.resolve_attribute(attribute)

    def _apply_delta(self, update: TurnUpdate, delta: ConstraintDelta) -> None:
        state, utterance = self._state, update.utterance
        state.update_constraints(*delta)
        update.added, update.removed = delta.added, [each for each in delta.removed if each.label]
        if update.removed or utterance.has_intent(Intent.CORRECT):
            # A change of mind clears implicit feedback, and lets the removed attributes be asked about again.
            if not utterance.has_intent(Intent.MORE, Intent.LIKE) and not utterance.critiques:
                state.feedback = {key: each for key, each in state.feedback.items() if each == FeedbackType.REJECTED}
            attributes = {each.attribute for each in update.removed}
            state.resolved_attributes = [name for name in state.resolved_attributes if name not in attributes]

    def _find_option(self, text: str) -> str | None:
        labels = self._question.labels if self._question else ()
        return next((label for label in labels if normalize_text(label) == normalize_text(text)), None)

    def _finish_turn(self, update: TurnUpdate) -> TurnUpdate:
        state, question = self._state, self._question
        has_size = any(each.attribute == SIZE_NAME for each in update.added)
        if has_size and question and question.topic == SELECTION_TOPIC and state.accepted_key and not update.choice:
            accept_product(update, state.accepted_key, self._context.index, self._compiler)
        is_searching = update.changes_constraints or update.utterance.has_intent(Intent.MORE, Intent.REJECT)
        if is_searching and not update.choice:
            state.accepted_key = None
            state.focus_key = state.focus_key if update.subject_keys else None
        is_answer = any(not self._compiler.is_unavailable(each) and (each.label or each.stems) for each in update.added)
        state.pending_question, state.decline_count = None, 0 if is_answer else state.decline_count
        if question and not update.utterance.has_intent(Intent.CORRECT, Intent.RETRACT):
            state.record_answer(question, is_answer=is_answer)
        return self._record_undo_step(update)

    def _record_undo_step(self, update: TurnUpdate) -> TurnUpdate:
        state = self._state
        if state.take_snapshot() != self._snapshot:
            state.undo_stack = [*state.undo_stack, self._snapshot][-MAX_UNDO_DEPTH:]
        return update
