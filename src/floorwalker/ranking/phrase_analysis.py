"""The index terms, the embeddings and the word features of one phrase of a request."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array
from floorwalker.embeddings.tokenizer import split_words
from floorwalker.extraction import term_ids
from floorwalker.linking import LinkingContext
from floorwalker.linking.spelling_corrector import correct_spelling
from floorwalker.locales import NEGATION_STEM
from floorwalker.ranking.query_words import (
    Phrase,
    QueryWord,
    split_phrase,
)

MAX_WORD_COUNT = 32


class Slot(IntEnum):
    """The ways in which a listing can match a word. Each has a row of `CandidateSet.matches`."""

    STEM = 0
    NAME_STEM = 1  # the stem in the title, the category or the brand
    VARIANT = 2  # a synonym, the typed spelling, or the word split or joined to its neighbor
    PAIR = 3  # right after the previous word
    DENIAL = 4  # "no" and the word


class AnalyzedPhrase(NamedTuple):
    words: list[QueryWord]
    tokens: list[str]  # of the embedding model
    sums: Array  # the unnormalized embedding of the phrase, and then of each word
    word_ids: list[int]
    terms: Array  # rows of word index, slot, term id and document frequency
    features: Sequence[tuple[float, ...]]


def analyze_phrase(phrase: Phrase, context: LinkingContext) -> AnalyzedPhrase:
    """Return the analysis of `phrase`. One in another language gets the terms of its translation."""
    if not phrase.language:
        return _analyze_words(phrase, context)
    language_context = context.get_language_context(phrase.language)
    translated = _analyze_words(phrase._replace(text=language_context.translate_text(phrase.text)), context)
    model = language_context.message_types.model  # the embedding is of the shopper's own words
    translated.sums[0] = model.embeddings.sum_vectors([model.split_tokens(phrase.text)])[0]
    return translated


def _analyze_words(phrase: Phrase, context: LinkingContext) -> AnalyzedPhrase:
    embeddings = context.types.model.embeddings
    words, embedded = split_phrase(phrase, context.locale, lambda word, *stems: correct_spelling(word, context, *stems))
    words, tokens = words[:MAX_WORD_COUNT], split_words(" ".join(embedded))
    word_tokens = [split_words(word.text) or [word.text] for word in words]
    terms = [(index, *term) for index, word in enumerate(words) for term in _list_word_terms(word, context)]
    terms += _list_pair_terms(words, context)
    brand_ids = [term_ids.get_brand_id(word.stem) for word in words]
    head_ids = [term_ids.get_head_noun_id(term_ids.hash_text(word.stem)) for word in words]
    context.terms.prefetch_terms([*(term[2] for term in terms), *brand_ids, *head_ids])
    table = [(*term, count) for term in terms if (count := context.terms.get_frequency(term[2]))]
    features = [
        (
            word.is_negated, word.text in context.lexicon.filler, word.text[0].isdecimal(),
            word.text != word.typed_text, word.follows_preposition, word.is_phrase_start, word.is_phrase_end,
            index > 0 and words[index - 1].text[0].isdecimal(), word.text in embeddings.vocabulary,
            min(len(word.text), 10) / 5, word.stem in context.lexicon.stems,
            min(context.terms.get_head_noun_ratio(word.stem), 1),
            min(context.terms.get_frequency(brand_id) / (context.terms.get_phrase_frequency(word.stem) + 2), 1),
            phrase.is_need, phrase.is_excluded, phrase.is_follow_up,
        )
        for index, (word, brand_id) in enumerate(zip(words, brand_ids, strict=True))
    ]  # fmt: skip
    return AnalyzedPhrase(
        words,
        tokens,
        embeddings.sum_vectors([tokens, *word_tokens]),
        [embeddings.vocabulary.get_word_id(each[0]) for each in word_tokens],
        np.array(table, np.int64).reshape(-1, 4),
        features,
    )


def _list_word_terms(word: QueryWord, context: LinkingContext) -> Iterator[tuple[Slot, int]]:
    get_id, text = term_ids.get_phrase_id, word.text
    yield Slot.STEM, get_id(word.stem)
    yield Slot.NAME_STEM, term_ids.get_name_word_id(term_ids.hash_text(word.stem))
    yield Slot.DENIAL, get_id(f"{NEGATION_STEM} {word.stem}")
    for ending in context.locale.words["privative_endings"]:
        yield Slot.DENIAL, get_id(context.locale.stem_word(text + ending))
    variants = [*context.lexicon.synonyms.get(word.stem, ()), context.locale.stem_word(word.typed_text)]
    known_words = context.types.model.embeddings.vocabulary
    cuts = [cut for cut in range(3, len(text) - 2) if text[:cut] in known_words and text[cut:] in known_words]
    variants += [f"{context.locale.stem_word(text[:cut])} {context.locale.stem_word(text[cut:])}" for cut in cuts]
    yield from ((Slot.VARIANT, get_id(variant)) for variant in dict.fromkeys(variants) if variant != word.stem)


def _list_pair_terms(words: Sequence[QueryWord], context: LinkingContext) -> Iterator[tuple[int, Slot, int]]:
    for index, (first, second) in enumerate(pairwise(words)):
        pair = f"{first.stem} {second.stem}"
        yield index + 1, Slot.PAIR, term_ids.get_phrase_id(pair)
        if not second.text[0].isdecimal():
            variants = [context.locale.stem_word(first.text + second.text), *context.lexicon.synonyms.get(pair, ())]
            for term_id in map(term_ids.get_phrase_id, variants):
                yield from ((each, Slot.VARIANT, term_id) for each in (index, index + 1))
