"""The current price of a row."""

import re
from functools import cached_property
from math import inf

from floorwalker.catalog import money
from floorwalker.catalog.cell_parsers import is_false
from floorwalker.catalog.column_mapping import ColumnMapping, Record
from floorwalker.catalog.column_names import split_words
from floorwalker.catalog.containers.table import Number
from floorwalker.catalog.model import PriceChange, Variant
from floorwalker.catalog.read_context import quote_value

_PRICE_FIELDS = ("price", "sale_price", "full_price")
_BARE_DOLLAR = "$"


class PriceParser:
    """Parses the prices of the records in `mapping`. With `minor_units`, 1999 means 19.99."""

    def __init__(self, mapping: ColumnMapping, *, minor_units: bool = False) -> None:
        self.mapping, self.context, self.date_parser = mapping, mapping.context, mapping.date_parser
        self._minor_unit_fields = {
            field for field in _PRICE_FIELDS if minor_units or self._get_header_words(field) & {"cents", "pence"}
        }
        headers = (column for field in _PRICE_FIELDS for column in mapping.columns.get(field, ()))
        self._header_currency = next(filter(None, map(money.find_currency, headers)), None)
        self._first_rows: dict[str, int] = {}  # currency -> the first row that is priced in it
        # A regular price applies when there is no other. A compare-at or recommended price may never have been charged.
        words = self._get_header_words("full_price")
        is_only_price = "price" not in mapping.columns and not words & {"compare", "was", "old"}
        self._defaults_to_full_price = is_only_price or bool(words & {"regular", "base"})

    def get_currency(self, record: Record) -> str | None:
        """Return the currency code of the prices that `set_prices` reads from `record`, if it is known."""
        currency = next((code for code in self._find_currencies(record) if code != _BARE_DOLLAR), None)
        return currency if currency and not self._is_excluded(currency) else self.context.options.currency

    def set_prices(self, variant: Variant, record: Record) -> None:
        """Give `variant` the current price of `record`, its full price if that is higher, and their changes."""
        variant.price, variant.full_price, variant.price_changes = None, None, ()
        if not self._check_currencies(record):
            return
        price, sale_price, full_price = (self._parse_price(record, field) for field in _PRICE_FIELDS)
        if not price and self._defaults_to_full_price:
            price = full_price
        variant.price, variant.full_price = price, full_price if price and full_price and full_price > price else None
        if sale_price and (not price or sale_price < price):
            self.apply_sale(variant, record, sale_price, max(price or 0, full_price or 0))

    def apply_sale(self, variant: Variant, record: Record, sale_price: float, full_price: float) -> None:
        """Give `variant` the `sale_price` and `full_price` for the sale period of `record`, unless its flag is off."""
        if is_false(record["on_sale"]):
            return
        period = re.split(r"\s*/\s*(?=\d{4}-)", record["sale_period"], maxsplit=1)
        start, end = record["sale_start"] or period[0], record["sale_end"] or "".join(period[1:])
        end_time = self.date_parser.get_future_time(end, record.number, is_end=True) if end else inf
        if end_time is None:
            return
        start_time = self.date_parser.get_future_time(start, record.number) if start else None
        sale = sale_price, full_price if full_price > sale_price else None
        ending = (PriceChange(end_time, variant.price, variant.full_price),) if end else ()
        if start_time is None:
            (variant.price, variant.full_price), variant.price_changes = sale, ending
        elif start_time < end_time:
            variant.price_changes = PriceChange(start_time, *sale), *ending

    def parse_amount(self, text: str, row: int) -> float | None:
        """Return the amount in the cell `text` of `row`, or None if it is blank, zero or not an amount."""
        if not text:
            return None
        digits, multiplier = money.extract_digits(text), money.get_multiplier(text)
        if digits and multiplier is None:
            cause = f"the price {quote_value(text)} has an ambiguous suffix. Write the amount in full"
            raise self.context.make_error(cause, row)
        separator = self._get_decimal_separator(text, row) if digits and money.is_ambiguous(digits) else None
        amount = money.parse_amount(digits, separator) if digits else None
        if amount is None or multiplier is None:
            self.context.add_warning("A price that is not an amount was left blank", row)
            return None
        return (amount if multiplier == 1 else round(amount * multiplier, 6)) or None  # 0 means "price on request"

    def _get_header_words(self, field: str) -> set[str]:
        return {word for column in self.mapping.columns.get(field, ()) for word in split_words(column)}

    def _find_currencies(self, record: Record) -> list[str]:
        """Return every currency that the cells of `record` name, or else that of the header."""
        currencies = []
        for field in ("currency", *_PRICE_FIELDS):
            if (text := record[field]) and (currency := money.find_currency(text) or ("$" in text and _BARE_DOLLAR)):
                currencies.append(currency)
        if self._header_currency and currencies.count(_BARE_DOLLAR) == len(currencies):
            currencies.append(self._header_currency)
        return currencies

    def _check_currencies(self, record: Record) -> bool:
        """Return False if `options.currency` excludes the prices of `record`. Raise if currencies are mixed."""
        for currency in self._find_currencies(record):
            if self._is_excluded(currency):
                self.context.add_warning(
                    f"A price that is not in {self.context.options.currency} was left blank", record.number
                )
                return False
            if currency not in self._first_rows:
                for other, row in self._first_rows.items():
                    if not _is_same_currency(currency, other):
                        raise self.context.make_error(
                            f"the currency is {currency}, but row {row} has {other}. Export one currency, "
                            "or pass --currency CODE to read only the prices in that currency",
                            record.number,
                        )
                self._first_rows[currency] = record.number
        return True

    def _is_excluded(self, currency: str) -> bool:
        selected = self.context.options.currency
        return bool(selected and not _is_same_currency(currency, selected) and self._has_selected_currency)

    @cached_property
    def _has_selected_currency(self) -> bool:
        """Whether the file itself has prices in `options.currency`. Otherwise that option is only a default."""
        currencies = {currency for record in self.mapping.records for currency in self._find_currencies(record)}
        return any(_is_same_currency(currency, self.context.options.currency or "") for currency in currencies)

    def _parse_price(self, record: Record, field: str) -> float | None:
        amount = self.parse_amount(record[field], record.number)
        if amount and field in self._minor_unit_fields and money.get_multiplier(record[field]) == 1:
            return float(amount / 10 ** money.get_minor_unit_digits(self.get_currency(record)))
        return amount

    def _get_decimal_separator(self, text: str, row: int) -> str:
        if separator := "." if isinstance(text, Number) else self._file_decimal_separator:
            return separator
        raise self.context.make_error(
            f"the price {quote_value(text)} may have a decimal separator or a thousands separator. "
            "Name the decimal separator with --decimal . or --decimal ,",
            row,
        )

    @cached_property
    def _file_decimal_separator(self) -> str | None:
        records = self.mapping.records
        cells = (record[field] for record in records for field in _PRICE_FIELDS)
        prices = (cell for cell in cells if not isinstance(cell, Number))
        currency = next(filter(None, map(self.get_currency, records)), None)
        return self.context.options.decimal or money.infer_decimal_separator(prices, currency)


def _is_same_currency(first: str, second: str) -> bool:
    if first != second and _BARE_DOLLAR in (first, second):
        return money.is_dollar_currency(first if second == _BARE_DOLLAR else second)
    return first == second
