"""Finds the names of product types in a language whose words inflect, by their stems."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from floorwalker.embeddings.tokenizer import BREAK
from floorwalker.locales.compounds import find_splits
from floorwalker.locales.vocabulary import load_vocabulary
from floorwalker.taxonomy.model import Taxonomy
from floorwalker.taxonomy.name_matcher import (
    LATER_PHRASE_FACTOR,
    MAX_NAME_LENGTH,
    MODIFIER_FACTOR,
    NOT_FINAL_FACTOR,
    PREPOSITION_FACTOR,
    SINGLE_WORD_FACTOR,
    NameMatch,
    NameMatcher,
)

_CACHE_SIZE, _MIN_COMPOUND_LENGTH = 50_000, 8
_COMPLEMENT_FACTOR = 0.3  # of the first name if it follows another noun: "filetes de merluza"


class StemmedNameMatcher(NameMatcher):
    """Stop words in a name are ignored. A compound that is no name matches as its head: "Schulrucksack"."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        locale = taxonomy.locale
        # Where gender is an ending, it tells nouns apart: "gorro" and "gorra".
        self._get_key = lru_cache(_CACHE_SIZE)(locale.remove_plural if locale.is_head_initial else locale.stem_word)
        self._find_head = lru_cache(_CACHE_SIZE)(self._compute_head)
        super().__init__(taxonomy)

    def find_matches(self, tokens: Sequence[str]) -> list[NameMatch]:
        """The first name is the likeliest subject, since these languages do not put a bare noun before another."""
        matches: list[NameMatch] = []
        for name_index, start, end in self._find_spans(tokens):
            previous = matches[-1] if matches else None
            gap = tokens[previous.end if previous else 0 : start]
            if previous and not gap and not self._locale.is_head_initial:  # "Akku-Winkelschleifer"
                factor, matches[-1] = previous.score, previous._replace(score=previous.score * MODIFIER_FACTOR)
            else:
                factor = self._score_gap(gap, previous)
            matches.append(NameMatch(name_index, start, end, factor))
        return [
            match._replace(score=match.score * self._score_words(tokens[match.start : match.end])) for match in matches
        ]

    def split_head(self, word: str) -> list[str]:
        head = None if (self._get_key(word),) in self._index_by_name else self._find_head(word)
        return [word.removesuffix(head), head] if head else [word]

    def _generate_variants(self, words: list[str]) -> Iterator[tuple[tuple[str, ...], float]]:
        content = [word for word in words if word not in self._locale.stop_words]
        if content:
            yield tuple(map(self._get_key, content)), 1
        if len(content) > 1 and content == words:
            yield (self._get_key("".join(words)),), 1

    def _find_spans(self, tokens: Sequence[str]) -> list[tuple[int, int, int]]:
        """Scans from the side of the head."""
        indices = [index for index, token in enumerate(tokens) if token not in self._locale.stop_words]
        keys, is_head_initial = tuple(self._get_key(tokens[index]) for index in indices), self._locale.is_head_initial
        spans, scanned_count = [], 0
        while scanned_count < len(keys):
            for length in range(min(MAX_NAME_LENGTH, len(keys) - scanned_count), 0, -1):
                first = scanned_count if is_head_initial else len(keys) - scanned_count - length
                start, end = indices[first], indices[first + length - 1] + 1
                name_index = self._index_by_name.get(keys[first : first + length])
                if name_index is None and end - start <= 2 and self._locale.has_compounds:
                    name_index = self._find_compound(tokens[start:end])
                if name_index is not None:
                    spans.append((name_index, start, end))
                    break
            scanned_count += length
        return spans if is_head_initial else spans[::-1]

    def _find_compound(self, words: Sequence[str]) -> int | None:
        """Return the name that two `words` make when joined, or that one ends with."""
        word = "".join(words) if words[1:] else self._find_head(words[0])
        return self._index_by_name.get((self._get_key(word),)) if word else None

    def _compute_head(self, word: str) -> str | None:
        splits = find_splits(word, self._locale, lambda head: (self._locale.stem_word(head),) in self._index_by_name)
        return next((head for _, head in splits), None)

    def _is_noun(self, word: str) -> bool:
        """Return True if `word`, which starts a text, is probably its head, unlike a brand or "pack"."""
        locale = self._locale
        is_other = (
            word in locale.stop_words
            or word in locale.words["prenominal_adjectives"]
            or word in locale.words["generic_heads"]
        )
        return not is_other and load_vocabulary(locale).score_word(word) > 0

    def _score_words(self, words: Sequence[str]) -> float:
        """A name of several words or parts is more specific than a short word, or than the head of a compound."""
        is_compound = self._locale.has_compounds and len(words[0]) >= _MIN_COMPOUND_LENGTH
        return 1 if words[1:] or (is_compound and len(self.split_head(words[0])) == 1) else SINGLE_WORD_FACTOR

    def _score_gap(self, gap: Sequence[str], previous: NameMatch | None) -> float:
        """Return the factor of a name that the tokens `gap` separate from the `previous` one, or from the start."""
        words = self._locale.words
        if not words["object_prepositions"].isdisjoint(gap):
            return PREPOSITION_FACTOR
        if previous is None and not self._locale.is_head_initial:
            return 1
        if previous is None:
            return _COMPLEMENT_FACTOR if gap and self._is_noun(gap[0]) else NOT_FINAL_FACTOR if gap else 1
        if gap and gap[-1] in self._conjunctions:
            return previous.score * NOT_FINAL_FACTOR
        is_later_phrase = gap and (gap[-1] == BREAK or not self._locale.is_head_initial)
        return previous.score * (LATER_PHRASE_FACTOR if is_later_phrase else MODIFIER_FACTOR)
