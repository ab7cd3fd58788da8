"""Corrects the intents of a parse by the dialogue and the catalog, where a wrong one would cost the most."""

from collections.abc import Callable, Collection

from floorwalker.linking.context import LinkingContext
from floorwalker.linking.utterance import SEARCH_INTENTS
from floorwalker.locales import Locale
from floorwalker.nlu.positions import parse_positions, remove_function_words
from floorwalker.nlu.protocol import Intent, Parse, Span, SpanType
from floorwalker.nlu.span_rules import find_other_value_request
from floorwalker.text import split_words

_OPENING_INTENTS = frozenset({
    Intent.HELLO, Intent.THANKS, Intent.BYE, Intent.HELP, Intent.POLICY, Intent.SUPPORT, Intent.HUMAN, Intent.UNDO,
    Intent.RESTART, Intent.COMPLAIN, Intent.YES, Intent.NO,
})  # fmt: skip
_REFERRING_INTENTS = frozenset({Intent.ACCEPT, Intent.UNDO, Intent.PRODUCT_QUESTION, Intent.LIKE})
_COSTLY_INTENTS = frozenset({Intent.RESTART, Intent.UNDO, Intent.HUMAN, Intent.BYE})
_MIN_PROBABILITY = 0.5  # below it the parser returns its best guess
_QUESTION_TYPES = (SpanType.REFERENCE, SpanType.ASPECT)
_NAMING_TYPES = (SpanType.REFERENCE, SpanType.BRAND, SpanType.MODEL)
_SEARCH_LIKE_INTENTS = frozenset({Intent.SEARCH, Intent.REFINE, Intent.CORRECT, Intent.CHAT, Intent.NO_PREFERENCE})
_MAX_KEYWORD_QUERY_LENGTH = 8  # in words
_MIN_ACCEPT_PROBABILITY = 0.7  # of an acceptance that names no product


def convert_to_search(parse: Parse) -> Parse:
    """Return `parse` as a search, in which what it asks about is preferred."""
    spans = [span._replace(type=SpanType.PREFERENCE) if span.type in _QUESTION_TYPES else span for span in parse.spans]
    return Parse({Intent.SEARCH: 1.0}, spans)


def is_keyword_query(text: str, parse: Parse, context: LinkingContext) -> bool:
    """Before anything is shown, a few of the catalog's words are a search, whatever else they could be."""
    if not SEARCH_INTENTS.isdisjoint(parse.intents):
        return False
    if max(parse.intents.values()) < _MIN_PROBABILITY:
        return True
    if not _OPENING_INTENTS.isdisjoint(parse.intents):
        return False
    if Intent.CHAT not in parse.intents:
        return not any(span.type in _NAMING_TYPES for span in parse.spans)
    words = context.locale.stem_text(text)
    return len(words) <= _MAX_KEYWORD_QUERY_LENGTH and any(map(context.terms.get_head_noun_ratio, words))


def reparse_noun_phrase(text: str, parse: Parse, parse_text: Callable[[str], Parse], context: LinkingContext) -> Parse:
    """Return `parse`, unless it takes a noun phrase such as "tops in small" for a need. That is parsed as a request."""
    words, locale = split_words(text), context.message_locale
    if len(words) > _MAX_KEYWORD_QUERY_LENGTH or [span.type for span in parse.spans[:1]] != [SpanType.NEED]:
        return parse
    if words[0] in context.message_lexicon.filler - locale.stop_words or locale.words["possessives"] & {*words}:
        return parse
    request = locale.format_label("request", text)
    offset, spans = len(request) - len(text), parse_text(request).spans
    named = (context.message_types.find_named_types(span.text) for span in spans if span.type == SpanType.PRODUCT_TYPE)
    if context.types.type_counts.keys().isdisjoint(next(named, ())) or spans[0].start < offset:
        return parse
    unmarked = {*words} - {*split_words(" ".join(span.text for span in spans))} - context.message_lexicon.filler
    if len(unmarked - locale.stop_words) > 1:  # "bike chain keeps slipping"
        return parse
    return parse._replace(spans=[span._replace(start=span.start - offset, end=span.end - offset) for span in spans])


def is_product_question(text: str, parse: Parse, locale: Locale, *, is_only_product: bool) -> bool:
    """Return True if `text`, said while a product is in focus, asks about it though it was parsed as a request.

    Args:
        is_only_product: Whether the shopper asked for that one product, as by its code.
    """
    intents = _SEARCH_LIKE_INTENTS | {Intent.NEXT_ITEM, Intent.COMPARE} if is_only_product else _SEARCH_LIKE_INTENTS
    if not parse.intents.keys() <= intents or locale.patterns["request"].search(text):
        return False
    if any(span.type in (SpanType.CHEAPER, SpanType.CHEAPEST) for span in parse.spans):
        return False
    is_marked = is_only_product and "?" in text and len(text.split()) > 2
    return is_marked or bool(locale.patterns["question_start"].search(text))


