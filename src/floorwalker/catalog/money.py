"""Parses amounts and currencies as shops write them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

# The ISO 4217 exponents that are not 2. Babel has only CLDR's display precision, which differs for IDR, IQD and others.
_CODES_BY_EXPONENT = {
    0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
    3: "BHD IQD JOD KWD LYD OMR TND",
    4: "CLF UYW",
}
_EXPONENTS = {code: exponent for exponent, codes in _CODES_BY_EXPONENT.items() for code in codes.split()}
# Symbols that CLDR's English locale lacks.
_LOCAL_SYMBOLS = {
    "US$": "USD", "C$": "CAD", "AU$": "AUD", "S$": "SGD", "₽": "RUB", "руб": "RUB", "₺": "TRY", "₴": "UAH",
    "грн": "UAH", "฿": "THB", "₦": "NGN", "zł": "PLN", "Kč": "CZK", "円": "JPY",
}  # fmt: skip
_WORD_CODES = frozenset({"ALL", "CUP", "SOS", "TOP"})  # more often words, as in "Cup size"
_DECIMAL_POINT_CURRENCIES = frozenset({"AUD", "CAD", "CHF", "CNY", "GBP", "HKD", "INR", "MXN", "NZD", "SGD", "USD"})
_AMOUNT = re.compile(
    r"[^\d(−-]*?(\d+(?:(?:[.,]|[ '’](?=\d{3}))\d+)*|(?<![^\W\d])[.,]\d+)[^\d%]*(?:(?:[-–]|to)\D*[\d.,]+\D*)?"
)
_PLAIN_NUMBER = re.compile(r"\d{1,12}(?:\.\d{1,2})?|\d(?:\.\d+)?[eE]\+?0?\d")
_AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_MINOR_UNIT_PRICE = re.compile(r"[^\d$£€]*(?:[\d.,]+ ?(?:¢|cents?|ct|pence)|\d\d?[pc])(?!\w).*")
_THOUSANDS_PRICE = re.compile(r"\D*[\d.,]+[kK](?![\w.]).*")
_UNKNOWN_MULTIPLIER = re.compile(
    r"\d(?:m| k| ?(?:mn|mio|mil|million|thousand|lakhs?|lacs?|cr|crores?|tr|triệu|rb|jt|тыс|млн))\b(?!\.?\d)"
    r"|\d ?[万萬千]",
    re.IGNORECASE,
)


def get_minor_unit_digits(currency: str | None) -> int:
    """Return the ISO 4217 exponent of `currency`: 2 for cents, and 2 if it is None."""
    return _EXPONENTS.get(currency or "", 2)


def is_currency_code(word: str) -> bool:
    """Return whether `word`, in any case, is the code of a current currency and is not a common word."""
    return len(word) == 3 and word.upper() not in _WORD_CODES and word.upper() in _load_currency_codes()


@lru_cache(maxsize=4096)
def find_currency(text: str) -> str | None:
    """Return the code of the currency that `text` names. A bare $, ¥ or kr is ambiguous, and names none."""
    if _PLAIN_NUMBER.fullmatch(text):
        return None
    for word in re.findall(r"(?<![^\W\d_])[A-Za-z]{3}(?![^\W\d_])", text):
        if word in _WORD_CODES or is_currency_code(word):
            return str(word.upper())
    if re.fullmatch(r"\$?[\w .,]*", text, re.ASCII):  # no symbol, so Babel's locale need not load
        return None
    return next((code for symbol, code in _load_currency_symbols().items() if symbol in text), None)


def is_dollar_currency(currency: str) -> bool:
    """Return whether a bare $ could denote `currency`: False if its own symbol has no $."""
    symbols = [symbol for symbol, code in _load_currency_symbols().items() if code == currency]
    return not symbols or any("$" in symbol for symbol in symbols)


def extract_digits(text: str) -> str | None:
    """Return the amount in `text` with its separators, or the low end of a range. None if `text` is not a price."""
    if _PLAIN_NUMBER.fullmatch(text):
        return text
    match = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", text)) if len(text) < 60 else None
    return re.sub(r"[^\d.,]", "", match[1]) if match else None


def get_multiplier(text: str) -> float | None:
    """Return the factor of the suffix in `text`: 0.01 for "99¢", 1000 for "1.2K", 1 for none, None if ambiguous."""
    if text[-1:].isdigit() or len(text) >= 60:
        return 1
    if _MINOR_UNIT_PRICE.fullmatch(text):
        return 0.01
    if _THOUSANDS_PRICE.fullmatch(text):
        return 1000
    return None if _UNKNOWN_MULTIPLIER.search(text) else 1


def is_ambiguous(digits: str) -> bool:
    """Return whether the separator in `digits` may be a decimal or a thousands separator, as in 1.234."""
    return bool(_AMBIGUOUS_NUMBER.fullmatch(digits))


def parse_amount(digits: str, decimal_separator: str | None = None) -> float | None:
    """Return the value of `digits`, or None if malformed. `decimal_separator` applies only if they are ambiguous."""
    if _PLAIN_NUMBER.fullmatch(digits):
        return float(digits)
    separator = decimal_separator if is_ambiguous(digits) else _find_decimal_separator(digits)
    whole, _, fraction = digits.partition(separator or ".")
    if not re.fullmatch(r"\d{0,15}|\d{1,3}(?:[.,]\d{2,3}){0,3}[.,]\d{3}", whole) or not (fraction or "0").isdigit():
        return None
    return float(f"0{re.sub('[.,]', '', whole)}.{fraction}")


def infer_decimal_separator(prices: Iterable[str], currency: str | None) -> str | None:
    """Return the decimal separator of a file's `prices` in `currency`, or None if they do not determine it."""
    texts = list(prices)
    amounts = [digits for text in texts if (digits := extract_digits(text))]
    separators = {_find_decimal_separator(digits) for digits in amounts if not is_ambiguous(digits)} - {None}
    ambiguous_separators = {digits[-4] for digits in amounts if is_ambiguous(digits)}
    if separators or len(ambiguous_separators) != 1:
        return separators.pop() if len(separators) == 1 else None
    (separator,) = ambiguous_separators
    if get_minor_unit_digits(currency) == 3:
        return separator
    has_symbol = any("$" in text or "¥" in text for text in texts)
    if separator == ",":
        return "." if currency or has_symbol or _has_integer_majority(amounts) else None
    # "1.250 USD" is a unit price with three decimals, unless the other prices show otherwise.
    is_grouping = (currency and currency not in _DECIMAL_POINT_CURRENCIES) or _has_integer_majority(amounts)
    return "," if is_grouping else None


