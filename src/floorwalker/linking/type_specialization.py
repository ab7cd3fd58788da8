"""Narrows a product type by its context: its purpose, the previous item, or a later modifier."""

from collections.abc import Sequence

from floorwalker.constraints import AnyPhraseConstraint, TermConstraint
from floorwalker.constraints.relations import is_product_type
from floorwalker.extraction import term_ids
from floorwalker.extraction.fields import ALL_FIELDS, TITLE, TITLE_HEAD
from floorwalker.index.filters import NO_FILTER, Filter, match_terms
from floorwalker.linking.context import LinkingContext
from floorwalker.linking.product_type import find_complements, specialize_type
from floorwalker.linking.utterance import Utterance
from floorwalker.nlu.protocol import Intent, Span, SpanType

_PURPOSE_TYPES = frozenset({SpanType.OWNED_ITEM, SpanType.REFERENCE, SpanType.NEED, SpanType.RECIPIENT})
_MODIFIER_TYPES = frozenset({SpanType.REQUIREMENT, SpanType.RECIPIENT, SpanType.OWNED_ITEM, SpanType.NEED})
_MAX_MODIFIER_COUNT, _MAX_SIBLING_SHARE, _MIN_DETAIL_SHARE = 3, 0.25, 0.15


def specialize_by_purpose(
    stated: AnyPhraseConstraint,
    utterance: Utterance,
    spans: Sequence[Span],
    current: AnyPhraseConstraint | None,
    context: LinkingContext,
) -> AnyPhraseConstraint:
    """Return bike lights for the `stated` type "lights", if they are "for my bike" or `current` is a bike helmet."""
    if " " in stated.label or stated.requires_words:
        return stated
    purpose = next(
        (
            s.text
            for s in spans
            if s.type in _PURPOSE_TYPES
            and context.message_locale.patterns["loose_purpose"].search(utterance.text, 0, s.start)
        ),
        "",
    )
    if specialized := specialize_type(stated, purpose, context, allows_sibling=True):
        return specialized
    if current and utterance.has_intent(Intent.NEXT_ITEM):
        specialized = specialize_type(stated, current.label, context, allows_sibling=True)
        if specialized and specialized.type_ids[0] in find_complements(current.type_ids, context):
            return specialized
    return stated


def specialize_current_type(
    utterance: Utterance, spans: Sequence[Span], current: AnyPhraseConstraint | None, context: LinkingContext
) -> None:
    """After "vacuum", "a robot one" names a robot vacuum. In a correction, "electric" replaces "acoustic"."""
    constraints = utterance.constraints
    if not (current and current.stems) or any(map(is_product_type, constraints)):
        return
    modifiers = [span.text for span in spans if span.type in _MODIFIER_TYPES]
    if not any(each.is_negated for each in constraints):
        modifiers += context.message_locale.patterns["substituted_modifier"].findall(utterance.text)
    is_correction = utterance.has_intent(Intent.CORRECT)
    is_modifier_retracted = not {*context.locale.stem_text(" ".join(utterance.retracted))}.isdisjoint(
        current.stems[:-1]
    )
    for modifier in modifiers[:_MAX_MODIFIER_COUNT]:
        allows_sibling = is_correction and (
            is_modifier_retracted or not _is_common_in_type(modifier, current, context, _MAX_SIBLING_SHARE)
        )
        if specialized := specialize_type(current, modifier, context, allows_sibling=allows_sibling):
            others = [
                each
                for each in constraints
                if each.is_negated
                or (isinstance(each, TermConstraint) and each.is_purpose)
                or {*each.stems}.isdisjoint(specialized.stems)
            ]
            utterance.constraints = [*others, specialized]
            return


def is_detail_of_type(span: Span, utterance: Utterance, current: AnyPhraseConstraint, context: LinkingContext) -> bool:
    """Return True if the type that `span` names describes the `current` one: "bags, not pods" after "green tea"."""
    stems = context.locale.stem_text(context.translate_text(span.text))
    is_request = utterance.has_intent(Intent.SEARCH, Intent.NEXT_ITEM) or utterance.retracted
    if is_request or not (stems and current.type_ids) or not {*stems}.isdisjoint(current.stems):
        return False
    named = context.message_types.find_named_types(span.text)
    if any(
        context.types.taxonomy.is_kind_of(a, b) or context.types.taxonomy.is_kind_of(b, a)
        for a in named
        for b in current.type_ids
    ):
        return False
    return _is_common_in_type(span.text, current, context, _MIN_DETAIL_SHARE)


def _is_common_in_type(
    modifier: str, product_type: AnyPhraseConstraint, context: LinkingContext, min_share: float
) -> bool:
    """Many water heaters are called electric, so "electric" does not ask for another kind of heater."""
    of_type = Filter(match_terms(map(term_ids.get_type_term_id, product_type.type_ids), ALL_FIELDS))
    words = map(term_ids.get_phrase_id, context.locale.stem_text(context.translate_text(modifier))[-1:])
    total, count = context.index.count_products([of_type], [NO_FILTER, Filter(match_terms(words, TITLE | TITLE_HEAD))])
    return count > min_share * total


def find_host_types(name: str, context: LinkingContext) -> list[str]:
    """Return the types of the products called `name`, if accessories for them have that name in their titles too."""
    taxonomy, sold = context.types.taxonomy, context.types.type_counts
    hosts = sorted({host for each in sold for host in taxonomy[each].accessory_of if host in sold})
    if not hosts or not any(map(str.isdecimal, name)):
        return []
    named = [
        Filter(match_terms([term_ids.get_phrase_id(stem)], TITLE | TITLE_HEAD))
        for stem in context.locale.stem_text(name)
    ]
    options = [Filter(match_terms([term_ids.get_type_term_id(each)], ALL_FIELDS)) for each in hosts]
    total, *counts = context.index.count_products(named, [NO_FILTER, *options])
    count, host = max(zip(counts, hosts, strict=True))
    return [host] if 0 < count < total else []
