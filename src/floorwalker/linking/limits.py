"""Links a bound on the price, on a measure or on a count."""

import re
from collections.abc import Sequence
from functools import partial
from math import inf

from floorwalker.constraints import PRICE, RangeConstraint, TermConstraint
from floorwalker.linking.context import LinkingContext
from floorwalker.locales import Locale
from floorwalker.nlg import labels, load_localizer
from floorwalker.nlu.amounts import Amount, is_amount_word, parse_amount
from floorwalker.nlu.protocol import LIMIT_TYPES, Span, SpanType
from floorwalker.text import split_words

_TARGET_TOLERANCE = 0.25  # how far "around" reaches either way
_COUNTS = (*range(1, 25), *range(25, 100, 5), *range(100, 1001, 50))  # that a listing may state of anything
_MAX_BARE_COUNT = 24  # a larger maximum is a price
_CLAUSE_END = re.compile(r"[,;!?]|\.\s")
_NEXT_WORD = re.compile(r" ([^\W\d_]+)")


def absorb_limit_words(text: str, spans: Sequence[Span], context: LinkingContext) -> list[Span]:
    """Return `spans` with each amount extended over what it counts or measures, which is then no span of its own."""
    locale, result = context.message_locale, [*spans]
    for span in (span for span in spans if span.type in (*LIMIT_TYPES, SpanType.REQUIREMENT, SpanType.SIZE)):
        amount = parse_amount(span.text, locale, text) if any(map(str.isdecimal, span.text)) else None
        word, is_limit = _NEXT_WORD.match(text, span.end), span.type in LIMIT_TYPES
        if amount is None:
            continue
        if amount.unit and is_limit and _find_measure(text, span, amount, locale):
            result = [each for each in result if not locale.measures.is_measure_phrase(split_words(each.text))]
        elif word and (
            locale.measures.is_measure_phrase(split_words(word[0]))
            if amount.unit
            else is_limit and _is_count(amount, word[1], context)
        ):
            span_type = span.type if is_limit else SpanType.REQUIREMENT
            extended = Span(span_type, span.start, word.end(), text[span.start : word.end()], span.confidence)
            others = [each for each in result if not each.find_overlapping([extended]) or each.end > word.end()]
            result = sorted([*others, extended], key=lambda each: each.start)
    return result


def link_limit(
    text: str, span: Span, amount: Amount, context: LinkingContext
) -> RangeConstraint | TermConstraint | None:
    """Return the constraint that `amount`, which `span` of the message `text` states, is a bound.

    Return None for a count of something that no listing counts.
    """
    low: float | None = amount.values[0]
    high: float | None = amount.values[-1]
    target, locale = None, context.message_locale
    if span.type == SpanType.MINIMUM:
        high = None
    elif span.type == SpanType.MAXIMUM or (span.type == SpanType.RANGE and low == high):
        low = None
    elif low == high:
        target = amount.values[0]
    rating = next((word for word in split_words(span.text) if word in locale.words["rating_names"]), "")  # "SPF 50"
    is_price = not (amount.unit or amount.noun or rating)
    localizer = load_localizer(locale.language)
    stated_currency = amount.currencies[0] if len(amount.currencies) == 1 else None
    format_price = partial(localizer.format_money, currency=context.index.statistics.currency or stated_currency)
    label = labels.format_bounds(
        low, high, target, format_price if is_price else localizer.format_number, locale.language
    )
    if target is not None:
        low, high = target * (1 - _TARGET_TOLERANCE), target * (1 + _TARGET_TOLERANCE)
    if amount.noun or rating:
        phrases = _list_counted_phrases(rating or amount.noun, low or 1, high or inf, context, is_leading=bool(rating))
        return (
            TermConstraint(label=f"{label} {rating or amount.noun}", stems=phrases, match_any=True) if phrases else None
        )
    attribute, scale = locale.units.in_listings[amount.unit] if amount.unit else (PRICE, 1)
    if amount.unit:
        measure = _find_measure(text, span, amount, locale)
        label = f"{locale.measures.get_name(measure) if measure else ''} {label} {amount.unit}".lstrip()
        attribute = measure or ("mass" if attribute == "weight" and low is None else attribute)
    low, high, target = (bound and bound * scale for bound in (low, high, target))
    return RangeConstraint(label=label, attribute=attribute, low=low, high=high, target=target)


def _is_count(amount: Amount, next_word: str, context: LinkingContext) -> bool:
    is_bare = not (amount.currencies or amount.noun or is_amount_word(next_word, context.message_locale))
    return is_bare and amount.values[-1] <= _MAX_BARE_COUNT and bool(_list_counted_phrases(next_word, 2, inf, context))


def _find_measure(text: str, span: Span, amount: Amount, locale: Locale) -> str | None:
    before, after = _CLAUSE_END.split(text[: span.end])[-1], _CLAUSE_END.split(text[span.end :])[0]
    dimension, _ = locale.units.in_listings[amount.unit or ""]
    return locale.measures.find_message_measure(split_words(before), split_words(after), dimension)


def _list_counted_phrases(
    noun: str, low: float, high: float, context: LinkingContext, *, is_leading: bool = False
) -> tuple[str, ...]:
    """Return the listings' pairs for the counts from `low` to `high`: "6 drawer", or with `is_leading` "spf 50"."""
    stems = context.locale.stem_text(context.translate_text(noun))[:1]
    pattern = "{1} {0}" if is_leading else "{0} {1}"
    phrases = (pattern.format(count, stem) for stem in stems for count in _COUNTS if low <= count <= high)
    return tuple(filter(context.terms.get_phrase_frequency, phrases))
