"""A shop's rules, compiled so that those of a request are found quickly."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from floorwalker.constraints import Constraint, PhraseConstraint, TextConstraint
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import CATEGORY_NAME
from floorwalker.extraction.fields import ALL_FIELDS
from floorwalker.index.filters import (
    AllOf,
    AnyOf,
    Clause,
    Filter,
    ProductKeys,
    Terms,
    match_all,
    match_any,
    match_terms,
)
from floorwalker.locales import ENGLISH, Locale
from floorwalker.merchandising.placement import NO_PLACEMENT, Placement, PlacementRule
from floorwalker.merchandising.rule import Rule
from floorwalker.text import split_words, tokenize

_MAX_TEXT_GROWTH = 1000  # in characters; a message may repeat a word that has a long replacement


class RuleSet:
    """Immutable, so threads may share it. It is false when it has no rule."""

    def __init__(self, rules: Mapping[str, Rule] | None = None, locale: Locale = ENGLISH) -> None:
        """`rules` are by id, and in the language of `locale`. Where two conflict, the first wins."""
        self.rules, self._locale = dict(rules or {}), locale
        self._placements: list[PlacementRule] = []
        self._phrases: defaultdict[tuple[str, str], list[Rule]] = defaultdict(list)  # by action and stemmed query
        self._max_synonym_length = 0
        for id_, rule in self.rules.items():
            if rule.action in ("synonym", "redirect", "answer"):
                self._phrases[rule.action, _get_phrase_key(rule.query, locale)].append(rule)
            else:
                self._placements.append(_compile_rule(id_, rule, locale))
            if rule.action == "synonym":
                self._max_synonym_length = max(self._max_synonym_length, len(split_words(rule.query)))

    def __bool__(self) -> bool:
        return bool(self.rules)

    def replace_synonyms(self, text: str) -> str:
        """Return `text` with each synonym's query replaced, the longest first. A replacement is not replaced again."""
        tokens = tokenize(text) if self._max_synonym_length else []
        words, parts, index, copied_end = [self._locale.stem_word(token.text) for token in tokens], [], 0, 0
        while index < len(tokens):
            for end in range(min(index + self._max_synonym_length, len(tokens)), index, -1):
                if rules := self._find_active("synonym", " ".join(words[index:end])):
                    parts += [text[copied_end : tokens[index].start], rules[0].replacement]
                    index, copied_end = end - 1, tokens[end - 1].end
                    break
            index += 1
        return "".join([*parts, text[copied_end:]])[: len(text) + _MAX_TEXT_GROWTH]

    def find_redirect(self, text: str) -> str | None:
        """Return the URL of the redirect rule whose query is the whole of `text`, or None."""
        rules = self._find_active("redirect", _get_phrase_key(text, self._locale)) if self._phrases else []
        return rules[0].url if rules else None

    def find_answer(self, text: str) -> Rule | None:
        """Return the answer rule about the shop whose question is the whole of `text`, or None."""
        rules = self._find_active("answer", _get_phrase_key(text, self._locale)) if self._phrases else []
        return next((rule for rule in rules if not rule.products), None)

    def list_answers(self, product_id: str | None) -> list[Rule]:
        """Return the active answer rules about `product_id`, or those about the shop if it is None."""
        now = time.time()
        rules = (rule for rule in self.rules.values() if rule.action == "answer" and rule.is_active_at(now))
        return [rule for rule in rules if (product_id in rule.products if product_id else not rule.products)]

    def select_placement(self, constraints: Sequence[Constraint], filters: Sequence[Filter]) -> Placement:
        """Return the pin, boost, bury and hide rules that apply now to a search for `constraints` within `filters`."""
        if not self._placements:
            return NO_PLACEMENT
        requested, now = _get_requested_stems(constraints, self._locale), time.time()
        filtered = {term_id for each in filters for term_id in _walk_term_ids(each.product)}
        return Placement(
            [
                each
                for each in self._placements
                if each.query_stems <= requested
                and (each.category_stems <= requested or each.category_term_id in filtered)
                and each.rule.is_active_at(now)
            ],
            self._locale,
        )

    def _find_active(self, action: str, phrase: str) -> list[Rule]:
        return [rule for rule in self._phrases.get((action, phrase), ()) if rule.is_active_at(time.time())]


def _get_phrase_key(text: str, locale: Locale) -> str:
    return " ".join(map(locale.stem_word, split_words(text)))


def _compile_rule(id_: str, rule: Rule, locale: Locale) -> PlacementRule:
    keys = tuple(map(term_ids.get_product_key, rule.products))
    selectors = [
        match_terms((term_ids.get_filter_id(name, value) for value in values), ALL_FIELDS)
        for name, values in rule.filters.items()
    ]
    target = match_any(*([ProductKeys(keys)] if keys else []), *([match_all(*selectors)] if selectors else []))
    category_id = term_ids.get_filter_id(CATEGORY_NAME, rule.category)
    query_stems, category_stems = frozenset(locale.stem_text(rule.query)), frozenset(locale.stem_text(rule.category))
    return PlacementRule(id_, rule, query_stems, category_stems, category_id, keys, target)


def _get_requested_stems(constraints: Sequence[Constraint], locale: Locale) -> set[str]:
    """Return the stems of what the shopper asks for, both as typed and as understood, without what is excluded."""
    requested, excluded = set[str](), set[str]()
    for constraint in constraints:
        if isinstance(constraint, PhraseConstraint):
            words = [
                *constraint.stems,
                *locale.stem_text(" ".join([constraint.label, constraint.translation, *constraint.values])),
            ]
            (excluded if constraint.is_negated else requested).update(words)
    typed = locale.stem_text(" ".join(each.text for each in constraints if isinstance(each, TextConstraint)))
    return requested | (set(typed) - excluded)


def _walk_term_ids(clause: Clause) -> Iterator[int]:
    if isinstance(clause, Terms):
        yield from (first for first, _ in clause.ranges)
    elif isinstance(clause, AllOf | AnyOf):
        for operand in clause.clauses:
            yield from _walk_term_ids(operand)
