"""The possible translations of a phrase, from attribute values, glossaries and type names, by way of English."""

from collections.abc import Iterator
from functools import cache, lru_cache
from operator import itemgetter
from typing import NamedTuple

from floorwalker.index.term_dictionary import rank_corrections
from floorwalker.lexicon import COLOR, KIND, Lexicon
from floorwalker.locales import ENGLISH, Locale
from floorwalker.locales.glossary import read_senses
from floorwalker.taxonomy.resolver import TypeResolver
from floorwalker.text import split_words

_CACHE_SIZE, _MIN_TYPO_LENGTH = 10_000, 5
_VALUE_RANK, _PLAIN_VALUE_RANK, _COLUMN_RANK = -1, -2, 1
_PLAIN_ATTRIBUTES = (COLOR, "material")
_OTHER_FORM_PENALTY = 2  # for a phrase that has the same stems but is not the singular or the plural: puerta, puerto


class _Glossary(NamedTuple):
    """By normalized phrase, the translations and their ranks."""

    to_english: dict[str, list[tuple[int, str, str]]]  # with the phrase as it is written last
    from_english: dict[str, list[tuple[int, str]]]


class BilingualDictionary:
    """From the language of `source` and `source_types` to that of `target` and `target_types`."""

    def __init__(
        self, source: Lexicon, source_types: TypeResolver, target: Lexicon, target_types: TypeResolver
    ) -> None:
        self.source, self.target, self._source_types, self._target_types = source, target, source_types, target_types
        self.find_translations = lru_cache(_CACHE_SIZE)(self._compute_translations)

    def correct_spelling(self, word: str) -> str:
        """Return the word with a translation that `word` is a typo for, or `word`."""
        locale = self.source.locale
        if len(word) < _MIN_TYPO_LENGTH or locale.stem_word(word) in self.source.stems:
            return word
        spellings = self.source.spellings.get(word[0], "").split()
        corrections = rank_corrections(word, spellings, [1] * len(spellings), max_edits=1)
        return next(filter(self.find_translations, corrections), word)

    def _compute_translations(self, text: str) -> dict[str, int]:
        """Return each translation of the whole of `text` with its rank. The usual one has at most 0."""
        ranks: dict[str, int] = {}
        if phrase := self.source.locale.normalize_phrase(text):
            for rank, translation in sorted(self._generate_translations(text, phrase), key=itemgetter(0)):
                ranks.setdefault(translation, rank)
        if phrase and min(ranks.values(), default=_OTHER_FORM_PENALTY) >= _OTHER_FORM_PENALTY:
            ranks |= {self._target_types.taxonomy[each].name: 0 for each in self._source_types.find_exact_types(text)}
        return ranks

    def _generate_translations(self, text: str, phrase: str) -> Iterator[tuple[int, str]]:
        for attribute, label in self.source.query_phrases.get(phrase, ()):
            if attribute != KIND and (value := self.target.attributes.get(attribute)) and label in value.phrases:
                yield _PLAIN_VALUE_RANK if attribute in _PLAIN_ATTRIBUTES else _VALUE_RANK, value.phrases[label]
        for rank, english in self._find_english(text, phrase):
            if self.target.locale is ENGLISH:
                yield rank, english
            else:
                natives = _load_glossary(self.target.locale).from_english.get(ENGLISH.normalize_phrase(english), ())
                yield from ((rank + own_rank, native) for own_rank, native in natives)
        for attribute in filter(self.target.attributes.get, _PLAIN_ATTRIBUTES):  # a word with other senses too
            label = self.source.attributes[attribute].column_values.get(phrase, "")
            if translation := self.target.attributes[attribute].phrases.get(label):
                yield _COLUMN_RANK, translation

    def _find_english(self, text: str, phrase: str) -> list[tuple[int, str]]:
        if (locale := self.source.locale) is ENGLISH:
            return [(0, text)]
        singular = _remove_plurals(text, locale)
        return [
            (rank + _OTHER_FORM_PENALTY * (_remove_plurals(native, locale) != singular), english)
            for rank, english, native in _load_glossary(locale).to_english.get(phrase, ())
        ]


def _remove_plurals(text: str, locale: Locale) -> list[str]:
    words = (word for word in split_words(locale.expand_elisions(text)) if word not in locale.stop_words)
    return list(map(locale.remove_plural if locale.is_head_initial else locale.stem_word, words))


@cache
def _load_glossary(locale: Locale) -> _Glossary:
    glossary = _Glossary({}, {})
    for sense in read_senses(locale):
        key = ENGLISH.normalize_phrase(sense.english)
        for index, phrase in enumerate(sense.phrases):
            rank = min(sense.rank, 1) + min(index, 1)
            glossary.to_english.setdefault(locale.normalize_phrase(phrase), []).append((rank, sense.english, phrase))
            glossary.from_english.setdefault(key, []).append((rank, phrase))
    return glossary
