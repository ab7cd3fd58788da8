"""A visit can have several items. Decides whether a message starts another, and what carries over to it."""

from collections.abc import Sequence

from msgspec.structs import replace

from floorwalker.constraints import (
    PRICE,
    AnyPhraseConstraint,
    Constraint,
    PhraseConstraint,
    RangeConstraint,
    TextConstraint,
)
from floorwalker.constraints.relations import find_product_type, is_product_type
from floorwalker.dialogue.state import State
from floorwalker.extraction.attribute_extractor import BRAND_NAME, CATEGORY_NAME, SIZE_NAME
from floorwalker.index.filters import NO_FILTER
from floorwalker.lexicon import AUDIENCE
from floorwalker.linking import LinkingContext, Utterance
from floorwalker.linking.product_type import is_same_type
from floorwalker.matching import ConstraintCompiler
from floorwalker.nlu.protocol import Intent

MAX_OTHER_ITEM_COUNT = 4
_MIN_NEED_PROBABILITY = 0.4


def is_new_item(utterance: Utterance, state: State, context: LinkingContext) -> bool:
    """Return True if `utterance` asks for another product than the one that `state` is about."""
    current, stated = state.get_product_type(), find_product_type(utterance.constraints)
    is_further = utterance.has_intent(Intent.NEXT_ITEM) or state.accepted_key is not None
    if current is None:
        return is_further and bool(state.constraints) and bool(stated or utterance.need)
    if stated:
        if is_same_type(stated, current, context):
            return False
        is_search = utterance.has_intent(Intent.SEARCH) and not utterance.later_items
        is_bare = len(utterance.text.split()) <= len(stated.stems) + (3 if is_search else 1)
        is_sold = not context.types.type_counts.keys().isdisjoint(stated.type_ids)
        # "I do need a wire" describes the bra, in a shop that sells no wire.
        is_asked = context.message_locale.patterns["item_request"].search(utterance.text) and (is_sold or is_search)
        return bool(
            is_further or is_bare or is_asked or utterance.has_intent(Intent.CORRECT) or not _is_describing(state)
        )
    if not utterance.need or not utterance.has_intent(Intent.SEARCH, Intent.NEXT_ITEM):
        return False
    if is_further:
        return True
    stored = [
        (each.type_ids[0], 1.0) for each in utterance.constraints if isinstance(each, TextConstraint) and each.type_ids
    ]
    types = context.message_types
    serving = stored or types.list_likeliest(types.resolve_need(utterance.need).type_probabilities)
    others = [p for type_id, p in serving if not is_same_type(PhraseConstraint(type_ids=(type_id,)), current, context)]
    return (
        not utterance.has_intent(Intent.REFINE, Intent.CORRECT)
        and len(others) == len(serving)
        and sum(others) >= _MIN_NEED_PROBABILITY
    )


def switch_item(utterance: Utterance, state: State, context: LinkingContext, compiler: ConstraintCompiler) -> None:
    """Set aside the constraints of `state`, and start from those that the item of `utterance` has or inherits."""
    previous, stated = state.constraints, find_product_type(utterance.constraints)
    resumed = next((item for item in reversed(state.other_items) if _has_same_type(item, stated, context)), [])
    is_further = utterance.has_intent(Intent.NEXT_ITEM) or state.accepted_key is not None
    is_abandoned = utterance.has_intent(Intent.RETRACT) and not utterance.retracted  # "forget that"
    is_replacement = utterance.has_intent(Intent.CORRECT, Intent.REFINE) and not (is_further or is_abandoned)
    inherited = [each for each in previous if _is_about_recipient(each)]
    if stated and is_replacement and not resumed:
        inherited += _find_applicable(previous, stated, context, compiler)
    is_resumable = find_product_type(previous) and not is_replacement
    items = [*(item for item in state.other_items if item is not resumed), *[previous] * bool(is_resumable)]
    state.other_items, state.constraints = items[-MAX_OTHER_ITEM_COUNT:], []
    attributes = {each.attribute for each in resumed}
    state.constraints = [each for each in inherited if each.attribute is None or each.attribute not in attributes]
    state.update_constraints([], resumed)
    state.clear_question_history()
    state.feedback, state.accepted_key = {key: state.feedback[key] for key in state.get_rejected_keys()}, None


def _is_describing(state: State) -> bool:
    """In the answer to an open question about the item, another type is mostly a detail: "like a shirt collar"."""
    question = state.pending_question
    return question is not None and not question.labels and question.topic != CATEGORY_NAME


def _has_same_type(item: Sequence[Constraint], stated: PhraseConstraint | None, context: LinkingContext) -> bool:
    own = find_product_type(item)
    return own is not None and stated is not None and is_same_type(own, stated, context)


def _is_about_recipient(constraint: Constraint) -> bool:
    if not isinstance(constraint, PhraseConstraint) or not constraint.label:
        return False
    return constraint.requires_explicit_absence or constraint.is_purpose or constraint.attribute == AUDIENCE


def _find_applicable(
    previous: Sequence[Constraint], new_type: AnyPhraseConstraint, context: LinkingContext, compiler: ConstraintCompiler
) -> list[Constraint]:
    """When one type replaces another, the budget and exclusions stay, and details that it has are preferred."""
    details = [
        each
        for each in previous
        if isinstance(each, PhraseConstraint) and not (is_product_type(each) or _is_about_recipient(each))
        if each.attribute not in (SIZE_NAME, BRAND_NAME)
        and (each.attribute == PRICE or not isinstance(each, RangeConstraint))
    ]
    options = [compiler.compile_constraint(each).satisfied if not each.is_negated else NO_FILTER for each in details]
    counts = context.index.count_products([compiler.compile_constraint(new_type).satisfied], options)
    applicable: list[Constraint] = [
        each if each.attribute == PRICE or each.is_negated else replace(each, is_optional=True)
        for each, count in zip(details, counts, strict=True)
        if count
    ]
    return applicable + [each for each in previous if isinstance(each, TextConstraint) and each.is_need]
