"""Splits the compounds of a language that writes a noun and its modifiers as one word."""

from collections.abc import Callable, Iterator

from floorwalker.locales.locale import Locale

_MIN_MODIFIER_LENGTH, _MIN_HEAD_LENGTH, _MAX_WORD_LENGTH = 3, 4, 48


def find_splits(word: str, locale: Locale, is_head: Callable[[str], object]) -> Iterator[tuple[str, str]]:
    """Yield each `(modifier, head)` of `word` whose head passes `is_head`, the longest head first."""
    if locale.has_compounds and len(word) <= _MAX_WORD_LENGTH and word.isalpha():
        for cut in range(_MIN_MODIFIER_LENGTH, len(word) - _MIN_HEAD_LENGTH + 1):
            if is_head(word[cut:]):
                yield word[:cut], word[cut:]


def split_compound(word: str, locale: Locale, is_known: Callable[[str], object]) -> list[str]:
    """Return the words that make up `word`, each of which passes `is_known`, or none: "arbeits|schuhe"."""
    for modifier, head in find_splits(word, locale, is_known):
        forms = [modifier, *(modifier.removesuffix(link) for link in sorted(locale.words["compound_links"]))]
        if known := next((form for form in forms if len(form) >= _MIN_MODIFIER_LENGTH and is_known(form)), None):
            return [known, head]
    return []
