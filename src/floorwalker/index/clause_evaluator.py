"""Evaluates clauses on a set of documents, as cached bitsets."""

from collections.abc import Callable
from functools import reduce
from operator import and_, or_

import numpy as np

from floorwalker.arrays import Array, find_sorted_indices
from floorwalker.index.filters import AllOf, AnyOf, Clause, Documents, InStock, Not, PriceRange, ProductKeys, Terms

_MAX_CACHE_BYTES, _MAX_CACHE_SIZE = 64 << 20, 4_000
_BIT_MASKS = np.array([128 >> bit for bit in range(8)], np.uint8)


class ClauseEvaluator:
    """Shoppers repeat the same types, colors and sizes, so most clauses are cached. Threads may share it.

    Args:
        size: The number of documents.
        match_terms: Returns an array that is nonzero for each document that matches a `Terms`.
        read_column: As in `Documents`.
    """

    def __init__(self, size: int, match_terms: Callable[[Terms], Array], read_column: Callable[[str], Array]) -> None:
        self._size, self._match_terms, self._read_column = size, match_terms, read_column
        self._max_cache_size = min(_MAX_CACHE_BYTES // (size // 8 + 1), _MAX_CACHE_SIZE)
        self._bitsets: dict[Clause, Array] = {}

    def select_all(self) -> Documents:
        return Documents(self._size, self.compute_mask, self._read_column)

    def select_rows(self, rows: Array) -> Documents:
        """Return the documents at the ascending `rows`."""
        byte_indices, bit_masks = rows >> 3, _BIT_MASKS.take(rows & 7)
        return Documents(
            len(rows),
            lambda clause: (self._get_bitset(clause).take(byte_indices) & bit_masks).astype(bool),
            lambda name: self._read_column(name).take(rows),
        )

    def compute_mask(self, clause: Clause) -> Array:
        """Return, for each document, whether it matches `clause`."""
        return np.unpackbits(self._get_bitset(clause), count=self._size).view(bool)

    def _get_bitset(self, clause: Clause) -> Array:
        if (bitset := self._bitsets.get(clause)) is None:
            if len(self._bitsets) >= self._max_cache_size:
                self._bitsets = {}
            bitset = self._bitsets[clause] = self._compute_bitset(clause)
        return bitset

    def _compute_bitset(self, clause: Clause) -> Array:
        mask: Array
        match clause:
            case Terms():
                mask = self._match_terms(clause)
            case Not(operand):
                return ~self._get_bitset(operand)
            case AllOf(operands) | AnyOf(operands) if operands:
                return reduce(and_ if isinstance(clause, AllOf) else or_, map(self._get_bitset, operands))
            case AllOf() | AnyOf():
                mask = np.full(self._size, isinstance(clause, AllOf))
            case PriceRange(low, high):
                prices = self._read_column("price")
                mask = (prices >= low) & (prices <= high)
            case InStock():
                mask = self._read_column("in_stock")
            case ProductKeys(keys):
                rows, is_present = find_sorted_indices(self._read_column("product_key"), np.array(keys, np.int64))
                mask = np.zeros(self._size, bool)
                mask[rows[is_present]] = True
        return np.packbits(mask)
