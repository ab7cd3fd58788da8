"""Does this variant satisfy this constraint? No other package decides that."""

from floorwalker.matching.compiler import ConstraintCompiler
from floorwalker.matching.matcher import ConstraintMatcher, MatchStatus, compile_hard_filters
from floorwalker.matching.variant_selection import MatchTable, VariantMatch

__all__ = [
    "ConstraintCompiler",
    "ConstraintMatcher",
    "MatchStatus",
    "MatchTable",
    "VariantMatch",
    "compile_hard_filters",
]
