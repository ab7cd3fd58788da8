"""Turns logits into intents and spans.

Tag 0 is outside any span. Tag 2k + 1 begins a span of `SPAN_TYPES[k]`, and tag 2k + 2 continues one.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from floorwalker.arrays import Array
from floorwalker.nlu.protocol import Intent, SpanType

INTENTS = tuple(Intent)
SPAN_TYPES = tuple(SpanType)
TAG_COUNT = 1 + 2 * len(SPAN_TYPES)
OUTSIDE_TAG = 0
INTENT_THRESHOLD = 0.5


def get_begin_tag(span_type: SpanType) -> int:
    """Return the tag of the first token of a span of `span_type`. Its other tokens have the next tag."""
    return 1 + 2 * SPAN_TYPES.index(span_type)


def decode_intents(logits: Array) -> dict[Intent, float]:
    """Return the intents whose probability reaches `INTENT_THRESHOLD`, or else the likeliest; the likeliest first."""
    probabilities = ((np.tanh(logits / 2) + 1) / 2).tolist()
    likeliest, *others = sorted(zip(INTENTS, probabilities, strict=True), key=lambda pair: -pair[1])
    return dict([likeliest, *(pair for pair in others if pair[1] >= INTENT_THRESHOLD)])


def decode_spans(logits: Array) -> Iterator[tuple[SpanType, int, int, float]]:
    """Yield the type, first token index, end token index and confidence of each span, from each token's `logits`.

    The confidence is the mean probability that the span's tokens have its type, whatever the boundaries.
    """
    probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    tags = find_best_tags(logits)
    for start, tag in enumerate(tags):
        if tag % 2:
            end = start + 1
            while end < len(tags) and tags[end] == tag + 1:
                end += 1
            confidence = float(probabilities[start:end, tag : tag + 2].sum()) / (end - start)
            yield SPAN_TYPES[tag // 2], start, end, min(confidence, 1.0)


def find_best_tags(logits: Array) -> list[int]:
    """Return the valid tag sequence with the highest sum of `logits` (Viterbi decoding)."""
    tags: list[int] = logits.argmax(axis=1).tolist()
    if is_valid_sequence(tags):
        return tags
    scores = logits.copy()
    scores[0, 2::2] = -np.inf
    for previous, current in pairwise(scores):
        best_predecessors = np.full(TAG_COUNT, previous.max())
        best_predecessors[2::2] = np.maximum(previous[1::2], previous[2::2])
        current += best_predecessors
    tags = [int(scores[-1].argmax())]
    for previous in scores[-2::-1]:
        first, end = (tags[-1] - 1, tags[-1] + 1) if _is_continuation(tags[-1]) else (0, TAG_COUNT)
        tags.append(first + int(previous[first:end].argmax()))
    return tags[::-1]


def is_valid_sequence(tags: Sequence[int]) -> bool:
    """Return True if each continuation in `tags` follows a tag of its own span type."""
    pairs = zip([OUTSIDE_TAG, *tags], tags, strict=False)
    return all(previous in (tag - 1, tag) for previous, tag in pairs if _is_continuation(tag))


def _is_continuation(tag: int) -> bool:
    return tag != OUTSIDE_TAG and tag % 2 == 0
