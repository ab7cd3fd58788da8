"""Corrects a parse by what the catalog and the taxonomy know: type names, brands, departments and sizes."""

from collections.abc import Sequence
from itertools import pairwise, product

from floorwalker.catalog.sizes import is_size
from floorwalker.constraints import AnyPhraseConstraint
from floorwalker.extraction import term_ids
from floorwalker.linking.context import LinkingContext
from floorwalker.linking.message_spans import (
    PART_TYPES,
    SENTENCE_END,
    find_words,
    follows_word,
    insert_span,
    is_possessed,
)
from floorwalker.linking.query_tokens import join_tokens, tokenize_clause
from floorwalker.linking.type_spans import find_type_names, is_sold_noun, is_sold_type
from floorwalker.linking.vocabulary_repair import repair_known_words
from floorwalker.locales import ENGLISH, Locale
from floorwalker.nlu.positions import parse_positions
from floorwalker.nlu.protocol import LIMIT_TYPES, Span, SpanType
from floorwalker.nlu.recipients import is_department, parse_recipient

_MAX_BRAND_EXTENSION = 3
_ALTERNATIVE_TYPES = (SpanType.REQUIREMENT, SpanType.BRAND, SpanType.SIZE)


def repair_spans(
    text: str, spans: Sequence[Span], context: LinkingContext, current: AnyPhraseConstraint | None
) -> list[Span]:
    """Return `spans`, which mark the search request `text`, with their boundaries and types corrected.

    Args:
        current: The product type that has been requested, beside which another one may be mentioned in passing.
    """
    words, locale = find_words(text), context.message_locale
    spans = _join_adjacent_spans(text, spans, locale)
    spans = spans if locale is ENGLISH else list(repair_known_words(text, spans, context, current))
    spans = [
        _retype_span(text, _retype_known_word(_restore_title(text, span, context), context), context) for span in spans
    ]
    for name in find_type_names(text, words, context):
        overlapping = name.find_overlapping(spans)
        has_type = any(span.type == SpanType.PRODUCT_TYPE for span in overlapping)
        if not overlapping:  # "{moccasin} slippers"
            overlapping = [s for s in spans if s.type == SpanType.PRODUCT_TYPE and text[s.end : name.start] == " "]
            has_type = bool(overlapping) and not locale.is_head_initial and is_sold_noun(name, context)
        if has_type and all(span.type in PART_TYPES for span in overlapping):  # "{tape} measure"
            start, end = min(name.start, overlapping[0].start), max(name.end, overlapping[-1].end)
            spans = insert_span(spans, Span(SpanType.PRODUCT_TYPE, start, end, text[start:end]))
    spans = [part for span in _select_types(text, spans, context) for part in _split_department(span, locale)]
    spans = [part for span in spans for part in _split_postmodifier(span, context)]
    spans = _join_brand(text, words, spans, context)
    spans = _tag_modifiers(text, words, spans, context)
    if current:
        spans = [
            span._replace(type=SpanType.OWNED_ITEM) if _is_in_passing(text, span, locale) else span for span in spans
        ]
    return _tag_unmarked_words(text, words, spans, context)


def _tag_unmarked_words(text: str, words: Sequence[Span], spans: list[Span], context: LinkingContext) -> list[Span]:
    """Add spans for departments, the shopper's own audience, and a brand after "by"."""
    locale = context.message_locale
    for word in words:
        if word.find_overlapping(spans):
            continue
        is_plural = word.text.casefold() not in locale.words["singular_departments"]
        is_department_name = is_department(word.text, locale) and is_plural and not is_possessed(text, word, locale)
        is_self = locale.patterns["self_description"].search(text, 0, word.start)
        if is_department_name or (is_self and parse_recipient(word.text, locale).audiences):
            spans = insert_span(spans, word._replace(type=SpanType.RECIPIENT))
        elif word.text.istitle() and follows_word(text, word, locale.words["brand_prepositions"]):
            is_brand = context.get_brand_frequency(context.locale.normalize_phrase(word.text) or word.text.casefold())
            spans = insert_span(spans, word._replace(type=SpanType.BRAND)) if is_brand else spans
    return spans


def _restore_title(text: str, span: Span, context: LinkingContext) -> Span:
    """A limit in words may be part of a title, as in the book "Less Than Nine"."""
    if span.type not in LIMIT_TYPES or not span.text.isalpha():
        return span
    for word in find_words(text[: span.start])[-2:]:
        line_id = term_ids.get_line_id(
            sum(map(term_ids.hash_text, context.locale.stem_text(text[word.start : span.end])))
        )
        if word.text.istitle() and context.terms.get_frequency(line_id):
            return Span(SpanType.MODEL, word.start, span.end, text[word.start : span.end])
    return span


