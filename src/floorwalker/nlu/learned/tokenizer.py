"""Splits a message into tokens with offsets. The trained vocabulary depends on it: a change here requires training."""

import re
import unicodedata
from typing import NamedTuple

_LETTERS = r"(?:[^\W\d_][\u0300-\u036f]*)+"
_TOKEN = re.compile(
    rf"""
    {_LETTERS}(?:['’‘`´](?:t|m|d|re|ve|ll)\b)?  # "don't" and "I'm" are one token
    | (?<=\w)['’‘`´]s\b                         # a span can end before "'s"
    | \d+(?:[.,]\d+)*
    | (\n)\s*
    | (\S)\2*
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ASCII_PUNCTUATION = str.maketrans("’‘`´“”″–—…×\n", "''''\"\"\"--.x.")
_IGNORED_CHARACTERS = re.compile("[\u0300-\u036f]")
_INVISIBLE_CHARACTERS = re.compile("[\x00-\x08\x0e-\x1f\u200b-\u200f\u2060\ufe0f\ufeff\ud800-\udfff]")


class Token(NamedTuple):
    word: str  # case-folded, without accents
    start: int
    end: int


def tokenize_message(text: str) -> list[Token]:
    """Return the words, numbers and punctuation marks of `text`. A run of one mark ("!!!") is one token."""
    matches = _TOKEN.finditer(_INVISIBLE_CHARACTERS.sub(" ", text))
    return [Token(_normalize_word(match[match.lastindex or 0]), *match.span()) for match in matches]


def _normalize_word(word: str) -> str:
    if word.isascii() and word.isalnum():
        return word.lower()
    word = word.translate(_ASCII_PUNCTUATION).strip()
    word = _IGNORED_CHARACTERS.sub("", unicodedata.normalize("NFKD", word)).casefold().replace("œ", "oe")
    return word[:1] + word[1:].replace("'", "")
