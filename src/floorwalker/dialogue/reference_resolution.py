"""Finds the products that "the second one", "it" or "the Andie" refers to, on the page or in the catalog."""

from collections.abc import Sequence
from itertools import pairwise
from math import log

from floorwalker.catalog import Product
from floorwalker.constraints import Constraint, TermConstraint, TextConstraint
from floorwalker.dialogue.state import State
from floorwalker.extraction import term_ids
from floorwalker.extraction.fields import ALL_FIELDS
from floorwalker.index import Filter
from floorwalker.index.filters import match_terms
from floorwalker.linking import LinkingContext
from floorwalker.linking.query_tokens import tokenize_clause
from floorwalker.locales import Locale
from floorwalker.matching import compile_hard_filters
from floorwalker.nlu.positions import parse_positions, remove_function_words
from floorwalker.ranking import Ranker
from floorwalker.text import split_words

_PLURAL_COUNT, _CATALOG_CANDIDATE_COUNT = 3, 12
_MIN_COVERAGE = 0.5  # of a name's words, weighted by IDF
_BODY_WEIGHT = 0.5  # of a word that only the description has
_PAGE_BONUS, _TYPE_BONUS, _PAIR_BONUS, _RANK_PENALTY, _LENGTH_PENALTY = 0.2, 0.15, 0.05, 0.004, 0.002


