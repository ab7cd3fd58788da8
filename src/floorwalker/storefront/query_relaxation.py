"""Chooses the constraints to drop from a search that has no match, so that a results page is not empty."""

from floorwalker.constraints import Constraint, TermConstraint
from floorwalker.constraints.relations import is_product_type
from floorwalker.extraction.attribute_extractor import BRAND_NAME
from floorwalker.search import Searcher, SearchRequest
from floorwalker.search.searcher import is_limit


def select_relaxed_constraints(searcher: Searcher, request: SearchRequest) -> list[Constraint]:
    """Return the descriptions that the best products for `request` miss, or none if dropping them would not help.

    A type and a limit are never dropped, and something that names a product always remains.
    """
    result = searcher.search(request)
    if result.request.pinned_keys:  # a merchant rule names the products for this failed search
        return []
    required = [matcher.constraint for matcher in result.matchers if matcher.is_required]
    subjects, relaxed = set(filter(_is_subject, required)), set[Constraint]()
    for hit in result.load_hits(range(min(searcher.config.near_miss_count, len(result.product_keys)))):
        statuses = zip(result.matchers, hit.match.statuses, strict=True)
        missed = {matcher.constraint for matcher, status in statuses if status < matcher.min_status}
        is_relaxable = not any(is_limit(each) or is_product_type(each) for each in missed)
        if is_relaxable and hit.match.variant.in_stock and subjects - relaxed - missed:
            relaxed |= missed
    return [constraint for constraint in required if constraint in relaxed]


def _is_subject(constraint: Constraint) -> bool:
    """A color or an amount alone does not say what the shopper is looking for."""
    is_word = isinstance(constraint, TermConstraint) and any(len(s) > 2 and s.isalpha() for s in constraint.stems)
    return not constraint.is_negated and (is_word or is_product_type(constraint) or constraint.attribute == BRAND_NAME)
