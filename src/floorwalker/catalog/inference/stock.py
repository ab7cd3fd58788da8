"""Infers the columns that hold stock."""

from floorwalker.catalog import column_names
from floorwalker.catalog.availability import StockStatus, classify_stock, is_stock_phrase
from floorwalker.catalog.column_mapping import ColumnMapping
from floorwalker.catalog.inference.evidence import (
    are_stock_phrases,
    get_specific_words,
    get_words,
    is_majority,
    note_inferred,
    warn_ignored,
)
from floorwalker.catalog.read_context import quote_value


def infer_stock_columns(mapping: ColumnMapping) -> None:
    """Claim the unclaimed columns of `mapping` that hold stock. Several quantity columns are taken for locations."""
    _check_stock_is_understood(mapping)
    if mapping.configured_names & {"availability", "quantity"}:
        return
    for column in mapping.columns.get("popularity", [])[:]:
        if column_names.make_key(column) == "sold" and is_majority(str.isalpha, mapping.get_distinct_values(column)):
            mapping.release_column("popularity", column)  # "Sold: yes" is a flag, not a count
            mapping.claim_columns("sold_out", column)
    candidates: dict[str, list[str]] = {"availability": [], "quantity": [], "": []}
    for column in mapping.get_unclaimed_columns():
        if (field := _classify_stock_column(column, mapping)) is not None:
            candidates[field].append(column)
    for field in ("availability", "quantity"):
        columns = candidates[field]
        is_mapped = any(column in mapping.non_empty_columns for column in mapping.columns.get(field, ()))
        if is_mapped or (field == "availability" and len(columns) > 1):
            candidates[""] += columns
        elif columns:
            mapping.claim_columns(field, *columns)
            mapping.summed_fields |= {field} if len(columns) > 1 else set()
            note_inferred(columns, field, mapping)
    for column in candidates[""]:
        warn_ignored(column, "quantity" if column in candidates["quantity"] else "availability", "stock", mapping)


def _classify_stock_column(column: str, mapping: ColumnMapping) -> str | None:
    """Return the field that `column` holds, "" if it only looks like stock, or None."""
    words = get_specific_words(column)
    if not words & get_words("stock"):
        values = mapping.get_distinct_values(column, limit=20)
        return "availability" if are_stock_phrases(values) and any("stock" in value for value in values) else None
    values = mapping.get_distinct_values(column)
    if not values or words & get_words("not_stock"):
        return None
    if words & {"out", "not", "no", "unavailable"} or not is_majority(_is_stock_value, values):
        return ""
    if is_majority(lambda value: not (is_stock_phrase(value) or value.isalpha()), values):
        return "quantity"
    # A flag such as "Gift wrap available" is about something else.
    is_about_product = words <= get_words("stock") | get_words("status") or words >= {"available", "sale"}
    return "availability" if is_about_product or are_stock_phrases(values) else ""


def _check_stock_is_understood(mapping: ColumnMapping) -> None:
    """Refuse a stock column with no known value, which would make the whole shop sold out."""
    for field in ("availability", "quantity"):
        for column in mapping.columns.get(field, ()):
            values = mapping.get_distinct_values(column, limit=1000)
            if values and all(classify_stock(value) is StockStatus.UNRECOGNIZED for value in values):
                raise mapping.context.make_error(
                    f"no value in {quote_value(column)}, such as {quote_value(min(values))}, is a quantity or a known "
                    f'availability. Write "in stock" or "out of stock", or pass --map {field}= to ignore the column'
                )


def _is_stock_value(value: str) -> bool:
    return classify_stock(value) not in (StockStatus.UNKNOWN, StockStatus.UNRECOGNIZED)
