"""The status of each variant of some products, and each product's best variant."""

from collections.abc import Sequence
from functools import lru_cache
from math import inf
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array
from floorwalker.catalog import Product, Variant
from floorwalker.constraints import PRICE, PhraseConstraint, RangeConstraint
from floorwalker.extraction.attribute_extractor import SIZE_NAME
from floorwalker.index import SortOrder
from floorwalker.index.filters import IN_STOCK, Filter, Selection
from floorwalker.locales import Locale
from floorwalker.matching.matcher import ConstraintMatcher, MatchStatus


class VariantMatch(NamedTuple):
    product: Product
    variant: Variant
    statuses: list[int]  # a MatchStatus for each matcher
    is_match: bool  # it misses no required constraint

    @property
    def is_exact(self) -> bool:
        return self.is_match and self.variant.in_stock


class MatchTable:
    """One variant must satisfy all the required constraints at once."""

    def __init__(
        self,
        selection: Selection,
        matchers: Sequence[ConstraintMatcher],
        hard_filters: Sequence[Filter],
        locale: Locale,
    ) -> None:
        self.selection, self._matchers, self._locale = selection, matchers, locale
        statuses = [matcher.compute_statuses(selection) for matcher in matchers]
        self._statuses = np.array(statuses, np.int8).reshape(len(matchers), selection.variants.size)
        min_statuses = np.array([matcher.min_status for matcher in matchers], np.int8)
        self._miss_counts: Array = (self._statuses < min_statuses[:, None]).sum(axis=0)
        self._is_allowed = selection.evaluate_filters(hard_filters)
        self.is_match: Array = (self._miss_counts == 0) & self._is_allowed  # by variant, in stock or not

    def find_exact_variants(self) -> Array:
        is_exact: Array = self.is_match & self.selection.evaluate_filter(IN_STOCK)
        return is_exact

    def find_plausible_variants(self) -> Array:
        """Return the variants in stock that are exact, or miss only descriptions that their listing is silent on."""
        min_statuses = [
            min(matcher.min_status, MatchStatus.UNKNOWN) if _is_description(matcher) else matcher.min_status
            for matcher in self._matchers
        ]
        passes = (self._statuses >= np.array(min_statuses, np.int8)[:, None]).all(axis=0)
        is_plausible: Array = passes & self._is_allowed & self.selection.evaluate_filter(IN_STOCK)
        return is_plausible

    def select_best_variant(self, row: int, product: Product, order: SortOrder | None = None) -> VariantMatch:
        """Return the variant of `product` with the fewest misses, counting no stock as one.

        Args:
            row: The product's row in the selection.
            order: A sort by price picks the variant by which the product was sorted. Otherwise price is the last
                tie-breaker.
        """
        start = int(self.selection.offsets[row])
        if len(product.variants) == 1:
            return VariantMatch(
                product, product.variants[0], self._statuses[:, start].tolist(), not self._miss_counts[start]
            )
        own = slice(start, start + len(product.variants))
        statuses, miss_counts = self._statuses[:, own].T.tolist(), self._miss_counts[own].tolist()
        variants, is_allowed = product.variants, self._is_allowed[own].tolist()
        costs = [
            (not allowed, misses + (not variant.in_stock), misses, _get_sort_value(variant, order), -sum(own_statuses))
            for variant, allowed, misses, own_statuses in zip(variants, is_allowed, miss_counts, statuses, strict=True)
        ]
        min_cost = min(costs)
        tied = [index for index, cost in enumerate(costs) if cost == min_cost]
        best = self._break_tie(variants, tied) if len(tied) > 1 else tied[0]
        return VariantMatch(product, variants[best], statuses[best], not miss_counts[best])

    def _break_tie(self, variants: Sequence[Variant], tied: list[int]) -> int:
        constraints = [matcher.constraint for matcher in self._matchers]
        requested = {stem for constraint in constraints for stem in constraint.stems}
        targets = {c.attribute: c.target for c in constraints if isinstance(c, RangeConstraint) and c.target}

        def compute_cost(index: int) -> tuple[bool, float, float]:
            options = [_parse_option(label, self._locale) for label in variants[index].options.values()]
            is_named = any(requested >= option_stems for option_stems, _ in options)  # "gold": Gold before Rose Gold
            gap = sum(
                abs(amount - targets[name]) for _, amounts in options for name, amount in amounts if name in targets
            )
            return not is_named, gap, variants[index].price or 0

        return min(tied, key=compute_cost)


def _is_description(matcher: ConstraintMatcher) -> bool:
    """Return True for words that a listing may put otherwise, unlike a price, a size, a code or an allergy."""
    constraint = matcher.constraint
    is_phrase = isinstance(constraint, PhraseConstraint) and not constraint.is_negated
    return is_phrase and constraint.attribute not in (PRICE, SIZE_NAME)


def _get_sort_value(variant: Variant, order: SortOrder | None) -> float:
    if order not in (SortOrder.PRICE_ASCENDING, SortOrder.PRICE_DESCENDING):
        return 0
    return inf if variant.price is None else variant.price if order == SortOrder.PRICE_ASCENDING else -variant.price


@lru_cache(maxsize=5_000)
def _parse_option(label: str, locale: Locale) -> tuple[frozenset[str], list[tuple[str, float]]]:
    return frozenset(locale.stem_text(label)), locale.units.extract_amounts(label)