def _has_integer_majority(amounts: list[str]) -> bool:
    """Return whether most `amounts` are integers that reach the hundreds but not 1000, which implies grouping."""
    integers = [digits for digits in amounts if digits.isdigit()]
    return 2 * len(integers) >= len(amounts) and max(map(len, integers)) == 3


def _find_decimal_separator(digits: str) -> str | None:
    separators = re.findall("[.,]", digits)
    if len(separators) > 1 and len(set(separators)) == 1:
        return "," if separators[0] == "." else "."
    return separators[-1] if separators else None


@cache
def _load_currency_codes() -> frozenset[str]:
    """Return the codes that were legal tender in 2020 or later, since exports outlive a change of currency."""
    from babel.core import get_global

    return frozenset(
        code
        for currencies in get_global("territory_currencies").values()
        for code, _, end_date, is_tender in currencies
        if is_tender and (end_date is None or end_date[0] >= 2020)
    )


@cache
def _load_currency_symbols() -> dict[str, str]:
    """Return the code of each unambiguous symbol, longest symbol first."""
    from babel import Locale

    symbols = {symbol: code for code, symbol in Locale("en").currency_symbols.items() if symbol != code}
    symbols = {symbol: code for symbol, code in symbols.items() if symbol not in ("$", "¥", "¤")} | _LOCAL_SYMBOLS
    return dict(sorted(symbols.items(), key=lambda item: -len(item[0])))
