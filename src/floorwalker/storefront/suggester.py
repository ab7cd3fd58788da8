"""Type-ahead. Every suggestion comes from the catalog, and a product that is in stock and not hidden has it."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

from floorwalker.arrays import LastValue
from floorwalker.constraints import TextConstraint
from floorwalker.dialogue.reply import Match
from floorwalker.dialogue.reply_builder import build_match
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import BRAND_NAME, CATEGORY_NAME
from floorwalker.extraction.fields import BRAND, NAME_FIELDS
from floorwalker.index import Index, SortOrder
from floorwalker.index.field_table import match_labels
from floorwalker.index.filters import IN_STOCK, Filter, match_all, match_terms
from floorwalker.locales import NEGATION_STEM, Locale
from floorwalker.search import Searcher, SearchRequest
from floorwalker.search.result import load_hits
from floorwalker.storefront.foreign_names import find_foreign_names
from floorwalker.storefront.prefix_table import PrefixTable
from floorwalker.storefront.schemas import Suggestion, Suggestions
from floorwalker.text import normalize_text, split_words

_PHRASE_WEIGHTS: dict[Any, float] = {term_ids.PRODUCT_TYPE: 3, CATEGORY_NAME: 1, BRAND_NAME: 2}  # per product
_MAX_PHRASE_COUNT, _MAX_PHRASE_WORD_COUNT = 5000, 6  # the first is for each of the three fields
_CANDIDATE_WORD_COUNT, _MAX_CORRECTION_COUNT, _PRODUCT_COUNT = 16, 2, 4


class _Phrases(NamedTuple):
    suggestions: list[Suggestion]  # best first
    table: PrefixTable  # a phrase has a key from each of its words on
    by_key: dict[str, Suggestion]


class Suggester:
    """Threads may share it. Its tables are built on first use."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher, self._index, self._locale = searcher, searcher.index, searcher.index.statistics.locale
        self._last_phrases = LastValue[_Phrases]()
        self._find_products = lru_cache(maxsize=1024)(partial(_find_popular_products, searcher.index))

    def suggest_queries(self, prefix: str, limit: int) -> Suggestions:
        """Return at most `limit` queries that complete `prefix`, and the most popular products of the first."""
        words, filters = split_words(prefix), self._get_visibility_filters("")
        suggestions = self._complete_query(words, filters, limit) if words else self._get_phrases().suggestions[:limit]
        for corrected in self._correct_words(words) if not suggestions and words else ():
            suggestions += self._complete_query(corrected, filters, limit)
        suggestions = _remove_duplicates(suggestions, self._locale)[:limit]
        if not suggestions:
            return self._suggest_foreign_names(" ".join(words), filters, limit)
        first = suggestions[0]
        products = self._find_products(
            (*self._get_visibility_filters(first.text), _match_suggestion(first, self._locale))
        )
        return Suggestions(suggestions, [*products])

    def find_phrase_filter(self, query: str) -> Filter | None:
        """Return the filter for the type, category or brand that is the whole of `query`, or None."""
        suggestion = self._get_phrases().by_key.get(_get_key(query))
        return _match_suggestion(suggestion, self._locale) if suggestion else None

    def complete_last_word(self, words: Sequence[str]) -> str | None:
        """Return the likeliest word of a product's name that starts with the last of `words`, or None."""
        filters = self._get_visibility_filters("")
        completions = self._complete_word(words, filters) or self._complete_word(words[-1:], filters)
        return completions[0] if completions else None

    def _suggest_foreign_names(self, prefix: str, filters: list[Filter], limit: int) -> Suggestions:
        names = list(find_foreign_names(prefix, self._index.statistics, limit))
        options = [Filter(match_terms([term_ids.get_type_term_id(type_id)])) for _, type_id in names]
        counts = self._index.count_products(filters, options) if options else []
        available = {name: option for (name, _), option, count in zip(names, options, counts, strict=True) if count}
        products = self._find_products((*filters, next(iter(available.values())))) if available else []
        return Suggestions([Suggestion(name, "words") for name in available][:limit], [*products])

    def _complete_query(self, words: Sequence[str], filters: list[Filter], limit: int) -> list[Suggestion]:
        phrases = self._get_phrases()
        suggestions = [phrases.suggestions[rank] for rank in phrases.table.find_ranks(" ".join(words), limit)]
        if len(suggestions) < limit and NEGATION_STEM not in map(self._locale.stem_word, words[:-1]):
            texts = (" ".join([*words[:-1], word]) for word in self._complete_word(words, filters))
            suggestions += [Suggestion(text, "words") for text in texts]
        return suggestions

    def _complete_word(self, words: Sequence[str], filters: list[Filter]) -> list[str]:
        """Return the completions of the last of `words` that share a name with the others, commonest first."""
        all_words, table = self._words
        context = " ".join(words[:-1])
        candidates = [all_words[rank] for rank in table.find_ranks(words[-1], _CANDIDATE_WORD_COUNT)]
        candidates = candidates or [word for word in words[-1:] if word not in self._locale.stop_words and context]
        candidates = [word for word in candidates if word not in words[:-1]]
        if not candidates:
            return []
        options = [match_name(word, self._locale) for word in candidates]
        counts = self._index.count_products([*filters, match_name(context, self._locale)], options)
        return [
            word for count, word in sorted(zip(counts, candidates, strict=True), key=lambda pair: -pair[0]) if count
        ]

    def _correct_words(self, words: Sequence[str]) -> list[list[str]]:
        """Return the likeliest readings of `words` if they have typos."""
        table, phrases = self._words[1], self._get_phrases().table
        context = []
        for word in words[:-1]:
            is_known = word in self._locale.stop_words or table.find_ranks(word, 1) or phrases.find_ranks(word, 1)
            context.append(word if is_known else next(iter(self._index.suggest_spellings(word)), word))
        readings = [[*context, words[-1]]] if context != words[:-1] else []
        if readings and table.find_ranks(words[-1], 1):
            return readings
        last_words = table.correct_prefix(words[-1]) or phrases.correct_prefix(words[-1])
        return readings + [[*context, word] for word in last_words[:_MAX_CORRECTION_COUNT]]

    def _get_visibility_filters(self, query: str) -> list[Filter]:
        request = SearchRequest([TextConstraint(text=query)] if query else [])
        return [IN_STOCK, *self._searcher.apply_rules(request).filters]

    def _get_phrases(self) -> _Phrases:
        filters = self._get_visibility_filters("")
        return self._last_phrases.get_or_compute(filters, partial(_build_phrases, self._index, filters))

    @cached_property
    def _words(self) -> tuple[list[str], PrefixTable]:
        return _build_words(self._index.statistics.title_words, self._locale)


