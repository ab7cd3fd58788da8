"""How two constraints relate."""

from collections.abc import Sequence

from msgspec.structs import replace

from floorwalker.constraints.model import (
    AnyPhraseConstraint,
    Constraint,
    PhraseConstraint,
    SimilarityConstraint,
    TermConstraint,
    ValueConstraint,
)
from floorwalker.extraction.attribute_extractor import CATEGORY_NAME
from floorwalker.lexicon import KIND, Lexicon


def is_product_type(constraint: Constraint) -> bool:
    """Return True if `constraint` says what the product is."""
    return constraint.attribute in (KIND, CATEGORY_NAME) and not (constraint.is_negated or constraint.is_ranking_only)


def find_product_type(constraints: Sequence[Constraint]) -> AnyPhraseConstraint | None:
    """Return the last of `constraints` that says what the product is, preferring one that names a known type."""
    types = [
        each
        for each in reversed(constraints)
        if isinstance(each, TermConstraint | ValueConstraint) and is_product_type(each)
    ]
    return next((each for each in types if each.attribute == KIND), types[0] if types else None)


def is_subsumed_by(narrow: Constraint, broad: Constraint, lexicon: Lexicon) -> bool:
    """Return True if satisfying `narrow` implies satisfying `broad`, as navy does blue."""
    if narrow.values and broad.values:
        return all({*lexicon.get_ancestors(narrow.attribute or "", label)} & {*broad.values} for label in narrow.values)
    # The previous stem counts, because "cat food" is not "dog food".
    has_stems = {*broad.stems, broad.previous_stem} <= {*narrow.stems, narrow.previous_stem, None}
    return bool(narrow.stems) and (has_stems or narrow.stems == broad.stems)


def is_compatible_with(first: Constraint, second: Constraint, lexicon: Lexicon) -> bool:
    return is_subsumed_by(first, second, lexicon) or is_subsumed_by(second, first, lexicon)


def has_same_subject(old: Constraint, new: Constraint, lexicon: Lexicon) -> bool:
    """Return True if both are about the same thing, whether they include or exclude it."""
    if old.values and new.values and old.attribute == new.attribute:
        return is_compatible_with(old, new, lexicon)
    if isinstance(old, SimilarityConstraint) or (isinstance(old, ValueConstraint) and isinstance(new, ValueConstraint)):
        return False
    return any(other in old.stems for stem in new.stems for other in (stem, *lexicon.synonyms.get(stem, ())))


def get_meaning(constraint: Constraint) -> Constraint:
    """Return `constraint` without the fields in which two statements of the same thing may differ."""
    if not isinstance(constraint, PhraseConstraint):
        return replace(constraint, label="", id="", turn=0, is_optional=False)
    return replace(
        constraint,
        label="",
        id="",
        turn=0,
        is_optional=False,
        excluded_text="" if constraint.is_negated else None,
        is_postmodifier=False,
        is_corrected=False,
    )
