"""Infers the columns that hold the selling price and the dates of a sale."""

from collections.abc import Iterable

from floorwalker.catalog import column_names, money
from floorwalker.catalog.cell_parsers import is_false, is_true, parse_quantity
from floorwalker.catalog.column_mapping import ColumnMapping
from floorwalker.catalog.inference.evidence import get_words, has_date, is_majority, note_inferred, warn_ignored
from floorwalker.catalog.read_context import quote_value


def infer_price_columns(mapping: ColumnMapping) -> None:
    """Claim the selling price among the unclaimed columns of `mapping`. Raise if two columns may hold it."""
    if "price" in mapping.configured_names:
        return
    candidates = [column for column in mapping.get_unclaimed_columns() if _is_price_column(column, mapping)]
    _select_currency_column(candidates, mapping)
    price_column = next((c for c in mapping.columns.get("price", ()) if c in mapping.non_empty_columns), None)
    if price_column is None and candidates:
        price_column = _select_price_column(candidates, mapping)
        mapping.claim_columns("price", price_column)
        note_inferred([price_column], "price", mapping)
    for column in candidates:
        if price_column and column != price_column:
            _resolve_second_price(price_column, column, mapping)


def _is_price_column(column: str, mapping: ColumnMapping) -> bool:
    words = set(column_names.split_words(column))
    if not words & get_words("price") or words & get_words("not_price") or column_names.is_confidential(column):
        return False
    values = mapping.get_distinct_values(column, limit=100)
    return is_majority(lambda value: money.extract_digits(value) is not None, values)


def _select_currency_column(candidates: list[str], mapping: ColumnMapping) -> None:
    """Of "Price (EUR)" and "Price (USD)", keep the one in `options.currency`, and remove the other."""
    if (currency := mapping.context.options.currency) is None:
        return
    columns = [*mapping.columns.get("price", ()), *candidates]
    if any(money.find_currency(column) == currency for column in columns):
        for field in ("price", "sale_price", "full_price"):
            for column in list(mapping.columns.get(field, ())):
                if money.find_currency(column) not in (currency, None):
                    mapping.release_column(field, column)
        candidates[:] = [column for column in candidates if money.find_currency(column) in (currency, None)]


def _select_price_column(candidates: list[str], mapping: ColumnMapping) -> str:
    selling_columns = [column for column in candidates if _is_selling_price(column)]
    if len(selling_columns) == 1:
        return selling_columns[0]
    full_price_columns = [c for c in mapping.columns.get("full_price", ()) if c in mapping.non_empty_columns]
    first, *others = selling_columns or [*candidates, *full_price_columns]
    for other in others:
        if any(a != b for a, b in _iter_price_pairs(first, other, mapping)):
            raise _make_two_prices_error(first, other, mapping)
    return first


def _resolve_second_price(price_column: str, column: str, mapping: ColumnMapping) -> None:
    pairs = list(_iter_price_pairs(price_column, column, mapping))
    if all(price == other for price, other in pairs):
        return
    currency, other_currency = money.find_currency(price_column), money.find_currency(column)
    if currency and other_currency and currency != other_currency:
        raise _make_two_prices_error(price_column, column, mapping)
    is_comparable = other_currency in (None, currency)
    is_discount = set(column_names.split_words(column)) & get_words("discounted_price")
    has_sale_price = "sale_price" in mapping.columns or "sale_price" in mapping.configured_names
    if is_comparable and is_discount and not has_sale_price and all(other <= price for price, other in pairs):
        mapping.claim_columns("sale_price", column)
        note_inferred([column], "sale_price", mapping)
    elif is_comparable and _is_selling_price(column):
        raise _make_two_prices_error(price_column, column, mapping)
    else:
        warn_ignored(column, "price", "a price", mapping)


def _is_selling_price(column: str) -> bool:
    words = set(column_names.split_words(column))
    return bool(words & (get_words("selling_price") | get_words("discounted_price")))


def _iter_price_pairs(first: str, second: str, mapping: ColumnMapping) -> Iterable[tuple[float, float]]:
    """Yield the amounts in the columns `first` and `second`, for each row that has both."""
    for cells in {(row.cells.get(first, ""), row.cells.get(second, "")) for row in mapping.table.rows}:
        digits = [money.extract_digits(cell) or "0" for cell in cells]
        a, b = (money.parse_amount(text, "," if "." in text else ".") for text in digits)
        if a and b:
            yield a, b


def _make_two_prices_error(first: str, second: str, mapping: ColumnMapping) -> Exception:
    return mapping.context.make_error(
        f"both {quote_value(first)} and {quote_value(second)} may be the price that shoppers pay, and they differ. "
        "Name the right one with --map price=COLUMN"
    )


def infer_sale_columns(mapping: ColumnMapping) -> None:
    """Claim the unclaimed columns of `mapping` that hold a sale's dates, and warn of a discount that is not applied."""
    has_markdown = "sale_price" in mapping.columns or "full_price" in mapping.columns
    for column in mapping.get_unclaimed_columns():
        words = set(column_names.split_words(column))
        if not words & get_words("sale"):
            continue
        values = mapping.get_distinct_values(column, limit=100)
        field = next((field for field in ("sale_start", "sale_end") if words & get_words(field)), None)
        is_date_column = not all(is_true(value) or is_false(value) for value in values) and "price" not in words
        if (
            field
            and field not in {*mapping.columns, *mapping.configured_names}
            and (is_date_column or has_date(values))
        ):
            mapping.claim_columns(field, column)
        elif "discount" in words and not has_markdown and any(parse_quantity(value.lstrip("-")) for value in values):
            mapping.context.report.notes.append(
                f"The discount in {quote_value(column)} was not applied. If prices exclude it, add a sale price column."
            )


def warn_of_embedded_variants(mapping: ColumnMapping) -> None:
    """Warn of an unclaimed column whose cells hold a product's variants as JSON, with their prices or stock."""
    for column in mapping.get_unclaimed_columns():
        if column_names.make_keys(column)[1] in ("variants", "variations", "skus"):
            values = mapping.get_distinct_values(column, limit=20)
            if any(value[0] in "[{" and ("price" in value or "stock" in value) for value in values):
                mapping.context.report.notes.append(
                    f"The variants in {quote_value(column)} were not read, so their own prices and stock do not "
                    "apply. Export a row for each variant, or JSON."
                )