def match_name(text: str, locale: Locale) -> Filter:
    """Return the filter for the products that have every word of `text` in their title, brand or category."""
    return Filter(
        match_all(
            *(match_terms([term_ids.get_phrase_id(each)], NAME_FIELDS | BRAND) for each in locale.stem_text(text))
        )
    )


def _match_suggestion(suggestion: Suggestion, locale: Locale) -> Filter:
    if suggestion.kind == "words":
        return match_name(suggestion.text, locale)
    return match_labels(suggestion.kind, [suggestion.text], is_option=False)[0]


def _find_popular_products(index: Index, filters: tuple[Filter, ...]) -> list[Match]:
    keys = [key for _, key in index.sort_products(filters, SortOrder.POPULARITY, _PRODUCT_COUNT)]
    return [build_match(hit, [], index.statistics.language) for hit in load_hits(index, keys, [], filters)]


def _build_phrases(index: Index, filters: list[Filter]) -> _Phrases:
    counts = index.count_values(filters, list(_PHRASE_WEIGHTS), _MAX_PHRASE_COUNT)
    scored = [
        (count * weight, Suggestion(label, kind))
        for (kind, weight), values in zip(_PHRASE_WEIGHTS.items(), counts, strict=True)
        for label, count in values
        if 0 < len(_get_key(label).split()) <= _MAX_PHRASE_WORD_COUNT
    ]
    ordered = [suggestion for _, suggestion in sorted(scored, key=lambda pair: -pair[0])]
    locale = index.statistics.locale
    suggestions = _remove_duplicates(ordered, locale)
    entries = [
        (" ".join(words[start:]), rank)
        for rank, words in enumerate(_get_key(each.text).split() for each in suggestions)
        for start in range(len(words))
        if not start or words[start] not in locale.stop_words
    ]
    return _Phrases(suggestions, PrefixTable(entries), {_get_key(each.text): each for each in reversed(ordered)})


def _remove_duplicates(suggestions: list[Suggestion], locale: Locale) -> list[Suggestion]:
    distinct: dict[tuple[str, ...], Suggestion] = {}
    for suggestion in suggestions:
        distinct.setdefault(_get_meaning(suggestion.text, locale), suggestion)
    return list(distinct.values())


@lru_cache(maxsize=2)  # a shop with new overrides or rules has the same words
def _build_words(title_words: str, locale: Locale) -> tuple[list[str], PrefixTable]:
    words = [
        word
        for word in title_words.split()
        if len(word) > 2 and word not in locale.stop_words and locale.stem_word(word) != NEGATION_STEM
    ]
    return words, PrefixTable((normalize_text(word), rank) for rank, word in enumerate(words))


@lru_cache(maxsize=4 * _MAX_PHRASE_COUNT)
def _get_key(text: str) -> str:
    return " ".join(split_words(text))


@lru_cache(maxsize=4 * _MAX_PHRASE_COUNT)
def _get_meaning(text: str, locale: Locale) -> tuple[str, ...]:
    """Return what "Boots" and "boot" have in common, so that only one of them is suggested."""
    return locale.stem_text(text) or (text,)
