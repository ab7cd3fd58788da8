"""Corrects a parse by the known words of a language whose parser has seen far fewer than the English one."""

from collections.abc import Iterator, Sequence

from floorwalker.constraints import AnyPhraseConstraint
from floorwalker.extraction import term_ids
from floorwalker.index.filters import NO_FILTER, Filter, match_all, match_terms
from floorwalker.linking.context import LinkingContext
from floorwalker.locales import Locale
from floorwalker.nlu.protocol import Intent, Parse, Span, SpanType
from floorwalker.text import split_words

_NAME_TYPES = (SpanType.PRODUCT_TYPE, SpanType.BRAND, SpanType.MODEL)
_COMPARED_TYPES = (*_NAME_TYPES, SpanType.REQUIREMENT, SpanType.REFERENCE)
_MIN_ATTRIBUTE_SHARE, _MIN_UNTYPED_SHARE = 0.5, 0.25  # of a word's listings that are of the current type
_MAX_QUERY_LENGTH = 8  # in words; a longer message has other nouns than the product's


def repair_by_phrases(text: str, parse: Parse, context: LinkingContext) -> Parse:
    """Return `parse` with the intents that its spans, or a set phrase of `text`, imply."""
    patterns, intents = context.message_locale.patterns, parse.intents.keys()
    spans = [_retype_replacement(text, parse.spans[0], context)] if len(parse.spans) == 1 else [*parse.spans]
    forgotten = [
        span for span in spans if span.type in _COMPARED_TYPES and patterns["retraction"].search(text, 0, span.start)
    ]
    if forgotten and intents <= {Intent.SEARCH, Intent.REFINE, Intent.CORRECT}:
        spans = [span._replace(type=SpanType.RETRACTED) if span in forgotten else span for span in spans]
        return Parse({**parse.intents, Intent.RETRACT: 1.0}, spans)
    if correction := _find_correction(text, Parse(parse.intents, spans), context):
        return correction
    span_types = {span.type for span in spans}
    is_search = intents <= {Intent.SEARCH, Intent.REFINE}
    if is_search and span_types == {SpanType.SHOP_QUESTION}:
        return Parse({Intent.POLICY: 1.0}, spans)
    if intents == {Intent.POLICY} and span_types == {SpanType.PRODUCT_TYPE} and patterns["offer"].search(text):
        return Parse({Intent.SEARCH: 1.0}, spans)
    names = [span._replace(type=SpanType.REFERENCE) for span in spans if span.type in _COMPARED_TYPES]
    may_compare = len(names) == 2 and intents <= {Intent.SEARCH, Intent.REFINE, Intent.PRODUCT_QUESTION}
    if may_compare and patterns["comparison_question"].search(text):
        aspects = [span._replace(type=SpanType.ASPECT) for span in spans if span.type not in _COMPARED_TYPES]
        return Parse({Intent.COMPARE: 1.0}, sorted(names + aspects, key=lambda span: span.start))
    if is_search and SpanType.PRODUCT_TYPE not in span_types and patterns["new_topic"].search(text):
        return Parse(
            {Intent.NEXT_ITEM: 1.0}, [s._replace(type=SpanType.NEED) if s.type == SpanType.FACT else s for s in spans]
        )
    return Parse(parse.intents, spans)


def _find_correction(text: str, parse: Parse, context: LinkingContext) -> Parse | None:
    """Read "lieber Chrom" and "no, tierno" as corrections, though they were parsed as a refinement and as a bare no."""
    locale, intents, spans = context.message_locale, parse.intents.keys(), parse.spans
    if not spans and intents == {Intent.NO} and (opening := locale.patterns["opening_no"].match(text)):
        rest = text[opening.end() :].rstrip(" .!")
        stems = context.locale.stem_text(context.translate_text(rest))
        is_listed = stems and all(map(context.terms.get_phrase_frequency, stems))
        if is_listed and context.message_lexicon.filler.isdisjoint(split_words(rest)[-1:]):
            spans = [Span(SpanType.REQUIREMENT, opening.end(), opening.end() + len(rest), rest)]
    if len(spans) == 1 and _is_weak(spans[0], locale) and locale.patterns["correction"].search(text):
        return Parse({Intent.RETRACT: 1.0}, [])  # "no, normal" takes the last wish back
    has_value = any(span.type in (*_NAME_TYPES, SpanType.REQUIREMENT, SpanType.SIZE) for span in spans)
    if has_value and intents <= {Intent.REFINE, Intent.NO} and locale.patterns["correction"].search(text):
        return Parse(
            {Intent.CORRECT: 1.0}, [span._replace(confidence=1.0) if len(spans) == 1 else span for span in spans]
        )
    return None


def _retype_replacement(text: str, span: Span, context: LinkingContext) -> Span:
    """In "plutôt une Burton", the name is not taken back."""
    pattern = context.message_locale.patterns["replacement"]
    if span.type != SpanType.RETRACTED or not pattern.search(text, 0, span.start):
        return span
    if context.get_brand_frequency(context.locale.normalize_phrase(span.text)):
        return span._replace(type=SpanType.BRAND)
    return span._replace(
        type=SpanType.PRODUCT_TYPE if context.message_types.find_exact_types(span.text) else SpanType.REQUIREMENT
    )


