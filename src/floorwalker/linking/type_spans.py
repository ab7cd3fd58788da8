"""Finds the names of product types in a message, and the requested one where the parser marked none."""

from collections.abc import Iterator, Sequence

from floorwalker.embeddings.tokenizer import split_tokens
from floorwalker.linking.context import LinkingContext
from floorwalker.linking.message_spans import (
    PART_TYPES,
    SENTENCE_END,
    find_words,
    follows_word,
    insert_span,
    is_possessed,
)
from floorwalker.locales import ENGLISH, Locale
from floorwalker.nlu.protocol import Span, SpanType
from floorwalker.nlu.recipients import parse_recipient


def find_unmarked_type(text: str, spans: Sequence[Span], context: LinkingContext) -> list[Span]:
    """Return `spans` with the last unmarked name of a type that the shop sells as the product type, if there is one."""
    words, locale = find_words(text), context.message_locale
    needs = [span for span in spans if span.type == SpanType.NEED]
    for name in reversed(list(find_type_names(text, words, context))):
        is_unmarked = all(span.type in PART_TYPES for span in name.find_overlapping(spans))
        if locale is not ENGLISH and is_sold_noun(name, context) and _is_last_request(text, name, spans, locale):
            return insert_span(spans, name)
        is_requested = (
            locale.patterns["request_article"].search(text, 0, name.start)
            if needs
            else not is_possessed(text, name, locale)
        )
        if is_unmarked and is_requested and is_sold_noun(name, context):
            return insert_span(spans, name)
    if needs:
        return _split_need(text, needs[0], spans, context)
    phrase = None if spans else locale.patterns["last_phrase"].search(text)  # a word that the parser has never seen
    return [Span(SpanType.REQUIREMENT, *phrase.span(1), phrase[1])] if phrase else [*spans]


def _is_last_request(text: str, name: Span, spans: Sequence[Span], locale: Locale) -> bool:
    """Return True if the type's `name` follows a verb of request, or stands unmarked and bare in the last sentence."""
    overlapping = name.find_overlapping(spans)
    if locale.patterns["request_article"].search(text, 0, name.start):
        return all(
            span.type in (*PART_TYPES, SpanType.NEED, SpanType.FACT, SpanType.PREFERENCE) for span in overlapping
        )
    is_governed = follows_word(
        text, name, locale.words["prepositions"] | locale.words["possessives"] | locale.words["partitives"]
    )
    is_last = SENTENCE_END.search(text, 0, name.start) and not SENTENCE_END.search(text, name.end)
    return bool(is_last) and not (overlapping or is_governed or locale.patterns["location"].search(text, 0, name.start))


def is_sold_noun(name: Span, context: LinkingContext) -> bool:
    """Return True if the type's `name` is that of a type that the shop sells, and listings use it as a noun."""
    is_sold = is_sold_type(name.text, context)
    head = context.locale.normalize_phrase(name.text).rpartition(" ")[2]
    if (locale := context.message_locale) is not ENGLISH:  # "ein Geschenk" may be anything
        return is_sold and not locale.stems["generic_heads"].issuperset(locale.stem_text(name.text))
    return is_sold and (" " in name.text or context.is_head_noun(head))


def _split_need(text: str, need: Span, spans: Sequence[Span], context: LinkingContext) -> list[Span]:
    """A message that starts with a product's noun, as "food for my rabbit" does, names its type."""
    locale = context.message_locale
    match = locale.patterns["qualified_noun"].fullmatch(need.text)
    if not match or not locale.patterns["bare_article"].fullmatch(text, 0, need.start):
        return [*spans]
    head = context.locale.normalize_phrase(match["noun"]).rpartition(" ")[2]
    if context.is_filler(head) or not context.is_head_noun(head):
        return [*spans]
    recipient = parse_recipient(match["rest"], locale)
    purpose_type = SpanType.RECIPIENT if recipient.pet or recipient.person else SpanType.NEED
    rest_type = SpanType.BRAND if match["by"] else SpanType.REQUIREMENT if match["with"] else purpose_type
    spans = insert_span(spans, Span(SpanType.PRODUCT_TYPE, need.start, need.start + match.end("noun"), match["noun"]))
    return insert_span(spans, Span(rest_type, need.start + match.start("rest"), need.end, match["rest"]))


def find_type_names(text: str, words: Sequence[Span], context: LinkingContext) -> Iterator[Span]:
    """Yield each name of a type among the `words` of `text`."""
    elided = {match.start() for match in context.message_locale.patterns["elision"].finditer(text)}
    owners = [(token, word) for word in words if word.start not in elided for token in split_tokens(word.text) or [","]]
    for match in context.message_types.model.matcher.find_matches([token for token, _ in owners]):
        start, end = owners[match.start][1].start, owners[match.end - 1][1].end
        yield Span(SpanType.PRODUCT_TYPE, start, end, text[start:end])


def is_sold_type(text: str, context: LinkingContext) -> bool:
    """Return True if `text` names a type that the shop sells."""
    return not context.types.type_counts.keys().isdisjoint(context.message_types.find_named_types(text))
