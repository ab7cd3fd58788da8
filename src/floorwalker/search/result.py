"""A search request, and the ranked and matched candidates that answer it."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from floorwalker.arrays import Array
from floorwalker.constraints import Constraint, get_sort_order
from floorwalker.constraints.relations import is_product_type
from floorwalker.index import Filter, Index, SortOrder
from floorwalker.index.protocol import compute_sort_values
from floorwalker.matching import ConstraintMatcher, MatchTable, VariantMatch
from floorwalker.merchandising.placement import NO_PLACEMENT, Placement
from floorwalker.ranking import RankedCandidates


class SearchRequest(Struct, frozen=True):
    constraints: Sequence[Constraint] = ()
    filters: Sequence[Filter] = ()  # hard filters of the calling program
    feedback_penalties: Mapping[int, float] = {}  # by product key: a log-likelihood that is added to its score
    dismissed_keys: Set[int] = frozenset()  # products that count in the total, and do not count as new results
    pinned_keys: Sequence[int] = ()  # products that are candidates whatever their score, if they pass `filters`
    includes_sold_out: bool = False  # whether a sold-out variant can make a product a match
    relaxed_constraints: Sequence[Constraint] = ()  # those that a listed product may miss


class Hit(NamedTuple):
    product_key: int
    probability: float
    match: VariantMatch


class SearchResult:
    """Arrays and lists are in the order of the ranking. A rank is an index into them."""

    def __init__(
        self,
        index: Index,
        request: SearchRequest,
        matchers: Sequence[ConstraintMatcher],
        ranking: RankedCandidates,
        total: int,
        placement: Placement = NO_PLACEMENT,
    ) -> None:
        """`total` is the number of matches in the whole catalog. `placement` orders them unless the shopper does."""
        self.request, self.matchers, self.ranking, self.total = request, matchers, ranking, total
        self.order = get_sort_order(request.constraints)
        self.product_keys: list[int] = ranking.product_keys.tolist()
        self._index = index
        self._selection = index.select_products(ranking.candidates.doc_values["product_key"])
        self._table = MatchTable(self._selection, matchers, request.filters, index.statistics.locale)
        self._is_match = self._table.is_match if request.includes_sold_out else self._table.find_exact_variants()
        self.match_ranks = self._find_ranks(self._is_match)
        self.sort_values: list[float] = []  # empty if the order is the ranking's
        if self.order:
            values = compute_sort_values(self.order, self._selection, self._is_match, ranking.candidates.doc_values)
            self.sort_values = values[ranking.candidate_rows].tolist()
        elif placement.changes_order:
            self.sort_values = placement.compute_sort_values(
                self._selection, ranking.candidate_rows, ranking.probabilities
            )
        if self.sort_values:
            self.match_ranks.sort(key=self.sort_values.__getitem__)
        if request.includes_sold_out:
            exact_ranks = set(self._find_ranks(self._table.find_exact_variants()))
            self.match_ranks.sort(key=lambda rank: rank not in exact_ranks)

    def find_ranks_of_type(self) -> list[int]:
        """Return the ranks of the requested product type, or of the matches if no type was requested."""
        types = [matcher.satisfied for matcher in self.matchers if is_product_type(matcher.constraint)]
        return self._find_ranks(self._selection.evaluate_filter(types[-1]) if types else self._is_match)

    def find_plausible_ranks(self) -> list[int]:
        """Return the ranks in stock that are matches, or miss only descriptions that their listing is silent on."""
        return self._find_ranks(self._table.find_plausible_variants())

    def find_excluded_ranks(self) -> list[int]:
        """Return the ranks of which every variant has something that the request excludes."""
        exclusions = [m.violated.invert() for m in self.matchers if m.is_required and m.constraint.is_negated]
        if not exclusions:
            return []
        allowed = set(self._find_ranks(self._selection.evaluate_filters(exclusions)))
        return [rank for rank in range(len(self.product_keys)) if rank not in allowed]

    def load_hits(self, ranks: Sequence[int]) -> list[Hit]:
        """Return the product at each of `ranks`, with its best variant."""
        keys, ranking = [self.product_keys[rank] for rank in ranks], self.ranking
        return [
            Hit(
                key,
                float(ranking.probabilities[rank]),
                self._table.select_best_variant(ranking.candidate_rows[rank], product, self.order),
            )
            for rank, key, product in zip(ranks, keys, self._index.get_products(keys), strict=True)
            if product
        ]

    def _find_ranks(self, variant_mask: Array) -> list[int]:
        has_variant = np.zeros(len(self.product_keys), bool)
        has_variant[self._selection.find_product_rows(variant_mask)] = True
        ranks: list[int] = has_variant.take(self.ranking.candidate_rows).nonzero()[0].tolist()
        return ranks


def load_hits(
    index: Index,
    product_keys: Sequence[int],
    matchers: Sequence[ConstraintMatcher],
    filters: Sequence[Filter],
    order: SortOrder | None = None,
) -> list[Hit]:
    """Return the unranked hit of each of `product_keys`, with its best variant under `matchers` and `filters`."""
    if not product_keys:
        return []
    rows = {key: row for row, key in enumerate(sorted(product_keys))}
    table = MatchTable(index.select_products(np.fromiter(rows, np.int64)), matchers, filters, index.statistics.locale)
    return [
        Hit(key, 0, table.select_best_variant(rows[key], product, order))
        for key, product in zip(product_keys, index.get_products(product_keys), strict=True)
        if product
    ]
