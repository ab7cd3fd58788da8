"""Infers the columns that hold a publication status."""

from floorwalker.catalog.cell_parsers import is_false, is_true, normalize_keyword
from floorwalker.catalog.column_mapping import ColumnMapping
from floorwalker.catalog.inference.evidence import (
    are_stock_phrases,
    get_specific_words,
    get_words,
    has_date,
    warn_ignored,
)
from floorwalker.catalog.visibility import HIDDEN_KEYWORDS, PUBLISHED_KEYWORDS, is_date

# These identify a status column under any header. "Disabled" may be about reviews or stock tracking.
_DRAFT_KEYWORDS = frozenset({"draft", "archived", "hidden", "unpublished"})


def infer_status_columns(mapping: ColumnMapping) -> None:
    """Claim the unclaimed columns of `mapping` that hold a publication status, and warn of the uncertain ones."""
    if ("published", "") in mapping.configured_pairs:
        return
    for column in mapping.get_unclaimed_columns():
        words = get_specific_words(column)
        keywords = set(map(normalize_keyword, mapping.get_distinct_values(column, limit=20)))
        is_lifecycle = keywords <= PUBLISHED_KEYWORDS | HIDDEN_KEYWORDS and keywords & PUBLISHED_KEYWORDS
        if is_lifecycle and (keywords & _DRAFT_KEYWORDS or words & get_words("status")):
            mapping.claim_columns("published", column)
        elif not words & (get_words("stock") | get_words("not_status")):
            _infer_named_status(column, words, mapping)


def _infer_named_status(column: str, words: set[str], mapping: ColumnMapping) -> None:
    status_words = get_words("status") | get_words("published")
    if not words & (status_words | get_words("hidden")):
        return
    values = mapping.get_distinct_values(column)
    is_flag = bool(values) and all(is_true(value) or is_false(value) or is_date(value) for value in values)
    has_keyword = any(normalize_keyword(value) in PUBLISHED_KEYWORDS | HIDDEN_KEYWORDS for value in values)
    if words <= status_words and (has_keyword or is_flag) and not (words <= get_words("status") and has_date(values)):
        mapping.claim_columns("published", column)
    elif words & get_words("hidden") and words <= status_words | get_words("hidden") and is_flag:
        if ("hidden", "") not in mapping.configured_pairs:
            mapping.claim_columns("hidden", column)
    elif are_stock_phrases(values):
        return  # `infer_stock_columns` claims it
    elif (is_flag or has_keyword or words & get_words("status")) and not has_date(values):
        warn_ignored(column, "hidden" if words & get_words("hidden") else "published", "a status", mapping)
