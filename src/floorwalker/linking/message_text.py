"""The parts of a message that ranking, answering and the event log each get."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import dropwhile

from floorwalker.linking.context import LinkingContext
from floorwalker.locales import Locale
from floorwalker.nlu.protocol import Intent, Parse, Span, SpanType
from floorwalker.text import split_words

_CLAUSE = re.compile(r"(?:[^,.;:!?\n]|(?<=\d)[.,](?=\d))+")
_SENTENCE = re.compile(r"(?:[^.!?\n]|\.(?=\S))+[.!?]*")
_PRODUCT_TYPES = frozenset(
    {
        SpanType.PRODUCT_TYPE,
        SpanType.REQUIREMENT,
        SpanType.BRAND,
        SpanType.MODEL,
        SpanType.PREFERENCE,
        SpanType.OWNED_ITEM,
    }
)
_NEUTRAL_TYPES = frozenset({SpanType.NEED, SpanType.RECIPIENT, SpanType.SIZE, SpanType.QUANTITY})
_DESCRIBING_TYPES = _PRODUCT_TYPES | {SpanType.RECIPIENT, SpanType.SIZE, SpanType.QUANTITY, SpanType.ASPECT}
_MAX_KEYWORD_QUERY_LENGTH = 6  # in words
_REDACTED = "[…]"


def extract_product_text(
    text: str, spans: Sequence[Span], context: LinkingContext, later_names: Collection[str] = ()
) -> str:
    """Return the phrases of `text` that describe the product, in order. A keyword query stays whole.

    Words that no span marks are included, so that the ranker still reads what the parser missed.

    Args:
        later_names: The types of further items, which are left out.
    """
    span_types, normalize_phrase = {span.type for span in spans}, context.message_locale.normalize_phrase
    is_keyword_query = len(text.split()) <= _MAX_KEYWORD_QUERY_LENGTH
    if span_types.isdisjoint(_PRODUCT_TYPES) and (SpanType.NEED in span_types or (spans and is_keyword_query)):
        return ""
    if is_keyword_query and not later_names and span_types <= _DESCRIBING_TYPES | {SpanType.NEED}:
        return text
    later = tuple(map(normalize_phrase, later_names))
    spans = [
        span._replace(type=SpanType.RETRACTED)
        if span.type == SpanType.PRODUCT_TYPE
        and normalize_phrase(span.text).endswith(later)
        and not _follows_preposition(text, span, context.message_locale)
        else span
        for span in spans
    ]
    phrases = (_trim_phrase(words, context.message_locale) for words in _find_descriptions(text, spans, context))
    return ", ".join(filter(None, phrases))


def extract_need_text(text: str, spans: Sequence[Span]) -> str:
    """Return `text` without the spans that say nothing of the need, such as budgets and exclusions."""
    for span in reversed(spans):
        if span.type not in _PRODUCT_TYPES | _NEUTRAL_TYPES | {SpanType.FACT}:
            text = text[: span.start] + text[span.end :]
    return text


def extract_question(text: str, spans: Sequence[Span]) -> str:
    """Return the sentences of `text` that ask about a product."""
    aspects = [span for span in spans if span.type == SpanType.ASPECT]
    sentences = (m[0].strip() for m in _SENTENCE.finditer(text) if any(m.start() <= s.start < m.end() for s in aspects))
    return " ".join(sentences) or text


def redact_private_spans(text: str, parse: Parse) -> str:
    """Return `text` without facts about the shopper. Nothing is kept of a support message."""
    if Intent.SUPPORT in parse.intents:
        return _REDACTED
    for span in reversed(parse.spans):
        if span.type == SpanType.FACT:
            text = text[: span.start] + _REDACTED + text[span.end :]
    return text


def _find_descriptions(text: str, spans: Sequence[Span], context: LinkingContext) -> Iterator[list[str]]:
    """Yield the words of each phrase, from the first clause that has a product span. Other spans end a phrase."""

    def list_unmarked_words(start: int, end: int) -> list[str]:
        return [word for word in text[start:end].split() if not _is_filler(word, context)]

    first = next((span.start for span in spans if span.type in _PRODUCT_TYPES), 0)
    for clause in (each for each in _CLAUSE.finditer(text) if each.end() > first):
        words, position = list[str](), clause.start()
        for span in (span for span in spans if span.start < clause.end() and span.end > clause.start()):
            words += list_unmarked_words(position, span.start)
            if span.type in _DESCRIBING_TYPES or (span.type == SpanType.NEED and clause.start() <= first < span.start):
                words.append(text[max(span.start, position) : min(span.end, clause.end())])
            else:
                yield words
                words = []
            position = span.end
        yield words + list_unmarked_words(position, clause.end())


def _follows_preposition(text: str, span: Span, locale: Locale) -> bool:
    return not locale.words["prepositions"].isdisjoint(split_words(text[: span.start])[-1:])


def _is_filler(word: str, context: LinkingContext) -> bool:
    """Stop words and negators are not, because they give the words around them their roles."""
    locale, parts = context.message_locale, split_words(word)
    is_function_word = word.lower() in locale.stop_words or word.lower() in locale.words["negators"]
    return not is_function_word and all(map(context.is_filler, parts[:1]))


def _trim_phrase(words: list[str], locale: Locale) -> str:
    """Join `words`, without the stop words at either end or a negator whose object was left out."""
    words = list(dropwhile(lambda word: word.lower() in locale.stop_words, words))
    while words and (words[-1].lower() in locale.stop_words or words[-1].lower() in locale.words["negators"]):
        words.pop()
    return " ".join(words)
