"""Finds and inserts the spans of a message, for the rules that correct a parse."""

import re
from collections.abc import Sequence, Set

from floorwalker.locales import Locale
from floorwalker.nlu.protocol import Span, SpanType
from floorwalker.text import normalize_text

_WORD = re.compile(r"[^\W_]+(?:['’]s)?|[,.;:!?]")
PART_TYPES = (SpanType.PRODUCT_TYPE, SpanType.REQUIREMENT)
SENTENCE_END = re.compile(r"[.!?]\s")
_MAX_WORD_COUNT = 120


def find_words(text: str) -> list[Span]:
    """Return the words and punctuation marks of `text`, as spans whose type means nothing."""
    return [Span(SpanType.PRODUCT_TYPE, m.start(), m.end(), m[0]) for m in _WORD.finditer(text)][:_MAX_WORD_COUNT]


def is_possessed(text: str, span: Span, locale: Locale) -> bool:
    """Return True if `span` of `text` follows a word such as "my"."""
    return follows_word(text, span, locale.words["possessives"])


def follows_word(text: str, span: Span, words: Set[str]) -> bool:
    """Return True if one of the normalized `words` is just before `span` of `text`."""
    return not words.isdisjoint(map(normalize_text, text[: span.start].split()[-1:]))


def insert_span(spans: Sequence[Span], new: Span) -> list[Span]:
    """Return `spans` with `new` in place of those that it overlaps."""
    others = [span for span in spans if span.end <= new.start or new.end <= span.start]
    return sorted([*others, new], key=lambda span: span.start)
