"""Which products have a term, and which pass a filter?"""

from floorwalker.index.embedded import EmbeddedIndex
from floorwalker.index.filters import Filter, PriceRange, TermRange
from floorwalker.index.protocol import CandidateSet, CatalogStatistics, Facets, Index, Query, SortOrder
from floorwalker.index.term_statistics import TermStatistics

__all__ = [
    "CandidateSet", "CatalogStatistics", "EmbeddedIndex", "Facets", "Filter", "Index", "PriceRange", "Query",
    "SortOrder", "TermRange", "TermStatistics",
]  # fmt: skip