def _is_in_passing(text: str, span: Span, locale: Locale) -> bool:
    """In "for skis" and "the bed is a queen", the type is something that the shopper owns."""
    if span.type != SpanType.PRODUCT_TYPE:
        return False
    patterns = locale.patterns
    has_verb = patterns["subject_verb"].match(text, span.end) or span.text.endswith(("'s", "’s"))
    is_subject = has_verb and is_possessed(text, span, locale)
    follows_for = patterns["purpose"].search(text, 0, span.start)
    is_purpose = follows_for and not patterns["requested"].search(text, 0, span.start)
    return bool(is_subject or is_purpose or patterns["comparison"].search(text, 0, span.start))


def _join_brand(text: str, words: Sequence[Span], spans: Sequence[Span], context: LinkingContext) -> list[Span]:
    """Extend a brand span to the catalog's longer brand around it: "oak and {ember}"."""
    brand = next((span for span in spans if span.type == SpanType.BRAND), None)
    if brand is None or context.get_brand_frequency(context.locale.normalize_phrase(brand.text)):
        return [*spans]
    starts = [word.start for word in words if word.start <= brand.start][-_MAX_BRAND_EXTENSION:]
    ends = [word.end for word in words if word.end >= brand.end][:_MAX_BRAND_EXTENSION]
    for start, end in product(reversed(starts), ends):
        if context.get_brand_frequency(context.locale.normalize_phrase(text[start:end])):
            return insert_span(spans, Span(SpanType.BRAND, start, end, text[start:end]))
    return [*spans]


def _tag_modifiers(text: str, words: Sequence[Span], spans: Sequence[Span], context: LinkingContext) -> list[Span]:
    """An attribute value beside the product type is a requirement: "black leggings", "botas negras"."""
    lexicon, marked = context.message_lexicon, [*spans]
    is_after = lexicon.locale.is_head_initial
    edges = {span.end if is_after else span.start for span in spans if span.type == SpanType.PRODUCT_TYPE}
    for word in words if is_after else reversed(words):
        near_edge, far_edge = (word.start - 1, word.end) if is_after else (word.end + 1, word.start)
        if near_edge not in edges:
            continue
        names = [name for name, _ in lexicon.query_phrases.get(lexicon.locale.normalize_phrase(word.text), ())]
        covering = word.find_overlapping(spans)
        is_free = all(span.type == SpanType.NEED and span.text == word.text for span in covering)
        if is_free and names and lexicon.attributes[names[0]].topic in ("color", "material"):
            marked = insert_span(marked, word._replace(type=SpanType.REQUIREMENT))
            edges.add(far_edge)
        elif covering and covering[0].type != SpanType.EXCLUSION:
            edges.add(far_edge)
    return marked


def _names_type(text: str, context: LinkingContext) -> bool:
    tokens = tokenize_clause(text, context)
    return any(map(context.message_types.find_named_types, [text, join_tokens(tokens)] if tokens else [text]))


def _retype_known_word(span: Span, context: LinkingContext) -> Span:
    """A material is no product type unless the shop sells it as one, and a word with synonyms is no unknown brand."""
    lexicon, phrase = context.message_lexicon, context.message_locale.normalize_phrase(span.text)
    if span.type == SpanType.PRODUCT_TYPE:
        topics = {lexicon.attributes[name].topic for name, _ in lexicon.query_phrases.get(phrase, ())}
        is_word = bool(topics) and topics <= {"color", "material"}
        is_word = is_word and not is_sold_type(span.text, context)
    else:
        is_word = span.type == SpanType.BRAND and phrase in lexicon.synonyms
        is_word = is_word and not context.get_brand_frequency(context.locale.normalize_phrase(span.text))
    return span._replace(type=SpanType.REQUIREMENT) if is_word else span


