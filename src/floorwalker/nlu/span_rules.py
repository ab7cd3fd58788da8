"""Corrects a parse by closed word classes, on which rules are exact: numbers, units, negators and superlatives."""

import re
from collections.abc import Iterator, Sequence

from floorwalker.locales import Locale
from floorwalker.nlu.amounts import is_amount_word, is_currency
from floorwalker.nlu.polarity import correct_polarity
from floorwalker.nlu.protocol import LIMIT_TYPES, Span, SpanType
from floorwalker.text import normalize_text

_NEXT_WORD = re.compile(r"\s*(\d+/\d+|[^\W\d_]+|[€£$])")
_MEASURE = re.compile(r"[\d ./½¼¾-]+(?:''|[\"”′″])")
_NAME_GAP = re.compile(r" [A-Z][a-z]+ ")
_QUANTITY = re.compile(r"\d[\d.,/]*[ -]?(\w+)")
_BARE_AMOUNT = re.compile(r"(?<!\S)[$€£]?\d[\d.,]*k?(?!\S)")
_SORT_TYPES = (SpanType.CHEAPEST, SpanType.PRICIEST, SpanType.POPULAR, SpanType.BEST_RATED)
_CONTENT_TYPES = (
    *_SORT_TYPES, SpanType.REQUIREMENT, SpanType.PREFERENCE, SpanType.NEED, SpanType.FACT, SpanType.CHEAPER,
    SpanType.PRICIER, SpanType.BIGGER, SpanType.SMALLER,
)  # fmt: skip
_LETTERED_TYPES = (SpanType.PRODUCT_TYPE, SpanType.MODEL)  # a letter may end their name: "vitamin D"
_MAX_ANSWER_LENGTH = 4  # in words


def apply_span_rules(text: str, spans: Sequence[Span], locale: Locale, *, expects_price: bool = False) -> list[Span]:
    """Return the corrected `spans` of the message `text`.

    Args:
        expects_price: Whether the pending question asks for a budget, so that a bare number is one.
    """
    corrected: list[Span] = []
    for span in (part for whole in spans for part in _split_at_negator(text, whole, locale)):
        if corrected and (joined := _join_spans(text, corrected[-1], span, locale)):
            corrected.pop()
            span = joined
        if not _is_empty(span, locale):
            corrected.append(_extend_span(text, _retype_span(text, span, locale), locale))
    if not any(span.type in (*LIMIT_TYPES, SpanType.SIZE) for span in corrected):
        corrected = _tag_bare_price(text, corrected, locale, expects_price=expects_price)
    return list(_remove_overlaps(text, corrected))


def find_other_value_request(text: str, locale: Locale) -> str | None:
    """Return the attribute of "any other brands?", which asks for more with another value of it."""
    return match[1] if (match := locale.patterns["other_value"].search(text)) else None


def _split_at_negator(text: str, span: Span, locale: Locale) -> list[Span]:
    is_description = span.type in (SpanType.PRODUCT_TYPE, SpanType.REQUIREMENT)
    if not (is_description and (negator := locale.patterns["inner_negator"].search(text, span.start, span.end))):
        return [span]
    exclusion = Span(SpanType.EXCLUSION, negator.end(), span.end, text[negator.end() : span.end])
    return [_move_end(text, span, negator.start()), exclusion]


def _join_spans(text: str, previous: Span, span: Span, locale: Locale) -> Span | None:
    """Return one span for `previous` and `span` if they are the parts of an amount or of a name."""
    if span.type in LIMIT_TYPES and previous.end + 1 == span.start and is_currency(previous.text, locale):
        return _move_end(text, previous._replace(type=span.type), span.end)
    is_amount = previous.type in LIMIT_TYPES and _continues_amount(text, previous, span)
    is_name = previous.type == span.type == SpanType.REFERENCE and _NAME_GAP.fullmatch(text, previous.end, span.start)
    return _move_end(text, previous, span.end) if is_amount or is_name else None


def _is_empty(span: Span, locale: Locale) -> bool:
    is_negator = span.text in locale.words["bare_negators"] or span.text in locale.words["free"]
    return is_negator or (span.type in _CONTENT_TYPES and not locale.stem_text(span.text))


def _continues_amount(text: str, limit: Span, span: Span) -> bool:
    is_fraction = bool(re.match(r"\d+/\d", span.text))
    has_number = any(map(str.isdecimal, limit.text))
    return not text[limit.end : span.start].strip() and (is_fraction or (span.type == limit.type and not has_number))


def _retype_span(text: str, span: Span, locale: Locale) -> Span:
    if span.type in _SORT_TYPES and locale.patterns["expensive"].search(span.text):
        is_least = locale.patterns["least"].search(text, 0, span.end)
        return span._replace(type=SpanType.CHEAPEST if is_least else SpanType.PRICIEST)
    if span.type == SpanType.NEED and (quantity := _QUANTITY.match(span.text)) and not text[: span.start].strip():
        return span._replace(type=SpanType.REQUIREMENT) if is_amount_word(quantity[1], locale) else span
    if span.type == SpanType.MODEL and _MEASURE.fullmatch(span.text):
        return span._replace(type=SpanType.REQUIREMENT)
    if span.type in LIMIT_TYPES and locale.patterns["possession"].search(text, 0, span.start):
        return span._replace(type=SpanType.FACT)
    return correct_polarity(text, span, locale)


def _extend_span(text: str, span: Span, locale: Locale) -> Span:
    if span.type in LIMIT_TYPES:
        while (word := _NEXT_WORD.match(text, span.end)) and ("/" in word[1] or is_amount_word(word[1], locale)):
            span = _move_end(text, span, word.end())
    elif span.type in _LETTERED_TYPES and (letter := locale.patterns["model_letter"].match(text, span.end)):
        return _move_end(text, span, letter.end()) if letter[0] not in (" S", " M", " L") else span
    elif span.type in (SpanType.MODEL, SpanType.OWNED_ITEM):
        while (
            (word := _NEXT_WORD.match(text, span.end))
            and locale.is_model_name(locale.stem_text(text[span.start : word.end()]))
            and locale.stem_text(word[1])
        ):
            span = _move_end(text, span, word.end())
    elif span.type == SpanType.SIZE and (word := _NEXT_WORD.match(text, span.end)):  # "talla 7 americana"
        return _move_end(text, span, word.end()) if normalize_text(word[1]) in locale.tables["sizes"] else span
    return span


def _tag_bare_price(text: str, spans: list[Span], locale: Locale, *, expects_price: bool) -> list[Span]:
    amount = _BARE_AMOUNT.search(text.rstrip(".!?"))
    if not amount or len(text.split()) > _MAX_ANSWER_LENGTH or not (expects_price or amount[0][0] in "$€£"):
        return spans
    limit = Span(SpanType.MAXIMUM, *amount.span(), amount[0])
    overlapping = limit.find_overlapping(spans)
    if any(span.type not in (SpanType.FACT, SpanType.NEED) for span in overlapping):
        return spans
    limit = _extend_span(text, limit, locale)
    return sorted([limit, *(span for span in spans if span not in overlapping)], key=lambda span: span.start)


def _remove_overlaps(text: str, spans: Sequence[Span]) -> Iterator[Span]:
    end = 0
    for span in spans:
        if rest := text[max(span.start, end) : span.end].lstrip():
            yield span._replace(start=span.end - len(rest), text=rest)
            end = span.end


def _move_end(text: str, span: Span, end: int) -> Span:
    return span._replace(end=end, text=text[span.start : end])
