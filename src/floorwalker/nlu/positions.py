"""Parses a reference to displayed products by position: "the second one", "#3", "the first two", "both"."""

from floorwalker.locales import Locale
from floorwalker.text import split_words

_MAX_POSITION, _MAX_SPELLED_COUNT = 50, 10
_FUNCTION_WORD_LISTS = ("plurals", "pronouns", "position_nouns", "reference_fillers")


def parse_positions(text: str, locale: Locale) -> list[int] | None:
    """Return the positions in `text`, from 1; negative ones count from the end.

    Returns:
        An empty list for a pronoun, and None if `text` has other words, as a product's name does.
    """
    tokens, content, nouns = (
        split_words(locale.expand_elisions(text)),
        remove_function_words(text, locale),
        locale.words["position_nouns"],
    )
    if len(tokens) > 1 and tokens[-2] in nouns and tokens[-1] in locale.words["one"]:
        return [1]
    ordinals = [int(locale.tables["ordinals"].get(token, 0)) for token in content]
    cardinals = [_parse_cardinal(token, locale) for token in content]
    positions = [ordinal or cardinal for ordinal, cardinal in zip(ordinals, cardinals, strict=True)]
    if not all(positions):
        return None
    if len(content) == 2 and any(cardinals) and {1, -1} & {*ordinals} and locale.words["and"].isdisjoint(tokens):
        return list(range(1, max(cardinals) + 1) if 1 in ordinals else range(-max(cardinals), 0))  # "the first two"
    if len(content) == 1 and cardinals[0] and content[0].isalpha() and nouns.isdisjoint(tokens):
        return list(range(1, cardinals[0] + 1))  # "these two"
    return positions


def remove_function_words(text: str, locale: Locale) -> list[str]:
    """Return the words of the reference `text` that name a product or a position."""
    return [
        word
        for word in split_words(locale.expand_elisions(text))
        if all(word not in locale.words[name] for name in _FUNCTION_WORD_LISTS)
    ]


def _parse_cardinal(word: str, locale: Locale) -> int:
    """Return the value of `word` if it could be a position, or else 0. A Roman numeral is part of a name."""
    digits = locale.stem_word(word) if word.strip("ivx") else word
    limit = _MAX_POSITION if word == digits else _MAX_SPELLED_COUNT
    return int(digits) if digits.isdecimal() and len(digits) <= 2 and int(digits) <= limit else 0
