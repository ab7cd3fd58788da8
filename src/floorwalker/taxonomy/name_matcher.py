"""Finds the names of product types in a title, a category or a request, and scores each by its position."""

from collections.abc import Iterator, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array, compute_offsets, gather_runs
from floorwalker.embeddings.tokenizer import BREAK, split_words
from floorwalker.taxonomy.model import Taxonomy

MAX_NAME_LENGTH = 5
# A match scores 1 as the last name of the first phrase that has one. These factors apply elsewhere.
MODIFIER_FACTOR, LATER_PHRASE_FACTOR, PREPOSITION_FACTOR, NOT_FINAL_FACTOR = 0.35, 0.55, 0.15, 0.85
SINGLE_WORD_FACTOR, _SECONDARY_NAME_FACTOR, _SINGULAR_FACTOR, _DESCENDANT_FACTOR = 0.8, 0.85, 0.7, 0.8


class NameMatch(NamedTuple):
    """A type's name at `tokens[start:end]`."""

    name_index: int  # in `NameMatcher.types_by_name`
    start: int
    end: int
    score: float  # from 0 to 1: how likely it is to name the subject of the text


class NameScores(NamedTuple):
    """A sparse [texts, types] matrix. Where `cells`, which are flat indices, repeat, the highest value counts."""

    cells: Array
    values: Array
    type_count: int

    def add_to(self, logits: Array, weight: float) -> None:
        """Add `weight` times the matrix to `logits`, in place."""
        flat_logits = logits.reshape(-1)
        np.maximum.at(flat_logits, self.cells, flat_logits[self.cells] + weight * self.values)

    def get_scores(self, types: Array) -> Array:
        """Return the score of each of `types`, which has a row for each text."""
        rows, named_types = np.divmod(self.cells, self.type_count)
        entries, columns = (types[rows] == named_types[:, None]).nonzero()
        scores = np.zeros(types.shape, np.float32)
        np.maximum.at(scores.reshape(-1), rows[entries] * types.shape[1] + columns, self.values[entries])
        return scores


