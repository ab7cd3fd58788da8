"""Translates the words of a language to English ones, so that they can start from English vectors."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from wordfreq import top_n_list, zipf_frequency

from floorwalker.arrays import Array
from floorwalker.embeddings.tokenizer import normalize_text, split_words
from floorwalker.locales import DEFAULT_LANGUAGE, Locale
from floorwalker.locales.compounds import find_splits
from floorwalker.locales.glossary import read_attribute_names, read_senses, read_type_names
from floorwalker.taxonomy import load_taxonomy
from floorwalker.training.models.teacher import MULTILINGUAL_TEACHER, Teacher

_COMMON_WORD_COUNT, _ENGLISH_WORD_COUNT = 60_000, 20_000
_RIDGE_PENALTY = 1.0
_WORD = re.compile(r"[^\W\d_]+")


class Dictionary:
    """Translations from the files of `locale`, and a multilingual teacher for the words that they lack.

    Attributes:
        pairs: Each phrase of the files, and its English.
        common_words: Normalized, the commonest first.
    """

    def __init__(self, locale: Locale) -> None:
        self._locale, self._teacher, self.pairs = locale, Teacher(MULTILINGUAL_TEACHER), read_phrase_pairs(locale)
        common = [word for word in top_n_list(locale.language, _COMMON_WORD_COUNT) if word.isalpha()]
        listed = _WORD.findall(" ".join(phrase for phrase, _ in self.pairs).lower())
        self._spellings = {normalize_text(word): word for word in reversed([*common, *listed])}
        self.common_words = list(dict.fromkeys(map(normalize_text, common)))
        glosses = [(words[0], split_words(text)) for each, text in self.pairs if len(words := split_words(each)) == 1]
        self._glosses = dict(reversed(glosses))
        self._glosses_by_stem = {locale.stem_word(word): gloss for word, gloss in reversed(glosses)}

    def encode_words(self, words: Iterable[str]) -> Array:
        """Return the teacher's unit vector for each of the normalized `words`, with its accents restored."""
        return self._teacher.encode_texts([self._spellings.get(word, word) for word in words])

    def translate_word(self, word: str) -> list[str]:
        """Return the English for the normalized `word`, the head last, or nothing. A loanword is unchanged."""
        if gloss := self._find_gloss(word):
            return gloss
        frequency = zipf_frequency(self._spellings.get(word, word), self._locale.language)
        if 0 < zipf_frequency(word, DEFAULT_LANGUAGE) >= frequency - 0.3 or not word.isalpha():
            return [word]
        parts = next(find_splits(word, self._locale, self._find_gloss), ())
        return [each for part in parts for each in self._find_gloss(part)]

    def project_words(self, words: Sequence[str], embed_english: Callable[[Sequence[str]], Array | None]) -> Array:
        """Return a vector for each of the normalized `words` in the space of `embed_english`.

        That function returns the vector of some English words, or None if it does not know them. A word without a
        translation gets a linear map of the teacher's vector, fitted to the other words and to English ones.
        """
        english = [word for word in top_n_list(DEFAULT_LANGUAGE, _ENGLISH_WORD_COUNT) if word.isalpha()]
        inputs = np.concatenate([self.encode_words(words), self._teacher.encode_texts(english)])
        translations = [*map(self.translate_word, words), *([word] for word in english)]
        targets = [embed_english(each) if each else None for each in translations]
        is_known = np.array([target is not None for target in targets])
        known_targets = np.array([target for target in targets if target is not None])
        inputs = np.pad(inputs, ((0, 0), (0, 1)), constant_values=1)
        gram = inputs[is_known].T @ inputs[is_known] + _RIDGE_PENALTY * np.eye(inputs.shape[1], dtype=np.float32)
        vectors: Array = inputs @ np.linalg.solve(gram, inputs[is_known].T @ known_targets)
        vectors[is_known] = known_targets
        return vectors[: len(words)]

    def _find_gloss(self, word: str) -> list[str]:
        if word in self._locale.stop_words:
            return []
        return self._glosses.get(word) or self._glosses_by_stem.get(self._locale.stem_word(word), [])


def read_phrase_pairs(locale: Locale) -> list[tuple[str, str]]:
    """Return the type names, attribute values and glossary phrases of `locale` with their English, the surest first."""
    types, type_names = load_taxonomy(), list(read_type_names(locale))
    values = [each for attribute in read_attribute_names(locale).values() for each in attribute.values.items()]
    senses = sorted(read_senses(locale), key=lambda sense: sense.rank)
    return [
        *((names[0], types[type_id].name) for type_id, names, _ in type_names if names),
        *((phrase, label) for label, (phrases, _) in values for phrase in phrases),
        *((phrase, sense.english) for sense in senses for phrase in sense.phrases),
        *((name, types[type_id].name) for type_id, names, narrow in type_names for name in (*names[1:], *narrow)),
    ]
