"""Checks a span's polarity against the message's negators. An inverted polarity is the parser's worst error."""

from floorwalker.locales import Locale
from floorwalker.nlu.protocol import Span, SpanType
from floorwalker.text import split_words

_MIN_UNMARKED_CONFIDENCE = 0.98  # of an exclusion in a message that has no negative word


def correct_polarity(text: str, span: Span, locale: Locale) -> Span:
    """Return `span`, which marks part of the message `text`, with the polarity that its context gives it."""
    patterns = locale.patterns
    if allergen := _find_allergen(text, span, locale) or _find_free_subject(text, span, locale):
        return allergen
    is_disliked = patterns["plain_negator"].search(text, 0, span.start) or patterns["discomfort"].search(text, span.end)
    if span.type == SpanType.ALLERGEN and is_disliked and not patterns["allergy"].search(text):
        return span._replace(type=SpanType.EXCLUSION, confidence=1.0)
    if span.type == SpanType.EXCLUSION:
        if patterns["preceding_negator"].search(text, 0, span.start):
            return span._replace(confidence=1.0)
        is_supported = span.confidence >= _MIN_UNMARKED_CONFIDENCE or patterns["negative_word"].search(text)
        return span if is_supported else span._replace(type=SpanType.PREFERENCE, confidence=1.0)
    if span.type == SpanType.RETRACTED and patterns["restoration"].search(text, 0, span.start):
        return span._replace(type=SpanType.REQUIREMENT)
    is_last_type = span.type == SpanType.PRODUCT_TYPE and not text[span.end :].strip(" .!")
    if is_last_type and patterns["bare_negator"].fullmatch(text[: span.start].lstrip(" .!")):
        return span._replace(type=SpanType.EXCLUSION, confidence=1.0)
    is_included = span.type in (SpanType.REQUIREMENT, SpanType.PREFERENCE, SpanType.BRAND)
    is_named = span.type in (SpanType.REQUIREMENT, SpanType.RETRACTED)
    is_ruled_out = is_named and patterns["ruled_out"].match(text, span.end)
    if is_ruled_out or (is_included and patterns["exception"].search(text, 0, span.start)):
        return span._replace(type=SpanType.EXCLUSION, confidence=1.0)
    is_lowercase_phrase = span.text == text and text.islower() and not any(map(str.isdecimal, text))
    is_plain = span.type == SpanType.REQUIREMENT or (span.type == SpanType.MODEL and is_lowercase_phrase)
    if is_plain and (negator := patterns["leading_negator"].match(span.text)):
        return Span(SpanType.EXCLUSION, span.start + negator.end(), span.end, span.text[negator.end() :])
    return span


def _find_free_subject(text: str, span: Span, locale: Locale) -> Span | None:
    """Return the "oil" of "oil-free", whether or not `span` has the suffix. The listing must say so too."""
    if span.type not in (SpanType.REQUIREMENT, SpanType.PREFERENCE, SpanType.EXCLUSION):
        return None
    suffix = locale.patterns["free_suffix"].search(text, span.start + 1)
    if not suffix or span.end not in (suffix.start(), suffix.end()):
        return None
    subject = text[span.start : suffix.start()]
    if not locale.words["free_idioms"].isdisjoint(split_words(subject)):
        return Span(span.type, span.start, suffix.end(), text[span.start : suffix.end()], span.confidence)
    is_head = not locale.words["free_heads"].isdisjoint(split_words(text[suffix.end() :])[:1])  # "oak free standing"
    return None if is_head else Span(SpanType.ALLERGEN, span.start, suffix.start(), subject)


def _find_allergen(text: str, span: Span, locale: Locale) -> Span | None:
    """Return the allergen of "glutenfrei", or of "sin gluten", where a language says "free of" as it says "without"."""
    if span.type not in (SpanType.REQUIREMENT, SpanType.EXCLUSION, SpanType.ALLERGEN) or not locale.words["allergens"]:
        return None
    negator = locale.patterns["leading_negator"].match(span.text)
    start, end = span.start + (negator.end() if negator else 0), span.end
    if compound := locale.patterns["free_compound"].match(span.text):
        end = start + compound.end(1)
    is_listed = not locale.words["allergens"].isdisjoint(split_words(text[start:end])[:1])
    is_free = compound or locale.patterns["free_prefix"].search(text, 0, start)
    if is_free and (is_listed or span.type == SpanType.ALLERGEN):
        is_allergen = is_listed or compound or locale.patterns["allergy"].search(text)  # "ohne Wolle" is no allergy
        return Span(SpanType.ALLERGEN if is_allergen else SpanType.EXCLUSION, start, end, text[start:end])
    return None
