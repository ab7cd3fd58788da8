"""Tells the language of a catalog, and of a message, by the words that each language's data knows."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from heapq import nsmallest
from pathlib import Path
from zlib import crc32

from floorwalker.catalog import Product, ReadOptions
from floorwalker.catalog.options import resolve_options
from floorwalker.embeddings.static_model import load_static_model
from floorwalker.lexicon.model import Lexicon
from floorwalker.locales import DEFAULT_LANGUAGE, ENGLISH, LANGUAGES, load_locale
from floorwalker.locales.vocabulary import load_vocabulary
from floorwalker.taxonomy.type_model import load_type_model
from floorwalker.text import split_words

UNSUPPORTED = "und"  # ISO 639's code for an undetermined language
_SAMPLE_SIZE, _MAX_TEXT_LENGTH, _MAX_WORD_COUNT = 200, 300, 40
_MIN_ENGLISH_SHARE, _MIN_CATALOG_SHARE, _MAX_UNSUPPORTED_RATIO = 0.6, 0.4, 0.1  # of a catalog's words
_MIN_KNOWN_SHARE = 0.8  # of a message's words that the current language knows, for the others not to be tried
_MIN_SWITCH_SHARE, _MIN_NAME_LENGTH, _MIN_KNOWN_SCORE = 0.25, 5, 0.5
_FUNCTION_WORD_SCORE, _CATALOG_WORD_SCORE, _RARE_WORD_SCORE, _LETTER_SCORE = 1.5, 0.2, 0.3, 1.0
_OPENING_MARGIN, _SWITCH_MARGIN = 0.5, 2  # in words, by which another language must lead
_CODE = re.compile(r"\b[A-Za-z]{0,5}\d\w*")
_OPENING_MARGIN_SHARE = 0.1  # of the current language's score, added to the margin
_LAST_LATIN_CHARACTER = "\u024f"


class LanguageDetector:
    """No other language is loaded for a text that the `english` lexicon knows."""

    def __init__(self, english: Lexicon) -> None:
        self._english = english

    def detect_catalog_language(self, products: Sequence[Product]) -> str:
        """Return the one of `LANGUAGES` in which most of `products` are written, or else DEFAULT_LANGUAGE."""
        words = []
        for product in nsmallest(_SAMPLE_SIZE, products, key=lambda each: crc32(each.id.encode(errors="replace"))):
            text = " ".join([product.title, *product.categories[-1:], *product.description[:1], *product.features[:1]])
            brand_words = split_words(product.brand or "")
            words += [word for word in _list_words(text[:_MAX_TEXT_LENGTH]) if word not in brand_words]
        foreign = [word for word in words if not self._is_english(word)]
        if len(foreign) <= (1 - _MIN_ENGLISH_SHARE) * len(words):
            return DEFAULT_LANGUAGE
        counts = {language: sum(self._is_known(word, language) for word in words) for language in LANGUAGES}
        best = max(LANGUAGES, key=lambda language: (counts[language], language == DEFAULT_LANGUAGE))
        unsupported_count = sum(self._score_word(word, UNSUPPORTED) for word in foreign)
        is_clear = counts[best] >= max(_MIN_CATALOG_SHARE * len(words), unsupported_count / _MAX_UNSUPPORTED_RATIO)
        return best if is_clear else DEFAULT_LANGUAGE

    def detect_message_language(
        self, text: str, current: str, score_catalog_word: Callable[[str], float | None], *, is_settled: bool
    ) -> str | None:
        """Return the language of the message `text`, UNSUPPORTED, or None if its words do not tell.

        Args:
            current: The language of the conversation, or before that of the catalog.
            score_catalog_word: Returns from 0 to 1 how usual a word is in the catalog, or None for a brand.
            is_settled: Whether an earlier message has shown `current`. It then takes more words to change it.
        """
        words = _list_words(text)[:_MAX_WORD_COUNT]
        if 2 * sum(word[0] > _LAST_LATIN_CHARACTER for word in words) > len(words):
            return UNSUPPORTED
        known_count = sum(self._is_known(word, current) for word in words)
        if known_count >= _MIN_KNOWN_SHARE * len(words):
            return current if len(words) > 2 and not load_locale(current).stop_words.isdisjoint(words) else None
        usualness = {word: score for word in words if (score := score_catalog_word(word)) is not None}
        if all(self._is_known(w, current) or (usualness[w] == 1 and len(w) >= _MIN_NAME_LENGTH) for w in usualness):
            return None
        scores = self._score_message(text, usualness, current)
        best = max(scores, key=lambda language: (scores[language], language == current))
        margin = _SWITCH_MARGIN if is_settled else _OPENING_MARGIN + _OPENING_MARGIN_SHARE * scores[current]
        is_leading = scores[best] - scores[current] >= margin
        if is_leading and scores[best] >= _MIN_SWITCH_SHARE * len(usualness):
            return best
        return UNSUPPORTED if len(usualness) > 1 and not (scores[best] or is_settled) else None

    def _score_message(self, text: str, usualness: Mapping[str, float], current: str) -> dict[str, float]:
        """Return the evidence for each language, in words. `usualness` has each word's in the catalog."""
        scores = dict.fromkeys((*LANGUAGES, UNSUPPORTED), 0.0)
        unknown_count = 0
        for word, catalog_score in usualness.items():
            own = self._weigh_word(word, catalog_score, current)
            unknown_count += max(own.values()) < _MIN_KNOWN_SCORE and catalog_score < 1
            scores = {language: score + own[language] for language, score in scores.items()}
        for locale in map(load_locale, LANGUAGES):
            scores[locale.language] += _LETTER_SCORE * bool(locale.patterns["distinctive_letters"].search(text))
        scores[UNSUPPORTED] += bool(scores[UNSUPPORTED]) * unknown_count / 2  # only its function words are listed
        return scores

    def _weigh_word(self, word: str, catalog_score: float, current: str) -> dict[str, float]:
        """Return the evidence of `word` for each language."""
        scores = {
            language: _FUNCTION_WORD_SCORE
            if self._is_function_word(word, language)
            else self._score_word(word, language)
            for language in (*LANGUAGES, UNSUPPORTED)
        }
        best_score = max(scores.values())
        if scores[DEFAULT_LANGUAGE] < 1 <= best_score:
            scores[DEFAULT_LANGUAGE] = 0
        if scores[current] >= 1:  # "pendant" and "hat" are English too
            scores[current] = best_score
        elif best_score < _FUNCTION_WORD_SCORE:  # a loanword of the catalog is no reason to leave its language
            scores[current] = max(scores[current], catalog_score * max(best_score, _CATALOG_WORD_SCORE))
        return scores

    def _is_function_word(self, word: str, language: str) -> bool:
        if language == UNSUPPORTED:
            return word in ENGLISH.words["unsupported_languages"]
        if language == DEFAULT_LANGUAGE:
            return word in ENGLISH.stop_words or word in self._english.filler
        return word in load_vocabulary(load_locale(language)).function_words

    def _is_known(self, word: str, language: str) -> bool:
        return self._score_word(word, language) >= _MIN_KNOWN_SCORE

    def _score_word(self, word: str, language: str) -> float:
        if language == UNSUPPORTED:
            return self._is_function_word(word, language)
        if language != DEFAULT_LANGUAGE:
            return load_vocabulary(load_locale(language)).score_word(word)
        # The embedding model knows rare English words, but some foreign ones too.
        return self._is_english(word) or _RARE_WORD_SCORE * (word in load_static_model().vocabulary)

    def _is_english(self, word: str) -> bool:
        is_listed = word in ENGLISH.stop_words or ENGLISH.stem_word(word) in self._english.stems
        return is_listed or load_type_model().matcher.is_last_word(word)


def select_catalog_language(path: Path, options: ReadOptions, products: Sequence[Product], english: Lexicon) -> str:
    """Return the language in which to analyze `products`, which were read from `path` with `options`.

    A language without a locale is analyzed as English, whose analyzer leaves other words and scripts as they are.
    """
    language = resolve_options(path, options).language or LanguageDetector(english).detect_catalog_language(products)
    return language if language in LANGUAGES else DEFAULT_LANGUAGE


@cache
def _load_neutral_words() -> frozenset[str]:
    return ENGLISH.words["international"].union(
        ENGLISH.words["model_suffixes"], ENGLISH.units.in_messages, ENGLISH.tables["currencies"]
    )


def _list_words(text: str) -> list[str]:
    """Return the words of `text` that can tell its language. A Latin letter, a unit, a currency or a code cannot."""
    neutral_words = _load_neutral_words()
    words = (word for word in split_words(_CODE.sub(" ", text)) if word not in neutral_words)
    return [word for word in words if word[0] > _LAST_LATIN_CHARACTER or (len(word) > 1 and word.isalpha())]
