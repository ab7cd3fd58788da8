"""Links the spans of a parsed message to constraints in one catalog."""

from collections.abc import Sequence

from floorwalker.constraints import (
    PRICE,
)
from floorwalker.linking.context import LinkingContext
from floorwalker.linking.limits import absorb_limit_words
from floorwalker.linking.message_text import (
    extract_need_text,
    extract_question,
    redact_private_spans,
)
from floorwalker.linking.span_linker import MAX_SPAN_COUNT, NAMING_TYPES, DialogueContext, SpanLinker
from floorwalker.linking.span_repair import repair_spans
from floorwalker.linking.type_spans import find_unmarked_type
from floorwalker.linking.utterance import SEARCH_INTENTS, Utterance
from floorwalker.nlu.amounts import parse_amount
from floorwalker.nlu.protocol import Intent, Parse, Span, SpanType
from floorwalker.nlu.span_rules import apply_span_rules

_CRITIQUES = frozenset({SpanType.CHEAPER, SpanType.PRICIER, SpanType.BIGGER, SpanType.SMALLER})
_CONSTRAINING_INTENTS = SEARCH_INTENTS | {Intent.ACCEPT, Intent.LIKE, Intent.REJECT, Intent.MORE, Intent.NO_PREFERENCE}
_MIN_STORY_LENGTH = 8  # in words
_MAX_QUANTITY = 99


def link_utterance(
    text: str, parse: Parse, context: LinkingContext, dialogue: DialogueContext, *, is_complete: bool = False
) -> Utterance:
    """Return the meaning of the message `text`. Only its marked requirements can make a product a near miss.

    Args:
        is_complete: Whether a product type that `parse` leaves unmarked is known not to be requested.
    """
    locale = context.message_locale
    spans = apply_span_rules(
        text, parse.spans[:MAX_SPAN_COUNT], locale, expects_price=dialogue.asked_attribute == PRICE
    )
    if not SEARCH_INTENTS.isdisjoint(parse.intents):
        spans = repair_spans(text, absorb_limit_words(text, spans, context), context, dialogue.product_type)
        expects_type = (
            Intent.NEXT_ITEM in parse.intents
            or (not spans and locale.patterns["offer"].search(text))
            or not (dialogue.related_type_ids or dialogue.product_type or dialogue.has_need)
        )
        if expects_type and not is_complete and all(span.type != SpanType.PRODUCT_TYPE for span in spans):
            spans = find_unmarked_type(text, spans, context)

    def get_texts(*span_types: SpanType) -> list[str]:
        return [span.text for span in spans if span.type in span_types]

    quantity = parse_amount(" ".join(get_texts(SpanType.QUANTITY)), locale)
    utterance = Utterance(
        text,
        set(parse.intents),
        retracted=get_texts(SpanType.RETRACTED),
        references=get_texts(SpanType.REFERENCE),
        critiques=[span.type for span in spans if span.type in _CRITIQUES],
        aspect=" ".join(get_texts(SpanType.ASPECT)),
        shop_question=" ".join(get_texts(SpanType.SHOP_QUESTION)),
        quantity=min(max(round(quantity.values[0]), 1), _MAX_QUANTITY) if quantity else 1,
        public_text=redact_private_spans(text, parse),
    )
    if utterance.has_intent(Intent.PRODUCT_QUESTION, Intent.COMPARE):
        utterance.question = extract_question(text, spans)
    if not utterance.intents & SEARCH_INTENTS and not utterance.references and (names := get_texts(*NAMING_TYPES)):
        utterance.references = [" ".join(names)] if utterance.has_intent(Intent.PRODUCT_QUESTION, Intent.ACCEPT) else []
    if utterance.intents & _CONSTRAINING_INTENTS:
        utterance.need = ", ".join(get_texts(SpanType.NEED))
        if not (get_texts(*NAMING_TYPES) or dialogue.product_type) and (utterance.need or _is_story(text, spans)):
            utterance.need = extract_need_text(text, spans)
        if context.translator:
            names, current = get_texts(SpanType.PRODUCT_TYPE), dialogue.product_type
            stated = [each for name in names for each in context.message_types.find_named_types(name)]
            context = context.restrict_to_types(stated or (current.type_ids if current else ()))
        SpanLinker(utterance, spans, context, dialogue).link_spans()
    return utterance


def _is_story(text: str, spans: Sequence[Span]) -> bool:
    """A long message that names no product describes a need, whatever the parser marked."""
    marked_count = sum(len(span.text.split()) for span in spans if span.type != SpanType.FACT)
    return len(text.split()) - marked_count > _MIN_STORY_LENGTH
