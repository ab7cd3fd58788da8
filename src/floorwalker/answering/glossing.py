"""Rewrites a text word by word in English, the language of the scorer and of every pattern in this package.

A question and a passage in one language get the same gloss for the same word, so a wrong or missing translation does
not keep them from matching. A gloss is never shown.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from floorwalker.embeddings.static_model import load_static_model
from floorwalker.lexicon import load_lexicon
from floorwalker.locales import DEFAULT_LANGUAGE, LANGUAGES, Locale, load_locale
from floorwalker.locales.glossary import read_attribute_names, read_senses, read_type_names, split_list
from floorwalker.locales.vocabulary import load_vocabulary
from floorwalker.taxonomy import load_taxonomy
from floorwalker.text import normalize_text

JOINED_WORDS = re.compile(r"(?<=[a-zß-ÿ]{2})(?=[A-ZÀ-Þ][a-zß-ÿ]{2})")  # where a line break was lost: "4 cmSohle"
_WORD = re.compile(r"[^\W\d_]+")
_WORD_RUN = re.compile(r"[^\W\d_]+(?:[ -][^\W\d_]+)*")
_DIGIT_GROUP_SEPARATOR = re.compile(r"(?<=\d)[.\u00a0\u202f](?=\d{3}\b)")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_NO_GLOSS = "-"
_MAX_PHRASE_LENGTH, _MAX_WORD_LENGTH, _MIN_ROOT_LENGTH, _MIN_PART_LENGTH = 5, 48, 3, 4
_SAMPLE_LENGTH, _MIN_ENGLISH_SHARE = 2000, 0.85


def gloss_text(text: str, language: str) -> str:
    """Return `text`, which is in `language`, in English words. Its punctuation stays, and decimals get a point."""
    return text if language == DEFAULT_LANGUAGE else _load_glosser(language).gloss_text(text)


def detect_text_language(text: str) -> str:
    """Return the one of `LANGUAGES` that has the most words of `text`. English text loads no other language."""
    words, english = _WORD.findall(normalize_text(text[:_SAMPLE_LENGTH])), load_static_model().vocabulary
    if sum(word in english or len(word) < _MIN_ROOT_LENGTH for word in words) >= _MIN_ENGLISH_SHARE * len(words):
        return DEFAULT_LANGUAGE

    def count_words(locale: Locale) -> tuple[float, bool]:
        is_default = locale.language == DEFAULT_LANGUAGE
        score_word = english.__contains__ if is_default else load_vocabulary(locale).score_word
        return sum(score_word(word) + (word in locale.stop_words) for word in words), is_default

    return max(map(load_locale, LANGUAGES), key=count_words).language


class _Glosser:
    """answer_glossary.txt takes precedence over the language's other word lists. Threads may share it."""

    def __init__(self, locale: Locale) -> None:
        self._locale, self._filler = locale, load_lexicon(language=locale.language).filler | locale.stop_words
        self._endings = sorted(locale.words["verb_endings"], key=len, reverse=True)
        self._by_text, self._by_stems = dict[str, str](), dict[tuple[str, ...], str]()
        for english, _, listed in (line.partition(":") for line in locale.read_lines("answer_glossary.txt")):
            for words in map(self._split_phrase, split_list(listed)):
                self._add_entry(words, english.removeprefix(_NO_GLOSS))
        own = [(word, english) for word, english in reversed(self._by_text.items()) if word.isalpha()]
        self._by_root = {root: english for word, english in own for root in self._list_roots(word)[:1]}
        by_singular = {locale.remove_plural(word): english for word, english in own}
        for english, phrases in _generate_catalog_entries(locale):
            for words in map(self._split_phrase, phrases):
                if words and words[0] not in locale.stop_words:
                    self._add_entry(words, by_singular.get(locale.remove_plural(" ".join(words)), english))
        self.gloss_text = lru_cache(4096)(self._gloss_text)
        self._gloss_word = lru_cache(20_000)(self._compute_word_gloss)

    def _split_phrase(self, phrase: str) -> list[str]:
        has_number = any(map(str.isdecimal, phrase))  # numbers end a run of words, so it could never match
        return [] if has_number else _WORD.findall(normalize_text(self._locale.expand_elisions(phrase)))

    def _add_entry(self, words: Sequence[str], english: str) -> None:
        self._by_stems.setdefault(tuple(map(self._locale.stem_word, words)), english)
        self._by_text.setdefault(" ".join(words), english)

    def _gloss_text(self, text: str) -> str:
        if self._locale.decimal_mark == ",":
            text = _DECIMAL_COMMA.sub(".", _DIGIT_GROUP_SEPARATOR.sub("", text))
        text = normalize_text(self._locale.expand_elisions(JOINED_WORDS.sub(" ", text)))
        return _WORD_RUN.sub(lambda run: " ".join(filter(None, self._gloss_words(_WORD.findall(run[0])))), text)

    def _gloss_words(self, words: list[str]) -> Iterator[str]:
        words = self._join_particle(words)
        stems, start = tuple(map(self._locale.stem_word, words)), 0
        while start < len(words):
            ends = range(min(start + _MAX_PHRASE_LENGTH, len(words)), start + 1, -1)
            end = next((end for end in ends if stems[start:end] in self._by_stems), None)
            phrase = " ".join(words[start:end])
            yield self._by_text.get(phrase, self._by_stems[stems[start:end]]) if end else self._gloss_word(words[start])
            start = end or start + 1

    def _join_particle(self, words: list[str]) -> list[str]:
        """Join a separable verb with the particle that ends its clause: "holen Sie es ab" has "abholen"."""
        for end, particle in enumerate(words):
            is_last = end == len(words) - 1 or words[end + 1] in self._locale.words["and"]
            if is_last and particle in self._locale.words["verb_particles"]:
                for index, word in enumerate(words[:end]):
                    if word not in self._locale.stop_words and self._find_verb(particle + word):
                        return [*words[:index], particle + word, *words[index + 1 : end], *words[end + 1 :]]
        return words

    def _compute_word_gloss(self, word: str) -> str:
        if word in self._by_text or len(word) > _MAX_WORD_LENGTH:
            return self._by_text.get(word, word)
        stem = self._locale.stem_word(word)
        if stem[0].isdecimal() or len(word) < _MIN_ROOT_LENGTH:
            return stem
        if english := self._find_verb(word) or self._find_noun(word):
            return english
        if word in self._filler:
            return ""
        if word in (vocabulary := load_static_model().vocabulary):  # a name or a loanword
            return word
        if stem in vocabulary and len(stem) > _MIN_PART_LENGTH:  # "veganes"
            return stem
        roots = [root for form in (word, stem) for root in self._list_roots(form) if len(root) >= _MIN_PART_LENGTH]
        return self._gloss_compound(word) or min([stem, *roots], key=len)

    def _find_noun(self, word: str) -> str | None:
        return self._by_text.get(word) or self._by_stems.get((self._locale.stem_word(word),))

    def _find_verb(self, word: str) -> str | None:
        forms = [word, *(word.replace(affix, "", 1) for affix in sorted(self._locale.words["verb_affixes"]))]
        roots = (root for form in forms for root in self._list_roots(form))
        return next(filter(None, map(self._by_root.get, roots)), None)

    def _list_roots(self, word: str) -> list[str]:
        roots = (word.removesuffix(ending) for ending in self._endings if word.endswith(ending))
        return [root for root in roots if len(root) >= _MIN_ROOT_LENGTH]

    def _gloss_compound(self, word: str) -> str | None:
        """Prefer the split whose parts are both known, then the one with the longest known part."""
        splits, links = [], ["", *sorted(self._locale.words["compound_links"])]
        for cut in range(_MIN_ROOT_LENGTH, len(word) - _MIN_ROOT_LENGTH + 1) if self._locale.has_compounds else ():
            first, last = word[:cut], word[cut:]
            forms = [*(first.removesuffix(link) for link in links), *(first + link for link in links)]
            modifier = next((self._by_text[form] for form in forms if form in self._by_text), None)
            head = self._find_noun(last) if len(last) >= _MIN_PART_LENGTH or last in self._by_text else None
            known_length = len(first) * bool(modifier) + len(last) * bool(head)
            if known_length >= _MIN_PART_LENGTH + (not head) and len(word) - known_length not in (1, 2, 3):
                splits.append((known_length, min(len(first), len(last)), modifier, head, first, last))
        if not splits:
            return None
        _, _, modifier, head, first, last = max(splits, key=lambda split: split[:2])
        return f"{modifier or self._gloss_word(first)} {head or self._gloss_word(last)}"


def _generate_catalog_entries(locale: Locale) -> Iterator[tuple[str, Sequence[str]]]:
    """Yield an English phrase and its equivalents, the more reliable first."""
    senses, taxonomy = sorted(read_senses(locale), key=lambda sense: sense.rank), load_taxonomy()
    yield from ((sense.english, sense.phrases[:1]) for sense in senses)
    yield from ((sense.english, sense.phrases[1:]) for sense in senses)
    for attribute in read_attribute_names(locale).values():
        yield from ((label.lower(), phrases[:1]) for label, (phrases, _) in attribute.values.items())
    yield from ((taxonomy[type_id].name, names) for type_id, names, _ in read_type_names(locale))


@cache
def _load_glosser(language: str) -> _Glosser:
    return _Glosser(load_locale(language))
