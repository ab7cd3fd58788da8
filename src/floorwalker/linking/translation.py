"""Translates a shopper's phrase to the catalog's language, word by word. The listings choose among translations."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from floorwalker.extraction import term_ids
from floorwalker.index import TermStatistics
from floorwalker.index.filters import Filter, match_terms
from floorwalker.lexicon import COLOR
from floorwalker.linking.bilingual_dictionary import BilingualDictionary
from floorwalker.locales.compounds import split_compound
from floorwalker.text import Token, split_words

_MAX_PHRASE_LENGTH, _MAX_TOKEN_COUNT, _MIN_WORD_LENGTH, _MIN_COGNATE_LENGTH = 5, 120, 3, 5
_RANK_DISCOUNT, _SMOOTHING = 3, 0.1  # a translation's score is the root of its listing count, discounted by its rank


class Segment(NamedTuple):
    text: str  # in the catalog's language
    start: int  # offsets in the shopper's text
    end: int
    is_content: bool = False  # unlike a function word, a number or a name, which keep their position
    is_unknown: bool = False  # it is the shopper's word, for which there is no translation
    is_compound: bool = False  # it was translated in parts


class Translation(NamedTuple):
    text: str
    segments: list[Segment]

    @property
    def is_composed(self) -> bool:
        """Whether it was put together from several translations, which may miss the meaning of the whole."""
        return sum(segment.is_content + segment.is_compound for segment in self.segments) > 1

    def find_segments(self, phrase: str) -> list[Segment]:
        """Return the segments that have a word of `phrase`, which is a part of the translation."""
        words = set(split_words(phrase))
        return [segment for segment in self.segments if not words.isdisjoint(split_words(segment.text))]


class Translator:
    """Threads may share it.

    Args:
        terms: The catalog's.
        type_ids: Of the product in question, whose listings count most: "aro" is a hoop among earrings.
    """

    def __init__(self, dictionary: BilingualDictionary, terms: TermStatistics, type_ids: Sequence[str] = ()) -> None:
        self.dictionary, self._terms = dictionary, terms
        self._source, self._locale, self._target_locale = (
            dictionary.source,
            dictionary.source.locale,
            dictionary.target.locale,
        )
        self._scope = [Filter(match_terms(map(term_ids.get_type_term_id, type_ids)))] if type_ids else []

    def translate_text(self, text: str) -> Translation:
        """Return `text` without its filler words, with a noun's modifiers on the side where the catalog has them."""
        segments = list(self._generate_segments(self._locale.tokenize(text)[:_MAX_TOKEN_COUNT], text))
        is_reversed = self._locale.is_head_initial != self._target_locale.is_head_initial
        parts, run_start = [segment.text for segment in segments[:1]], 0  # a run is of content words
        for previous, segment in pairwise(segments):
            gap = text[previous.end : segment.start]
            if is_break := " " in gap and any(mark in gap for mark in ",.;:!?"):
                parts[-1] += ","
            if not (previous.is_content or segment.is_content or " " in gap):  # "8x10", "USB-C"
                parts[-1] += gap + segment.text
            elif is_reversed and segment.is_content and previous.is_content and not is_break:
                parts.insert(run_start, segment.text)
            else:
                run_start = len(parts)
                parts.append(segment.text)
        return Translation(" ".join(parts), segments)

    def correct_spelling(self, text: str) -> str:
        """Return the words of `text`, with a typo corrected in the shopper's language unless listings have it."""
        words = (token.text for token in self._locale.tokenize(text)[:_MAX_TOKEN_COUNT])
        return " ".join(word if self._is_listed(word) else self.dictionary.correct_spelling(word) for word in words)

    def count_listings(self, phrases: Sequence[str]) -> list[int]:
        """Return how many listings of the product's types have each of `phrases`, which are one stem or two."""
        ids = list(map(term_ids.get_phrase_id, phrases))
        if self._scope:
            return self._terms.index.count_products(self._scope, [Filter(match_terms([each])) for each in ids])
        self._terms.prefetch_terms(ids)
        return list(map(self._terms.get_frequency, ids))

    def _generate_segments(self, tokens: Sequence[Token], text: str) -> Iterator[Segment]:
        start = 0
        while start < len(tokens):
            stem = self._locale.stem_word(tokens[start - 1].text) if start else " "
            number = stem if stem[0].isdecimal() else ""
            end, translation = self._translate_phrase(tokens, start, number)
            if translation:
                yield Segment(translation, tokens[start].start, tokens[end - 1].end, is_content=True)
            elif segment := self._translate_token(tokens[start], text, follows_number=bool(number)):
                yield segment
            start = end

    def _translate_phrase(self, tokens: Sequence[Token], start: int, number: str) -> tuple[int, str]:
        """Return the end and the translation of the longest known phrase at `start`. `number` may precede it."""
        locale, first = self._locale, tokens[start].text
        if not (first in locale.stop_words or (number and first in locale.units.in_listings)):
            is_word = first not in self._source.filler and first[0].isalpha() and len(first) >= _MIN_WORD_LENGTH
            is_word |= first in self._source.attributes[COLOR].column_values  # "or" is gold, and a conjunction
            for end in range(min(len(tokens), start + _MAX_PHRASE_LENGTH), start + (not is_word), -1):
                if tokens[end - 1].text in locale.stop_words:
                    continue
                if translation := self._select_translation(" ".join(each.text for each in tokens[start:end]), number):
                    return end, translation
        return start + 1, ""

    def _translate_token(self, token: Token, text: str, *, follows_number: bool) -> Segment | None:
        locale, word, segment = self._locale, token.text, Segment(text[token.start : token.end], token.start, token.end)
        if follows_number and word in locale.units.in_listings:
            return segment._replace(text=locale.units.get_symbol(word))
        if any(map(str.isdecimal, text[max(token.start - 1, 0) : token.end + 1])) and word.isalpha():  # "A4"
            return segment
        if meaning := locale.tables["function_words"].get(word):
            equivalents = self._target_locale.tables["function_words"].items()
            return segment._replace(text=next(other for other, each in equivalents if each == meaning))
        if (stem := locale.stem_word(word))[0].isdecimal():
            return segment._replace(text=stem)
        is_filler = word in locale.stop_words or (word in self._source.filler and len(word) > 1)  # "M" is a size
        return None if is_filler else self._guess_word(word, segment)

    def _guess_word(self, word: str, segment: Segment) -> Segment:
        """Read `word`, which the dictionary lacks, as a compound, a name, a loanword or a typo."""
        if parts := split_compound(word, self._locale, self.dictionary.find_translations):
            translations = map(self._select_translation, parts[::-1] if self._target_locale.is_head_initial else parts)
            return segment._replace(text=" ".join(translations), is_content=True, is_compound=True)
        # A short everyday word that listings have too is a false friend: "chair", "fell".
        is_everyday = self._locale.stem_word(word) in self._source.stems and len(word) < _MIN_COGNATE_LENGTH
        if len(word) < _MIN_WORD_LENGTH or (self._is_listed(word) and not is_everyday):
            return segment
        if self._is_listed(stem := self._locale.stem_word(word)) and len(stem) >= _MIN_COGNATE_LENGTH:
            return segment._replace(text=stem, is_content=True)  # "naturales"
        if translation := self._select_translation(self.dictionary.correct_spelling(word)):
            return segment._replace(text=translation, is_content=True)
        return segment._replace(is_unknown=True)

    def _select_translation(self, text: str, number: str = "") -> str:
        """Return the translation of `text` that fits the listings best, or "". They may have it after `number`."""
        if len(ranks := self.dictionary.find_translations(text)) < 2:
            return next(iter(ranks), "")
        stems = list(map(self._target_locale.stem_text, ranks))
        counts = self.count_listings([" ".join((number, *each[:1])) for each in stems]) if number else []
        counts = counts if any(counts) else self.count_listings([" ".join(each[:2]) for each in stems])
        scores = [
            (count + _SMOOTHING) ** 0.5 / _RANK_DISCOUNT**rank
            for count, rank in zip(counts, ranks.values(), strict=True)
        ]
        return list(ranks)[scores.index(max(scores))]

    def _is_listed(self, word: str) -> bool:
        return self._terms.get_phrase_frequency(self._target_locale.stem_word(word)) > 0
