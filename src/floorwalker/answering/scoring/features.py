"""The network's inputs: how each word of a question matches each candidate passage, and how the wholes agree."""

import re
from collections.abc import Sequence
from math import log1p
from typing import NamedTuple

import numpy as np

from floorwalker.answering.scoring.analysis import AnalyzedPassage, AnalyzedQuestion, AnalyzedText
from floorwalker.answering.scoring.passage_index import PassageIndex
from floorwalker.answering.scoring.terms import get_similar_keys
from floorwalker.arrays import Array

_QUANTITY_QUESTION = re.compile(r"\b(?:how (?!do|can|does|is|to|are|should|would|will)\w+|what time|when|max\w*)\b")
_PRICE_QUESTION = re.compile(r"\b(?:how much|costs?|charge|price|fee|extra)\b")
_OPEN_QUESTION = re.compile(r"\b(?:how|whats?|which|where|when|who)\b")


class Features(NamedTuple):
    candidates: list[int]  # indices of passages
    word_features: Array  # (candidates, words, features)
    pair_features: Array  # (candidates, features)
    topics: Array  # of the question


def build_features(question: AnalyzedQuestion, index: PassageIndex) -> Features:
    candidates, index_features = index.retrieve_candidates(question)
    passages = [index.passages[candidate] for candidate in candidates]
    text_cosines = _compute_max_cosines(question, [passage.text for passage in passages])
    heading_cosines = _compute_max_cosines(question, [passage.heading for passage in passages])
    pair_features = _build_pair_features(question, passages, index)
    matches, shape = _match_words(question, passages), text_cosines.shape
    by_word = np.column_stack([question.word_features, index_features, text_cosines.max(axis=0)])
    word_features = np.concatenate(
        [
            matches,
            np.stack([text_cosines, heading_cosines], axis=2),
            np.broadcast_to(by_word, (*shape, by_word.shape[1])),
            np.broadcast_to(pair_features[:, None, :2], (*shape, 2)),
        ],
        axis=2,
        dtype=np.float32,
    )
    coverage = np.maximum(matches[..., 0], matches[..., 2]).mean(axis=1)
    pair_features = np.column_stack([pair_features, coverage, coverage - coverage.max()]).astype(np.float32)
    return Features(candidates, word_features, pair_features, question.topics)


def _compute_max_cosines(question: AnalyzedQuestion, texts: Sequence[AnalyzedText]) -> Array:
    cosines = np.concatenate([text.word_vectors for text in texts]) @ question.word_vectors.T
    maxima: Array = np.maximum.reduceat(cosines, np.cumsum([0, *(len(text.word_vectors) for text in texts[:-1])]))
    return maxima


def _match_words(question: AnalyzedQuestion, passages: Sequence[AnalyzedPassage]) -> Array:
    stems = ["?", *question.stems, "?"]
    words = [
        (stem, get_similar_keys(stem), {previous + stem, stem + following})
        for previous, stem, following in zip(stems, stems[1:], stems[2:], strict=False)
    ]
    matches = [
        (
            stem in passage.text.keys or not pairs.isdisjoint(passage.text.keys),
            not similar.isdisjoint(passage.text.keys),
            stem in passage.heading.keys,
            not similar.isdisjoint(passage.heading.keys),
            not (pairs.isdisjoint(passage.text.keys) and pairs.isdisjoint(passage.heading.keys)),
            stem in passage.name_keys,
            stem in passage.block_keys,
            stem in passage.title_keys or not similar.isdisjoint(passage.title_keys),
        )
        for passage in passages
        for stem, similar, pairs in words
    ]
    return np.array(matches, np.float32).reshape(len(passages), len(words), -1)


def _build_pair_features(question: AnalyzedQuestion, passages: Sequence[AnalyzedPassage], index: PassageIndex) -> Array:
    text, is_listing = " ".join(question.all_words), index.name_keys is not None
    asks_quantity, asks_price = bool(_QUANTITY_QUESTION.search(text)), bool(_PRICE_QUESTION.search(text))
    topics = np.array([(passage.text.topics, passage.heading.topics) for passage in passages])
    agreements = topics @ question.topics
    cosines = np.array([(passage.text.vector, passage.heading.vector) for passage in passages]) @ question.vector
    shared = (
        is_listing,
        question.topics.max(),
        log1p(len(question.words)),
        asks_quantity,
        asks_price,
        bool(_OPEN_QUESTION.search(text)),
    )
    own = [
        (
            log1p(passage.text.word_count) / 2,
            passage.has_number,
            passage.has_number and asks_quantity,
            asks_price and not passage.text.keys.isdisjoint(("dollar", "fre", "percent")),
            bool(passage.name_keys),
            passage.is_first and not is_listing,
            is_listing and passage.passage.block == 0,  # the product's title
            *shared,
        )
        for passage in passages
    ]
    log_agreements = np.log(agreements + 1e-3) / 7 + 1
    relative = [values[:, 0] - values[:, 0].max() for values in (log_agreements, cosines)]
    return np.column_stack([log_agreements, agreements, cosines, *relative, own])
