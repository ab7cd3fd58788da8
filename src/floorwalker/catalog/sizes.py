"""Size normalization, ordering and matching, for listings and queries. Sizing systems are never converted."""

import re
from functools import lru_cache

ONE_SIZE = "One Size"

_SYSTEM_SPELLINGS = {
    "US": "us usa american",
    "UK": "uk british",
    "EU": "eu eur euro european europe",
    "IT": "it ita italian italy",
    "FR": "fr french france",
    "DE": "de ger german germany",
    "AU": "au aus australian",
    "JP": "jp jpn japanese japan",
}
_SYSTEM_BY_WORD = {word: system for system, words in _SYSTEM_SPELLINGS.items() for word in words.split()}
_SYSTEM = "|".join(sorted(_SYSTEM_BY_WORD, key=len, reverse=True))
_NUMBER = r"\d{1,4}(?:\.\d+)?"
_SPAN = rf"{_NUMBER}(?:[-/]{_NUMBER})?"
_SYSTEM_SIZE = re.compile(rf"({_SYSTEM})[ :-]*({_SPAN})|({_SPAN})[ (-]*({_SYSTEM})\)?")
_ONE_SIZE = re.compile(r"(?:one|free|uni)[ -]?size(?: fits (?:all|most))?|o/?s|osf[am]|taille unique|einheitsgrösse")
_SIZE_WORD = re.compile(r"\b(?:size|sz|taille|pointure|talla|taglia|grösse)(?![a-z])[ .:_-]*")
_LETTER_SIZE = re.compile(r"(?:([1-9]) ?x|((?:(?:extra|x)[ -]?)*))[ -]?(s|sm|sml|small|l|lg|lrg|large)")
_LETTER_BY_WORD = {"m": "M", "md": "M", "med": "M", "medium": "M", "p": "P", "petite": "P"}
_MEASUREMENT = re.compile(rf"({_NUMBER}) ?(mm|cm|ml|l|oz|g|kg|in)\b(.*)")
_AGE = re.compile(rf"({_SPAN}) ?(?:(m)o?(?:n?ths?|s)?|(y)(?:ea)?r?s?)(?: old)?")
_WAIST_AND_LEG = re.compile(r"w? ?([2-5]\d) ?w?(?: ?[x×] ?l? ?|[ /]*l ?|(?<=w)[ /]*)([23]\d) ?l?")
_LETTER_ORDER = ["5XS", "4XS", "3XS", "XXS", "XS", "P", "S", "M", "L", "XL", "XXL", *(f"{n}XL" for n in range(3, 10))]
_RANGE = re.compile(r"([A-Z]{2} )?(\d{1,3})([-/])(\d{1,3})( months| years)?")
_SEPARATOR = re.compile(r" ?[/|,] ?| - | ?\(|\)")


def normalize_size(text: str) -> str:
    """Return the canonical label of `text`: "XL" for "X Large". Text that is not a size keeps its spelling."""
    text = " ".join(text.split())
    return _parse_size(text) or text


def is_size(text: str) -> bool:
    """Return whether `text` parses as a size."""
    return _parse_size(" ".join(text.split())) is not None


def get_size_sort_key(label: str) -> tuple[int, str, float, str]:
    """Return the sort key of `label`: letter sizes ascending, then each system's numbers, then other labels."""
    label = normalize_size(label)
    parts = label.split("/")
    if ranks := [_LETTER_ORDER.index(part) for part in parts if part in _LETTER_ORDER]:
        return 0, "", sum(ranks) / len(ranks), label
    if number := re.search(_NUMBER, label):
        return 1, re.sub(r"[^A-Za-z]", "", parts[0]), float(number[0]), label
    return 2, "", 0, label


def is_size_match(requested: str, offered: str) -> bool:
    """Return whether `offered` satisfies `requested`. "S/M" satisfies "M"; "UK 9" satisfies "9" but not "US 9"."""
    requested, offered = normalize_size(requested), normalize_size(offered)
    if requested.casefold() == offered.casefold():
        return True
    alternatives = requested.split("/") if is_size(requested) and not _RANGE.fullmatch(requested) else [requested]
    return any(_is_single_match(alternative, size) for alternative in alternatives for size in _expand_range(offered))


@lru_cache(maxsize=4096)
def _parse_size(text: str) -> str | None:
    if len(text) > 60:
        return None
    if _ONE_SIZE.fullmatch(text.casefold()):
        return ONE_SIZE
    normalized = _SIZE_WORD.sub("", text.lower().replace("–", "-")).strip()
    normalized = re.sub(r"(?<=\d)(?:[ -]1/2| ?½|,5\b| and a half)", ".5", normalized)
    normalized = re.sub(r"(?<=\d)\.0\b", "", normalized)
    if size := _parse_single_size(normalized):
        return size
    for parts in (_SEPARATOR.split(normalized), normalized.split("-")):
        sizes = [_parse_single_size(part.strip()) for part in parts if part.strip()]
        if sizes and all(sizes):
            return "/".join(filter(None, sizes))
    return None


def _parse_single_size(text: str) -> str | None:
    if text in _LETTER_BY_WORD:
        return _LETTER_BY_WORD[text]
    if sorted(text) == sorted("medium"):  # a transposition typo
        return "M"
    if match := _LETTER_SIZE.fullmatch(text):
        x_count = int(match[1]) if match[1] else match[2].count("x")
        return (f"{x_count}X" if x_count > 2 else "X" * x_count) + match[3][0].upper()
    if match := _SYSTEM_SIZE.fullmatch(text):
        return f"{_SYSTEM_BY_WORD[match[1] or match[4]]} {match[2] or match[3]}"
    if match := _WAIST_AND_LEG.fullmatch(text):
        return f"{match[1]}x{match[2]}"
    if (match := _AGE.fullmatch(text)) and not re.fullmatch(rf"{_NUMBER} ?m", text):  # "9 M" is a shoe width
        return f"{match[1]} {'months' if match[2] else 'years'}"
    if match := _MEASUREMENT.fullmatch(text):
        return f"{match[1]} {'L' if match[2] == 'l' else match[2]}{match[3].title()}"
    if re.fullmatch(rf"{_SPAN}|\d\d?[a-k]{{1,3}}|\d[xt]", text):
        return text.upper()
    return None


def _expand_range(label: str) -> list[str]:
    """Return `label` and the single sizes that it includes: "UK 8-10" includes UK 8, UK 9 and UK 10."""
    match = _RANGE.fullmatch(label)
    if not match and "/" in label and is_size(label):
        return [size for part in label.split("/") for size in _expand_range(part)]
    if not match:
        return [label, *re.findall(r"^(\d\d)x\d\d$", label)]
    system, low, separator, high, unit = match.groups("")
    numbers = range(int(low), int(high) + 1) if separator == "-" else (int(low), int(high))
    return [label, *(f"{system}{number}{unit}" for number in numbers)]


def _is_single_match(requested: str, offered: str) -> bool:
    if requested == offered:
        return True
    if re.fullmatch(_NUMBER, requested):  # a bare number is in the shop's own system or unit
        pattern = rf"(?:[A-Z]{{2}} )?{re.escape(requested)}(?:[A-K]+| (?!months|years)[A-Za-z ()]+)?"
        return bool(re.fullmatch(pattern, offered))
    # A bare number in a listing is nearly always a US or EU size, and their ranges barely overlap.
    return requested in (f"US {offered}", f"EU {offered}")