def _retype_span(text: str, span: Span, context: LinkingContext) -> Span:
    locale = context.message_locale
    is_name = span.type in (*PART_TYPES, SpanType.BRAND, SpanType.MODEL)
    if (is_name or span.type == SpanType.SIZE) and is_department(span.text, locale):
        return span._replace(type=SpanType.RECIPIENT)
    is_negated = span.type == SpanType.REFERENCE and locale.patterns["plain_negator"].search(text, 0, span.start)
    if is_negated and parse_positions(span.text, locale) is None:  # "not the padded version"
        return span._replace(type=SpanType.EXCLUSION)
    if not is_name:
        return span
    phrase = context.locale.normalize_phrase(span.text)
    brand_count = context.get_brand_frequency(phrase)
    min_share = context.config.min_brand_share
    is_brand = brand_count and brand_count >= min_share * context.terms.get_phrase_frequency(phrase)
    if span.type != SpanType.REQUIREMENT and is_brand and not context.message_types.find_named_types(span.text):
        return span._replace(type=SpanType.BRAND)
    if span.type == SpanType.BRAND and not brand_count and locale.patterns["purpose"].search(text, 0, span.start):
        return span._replace(type=SpanType.OWNED_ITEM)
    is_doubtful = span.type == SpanType.PRODUCT_TYPE and span.confidence < context.config.min_unknown_type_confidence
    if is_doubtful and not _names_type(span.text, context):  # the shop may not deny what was misparsed
        is_last = not text[span.end :].strip(" .?!")
        is_requested = is_last and (
            locale.patterns["bare_article"].fullmatch(text, 0, span.start)
            or locale.patterns["request_article"].search(text, 0, span.start)
        )
        other_type = SpanType.REQUIREMENT if is_requested else SpanType.PREFERENCE
        return span if context.is_head_noun(phrase.rpartition(" ")[2]) else span._replace(type=other_type)
    if span.type == SpanType.REQUIREMENT and span.text.isalpha() and is_size(span.text) and context.has_sizes:
        return span._replace(type=SpanType.SIZE)
    return span


def _join_adjacent_spans(text: str, spans: Sequence[Span], locale: Locale) -> list[Span]:
    """Join the parts of a type's name, and alternatives: "{Bosch} or {Makita}"."""
    joined: list[Span] = []
    for span in spans:
        gap = text[joined[-1].end : span.start] if joined and span.type == joined[-1].type else None
        is_name = span.type == SpanType.PRODUCT_TYPE and gap in ("", " ", "-")
        is_alternative = span.type in _ALTERNATIVE_TYPES and (gap or "").strip(" ,").casefold() in locale.words["or"]
        if is_name or is_alternative or (span.type == SpanType.SIZE and gap == ", "):
            start = joined.pop().start
            span = span._replace(start=start, text=text[start : span.end])
        joined.append(span)
    return joined


def _split_postmodifier(span: Span, context: LinkingContext) -> list[Span]:
    """The type of "ceiling fan with light" is a fan."""
    match = context.message_locale.patterns["qualified_noun"].fullmatch(span.text)
    if span.type != SpanType.PRODUCT_TYPE or not match or not match["with"]:
        return [span]
    if not context.message_types.find_named_types(match["noun"]):
        return [span]
    return [
        span._replace(end=span.start + match.end("noun"), text=match["noun"]),
        Span(SpanType.REQUIREMENT, span.start + match.start("rest"), span.end, match["rest"], span.confidence),
    ]


def _select_types(text: str, spans: Sequence[Span], context: LinkingContext) -> list[Span]:
    """Of types that are not coordinated, as in a story that ends in a request, the last one is the request."""
    types = [span for span in spans if span.type == SpanType.PRODUCT_TYPE]
    dropped, modifiers, locale = [], [], context.message_locale
    for first, second in pairwise(types):
        is_addition = locale.patterns["addition"].search(text, first.end)
        is_in_later_sentence = SENTENCE_END.search(text, first.end, second.start) and not is_addition
        is_container = text[first.end : second.start].strip() in locale.words["partitives"]  # "a bottle of ink"
        if is_container or (is_in_later_sentence and context.message_types.find_named_types(second.text)):
            dropped.append(first)
            dropped += [span for span in spans if span.end + 1 == first.start and not is_container]  # its modifier
        elif locale.patterns["modifier_gap"].fullmatch(text, first.end, second.start):
            modifiers.append(first if context.message_types.find_named_types(second.text) else second)
    retained = (span for span in spans if span not in dropped)
    return [span._replace(type=SpanType.REQUIREMENT) if span in modifiers else span for span in retained]


def _split_department(span: Span, locale: Locale) -> list[Span]:
    first, _, rest = span.text.partition(" ")
    if span.type != SpanType.PRODUCT_TYPE or not rest or not is_department(first, locale):
        return [span]
    return [
        Span(SpanType.RECIPIENT, span.start, span.start + len(first), first),
        span._replace(start=span.end - len(rest), text=rest),
    ]
