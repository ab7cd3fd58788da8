"""The words of a language's data files, which tell the language of a text."""

import tomllib
from collections.abc import Iterable
from functools import cache

from floorwalker.locales.compounds import find_splits, split_compound
from floorwalker.locales.locale import Locale
from floorwalker.text import normalize_text

_FILE_NAMES = ("type_names.txt", "values.txt", "glossary.txt")
_SEPARATORS = bytes.maketrans(b",;|-?.'", b"       ")
_FORM_SCORE, _HEAD_SCORE = 0.85, 0.6
_PREFIX_LENGTH, _MIN_HEAD_LENGTH = 3, 5


class Vocabulary:
    """Only the words that start like one that is looked up are stemmed, so it loads quickly."""

    def __init__(self, locale: Locale) -> None:
        lexicon = tomllib.loads("\n".join(locale.read_lines("lexicon.toml")))
        texts = [
            line.partition("]" if line[0] == "[" else ":")[2]
            for name in _FILE_NAMES
            for line in locale.read_lines(name)
        ]
        texts += [*lexicon.get("common", ()), *lexicon.get("vague", ()), *lexicon.get("related", ())]
        self.function_words = locale.stop_words | _collect_words(lexicon.get("filler", ()))
        self._words = _collect_words(texts) | self.function_words | locale.list_closed_class_words()
        self._locale, self._by_prefix = locale, dict[str, list[str]]()
        for word in self._words:
            self._by_prefix.setdefault(word[:_PREFIX_LENGTH], []).append(word)

    def score_word(self, word: str) -> float:
        """Return 1 if the normalized `word` is listed, less for another form or a compound, and otherwise 0."""
        locale, is_listed = self._locale, self._words.__contains__
        if is_listed(word):
            return 1
        if locale.stem_word(word) in map(locale.stem_word, self._by_prefix.get(word[:_PREFIX_LENGTH], ())):
            return _FORM_SCORE
        if split_compound(word, locale, is_listed):
            return _FORM_SCORE
        return _HEAD_SCORE * any(len(head) >= _MIN_HEAD_LENGTH for _, head in find_splits(word, locale, is_listed))


@cache
def load_vocabulary(locale: Locale) -> Vocabulary:
    return Vocabulary(locale)


def _collect_words(texts: Iterable[str]) -> set[str]:
    words = set(" ".join(texts).encode().translate(_SEPARATORS).decode().lower().split())
    return {word if word.isascii() else normalize_text(word) for word in words}
