"""Samples messages and encodes them as arrays, grouped by length."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence, Set
from functools import cache
from itertools import accumulate, count
from random import Random
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array
from floorwalker.nlu.learned.decoding import INTENTS, OUTSIDE_TAG, get_begin_tag
from floorwalker.nlu.learned.features import (
    TokenFeature,
    compute_token_features,
    get_stage_index,
    hash_type_name,
    list_name_words,
    reduce_compounds,
)
from floorwalker.nlu.learned.tokenizer import Token, tokenize_message
from floorwalker.nlu.protocol import Intent, SpanType
from floorwalker.training.parser.augmentation import MessageSampler
from floorwalker.training.parser.catalog_simulation import simulate_catalog_features
from floorwalker.training.parser.corpus import TYPE_NAMES, Corpus
from floorwalker.training.parser.messages import Segment

MAX_TOKEN_COUNT = 110
_TYPE_NAME_BITS = (
    TokenFeature.TYPE_NAME_END | TokenFeature.TYPE_NAME_START | TokenFeature.TYPE_NAME_CONTINUATION
).value
_TYPE_NAME_DROPOUT = 0.15


class Examples[T](NamedTuple):
    """Messages with the same number of tokens. The masks have a bit for each tag or intent."""

    word_ids: T
    features: T
    allowed_tag_masks: T
    stage_indices: T
    intent_masks: T
    optional_intent_masks: T


def compute_type_name_hashes(corpus: Corpus) -> set[int]:
    """Return the keys of the product type names in `corpus`."""
    return {
        hash_type_name(list_name_words(tokenize_message(name), corpus.locale)) for name in corpus.phrases[TYPE_NAMES]
    }


def sample_examples(
    corpus: Corpus, message_count: int, seed: int, vocabulary: Set[str] = frozenset()
) -> tuple[list[str], list[Examples[Array]]]:
    """Return the distinct words of about `message_count` messages, and the messages with ids in that list.

    A compound that is not in `vocabulary` is reduced to a head that is.
    """
    random = Random(seed)
    sampler, type_name_hashes = MessageSampler(corpus, random), compute_type_name_hashes(corpus)
    word_ids: dict[str, int] = defaultdict(count().__next__)
    rows_by_length = defaultdict(list)
    for _ in range(message_count):
        message = sampler.sample_message()
        text = message.text
        tokens = reduce_compounds(tokenize_message(text), corpus.locale, vocabulary.__contains__)
        if not 0 < len(tokens) <= MAX_TOKEN_COUNT:
            continue
        words = [token.word for token in tokens]
        span_types, tag_masks = align_labels(message.segments, tokens)
        features = compute_token_features(text, tokens, type_name_hashes, corpus.locale)
        if random.random() < _TYPE_NAME_DROPOUT:
            features = [bits & ~_TYPE_NAME_BITS for bits in features]
        features = simulate_catalog_features(words, features, span_types, message.stage != "new", corpus, random)
        intent_masks = _pack_intents(message.intents), _pack_intents(message.optional_intents - message.intents)
        row = [word_ids[word] for word in words], features, tag_masks, get_stage_index(message.stage), *intent_masks
        rows_by_length[len(tokens)].append(row)
    return list(word_ids), [Examples(*map(np.array, zip(*rows, strict=True))) for rows in rows_by_length.values()]


def align_labels(segments: Sequence[Segment], tokens: Sequence[Token]) -> tuple[list[SpanType | None], list[int]]:
    """Return the span type and the mask of allowed tags of each of the `tokens` of the text of `segments`."""
    ends = list(accumulate(len(segment.text) for segment in segments))
    span_types, masks, previous_index = [], [], -1
    for token in tokens:
        index = bisect_right(ends, token.start)
        _, span_type, alternatives = segments[index]
        span_types.append(span_type)
        masks.append(_get_tag_mask(span_type, alternatives, index == previous_index))
        previous_index = index
    return span_types, masks


@cache
def _get_tag_mask(span_type: SpanType | None, alternatives: Collection[SpanType | None], is_inner: bool) -> int:
    if span_type:
        return 1 << get_begin_tag(span_type) + is_inner
    return sum(0b11 << get_begin_tag(each) if each else 1 << OUTSIDE_TAG for each in alternatives or [None])


@cache
def _pack_intents(intents: frozenset[Intent]) -> int:
    return sum(1 << INTENTS.index(intent) for intent in intents)
