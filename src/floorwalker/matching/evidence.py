"""Which terms of a listing, or of a variant, establish or contradict what a constraint names."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from math import inf
from typing import NamedTuple

from floorwalker.constraints import (
    PRICE,
    AnyPhraseConstraint,
    IdentifierConstraint,
    RangeConstraint,
    TermConstraint,
    ValueConstraint,
)
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import BRAND_NAME, ON_SALE, SIZE_NAME
from floorwalker.extraction.fields import (
    ALL_FIELDS,
    ATTRIBUTE,
    BRAND,
    CATEGORY,
    NAME_FIELDS,
    PRIMARY_FIELDS,
    TITLE,
    TITLE_HEAD,
)
from floorwalker.extraction.variant_terms import ON_SALE_ID
from floorwalker.index import TermStatistics
from floorwalker.index.filters import (
    MATCH_ALL,
    MATCH_NONE,
    NO_FILTER,
    Clause,
    Filter,
    PriceRange,
    TermRange,
    Terms,
    match_all,
    match_any,
    match_terms,
    negate,
)
from floorwalker.lexicon import AUDIENCE, KIND, Lexicon
from floorwalker.locales import NEGATION_STEM
from floorwalker.matching.product_type import TypeMatcher
from floorwalker.text import is_unspaced_script
from floorwalker.text.units import MEASURES

_PROMINENT_FIELDS = NAME_FIELDS | ATTRIBUTE
_MAX_AMOUNT = 1e12
_DIMENSION_TERM = re.compile(r"[\d.]+x\d")
_SIMILAR_MEASURES = {"width": "extent", "extent": "width"}  # a sofa is as long as it is wide
_COMPARABLE_RATIO = 3  # an amount this many times larger or smaller measures another part of the product

type Ranges = tuple[TermRange, ...]


class Evidence(NamedTuple):
    """Where `condition` holds, the variant clauses decide. Elsewhere the product clauses do."""

    confirms: Clause = MATCH_NONE
    contradicts: Clause = MATCH_NONE
    condition: Clause = MATCH_NONE
    variant_confirms: Clause = MATCH_NONE
    variant_contradicts: Clause = MATCH_ALL  # unless confirmed


class EvidenceBuilder:
    """Terms that no product has are dropped, so that the clauses stay small."""

    def __init__(self, terms: TermStatistics, lexicon: Lexicon) -> None:
        self._terms, self._lexicon, self._types = terms, lexicon, TypeMatcher(terms)

    def build_evidence(self, constraint: AnyPhraseConstraint | IdentifierConstraint) -> Evidence:
        """Return the evidence for what `constraint` names. For an exclusion, that is the excluded thing."""
        match constraint:
            case IdentifierConstraint():
                return self._build_identifier_evidence(constraint)
            case RangeConstraint() if constraint.attribute == PRICE:
                return Evidence(MATCH_NONE, MATCH_NONE, MATCH_ALL, constraint.bounds, PriceRange(0, inf))
            case RangeConstraint() if constraint.attribute in MEASURES:
                return self._build_measure_evidence(constraint)
            case RangeConstraint():
                return self._build_amount_evidence(constraint)
            case ValueConstraint() if constraint.attribute == ON_SALE[0]:
                return Evidence(condition=MATCH_ALL, variant_confirms=match_terms([ON_SALE_ID], ALL_FIELDS))
        condition, variant_confirms = self._build_option_clauses(constraint)
        return Evidence(*self._build_listing_clauses(constraint), condition, variant_confirms)

    def match_stems(self, constraint: AnyPhraseConstraint, fields: int) -> Clause:
        """Match the listings that have the constraint's stems, or their synonyms, in `fields`."""
        stems = constraint.stems
        if not stems:
            return MATCH_NONE
        each_stem = [self._match_phrases([stem, *self._lexicon.synonyms.get(stem, ())], fields) for stem in stems]
        if constraint.match_any:
            return match_any(*each_stem)
        pairs = [pair for pair in pairwise(stems) if _must_be_adjacent(*pair)]
        each_stem += [self._match_phrases([f"{a} {b}"], ALL_FIELDS) for a, b in pairs]
        if self._lexicon.locale.is_model_name(stems):  # "Zenta 11" is not "Zenta 11 Pro"
            each_stem.append(self._match_ids([term_ids.get_model_end_id(term_ids.hash_phrase(stems[-2:]))]))
        return match_all(*each_stem)

    def _build_listing_clauses(self, constraint: TermConstraint | ValueConstraint) -> tuple[Clause, Clause]:
        attribute, lexicon = constraint.attribute, self._lexicon
        fields = NAME_FIELDS if attribute in (KIND, BRAND_NAME) else PRIMARY_FIELDS
        whole = self._find_ranges([*self._get_value_ids(constraint), *self._get_synonym_ids(constraint)])
        has_conflicts = (
            isinstance(constraint, ValueConstraint) and attribute != BRAND_NAME and not constraint.is_negated
        )
        any_value = self._find_ranges([term_ids.get_value_id(attribute or "", term_ids.ANY)] if has_conflicts else [])
        confirms = _match_ranges(whole, fields | BRAND if attribute == BRAND_NAME else fields)
        if isinstance(constraint, TermConstraint) or not whole or attribute == SIZE_NAME:
            by_stems = match_all(
                self.match_stems(constraint, fields | BRAND), negate(_match_ranges(any_value, ALL_FIELDS))
            )
            confirms = match_any(confirms, by_stems)

        known = lexicon.attributes.get(attribute or "")
        if attribute == KIND and not constraint.is_negated:
            mentioned, confirms = confirms, match_all(confirms, self._match_head_noun(constraint, whole, any_value))
            if constraint.type_ids:
                typed = self._match_ids([term_ids.get_type_term_id(term_ids.ANY)])
                return self._types.match_type(constraint, confirms, mentioned), typed
        elif constraint.type_ids:
            confirms = match_any(confirms, self._types.match_type(constraint, MATCH_NONE, MATCH_NONE))
        elif attribute == BRAND_NAME:  # "Burton" is the brand "Burton Snowboards" too
            confirms = match_any(confirms, self.match_stems(constraint, BRAND))
        elif known and known.exclusive:  # "black trim" in the description does not make a red coat black
            has_no_conflict = negate(_match_ranges(any_value, _PROMINENT_FIELDS))
            confirms = match_all(confirms, match_any(_match_ranges(whole, _PROMINENT_FIELDS), has_no_conflict))
        is_single_valued = not known or known.exclusive or attribute == AUDIENCE
        conflict = _match_ranges(any_value, PRIMARY_FIELDS if is_single_valued else ATTRIBUTE)
        return confirms, match_any(self._match_denial(constraint), conflict)

    def _match_head_noun(self, constraint: TermConstraint | ValueConstraint, whole: Ranges, any_type: Ranges) -> Clause:
        """Boot socks are socks: the head noun of the title or the category says what a product is."""
        if constraint.values:
            parents = [
                parent for label in constraint.values for parent in self._lexicon.get_ancestors(KIND, label)[1:2]
            ]
            return match_any(
                _match_ranges(whole, TITLE_HEAD | CATEGORY),
                negate(_match_ranges(any_type, TITLE_HEAD)),
                self._match_ids((term_ids.get_value_id(KIND, parent) for parent in parents), TITLE_HEAD),
            )
        stems = constraint.stems
        names = [*stems[-1:], *self._lexicon.synonyms.get(" ".join(stems), ())]
        heads = self._find_ranges(term_ids.get_head_noun_id(term_ids.hash_text(name.split()[-1])) for name in names)
        if not heads or self._has_products(_match_ranges(heads, CATEGORY)):
            return _match_ranges(heads, ALL_FIELDS) if heads else MATCH_ALL
        # No category is named so. A kettle need not end in "kettle", but nothing in "Kettle Parts" is one.
        in_category = self._match_phrases([stems[-1], *self._lexicon.synonyms.get(stems[-1], ())], CATEGORY)
        return match_any(_match_ranges(heads, ALL_FIELDS), negate(in_category))

    def _build_option_clauses(self, constraint: TermConstraint | ValueConstraint) -> tuple[Clause, Clause]:
        """Return the products whose options decide the constraint, and the variants that have what it names."""
        attribute = constraint.attribute or ""
        stems = () if attribute in (KIND, AUDIENCE) else constraint.stems
        each_stem = [self._match_ids([term_ids.get_variant_word_id(stem)]) for stem in stems]
        by_stems = match_any(*each_stem) if constraint.match_any or not stems else match_all(*each_stem)
        if isinstance(constraint, TermConstraint) or attribute == KIND:
            return by_stems, by_stems
        has_option = self._match_ids([term_ids.get_variant_value_id(attribute, term_ids.ANY)])
        by_value = self._match_ids(term_ids.get_variant_value_id(attribute, label) for label in constraint.values)
        if attribute == SIZE_NAME and constraint.values:  # the "9" of "9.5 Wide" or of another option is no size 9
            return has_option, by_value
        # Constraints on one attribute share their condition where they can, which keeps OpenSearch queries small.
        is_in_other_option = self._has_products(match_all(by_stems, negate(has_option)))
        return match_any(has_option, by_stems) if is_in_other_option else has_option, match_any(by_value, by_stems)

    def _build_amount_evidence(self, constraint: RangeConstraint) -> Evidence:
        dimension, low, high = constraint.attribute or "", constraint.low or 0, constraint.high or _MAX_AMOUNT

        def match_amounts(low: float, high: float, fields: int) -> Clause:
            return self._match_range(term_ids.get_amount_id, dimension, low, high, fields)

        def match_variant_amounts(low: float, high: float) -> Clause:
            return self._match_range(term_ids.get_variant_amount_id, dimension, low, high, ALL_FIELDS)

        in_title = match_amounts(low, high, TITLE | TITLE_HEAD)
        confirms = match_any(match_amounts(low, high, PRIMARY_FIELDS), self.match_stems(constraint, PRIMARY_FIELDS))
        if not constraint.is_negated:  # a "14 inch wok" is no 12 inch one, though its description has that amount
            bound = low or high
            comparable = match_amounts(bound / _COMPARABLE_RATIO, bound * _COMPARABLE_RATIO, TITLE | TITLE_HEAD)
            confirms = match_all(confirms, match_any(in_title, negate(comparable)))
        in_option, condition = match_variant_amounts(low, high), match_variant_amounts(0, _MAX_AMOUNT)
        if constraint.stems:  # a "3/4 inch hose" comes in lengths too, but that is not the length that was meant
            condition = match_any(in_option, match_all(condition, negate(in_title)))
        return Evidence(confirms, self._match_denial(constraint), condition, in_option)

    def _build_measure_evidence(self, constraint: RangeConstraint) -> Evidence:
        """The amount in a title such as "48 in Desk" stands in for a measure that the listing does not name."""
        measure, low, high = constraint.attribute or "", constraint.low or 0, constraint.high or _MAX_AMOUNT

        def match_amounts(name: str, low: float, high: float, fields: int = PRIMARY_FIELDS) -> Clause:
            return self._match_range(term_ids.get_amount_id, name, low, high, fields)

        confirms, is_stated = match_amounts(measure, low, high), match_amounts(measure, 0, _MAX_AMOUNT)
        if other := _SIMILAR_MEASURES.get(measure):
            confirms = match_any(confirms, match_all(negate(is_stated), match_amounts(other, low, high)))
            is_stated = match_any(is_stated, match_amounts(other, 0, _MAX_AMOUNT))
        dimension, title = MEASURES[measure], TITLE | TITLE_HEAD
        is_named = match_any(
            *(match_amounts(name, low, high, title) for name in MEASURES if MEASURES[name] == dimension)
        )
        is_larger = MATCH_NONE if constraint.low else match_amounts(dimension, high * 1.002, _MAX_AMOUNT, title)
        in_title = match_all(
            match_amounts(dimension, low, high, title), negate(match_any(is_stated, is_named, is_larger))
        )
        return Evidence(confirms if measure == "memory" else match_any(confirms, in_title), is_stated)

    def _build_identifier_evidence(self, constraint: IdentifierConstraint) -> Evidence:
        confirms = self._match_ids([term_ids.get_code_id(constraint.code)], PRIMARY_FIELDS)
        if constraint.allows_any_variant:
            return Evidence(confirms)
        variant = self._match_ids([term_ids.get_variant_code_id(constraint.code)])
        if variant is MATCH_NONE:
            variant = self._match_ids([term_ids.get_variant_code_part_id(constraint.code)])
        return Evidence(confirms, MATCH_NONE, variant, variant)

    def _get_value_ids(self, constraint: TermConstraint | ValueConstraint) -> list[int]:
        if constraint.attribute == BRAND_NAME:
            return list(map(term_ids.get_brand_id, constraint.values))
        return [term_ids.get_value_id(constraint.attribute or "", label) for label in constraint.values]

    def _get_synonym_ids(self, constraint: AnyPhraseConstraint) -> list[int]:
        """Return the ids of the phrases that stand for the whole constraint: "rain coat" as "raincoat"."""
        stems = constraint.stems
        phrases = ["".join(stems)] if len(stems) == 2 and stems[0].isalpha() else []
        for phrase in constraint.lexicon_phrases:
            if phrase.count(" ") + 1 >= max(len(stems), 2):
                phrases += self._lexicon.synonyms.get(phrase, ())
        return list(map(term_ids.get_phrase_id, phrases))

    def _match_denial(self, constraint: AnyPhraseConstraint) -> Clause:
        endings = self._lexicon.locale.words["privative_endings"]
        denials = [f"{NEGATION_STEM} {stem}" for stem in constraint.stems]
        denials += [stem + ending for stem in constraint.stems for ending in endings]
        return self._match_phrases(denials, PRIMARY_FIELDS)

    def _match_phrases(self, phrases: Iterable[str], fields: int) -> Clause:
        return self._match_ids(map(term_ids.get_phrase_id, phrases), fields)

    def _match_ids(self, ids: Iterable[int], fields: int = ALL_FIELDS) -> Clause:
        return _match_ranges(self._find_ranges(ids), fields)

    def _match_range(
        self, get_id: Callable[[str, float], int], dimension: str, low: float, high: float, fields: int
    ) -> Clause:
        ids = get_id(dimension, low), get_id(dimension, high)
        return Terms((ids,), fields) if self._terms.fetch_frequencies([ids])[ids] else MATCH_NONE

    def _find_ranges(self, ids: Iterable[int]) -> Ranges:
        ranges = [(term_id, term_id) for term_id in dict.fromkeys(ids)]
        return tuple(filter(self._terms.fetch_frequencies(ranges).__getitem__, ranges))

    def _has_products(self, clause: Clause) -> bool:
        return clause is not MATCH_NONE and self._terms.index.count_products([Filter(clause)], [NO_FILTER])[0] > 0


def _must_be_adjacent(first: str, second: str) -> bool:
    """A number or a single character means something only beside its neighbor: "16 GB", "205/55", "vitamin D"."""
    if " " in first + second or _DIMENSION_TERM.match(second):  # a pair already, or a further term of one dimension
        return False
    return first[0].isdecimal() or second[0].isdecimal() or len(second) == 1 or is_unspaced_script(second)


def _match_ranges(ranges: Ranges, fields: int) -> Clause:
    return Terms(ranges, fields) if ranges else MATCH_NONE
