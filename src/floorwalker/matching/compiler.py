"""Compiles constraints to matchers. The result depends on the catalog, and never on what was retrieved."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from floorwalker.constraints import (
    AnyPhraseConstraint,
    Constraint,
    IdentifierConstraint,
    PhraseConstraint,
    TermConstraint,
    ValueConstraint,
)
from floorwalker.constraints.relations import find_product_type, get_meaning, is_product_type
from floorwalker.extraction.fields import CATEGORY, NAME_FIELDS, TITLE_HEAD
from floorwalker.index import TermStatistics
from floorwalker.index.filters import MATCH_NONE, NO_FILTER, Filter, match_all, negate
from floorwalker.lexicon import AUDIENCE, Lexicon
from floorwalker.matching.evidence import Evidence, EvidenceBuilder
from floorwalker.matching.matcher import ConstraintMatcher

_MAX_CACHE_SIZE = 4_000


class MatchingConfig(Struct, frozen=True, forbid_unknown_fields=True):
    # The audience is required only if at least this share of the products of the requested type state theirs.
    min_audience_share: float = 0.1
    min_audience_count: int = 3  # and, for one that is inferred from "my mum", this many of them or all
    # A word is the shop's trade if it names this share and number of its listings. It is then implied for a type of
    # which fewer than `max_implied_share` of the listings have it.
    min_trade_share: float = 0.1
    min_trade_count: int = 10
    max_implied_share: float = 0.25


class ConstraintCompiler:
    def __init__(self, terms: TermStatistics, lexicon: Lexicon, config: MatchingConfig | None = None) -> None:
        self._index, self._lexicon, self._config = terms.index, lexicon, config or MatchingConfig()
        self.locale = lexicon.locale
        self._builder = EvidenceBuilder(terms, lexicon)
        self._filters: dict[Constraint, tuple[Filter, Filter]] = {}
        self._matchers: dict[tuple[Constraint, Constraint | None], ConstraintMatcher] = {}  # by constraint and type
        self._counts: dict[tuple[Filter, Filter], int] = {}

    def compile_constraints(self, constraints: Sequence[Constraint]) -> list[ConstraintMatcher]:
        """Return a matcher for each visible constraint that a product can satisfy or violate, in order."""
        phrases = [
            each for each in constraints if each.label and isinstance(each, PhraseConstraint | IdentifierConstraint)
        ]
        product_type = find_product_type(phrases)
        cached = self._matchers = self._matchers if len(self._matchers) < _MAX_CACHE_SIZE else {}
        for constraint in phrases:
            if (constraint, product_type) not in cached:
                type_filter = self.compile_constraint(product_type).satisfied if product_type else NO_FILTER
                cached[constraint, product_type] = self._resolve_requirement(
                    self.compile_constraint(constraint), type_filter
                )
        return [cached[constraint, product_type] for constraint in phrases]

    def compile_constraint(self, constraint: AnyPhraseConstraint | IdentifierConstraint) -> ConstraintMatcher:
        meaning = get_meaning(constraint)
        if (filters := self._filters.get(meaning)) is None:
            filters = _build_filters(self._builder.build_evidence(constraint))
            self._filters = self._filters if len(self._filters) < _MAX_CACHE_SIZE else {}
            self._filters[meaning] = filters
        confirmed, contradicted = filters
        if isinstance(constraint, PhraseConstraint) and constraint.is_negated:
            passes = not constraint.requires_explicit_absence
            return ConstraintMatcher(constraint, contradicted, confirmed, constraint.is_required, passes)
        return ConstraintMatcher(constraint, confirmed, contradicted, constraint.is_required, False)

    def is_unavailable(self, constraint: Constraint) -> bool:
        """Return True if `constraint` requires a product type or a word that no listing has, in stock or not."""
        if not isinstance(constraint, TermConstraint | ValueConstraint) or constraint.is_negated:
            return False
        is_checked = constraint.is_required and (isinstance(constraint, TermConstraint) or is_product_type(constraint))
        return is_checked and not self._count_products(self.compile_constraint(constraint).satisfied, NO_FILTER)

    def _resolve_requirement(self, matcher: ConstraintMatcher, type_filter: Filter) -> ConstraintMatcher:
        """Some constraints are required or not according to what the products of the requested type say."""
        constraint = matcher.constraint
        if not isinstance(constraint, PhraseConstraint) or constraint.is_negated or constraint.is_optional:
            return matcher
        if constraint.attribute == AUDIENCE and matcher.is_required:
            return self._resolve_audience(matcher, type_filter, is_inferred=constraint.is_inferred)
        if type_filter is NO_FILTER or not isinstance(constraint, TermConstraint) or constraint.attribute:
            return matcher
        if constraint.is_purpose:  # "for my cat" is more than a purpose where some food is called cat food
            is_in_name = Filter(self._builder.match_stems(constraint, NAME_FIELDS))
            return replace(matcher, is_required=self._count_products(type_filter, is_in_name) > 0)
        if matcher.is_required and self._is_implied(constraint, matcher, type_filter):
            return replace(matcher, is_required=False)
        return matcher

    def _resolve_audience(
        self, matcher: ConstraintMatcher, type_filter: Filter, *, is_inferred: bool
    ) -> ConstraintMatcher:
        peers = type_filter if self._count_products(type_filter, NO_FILTER) else NO_FILTER
        satisfied, violated, total = (
            self._count_products(peers, each) for each in (matcher.satisfied, matcher.violated, NO_FILTER)
        )
        min_count = self._config.min_audience_share * total
        if is_inferred:  # a beanie that names no audience suits a guy, and so does any diaper a son
            is_gendered = satisfied + violated >= min(self._config.min_audience_count, total)
            return replace(matcher, passes_when_unknown=True, is_required=is_gendered and total - violated >= min_count)
        return replace(matcher, passes_when_unknown=satisfied + violated < min_count)  # a drill is for anyone

    def _is_implied(self, constraint: TermConstraint, matcher: ConstraintMatcher, type_filter: Filter) -> bool:
        """Return True if the whole shop implies the word, as a snowboard shop does "snowboard" of its jackets."""
        config, is_in_head = self._config, Filter(self._builder.match_stems(constraint, CATEGORY | TITLE_HEAD))
        min_count = max(config.min_trade_share * self._index.statistics.product_count, config.min_trade_count)
        if self._count_products(is_in_head, NO_FILTER) < min_count:
            return False
        type_count = self._count_products(type_filter, NO_FILTER)
        return self._count_products(type_filter, matcher.satisfied) < config.max_implied_share * type_count

    def _count_products(self, first: Filter, second: Filter) -> int:
        if (count := self._counts.get((first, second))) is None:
            self._counts = self._counts if len(self._counts) < _MAX_CACHE_SIZE else {}
            count = self._counts[first, second] = self._index.count_products([first], [second])[0]
        return count


def _build_filters(evidence: Evidence) -> tuple[Filter, Filter]:
    """Return the variants that have the thing, and those whose listing says that they do not."""
    confirms, contradicts, condition, variant_confirms, variant_contradicts = evidence
    lacks = match_all(negate(confirms), contradicts)
    if condition is MATCH_NONE:
        return Filter(confirms), Filter(lacks)
    variant_lacks = match_all(negate(variant_confirms), variant_contradicts)
    return Filter(confirms, condition, variant_confirms), Filter(lacks, condition, variant_lacks)
