from itertools import product

import numpy as np
import pytest

from floorwalker.nlu.learned.decoding import (
    INTENTS,
    TAG_COUNT,
    decode_intents,
    decode_spans,
    find_best_tags,
    get_begin_tag,
    is_valid_sequence,
)
from floorwalker.nlu.protocol import Intent, SpanType


@pytest.mark.parametrize("seed", range(30))
def test_viterbi_equals_exhaustive_search(seed):
    length, used_tag_count = 1 + seed % 4, 5
    logits = np.full((length, TAG_COUNT), -100.0)
    logits[:, :used_tag_count] = np.random.default_rng(seed).normal(size=(length, used_tag_count))
    candidates = filter(is_valid_sequence, product(range(used_tag_count), repeat=length))
    assert find_best_tags(logits) == list(max(candidates, key=lambda tags: logits[range(length), tags].sum()))


def test_adjacent_spans_of_one_type_stay_apart():
    begin = get_begin_tag(SpanType.REQUIREMENT)
    logits = 50 * np.eye(TAG_COUNT)[[0, begin, begin + 1, begin]]
    assert list(decode_spans(logits)) == [(SpanType.REQUIREMENT, 1, 3, 1.0), (SpanType.REQUIREMENT, 3, 4, 1.0)]


def test_confidence_is_the_probability_of_the_span_type():
    probabilities = np.full((1, TAG_COUNT), 1e-9)
    probabilities[0, [get_begin_tag(SpanType.EXCLUSION), get_begin_tag(SpanType.REQUIREMENT)]] = 0.6, 0.4
    assert list(decode_spans(np.log(probabilities))) == [(SpanType.EXCLUSION, 0, 1, pytest.approx(0.6))]


def test_intents_are_the_likely_ones_or_else_the_likeliest():
    logits = np.full(len(INTENTS), -5.0)
    logits[INTENTS.index(Intent.POLICY)] = -1
    assert list(decode_intents(logits)) == [Intent.POLICY]
    logits[[INTENTS.index(Intent.SEARCH), INTENTS.index(Intent.THANKS)]] = 1, 2
    assert list(decode_intents(logits)) == [Intent.THANKS, Intent.SEARCH]