class ReferenceResolver:
    def __init__(self, context: LinkingContext, ranker: Ranker) -> None:
        self._context, self._ranker, self._index = context, ranker, context.index

    def resolve_references(self, texts: Sequence[str], state: State) -> list[int] | None:
        """Return the keys of the products that `texts` refer to, in order, or None if one refers to no product."""
        keys: list[int] = []
        locale = self._context.get_language_context(state.language).message_locale
        # A pronoun beside a name refers to the same product: "the Andie, is it lined?"
        named = [text for text in texts if parse_positions(text, locale) != []]
        for text in named or texts[:1] or [""]:
            if not (resolved := self._resolve_reference(text, state, keys)):
                return None
            keys += resolved
        return list(dict.fromkeys(keys))

    def resolve_question_subjects(self, texts: Sequence[str], message: str, state: State) -> list[int] | None:
        """As `resolve_references`, for a question, in which "the lid" may be a part of the product in view."""
        locale = self._context.get_language_context(state.language).message_locale
        if state.has_code and state.product_in_view and not any(parse_positions(text, locale) for text in texts):
            return [state.product_in_view]
        if len(texts) > 1 and not locale.patterns["coordinator"].search(message):
            texts = [max(texts, key=lambda text: (sum(map(str.isupper, text[1:])), len(text)))]
        keys = self.resolve_references(texts, state)
        is_position = any(parse_positions(text, locale) for text in texts)
        return keys or ([state.product_in_view] if state.product_in_view and not is_position else None)

    def _resolve_reference(self, text: str, state: State, taken: Sequence[int]) -> list[int]:
        locale = self._context.get_language_context(state.language).message_locale
        page, positions, words = state.page_keys, parse_positions(text, locale), split_words(text)
        if positions:
            is_valid = all(0 < abs(position) <= len(page) for position in positions)
            return [page[position - (position > 0)] for position in positions] if is_valid else []
        if positions == []:
            if not locale.words["quantifiers" if state.focus_key else "plurals"].isdisjoint(words):
                return page[: _PLURAL_COUNT if locale.words["both"].isdisjoint(words) else 2]
            return [state.focus_key] if state.focus_key else page[:1]
        if not locale.words["other"].isdisjoint(words) and len(words) <= 3:
            return [key for key in page if key != state.focus_key and key not in taken][-1 if len(page) == 2 else 0 :][
                :1
            ]
        signs = ((word in locale.words["cheaper"]) - (word in locale.words["pricier"]) for word in words)
        if len(words) <= 4 and (sign := next(filter(None, signs), 0)):
            sign *= -1 if locale.patterns["least"].search(text) else 1
            priced = [each for each in state.page if each.price]
            priced.sort(key=lambda each: (each.is_near_miss, sign * (each.price or 0)))
            return [each.product_key for each in priced[:1]]
        return self._resolve_name(text, state, taken)

    def _resolve_name(self, text: str, state: State, taken: Sequence[int]) -> list[int]:
        terms, size = self._context.terms, self._index.statistics.product_count
        locale, context = self._context.locale, self._context.get_language_context(state.language)
        words = " ".join(remove_function_words(text, context.message_locale))
        if context.translator:  # a word that listings have may be a name
            words = text = " ".join(
                word if terms.get_phrase_frequency(locale.stem_word(word)) else context.translate_text(word)
                for word in words.split()
            )
        name = [*locale.stem_text(words)]
        if not all(map(terms.get_phrase_frequency, name)):  # a rare name is no typo
            name = [token.stem for token in tokenize_clause(words, self._context)]
        frequencies = {stem: terms.get_phrase_frequency(stem) for stem in name}
        idf = {stem: log(1 + size / (frequency or size / 10)) for stem, frequency in frequencies.items()}
        if not any(frequencies.values()):
            return []
        options = {displayed.product_key: displayed.options for displayed in state.page}
        keys = [
            key for key in dict.fromkeys([*options, *self._retrieve_keys(text, frequencies, state)]) if key not in taken
        ]
        product_type = state.get_product_type()
        type_stems = set(product_type.stems[-1:]) if product_type else set()
        best_score, best_key = 0.0, None
        for rank, (key, product) in enumerate(zip(keys, self._index.get_products(keys), strict=True)):
            if product is None:
                continue
            title = locale.stem_text(f"{product.brand or ''} {product.title}")
            label = {*title, *locale.stem_text(f"{options.get(key, '')} {' '.join(product.categories[-1:])}")}
            coverage = _compute_coverage(idf, label, product, locale)
            score = coverage + _PAGE_BONUS * (key in options) + _TYPE_BONUS * (not type_stems.isdisjoint(label))
            score += (
                _PAIR_BONUS * len({*pairwise(name)} & {*pairwise(title)})
                - _RANK_PENALTY * rank
                - _LENGTH_PENALTY * len(title)
            )
            if coverage >= _MIN_COVERAGE and score > best_score:
                best_score, best_key = score, key
        return [best_key] if best_key else []

    def _retrieve_keys(self, text: str, frequencies: dict[str, int], state: State) -> list[int]:
        rarest = sorted(filter(frequencies.__getitem__, frequencies), key=frequencies.__getitem__)[:2]
        constraints: list[Constraint] = [TermConstraint(label=stem, stems=(stem,)) for stem in frequencies]
        constraints += [*filter(None, [state.get_product_type()]), TextConstraint(text=text)]
        filters = [
            *compile_hard_filters(state.filters),
            Filter(match_terms(map(term_ids.get_phrase_id, rarest), ALL_FIELDS)),
        ]
        keys: list[int] = (
            self._ranker.compute_posterior(constraints, {}, filters).product_keys[:_CATALOG_CANDIDATE_COUNT].tolist()
        )
        return keys


def _compute_coverage(idf: dict[str, float], label: set[str], product: Product, locale: Locale) -> float:
    missing = [stem for stem in idf if stem not in label]
    if len(missing) == len(idf):
        options = (value for variant in product.variants[:50] for value in variant.options.values())
        return (
            0
            if set(locale.stem_text(" ".join([*options, *product.attributes.values()]))).isdisjoint(missing)
            else _BODY_WEIGHT
        )
    body = (
        set(locale.stem_text(" ".join([*product.attributes.values(), *product.features[:3]])[:600]))
        if missing
        else set()
    )
    return 1 - sum(idf[stem] * (1 - _BODY_WEIGHT * (stem in body)) for stem in missing) / sum(idf.values())
