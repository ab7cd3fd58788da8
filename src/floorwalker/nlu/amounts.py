"""Parses the numbers, the unit and the currency of a span such as "50 to 80 bucks" or "two grand"."""

import re
from functools import cache
from typing import NamedTuple

from floorwalker.locales import Locale
from floorwalker.text import normalize_text, parse_number

_TOKEN = re.compile(r"\d+/\d+|\d+(?:[.,]\d+)*|(?<!\w)\.\d+|[^\W\d_]+|[$€£₹¥\"”]|-")
_WORD = re.compile(r"[^\W\d_]+")
_SPACE_IN_NUMBER = re.compile(r"(?<=\d)\s(?=\d{3}\b)")
_SEPARATE_THOUSAND = re.compile(r"(?<=\d) 1000\b")  # what text2num makes of "2 mil"
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{2,3})*?([.,])\d{3}")
_CODES = "usd gbp eur inr jpy cad aud nzd sgd hkd chf sek nok dkk pln czk huf cny krw thb aed zar mxn brl"


class Amount(NamedTuple):
    values: list[float]  # ascending; two for a range
    unit: str | None  # a key of the unit table; None for a price or a count of `noun`
    currencies: tuple[str, ...]  # the ISO 4217 codes that the stated currency may stand for
    noun: str  # what is counted, if that is neither a unit nor money: "bottles"


class _AmountWords(NamedTuple):
    numbers: dict[str, float]
    scales: dict[str, float]
    currencies: dict[str, tuple[str, ...]]


def parse_amount(text: str, locale: Locale, message: str = "") -> Amount | None:
    """Return the amount in `text`, or None if it has no number. `message` tells pounds of weight from money."""
    words, units = _load_amount_words(locale), locale.units.in_listings
    if not words.numbers:
        text = _SPACE_IN_NUMBER.sub("", replace_number_words(locale.expand_elisions(text), locale))
    tokens = ["inch" if token in '"”' else token for token in _TOKEN.findall(normalize_text(text))]
    if not locale.patterns["weight_context"].search(message):
        tokens = ["£" if token in locale.words["pounds"] else token for token in tokens]
    currencies = min(filter(None, map(words.currencies.get, tokens)), key=len, default=())
    unit = None if currencies else next((token for token in reversed(tokens[1:]) if token in units), None)
    values = _parse_numbers(tokens, locale, is_money=unit is None)
    if not (values := values or ([1.0] if unit and tokens[0] in locale.words["indefinite_articles"] else [])):
        return None
    if len(values) == 1 and not locale.words["cents"].isdisjoint(tokens):
        values = [values[0] / 100]
    last = tokens[-1]
    is_known = last in words.numbers or last in words.scales or last in locale.words["amount_connectives"]
    noun = last if last.isalpha() and not (unit or currencies or is_known) else ""
    return Amount(sorted(values[:2]), unit, currencies, noun)


def is_currency(word: str, locale: Locale) -> bool:
    return normalize_text(word) in _load_amount_words(locale).currencies


def is_amount_word(word: str, locale: Locale) -> bool:
    """Return True for a unit, a currency or a scale. Units that are also common words, such as "in", are not."""
    word, words = normalize_text(word), _load_amount_words(locale)
    is_listed = word in locale.units.in_listings or word in words.currencies or word in words.scales
    return is_listed and word not in locale.words["ambiguous_amount_words"]


def replace_number_words(text: str, locale: Locale) -> str:
    """Return `text` with a number in words as digits: "size nine and a half" gives "size 9.5"."""
    if numbers := _load_amount_words(locale).numbers:
        text = _WORD.sub(lambda word: f"{value:g}" if (value := numbers.get(word[0], 0)) > 1 else word[0], text)
    else:
        from text_to_num import alpha2digit

        # The threshold keeps an article from becoming 1.
        text = alpha2digit(text.encode(errors="replace").decode(), locale.language, threshold=2)
        text = _SEPARATE_THOUSAND.sub("k", text)
    return locale.patterns["and_a_half"].sub(".5", text)


@cache
def _load_amount_words(locale: Locale) -> _AmountWords:
    numbers, scales = ({word: float(n) for word, n in locale.tables[name].items()} for name in ("numbers", "scales"))
    currencies = {word: tuple(codes.split()) for word, codes in locale.tables["currencies"].items()}
    return _AmountWords(numbers, scales, currencies | {code: (code.upper(),) for code in _CODES.split()})


def _parse_numbers(tokens: list[str], locale: Locale, *, is_money: bool) -> list[float]:
    numbers: list[list[float]] = []  # the summands of each
    spelled, scales, _ = _load_amount_words(locale)
    for previous, token in zip(["", *tokens], tokens, strict=False):
        value = _parse_digits(token, locale, is_money=is_money) if token[-1].isdecimal() else spelled.get(token)
        is_adjacent = bool(numbers) and (previous in spelled or previous in scales or previous[-1].isdecimal())
        if token in scales:
            is_joined = previous in locale.words["indefinite_articles"] or previous in locale.words["partitives"]
            _apply_scale(numbers, scales[token], is_adjacent=is_adjacent or (bool(numbers) and is_joined))
        elif value is None:
            continue
        elif ("/" in token and is_adjacent) or (
            numbers and token in spelled and _is_continued(numbers[-1][-1], value, previous, locale)
        ):  # "1 1/4"
            numbers[-1].append(value)
        elif is_adjacent and token in spelled and sum(numbers[-1]) < 10 <= value:  # "one fifty"
            numbers[-1] = [sum(numbers[-1]) * 100, value]
        else:
            numbers.append([value])
    return [sum(summands) for summands in numbers]


def _apply_scale(numbers: list[list[float]], scale: float, *, is_adjacent: bool) -> None:
    if not is_adjacent:
        numbers.append([1])
    larger = [summand for summand in numbers[-1] if summand >= max(scale, 1000) and scale < 1000]
    factor = sum(numbers[-1]) - sum(larger) or 1
    numbers[-1] = [*larger, factor * scale]
    if len(numbers) == 2 and sum(numbers[0]) < factor:  # "one to two hundred"
        numbers[0] = [sum(numbers[0]) * scale]


def _is_continued(last_summand: float, value: float, previous: str, locale: Locale) -> bool:
    spelled, scales, _ = _load_amount_words(locale)
    if value < 1:  # "two and a half"
        return previous in locale.words["indefinite_articles"]
    if (previous in locale.words["and"] or previous in scales) and last_summand >= 100:
        return value < 100 and last_summand % 100 == 0
    return (previous in spelled or previous == "-") and last_summand in range(20, 100, 10) and value < 10


def _parse_digits(token: str, locale: Locale, *, is_money: bool) -> float:
    """A mark before a last group of three digits separates thousands, except the decimal mark in a measure."""
    token = token[:24].rstrip("/")
    grouped = _GROUPED.fullmatch(token)
    if grouped and (is_money or grouped[2] != locale.decimal_mark) and grouped[1] in (None, grouped[2]):
        return float(re.sub(r"[.,]", "", token))
    *groups, last = re.split(r"[.,]", token)
    return float(f"{''.join(groups)}.{last or 0}") if groups else parse_number(last)
