"""One language's message templates, with its plurals, numbers, currencies and lists."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, Literal, override

import msgspec

from floorwalker.locales import DEFAULT_LANGUAGE, Locale, load_locale

type Conjunction = Literal["and", "or"]


class Localizer:
    """Formats by the rules of CLDR. Babel is imported on first use, because that takes 40 ms. Threads may share it."""

    def __init__(self, locale: Locale) -> None:
        self.locale, self.language = locale, locale.language
        self.templates = dict(_flatten_table(msgspec.toml.decode((locale.directory / "messages.toml").read_bytes())))
        self.format_money = lru_cache(4096)(self._format_money)

    def format_message(self, key: str, /, **fields: object) -> str:
        """Return the template `key` of messages.toml, filled with `fields`."""
        return self.templates[key].format_map(fields)

    def format_plural(self, key: str, count: int, /, **fields: object) -> str:
        """Return the plural form of the template `key` for `count`, which is also its field "count"."""
        template = self.templates.get(f"{key}.{self._get_plural_category(count)}") or self.templates[f"{key}.other"]
        return template.format(count=self.format_number(count), **fields)

    def format_number(self, number: float) -> str:
        from babel.numbers import format_decimal

        return format_decimal(number, locale=self.language)

    def format_price(self, amount: float, currency: str | None) -> str:
        """Return a product's price, with all the decimals of `currency`, an ISO 4217 code."""
        from babel.numbers import format_currency

        return format_currency(amount, currency, locale=self.language) if currency else self._format_bare_price(amount)

    def get_currency_name(self, currency: str) -> str:
        """Return the plural name of `currency`, such as "US dollars"."""
        from babel.numbers import get_currency_name

        return get_currency_name(currency, count=2, locale=self.language)

    def format_list(self, items: Sequence[str], conjunction: Conjunction = "and") -> str:
        from babel.lists import format_list

        return format_list(items, "or" if conjunction == "or" else "standard", self.language)

    def quote_labels(self, labels: Sequence[str], conjunction: Conjunction = "and") -> str:
        return self.format_list([self.format_message("quotation", text=label) for label in labels], conjunction)

    def _format_money(self, amount: float, currency: str | None) -> str:
        """Return `amount` with the symbol of `currency`. A whole amount has no decimals."""
        is_whole = round(amount, 3).is_integer()
        if not currency:
            return self.format_number(round(amount)) if is_whole else self._format_bare_price(amount)
        from babel import Locale as BabelLocale
        from babel.numbers import format_currency

        pattern = BabelLocale(self.language).currency_formats["standard"].pattern.replace(".00", "")
        return format_currency(amount, currency, pattern if is_whole else None, self.language, not is_whole)

    def _format_bare_price(self, amount: float) -> str:
        from babel.numbers import format_decimal

        return format_decimal(amount, "#,##0.00", self.language)

    def _get_plural_category(self, count: int) -> str:
        from babel import Locale as BabelLocale

        return BabelLocale(self.language).plural_form(count)


class _EnglishLocalizer(Localizer):
    """Python's own number format is the English one, so only a currency needs Babel."""

    @override
    def format_number(self, number: float) -> str:
        return f"{number:,.3f}".rstrip("0").removesuffix(".")

    @override
    def format_price(self, amount: float, currency: str | None) -> str:
        return self.format_money(amount, currency)

    @override
    def format_list(self, items: Sequence[str], conjunction: Conjunction = "and") -> str:
        return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)

    @override
    def _format_bare_price(self, amount: float) -> str:
        return f"{amount:,.2f}"

    @override
    def _get_plural_category(self, count: int) -> str:
        return "one" if count == 1 else "other"


@cache
def load_localizer(language: str = DEFAULT_LANGUAGE) -> Localizer:
    """Return the localizer of `language`, one of `LANGUAGES`."""
    return (_EnglishLocalizer if language == DEFAULT_LANGUAGE else Localizer)(load_locale(language))


def capitalize_text(text: str) -> str:
    """Return `text` with an upper-case first letter. Unlike `str.capitalize`, it keeps the case of the rest."""
    return text[:1].upper() + text[1:]


def _flatten_table(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        yield from _flatten_table(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