def repair_known_words(
    text: str, spans: Sequence[Span], context: LinkingContext, current: AnyPhraseConstraint | None
) -> Iterator[Span]:
    """Yield the corrected `spans` of `text`. `current` is the product type that has been requested."""
    locale, patterns = context.message_locale, context.message_locale.patterns
    for span in _join_model_numbers(text, spans, context):
        if spans[1:] and span.type == SpanType.REQUIREMENT and _is_weak(span, locale):  # "de la marca"
            continue
        if span.type == SpanType.ALLERGEN and not any(patterns[n].search(text) for n in ("negative_word", "allergy")):
            yield span._replace(type=SpanType.FACT)
        elif span.type not in _NAME_TYPES or context.get_brand_frequency(context.locale.normalize_phrase(span.text)):
            yield span
        elif current and span.type == SpanType.PRODUCT_TYPE and _is_attribute(text, span, current, context):
            yield span._replace(type=SpanType.REQUIREMENT, confidence=1.0)
        elif name := _check_name(text, span, context):
            yield name


def _is_weak(span: Span, locale: Locale) -> bool:
    return bool(stems := locale.stem_text(span.text)) and locale.stems["weak_requirements"].issuperset(stems)


def _join_model_numbers(text: str, spans: Sequence[Span], context: LinkingContext) -> list[Span]:
    """A bare number after a name that is no type's is part of it, and no size: "PlayStation 5"."""
    joined = [*spans[:1]]
    for span in spans[1:]:
        name = joined[-1]
        is_number = span.type == SpanType.SIZE and span.text.isdecimal() and text[name.end : span.start] == " "
        is_name = name.type in (SpanType.PRODUCT_TYPE, SpanType.MODEL)
        if is_number and is_name and not context.message_types.find_named_types(name.text):
            joined[-1] = Span(SpanType.MODEL, name.start, span.end, text[name.start : span.end])
        else:
            joined.append(span)
    return joined


def _check_name(text: str, span: Span, context: LinkingContext) -> Span | None:
    """A name that is only filler is none. An everyday word in a story, or a place, is part of a need."""
    lexicon, locale = context.message_lexicon, context.message_locale
    words = [token.text for token in locale.tokenize(span.text) if token.text not in locale.stop_words]
    if span.type == SpanType.PRODUCT_TYPE and context.message_types.find_named_types(span.text):
        is_context = bool(locale.patterns["location"].search(text, 0, span.start))
    elif lexicon.filler.issuperset(words):
        return None
    elif len(text.split()) <= _MAX_QUERY_LENGTH and locale.patterns["offer"].search(text):
        return span._replace(confidence=1.0)  # "Habt ihr X?" asks for X, however new the word is to the parser
    else:
        is_context = lexicon.stems.issuperset(map(locale.stem_word, words)) and _is_incidental(text, span, context)
    return span._replace(type=SpanType.NEED) if is_context else span


def _is_attribute(text: str, span: Span, current: AnyPhraseConstraint, context: LinkingContext) -> bool:
    """Return True if the type `span` describes the `current` product: "de microondas" or "rallado"."""
    locale = context.message_locale
    is_type_name = context.message_types.find_named_types(span.text)
    if (is_type_name and not locale.is_head_initial) or locale.patterns["addition"].search(text):
        return False
    first_word = next(iter(split_words(text)), "")
    is_complement = (
        first_word in locale.words["partitives"] | locale.words["prepositions"] and len(text[: span.start].split()) <= 1
    )
    if locale.is_head_initial and is_complement:
        return True
    stems = context.locale.stem_text(context.translate_text(span.text))
    if not stems or (is_type_name and (stems[1:] or current.requires_words)) or {*stems} & {*current.stems}:
        return False
    has_words = Filter(match_all(*(match_terms([term_ids.get_phrase_id(stem)]) for stem in stems)))
    is_current = Filter(match_terms(map(term_ids.get_type_term_id, current.type_ids)))
    total, own_count = context.index.count_products([has_words], [NO_FILTER, is_current])
    if is_type_name or context.locale.has_compounds:
        return own_count > _MIN_ATTRIBUTE_SHARE * total
    return own_count > _MIN_UNTYPED_SHARE * total or (total > 0 and not any(map(context.is_head_noun, stems)))


def _is_incidental(text: str, span: Span, context: LinkingContext) -> bool:
    """Return True if nothing suggests that `span`, which names no known type, names a product."""
    is_requested = context.message_locale.patterns["request_article"].search(text, 0, span.start)
    if is_requested or len(text.split()) <= _MAX_QUERY_LENGTH:
        return False
    stems = context.locale.stem_text(context.translate_text(span.text))
    if span.type == SpanType.PRODUCT_TYPE:
        return not any(map(context.is_head_noun, stems))
    return span.text.islower() and not all(map(context.terms.get_phrase_frequency, stems))
