"""Questions and passages with what the features need of them. A passage is analyzed once, for every question."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from floorwalker.answering.glossing import gloss_text
from floorwalker.answering.passages import Passage
from floorwalker.answering.scoring.terms import FUNCTION_WORDS, get_match_keys, split_terms
from floorwalker.answering.scoring.topic_model import PASSAGE_SIDE, QUESTION_SIDE, TopicModel, embed_words
from floorwalker.arrays import Array
from floorwalker.embeddings.static_model import normalize_rows
from floorwalker.locales import ENGLISH

MAX_QUESTION_WORD_COUNT = 10  # of content words; the rarest are kept
_MAX_QUESTION_LENGTH = 500
_ROW_NAME = re.compile(r"[^:.]{2,40}(?=:)")


class AnalyzedQuestion(NamedTuple):
    all_words: list[str]
    words: list[str]  # the content words
    stems: list[str]
    word_vectors: Array  # of unit length
    word_features: Array
    vector: Array
    topics: Array  # a probability for each topic
    topic: str  # the most probable one
    judgments: Mapping[str, float] = {}  # as in `Question`

    @property
    def has_content(self) -> bool:
        return not FUNCTION_WORDS.issuperset(self.words)


class AnalyzedText(NamedTuple):
    word_count: int
    keys: frozenset[str]
    word_vectors: Array  # of unit length
    vector: Array
    topics: Array


class AnalyzedPassage(NamedTuple):
    passage: Passage
    text: AnalyzedText
    heading: AnalyzedText
    title_keys: frozenset[str]
    name_keys: frozenset[str]  # of the text before a colon
    block_keys: frozenset[str]  # of its whole paragraph, list or table
    is_first: bool  # in its block
    has_number: bool


def analyze_question(text: str, topic_model: TopicModel) -> AnalyzedQuestion:
    """Analyze `text`, which is English or a gloss."""
    all_words = split_terms(text[:_MAX_QUESTION_LENGTH]) or ["it"]
    vectors, starts = embed_words([all_words])
    (topics,) = topic_model.predict_topics(
        [all_words], topic_model.compute_similarities(vectors, starts), QUESTION_SIDE
    )
    norms = np.linalg.norm(vectors, axis=1)
    content = list({word: index for index, word in enumerate(all_words) if word not in FUNCTION_WORDS}.values())
    indices = sorted(sorted(content or [0], key=lambda index: -norms[index])[:MAX_QUESTION_WORD_COUNT])
    words = [all_words[index] for index in indices]
    word_features = [
        (
            *topic_model.describe_word(all_words[index], topics),
            norms[index] / norms[indices].max(initial=1e-9),
            all_words[index][0].isdecimal(),
            index == indices[-1],
            not {"my", "a", "an"}.isdisjoint(all_words[max(index - 2, 0) : index]),
            "the" in all_words[max(index - 2, 0) : index],
        )
        for index in indices
    ]
    return AnalyzedQuestion(
        all_words,
        words,
        list(map(ENGLISH.stem_word, words)),
        normalize_rows(vectors[indices]),
        np.array(word_features, np.float32),
        normalize_rows(vectors[indices].sum(axis=0)),
        topics,
        topic_model.topics[int(topics.argmax())],
    )


def analyze_passages(passages: Sequence[Passage], topic_model: TopicModel) -> list[AnalyzedPassage]:
    """Analyze the `passages` of one listing or page."""
    glosses = {text: gloss_text(text, each.language) for each in passages for text in (each.text, each.heading)}
    analyzed = dict(zip(glosses, _analyze_texts([*glosses.values()], topic_model), strict=True)) if glosses else {}
    titles = {(passage.title, passage.language) for passage in passages}
    title_keys = {title: get_match_keys(split_terms(gloss_text(title, language))) for title, language in titles}
    block_keys = defaultdict[int, frozenset[str]](frozenset)
    for passage in passages:
        block_keys[passage.block] |= analyzed[passage.text].keys
    return [
        AnalyzedPassage(
            passage,
            analyzed[passage.text],
            analyzed[passage.heading],
            title_keys[passage.title],
            get_match_keys(split_terms(name[0])) if (name := _ROW_NAME.match(glosses[passage.text])) else frozenset(),
            block_keys[passage.block],
            index == 0 or passages[index - 1].block != passage.block,
            any(map(str.isdecimal, passage.text)),
        )
        for index, passage in enumerate(passages)
    ]


def _analyze_texts(texts: Sequence[str], topic_model: TopicModel) -> list[AnalyzedText]:
    word_lists = list(map(split_terms, texts))
    vectors, starts = embed_words(word_lists)
    topics = topic_model.predict_topics(word_lists, topic_model.compute_similarities(vectors, starts), PASSAGE_SIDE)
    sums, unit_vectors = normalize_rows(np.add.reduceat(vectors, starts)), normalize_rows(vectors)
    return [
        AnalyzedText(len(words), get_match_keys(words), unit_vectors[start : start + (len(words) or 1)], *rows)
        for words, start, *rows in zip(word_lists, starts.tolist(), sums, topics, strict=True)
    ]