class NameMatcher:
    """Matches the English names of `taxonomy`, in the singular, in the plural and written as one word."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self._locale = locale = taxonomy.locale
        # What follows a preposition describes the product and does not name it: "case for phone", "desk with drawers".
        self._phrase_ends, self._conjunctions = (
            locale.words["prepositions"] | {BREAK},
            locale.words["and"] | locale.words["or"],
        )
        factors: dict[tuple[str, ...], dict[int, float]] = {}
        for type_index, product_type in enumerate(taxonomy.values()):
            for position, name in enumerate(product_type.names):
                for words, factor in self._generate_variants(split_words(locale.expand_elisions(name))):
                    by_type = factors.setdefault(words, {})
                    factor *= _SECONDARY_NAME_FACTOR if position else 1
                    by_type[type_index] = max(factor, by_type.get(type_index, 0))
        self.types_by_name = list(factors.values())  # type index -> how surely the name means it
        self._taxonomy = taxonomy
        self._index_by_name = {words: index for index, words in enumerate(factors)}
        self._max_length_by_last_word: dict[str, int] = {}
        for words in sorted(factors, key=len):
            self._max_length_by_last_word[words[-1]] = min(len(words), MAX_NAME_LENGTH)
        self._expansions: dict[int, tuple[list[int], list[float]]] = {}

    def find_matches(self, tokens: Sequence[str]) -> list[NameMatch]:
        """Return the longest names in `tokens`, in order and without overlaps."""
        matches, phrase_factor, previous_end, factor = [], 1.0, 0, 1.0
        spans = self._find_spans(tokens)
        for position, (name_index, start, end) in enumerate(spans):
            if separators := self._find_separators(tokens, previous_end, start):
                phrase_factor *= LATER_PHRASE_FACTOR if position else 1
                is_object = separators[-1] != BREAK and (
                    position or separators[-1] in self._locale.words["object_prepositions"]
                )
                factor = phrase_factor * (PREPOSITION_FACTOR if is_object else 1)
            next_start = spans[position + 1][1] if position + 1 < len(spans) else None
            matches.append(
                NameMatch(name_index, start, end, factor * self._score_position(tokens, start, end, next_start))
            )
            previous_end = end
        return matches

    def split_head(self, word: str) -> list[str]:
        """Return `word`, or its modifier and its head if it is a compound of which only the head is a name."""
        return [word]

    def is_last_word(self, word: str) -> bool:
        """Return True if a name ends with `word`."""
        return word in self._max_length_by_last_word

    def list_scores(self, match_lists: Sequence[Sequence[NameMatch]]) -> NameScores:
        """Return, for each text and type, the scores of the matches of the type's names and of its ancestors'."""
        matches, type_count = list(chain.from_iterable(match_lists)), len(self._taxonomy)
        if not matches:
            return NameScores(np.zeros(0, np.intp), np.zeros(0, np.float32), type_count)
        name_indices, inverse = np.unique([match.name_index for match in matches], return_inverse=True)
        type_lists, factor_lists = zip(*map(self._expand_name, name_indices.tolist()), strict=True)
        positions, lengths = gather_runs(compute_offsets(list(map(len, type_lists))), inverse)
        rows = np.arange(len(match_lists)).repeat(list(map(len, match_lists))).repeat(lengths)
        cells = rows * type_count + np.fromiter(chain.from_iterable(type_lists), np.intp)[positions]
        values = np.fromiter(chain.from_iterable(factor_lists), np.float32)[positions]
        values *= np.array([match.score for match in matches], np.float32).repeat(lengths)
        return NameScores(cells, values, type_count)

    def _find_spans(self, tokens: Sequence[str]) -> list[tuple[int, int, int]]:
        """Scans from the end, because the last word of an English noun phrase is its head."""
        spans, end, words = [], len(tokens), tuple(tokens)
        while end:
            for start in range(max(end - self._max_length_by_last_word.get(words[end - 1], 0), 0), end):
                if (name_index := self._index_by_name.get(words[start:end])) is not None:
                    spans.append((name_index, start, end))
                    end = start + 1
                    break
            end -= 1
        return spans[::-1]

    def _expand_name(self, name_index: int) -> tuple[list[int], list[float]]:
        if name_index not in self._expansions:
            named, subtrees = self.types_by_name[name_index], self._taxonomy.subtree_indices
            pairs = [(each, factor * _DESCENDANT_FACTOR) for index, factor in named.items() for each in subtrees[index]]
            pairs += named.items()
            self._expansions[name_index] = [index for index, _ in pairs], [factor for _, factor in pairs]
        return self._expansions[name_index]

    def _find_separators(self, tokens: Sequence[str], start: int, end: int) -> list[str]:
        """Return the tokens in `tokens[start:end]` that end a phrase. "in" after a number is a unit."""
        return [
            token
            for index, token in enumerate(tokens[start:end], start)
            if token in self._phrase_ends
            and not (index and token in self._locale.words["number_suffixes"] and tokens[index - 1][0].isdecimal())
        ]

    def _score_position(self, tokens: Sequence[str], start: int, end: int, next_start: int | None) -> float:
        score = SINGLE_WORD_FACTOR if end - start == 1 else 1
        if end == len(tokens) or tokens[end] in self._phrase_ends:
            return score
        is_modifier = next_start is not None and not self._find_separators(tokens, end, next_start)
        return score * (MODIFIER_FACTOR if is_modifier and tokens[end] not in self._conjunctions else NOT_FINAL_FACTOR)

    def _generate_variants(self, words: list[str]) -> Iterator[tuple[tuple[str, ...], float]]:
        """Yield each spelling of the name `words`, with how surely it means the same."""
        if not words:
            return
        *modifiers, head = words
        forms = {head: 1.0}
        if head.endswith("s") and not head.endswith("ss"):
            forms[head[:-1]] = 1 if modifiers else _SINGULAR_FACTOR
        else:
            forms |= dict.fromkeys(_pluralize_word(head), 1.0)
        for form, factor in forms.items():
            yield (*modifiers, form), factor
            if len(modifiers) == 1:
                yield (modifiers[0] + form,), factor
            if not self._locale.words["and"].isdisjoint(modifiers):  # "&" is not a token
                yield (*(word for word in modifiers if word not in self._locale.words["and"]), form), factor


def select_head(matches: Sequence[NameMatch]) -> NameMatch | None:
    """Return the one of `matches` that most likely names the subject of their text."""
    return max(reversed(matches), key=attrgetter("score"), default=None)


def _pluralize_word(word: str) -> list[str]:
    if word.endswith(("s", "x", "ch", "sh", "z")):
        return [f"{word}es"]
    if word.endswith("y") and word[-2:-1] not in "aeou":
        return [f"{word[:-1]}ies"]
    if word.endswith(("f", "fe")):
        return [f"{word}s", f"{word.removesuffix('e')[:-1]}ves"]
    return [f"{word}s", f"{word}es"] if word.endswith("o") else [f"{word}s"]
