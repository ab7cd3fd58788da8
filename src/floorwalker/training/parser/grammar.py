"""What augmentation needs to know of a language, from its augmentation.toml."""

import re
from collections.abc import Sequence
from functools import cache

import msgspec
from msgspec import Struct

from floorwalker.locales import Locale


class Grammar(Struct, forbid_unknown_fields=True):
    """locales/en/augmentation.toml describes the fields."""

    separators: list[str]
    amount_formats: list[str]
    singular_reference: str
    determiners: list[str]
    reference_words: str
    plurals: list[tuple[str, str]]
    inflections: list[tuple[str, str]]
    transliterations: dict[str, str]


@cache
def load_grammar(locale: Locale) -> Grammar:
    """Return the grammar of `locale`."""
    return msgspec.toml.decode((locale.directory / "augmentation.toml").read_bytes(), type=Grammar)


def list_forms(word: str, rules: Sequence[tuple[str, str]]) -> list[str]:
    """Return `word` as each of `rules`, a pattern and its replacement, changes it. If none matches, return `[word]`."""
    return [re.sub(pattern, text, word, count=1) for pattern, text in rules if re.search(pattern, word)] or [word]


def transliterate_text(text: str, locale: Locale) -> str:
    """Return `text` as it is typed on a keyboard without the letters of `locale`: "gruen" for "grün"."""
    for letter, letters in load_grammar(locale).transliterations.items():
        text = text.replace(letter, letters).replace(letter.upper(), letters.capitalize())
    return text


def list_plurals(name: str, locale: Locale) -> list[str]:
    """Return the regular plurals that the noun phrase `name` may have in `locale`."""
    head, space, rest = name.partition(" ") if locale.is_head_initial else (name, "", "")
    return [plural + space + rest for plural in list_forms(head, load_grammar(locale).plurals)]
