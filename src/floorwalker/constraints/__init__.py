"""What does the shopper want, in the terms of one catalog?"""

from floorwalker.constraints.model import (
    PRICE,
    AnyPhraseConstraint,
    Constraint,
    IdentifierConstraint,
    LineConstraint,
    PhraseConstraint,
    RangeConstraint,
    SimilarityConstraint,
    SortConstraint,
    TermConstraint,
    TextConstraint,
    ValueConstraint,
    get_sort_order,
)

__all__ = [
    "PRICE", "AnyPhraseConstraint", "Constraint", "IdentifierConstraint", "LineConstraint", "PhraseConstraint",
    "RangeConstraint",
    "SimilarityConstraint", "SortConstraint", "TermConstraint", "TextConstraint", "ValueConstraint",
    "get_sort_order",
]  # fmt: skip
