"""Scores a parser on labelled messages."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from floorwalker.nlu.protocol import Intent, Parse, ParseContext, Parser, Span, SpanType
from floorwalker.training.parser.messages import Message

SEARCH_INTENTS = frozenset({Intent.SEARCH, Intent.REFINE, Intent.CORRECT, Intent.NEXT_ITEM})
NEGATIVE_TYPES = frozenset({SpanType.EXCLUSION, SpanType.ALLERGEN, SpanType.RETRACTED})
POSITIVE_TYPES = frozenset({
    SpanType.PRODUCT_TYPE, SpanType.REQUIREMENT, SpanType.BRAND, SpanType.MODEL, SpanType.PREFERENCE, SpanType.SIZE,
})  # fmt: skip


class Scores(NamedTuple):
    intent_accuracy: float  # the share of messages whose set of intents is exactly right
    top_intent_accuracy: float  # the share whose likeliest intent is one of the labelled ones
    span_f1: float  # type and both offsets must match
    overlap_f1: float  # the type must match and the offsets must overlap
    negative_inversion_rate: float  # the share of negative spans that overlap only positive predicted spans
    positive_inversion_rate: float  # the reverse
    calibration_error: float  # expected calibration error of span confidences against overlap matches, in 10 bins


def parse_messages(parser: Parser, messages: Iterable[Message]) -> list[Parse]:
    """Return what `parser` finds in each of `messages`, without catalog features."""
    return [parser.parse_utterance(message.text, ParseContext(message.stage)) for message in messages]


def compute_scores(messages: Sequence[Message], parses: Sequence[Parse]) -> Scores:
    """Return the scores of `parses` against the labels of `messages`."""
    counts: Counter[str] = Counter()
    confidence_gaps = [0.0] * 10
    for message, parse in zip(messages, parses, strict=True):
        expected = message.spans
        counts["intents"] += message.intents == set(parse.intents)
        counts["top_intent"] += max(parse.intents, key=parse.intents.__getitem__) in message.intents
        counts["exact"] += len({span[:3] for span in expected} & {span[:3] for span in parse.spans})
        for span in parse.spans:
            is_match = span.type in find_overlapping_types(span, expected)
            counts.update(predicted=1, precise=is_match)
            confidence_gaps[min(int(span.confidence * 10), 9)] += span.confidence - is_match
        for span in expected:
            polarity = "negative" if span.type in NEGATIVE_TYPES else "positive" if span.type in POSITIVE_TYPES else ""
            counts.update(expected=1, recalled=span.type in find_overlapping_types(span, parse.spans))
            counts.update({polarity: 1, f"inverted_{polarity}": is_inverted(span, parse.spans)})
    precision, recall = (
        _compute_ratio(counts["precise"], counts["predicted"]),
        _compute_ratio(counts["recalled"], counts["expected"]),
    )
    return Scores(
        _compute_ratio(counts["intents"], len(messages)),
        _compute_ratio(counts["top_intent"], len(messages)),
        _compute_ratio(2 * counts["exact"], counts["expected"] + counts["predicted"]),
        _compute_ratio(2 * precision * recall, precision + recall),
        _compute_ratio(counts["inverted_negative"], counts["negative"]),
        _compute_ratio(counts["inverted_positive"], counts["positive"]),
        _compute_ratio(sum(map(abs, confidence_gaps)), counts["predicted"]),
    )


def find_overlapping_types(span: Span, others: Iterable[Span]) -> set[SpanType]:
    """Return the types of those of `others` that share a character with `span`."""
    return {other.type for other in others if other.start < span.end and span.start < other.end}


def is_inverted(expected: Span, predicted: Iterable[Span]) -> bool:
    """Return True if the `predicted` spans give `expected` the opposite polarity and not its own."""
    types = find_overlapping_types(expected, predicted)
    return any(
        expected.type in same and types & opposite and not types & same
        for same, opposite in ((NEGATIVE_TYPES, POSITIVE_TYPES), (POSITIVE_TYPES, NEGATIVE_TYPES))
    )


def _compute_ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else 0.0
