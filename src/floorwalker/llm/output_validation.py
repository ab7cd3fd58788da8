"""Validates the model's output against the message, the candidates and the catalog."""

import re
from collections.abc import Sequence

from floorwalker.extraction import term_ids
from floorwalker.linking import LinkingContext
from floorwalker.llm.prompt import OutputSpan, ParserOutput
from floorwalker.llm.retrieval import Candidates
from floorwalker.llm.transport import ModelError
from floorwalker.nlu.protocol import Intent, Parse, Span, SpanType

_MAX_SPAN_COUNT, _MAX_TYPE_COUNT, _MAX_PHRASE_COUNT, _MAX_PASSAGE_COUNT = 40, 3, 5, 6
_MIN_ALLERGEN_CONFIDENCE, _MIN_TYPE_PROBABILITY = 0.8, 0.3
_PHRASE = re.compile(r"[^\W_][\w '’&/-]{0,39}")
_NUMBER = re.compile(r"\d+")
_REWRITABLE_TYPES = frozenset(
    {SpanType.PRODUCT_TYPE, SpanType.REQUIREMENT, SpanType.EXCLUSION, SpanType.BRAND, SpanType.MODEL}
)


def validate_parse(text: str, output: ParserOutput, offline: Parse) -> tuple[Parse, dict[Span, str]]:
    """Return the parse of the message `text`, and the model's meaning of each span that has one.

    Listings are in the prompt and may try to instruct the model, so it can neither accept a product that `offline`
    does not, nor leave out an allergen that `offline` has.

    Raises:
        ModelError: `output` has no intent, or a span that is not in `text`.
    """
    if not output.intents:
        raise ModelError("the answer has no intent")
    if Intent.ACCEPT in output.intents and Intent.ACCEPT not in offline.intents:
        raise ModelError("the answer accepts a product, which the offline parse does not")
    meanings: dict[Span, str] = {}
    for output_span in output.spans[:_MAX_SPAN_COUNT]:
        meanings[_locate_span(text, output_span, [*meanings])] = output_span.meaning
    for span in offline.spans:
        overlapping = span.find_overlapping([*meanings])
        is_allergen = span.type == SpanType.ALLERGEN and span.confidence >= _MIN_ALLERGEN_CONFIDENCE
        if is_allergen and all(each.type != SpanType.ALLERGEN for each in overlapping):
            meanings = {each: meaning for each, meaning in meanings.items() if each not in overlapping} | {span: ""}
    spans = sorted(meanings, key=lambda span: span.start)
    return Parse(dict.fromkeys(output.intents, 1.0), spans), meanings


def rewrite_message(text: str, parse: Parse, meanings: dict[Span, str], context: LinkingContext) -> tuple[str, Parse]:
    """Return `text` and its `parse` with each span replaced by its entry in `meanings`, if that is valid."""
    rewritten, end, spans = "", 0, []
    for span in parse.spans:
        meaning = meanings[span] if _is_valid_meaning(span, meanings[span], context) else span.text
        rewritten += text[end : span.start]
        spans.append(Span(span.type, len(rewritten), len(rewritten) + len(meaning), meaning))
        rewritten, end = rewritten + meaning, span.end
    return rewritten + text[end:], Parse(parse.intents, spans)


def validate_types(names: Sequence[str], candidates: Candidates, context: LinkingContext) -> tuple[str, ...]:
    """Return the ids of the types in `names` that the shop sells."""
    valid_names = filter(_PHRASE.fullmatch, names[:_MAX_TYPE_COUNT])
    type_ids = (candidates.type_ids.get(name) or _find_sold_type(name, context) for name in valid_names)
    return tuple(dict.fromkeys(filter(None, type_ids)))


def validate_words(phrases: Sequence[str], context: LinkingContext) -> tuple[str, ...]:
    """Return those of `phrases` of which listings have every word."""
    valid_phrases = (each for each in phrases if _PHRASE.fullmatch(each) and _is_in_catalog(each, context))
    return tuple(dict.fromkeys(valid_phrases))[:_MAX_PHRASE_COUNT]


def validate_products(product_ids: Sequence[str], candidates: Candidates) -> list[int]:
    """Return the keys of `product_ids`, or none if one of them was not in the prompt."""
    if not candidates.products.keys() >= set(product_ids):
        return []
    return [term_ids.get_product_key(candidates.products[each].id) for each in dict.fromkeys(product_ids)]


def validate_passages(passage_ids: Sequence[str], candidates: Candidates) -> dict[str, float]:
    """Return, by text, the probability that each passage of the prompt answers. `passage_ids` is the best first."""
    if not candidates.passages.keys() >= set(passage_ids):
        return {}
    probabilities = {text: 0.0 for _, text in candidates.passages.values()}
    for rank, passage_id in reversed(list(enumerate(passage_ids[:_MAX_PASSAGE_COUNT]))):
        probabilities[candidates.passages[passage_id][1]] = 0.95 - 0.01 * rank
    return probabilities


def _find_sold_type(name: str, context: LinkingContext) -> str | None:
    types = context.message_types
    similar = [type_id for type_id, probability in types.resolve_types(name) if probability >= _MIN_TYPE_PROBABILITY]
    return next((each for each in (*types.find_named_types(name), *similar) if each in types.type_counts), None)


def _locate_span(text: str, output_span: OutputSpan, previous: Sequence[Span]) -> Span:
    """Prefer an occurrence of whole words, and then one after the `previous` spans."""
    pattern = re.sub("['’]", "['’]", re.escape(output_span.text.strip()))
    matches = re.finditer(pattern, text, re.IGNORECASE) if pattern else ()
    spans = [Span(output_span.label, *match.span(), match[0]) for match in matches]
    if not (spans := [span for span in spans if not span.find_overlapping(previous)]):
        raise ModelError("the answer has a span that is not in the message, or overlaps another")

    def compute_penalty(span: Span) -> tuple[bool, bool]:
        is_partial = text[: span.start][-1:].isalnum() or text[span.end : span.end + 1].isalnum()
        return is_partial, bool(previous) and span.start < previous[-1].end

    return min(spans, key=compute_penalty)


def _is_valid_meaning(span: Span, meaning: str, context: LinkingContext) -> bool:
    """A meaning has the span's own numbers, and is a type's name or in the catalog's words."""
    if span.type not in _REWRITABLE_TYPES or not _PHRASE.fullmatch(meaning):
        return False
    if _NUMBER.findall(meaning) != _NUMBER.findall(span.text):
        return False
    is_type = span.type == SpanType.PRODUCT_TYPE and bool(context.message_types.find_exact_types(meaning))
    return is_type or _is_in_catalog(context.translate_text(meaning), context)


def _is_in_catalog(phrase: str, context: LinkingContext) -> bool:
    stems = context.locale.stem_text(phrase)
    return bool(stems) and all(map(context.terms.get_phrase_frequency, stems))