def repair_intents(text: str, parse: Parse, waiting_stems: Collection[tuple[str, ...]], locale: Locale) -> Parse:
    """Return the corrected `parse` of `text`. `waiting_stems` name the types of the visit's other items."""
    if Intent.MORE in parse.intents and not parse.spans and (attribute := find_other_value_request(text, locale)):
        start = text.index(attribute)
        return Parse(parse.intents, [Span(SpanType.RETRACTED, start, start + len(attribute), attribute)])
    if max(parse.intents.values()) < _MIN_PROBABILITY and not _COSTLY_INTENTS.isdisjoint(parse.intents):
        return Parse({Intent.REFINE if parse.spans else Intent.CHAT: 1.0}, parse.spans)
    if parse.intents.keys() == {Intent.REFINE}:
        return _repair_refinement(text, parse, locale)
    if parse.intents.keys() == {Intent.POLICY, Intent.PRODUCT_QUESTION} and _is_one_question(text, parse, locale):
        return Parse({Intent.POLICY: 1.0}, [Span(SpanType.SHOP_QUESTION, 0, len(text), text)])
    if _REFERRING_INTENTS.isdisjoint(parse.intents) or any(span.type == SpanType.ASPECT for span in parse.spans):
        return parse
    return _repair_reference(parse, waiting_stems, locale)


def _repair_refinement(text: str, parse: Parse, locale: Locale) -> Parse:
    """Return the refinement `parse` with the intent that its spans imply, if that is another."""
    span_types = [span.type for span in parse.spans]
    if span_types[:1] == [SpanType.REFERENCE] and locale.patterns["purchase"].match(text):
        return Parse({Intent.ACCEPT: 1.0}, parse.spans)
    if {*span_types} == {SpanType.SHOP_QUESTION}:
        return Parse({Intent.POLICY: 1.0}, parse.spans)
    if {*span_types} >= {*_QUESTION_TYPES} and "?" in text:
        return Parse({Intent.PRODUCT_QUESTION: 1.0}, parse.spans)
    return parse


def _is_one_question(text: str, parse: Parse, locale: Locale) -> bool:
    """Return True if `text` is one question that singles out no product: "can I send them back?"."""
    has_position = any(span.type in _NAMING_TYPES and parse_positions(span.text, locale) != [] for span in parse.spans)
    return text.count("?") < 2 and not has_position and not locale.patterns["coordinator"].search(text)


def _repair_reference(parse: Parse, waiting_stems: Collection[tuple[str, ...]], locale: Locale) -> Parse:
    """Return `parse` without its intents about a shown product, if it names another item or nothing shown."""
    others = {intent: probability for intent, probability in parse.intents.items() if intent not in _REFERRING_INTENTS}
    references = [span for span in parse.spans if span.type in _NAMING_TYPES]
    types = [span for span in parse.spans if span.type == SpanType.PRODUCT_TYPE]
    if types and all(not locale.stem_text(span.text) for span in references):  # only "the" was marked
        references = types[:1] if _find_waiting_item(types[0], waiting_stems, locale) else references
    if len(references) == 1 and (item := _find_waiting_item(references[0], waiting_stems, locale)):  # "the leash first"
        return Parse(others | {Intent.NEXT_ITEM: 1.0}, [item if s is references[0] else s for s in parse.spans])
    if not references and parse.spans and parse.intents.get(Intent.ACCEPT, 1) < _MIN_ACCEPT_PROBABILITY:
        return Parse(others or {Intent.REFINE: 1.0}, parse.spans)  # "ok, sandals then"
    return parse


def _find_waiting_item(reference: Span, waiting_stems: Collection[tuple[str, ...]], locale: Locale) -> Span | None:
    words = [word for word in remove_function_words(reference.text, locale) if word not in locale.words["sequence"]]
    name_stems, start = locale.stem_text(" ".join(words)), reference.text.casefold().find(" ".join(words))
    if not name_stems or start < 0 or all(each[-len(name_stems) :] != name_stems for each in waiting_stems):
        return None
    name = reference.text[start : start + len(" ".join(words))]
    return Span(SpanType.PRODUCT_TYPE, reference.start + start, reference.start + start + len(name), name)
