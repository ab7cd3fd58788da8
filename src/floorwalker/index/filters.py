"""Boolean filters over products and their variants, and their evaluation on arrays."""

from collections.abc import Callable, Iterable
from functools import cached_property, reduce
from operator import and_

import numpy as np
from msgspec import Struct

from floorwalker.arrays import Array, find_run_starts
from floorwalker.extraction.fields import PRIMARY_FIELDS

type TermRange = tuple[int, int]  # term ids, both ends included; a single term is (term_id, term_id)


class Terms(Struct, frozen=True, cache_hash=True):
    """Matches a document that has a term in one of `ranges`, in one of `fields`. A variant has no fields."""

    ranges: tuple[TermRange, ...]
    fields: int = PRIMARY_FIELDS


class ProductKeys(Struct, frozen=True, cache_hash=True):
    """Matches the products with these keys."""

    keys: tuple[int, ...]


class PriceRange(Struct, frozen=True):
    """Matches a variant whose price is known and within the bounds, both included."""

    low: float
    high: float

    def overlaps(self, min_prices: Array, max_prices: Array) -> Array:
        """Return, for each product, whether its range of prices overlaps this one. Ranking uses this estimate."""
        return (max_prices >= np.float32(self.low)) & (min_prices <= np.float32(self.high))


class InStock(Struct, frozen=True):
    """Matches a variant that is not sold out."""


class AllOf(Struct, frozen=True, cache_hash=True):
    clauses: tuple[Clause, ...]


class AnyOf(Struct, frozen=True, cache_hash=True):
    clauses: tuple[Clause, ...]


class Not(Struct, frozen=True, cache_hash=True):
    clause: Clause


type Clause = Terms | ProductKeys | PriceRange | InStock | AllOf | AnyOf | Not

# The constructors below fold constants to these two objects, so they can be compared by identity.
MATCH_ALL: Clause = AllOf(())
MATCH_NONE: Clause = AnyOf(())


class Filter(Struct, frozen=True, cache_hash=True):
    """A test of each variant. A product passes a list of filters if one of its variants passes them all.

    Where the product matches `condition`, the variant must match `variant`. Elsewhere the product must match `product`.
    """

    product: Clause = MATCH_ALL
    condition: Clause = MATCH_NONE
    variant: Clause = MATCH_ALL

    @classmethod
    def for_variants(cls, clause: Clause) -> Filter:
        return cls(MATCH_NONE, MATCH_ALL, clause)

    @property
    def is_per_variant(self) -> bool:
        return self.condition is not MATCH_NONE

    def invert(self) -> Filter:
        return Filter(negate(self.product), self.condition, negate(self.variant))


NO_FILTER, IN_STOCK = Filter(), Filter.for_variants(InStock())


def match_terms(term_ids: Iterable[int], fields: int = PRIMARY_FIELDS) -> Clause:
    ranges = tuple((term_id, term_id) for term_id in term_ids)
    return Terms(ranges, fields) if ranges else MATCH_NONE


def match_all(*clauses: Clause) -> Clause:
    return _join_clauses(AllOf, clauses, MATCH_ALL, MATCH_NONE)


def match_any(*clauses: Clause) -> Clause:
    return _join_clauses(AnyOf, clauses, MATCH_NONE, MATCH_ALL)


def negate(clause: Clause) -> Clause:
    if clause is MATCH_ALL or clause is MATCH_NONE:
        return MATCH_NONE if clause is MATCH_ALL else MATCH_ALL
    return clause.clause if isinstance(clause, Not) else Not(clause)


def _join_clauses(
    operator: type[AllOf | AnyOf], clauses: tuple[Clause, ...], identity: Clause, absorbing: Clause
) -> Clause:
    operands = dict.fromkeys(clauses)
    if absorbing in operands:
        return absorbing
    operands.pop(identity, None)
    return operator(tuple(operands)) if len(operands) > 1 else next(iter(operands), identity)


class Documents:
    """Some products, or some variants. Results are cached, and must not be modified."""

    def __init__(self, size: int, compute_mask: Callable[[Clause], Array], read_column: Callable[[str], Array]) -> None:
        """`read_column` returns "product_key" (ascending) for products, and "price" or "in_stock" for variants."""
        self.size, self.read_column, self._compute_mask = size, read_column, compute_mask
        self._masks: dict[Clause, Array] = {}

    def evaluate_clause(self, clause: Clause) -> Array:
        """Return, for each document, whether it matches `clause`."""
        if (mask := self._masks.get(clause)) is None:
            mask = self._masks[clause] = self._compute_mask(clause)
        return mask


class Selection:
    """Some products in key order, with their variants."""

    def __init__(self, products: Documents, variants: Documents, offsets: Array, owners: Array | None = None) -> None:
        """`offsets` delimits each product's variants. `owners`, each variant's product row, is derived if omitted."""
        self.products, self.variants, self.offsets = products, variants, offsets
        self._is_one_to_one = products.size == variants.size
        if owners is not None:
            self.owners = owners

    @cached_property
    def owners(self) -> Array:
        return np.arange(self.products.size).repeat(self.offsets[1:] - self.offsets[:-1])

    def evaluate_filter(self, filter_: Filter) -> Array:
        """Return, for each variant, whether it passes `filter_`."""
        if filter_.condition is MATCH_ALL:
            return self.variants.evaluate_clause(filter_.variant)
        by_product = self.broadcast_to_variants(self.products.evaluate_clause(filter_.product))
        if not filter_.is_per_variant:
            return by_product
        applies = self.broadcast_to_variants(self.products.evaluate_clause(filter_.condition))
        passes: Array = (applies & self.variants.evaluate_clause(filter_.variant)) | (by_product & ~applies)
        return passes

    def evaluate_filters(self, filters: Iterable[Filter]) -> Array:
        """Return, for each variant, whether it passes all of `filters`."""
        return reduce(and_, map(self.evaluate_filter, filters), self.variants.evaluate_clause(MATCH_ALL))

    def broadcast_to_variants(self, product_values: Array) -> Array:
        return product_values if self._is_one_to_one else product_values.take(self.owners)

    def find_product_rows(self, variant_mask: Array) -> Array:
        """Return the rows of the products that have a variant in `variant_mask`."""
        if self._is_one_to_one:
            return variant_mask.nonzero()[0]
        owners = self.owners.compress(variant_mask)
        return owners.compress(find_run_starts(owners))

    def count_products(self, variant_mask: Array) -> int:
        return int(np.count_nonzero(variant_mask)) if self._is_one_to_one else len(self.find_product_rows(variant_mask))
