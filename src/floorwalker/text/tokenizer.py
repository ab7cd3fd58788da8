"""The tokenizer for listings and messages.

Each character is first replaced by an ASCII character, or by a placeholder for its class. That keeps the offsets, and
lets one pattern serve every script.
"""

import re
import unicodedata
from typing import NamedTuple

from floorwalker.text.normalization import APOSTROPHES, INVISIBLE_CHARACTERS, SEPARATOR_SIGNS, normalize_text
from floorwalker.text.numbers import NUMBER_PATTERN, normalize_number

_LETTER, _SYLLABLE, _MARK, _FRACTION, _SUPERSCRIPT = "é", "字", "ˇ", "½", "²"
# Prefixes of Unicode character names. These scripts do not separate words, or join them freely.
_UNSPACED_SCRIPTS = (
    "CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "HANGUL SYLLABLE", "HANGUL CHOSEONG", "THAI",
    "LAO", "KHMER", "MYANMAR",
)  # fmt: skip
_TRAILING_JAMO = ("HANGUL JUNGSEONG", "HANGUL JONGSEONG", "HALFWIDTH KATAKANA VOICED", "HALFWIDTH KATAKANA SEMI-VOICED")
_TOKEN = re.compile(
    rf"""
    (?P<word>
        (?<![a-z{_LETTER}]) (?:[cg]\+\+ | [a-g]\#) (?![a-z{_LETTER}+\#])
      | (?<!\w)a-line
      | [a-z{_LETTER}] [a-z{_LETTER}{_MARK}]*+ (?:'[a-z{_LETTER}] [a-z{_LETTER}{_MARK}]*+)*
      | {_SYLLABLE}{_MARK}*
      | {_SUPERSCRIPT}
    )
  | (?P<number>{NUMBER_PATTERN})
  | (?<=[\d{_FRACTION}]) (?:(?P<inch>"|'') | (?P<ft>')(?![a-wyz]))
  | (?<=[\d{_FRACTION}]\ ) (?:(?P<spaced_inch>"|'') | (?P<spaced_ft>')) (?=\ |$)
  | (?<=[a-z\d{_LETTER}]) (?P<plus>\+) (?![\w+])
  | (?P<x>×)
    """,
    re.VERBOSE,
)
_SIGN_TEXTS = {"inch": "inch", "ft": "ft", "spaced_inch": "inch", "spaced_ft": "ft", "plus": "+", "x": "x"}
# Without these, ASCII text is only runs of letters and runs of digits.
_SPECIAL_ASCII = re.compile(r"""["'`+#]|[.,/]\d|-line""")
_SIMPLE_TOKEN = re.compile(r"[a-z]+|\d+")


class Token(NamedTuple):
    text: str  # normalized
    start: int  # offsets in the original text, as for a slice
    end: int


class _CharacterClasses(dict[int, str]):
    """A table for `str.translate` that classifies each character on first use."""

    def __missing__(self, code_point: int) -> str:
        character_class = self[code_point] = _classify_character(chr(code_point))
        return character_class


_CLASSES = _CharacterClasses(
    {code_point: chr(code_point).lower() for code_point in range(128)}
    | {ord(sign): sign_class for signs, sign_class in (
        (APOSTROPHES + "′", "'"), ("”″", '"'), ("×", "×"), ("‐‑", "-"), ("⁄", "/"), (SEPARATOR_SIGNS, "\t"),
        (INVISIBLE_CHARACTERS, _MARK),
    ) for sign in signs}
)  # fmt: skip


def tokenize(text: str) -> list[Token]:
    """Return the words and numbers of `text`, normalized, with their offsets. Punctuation is skipped.

    Letters and digits that touch are separate tokens ("16GB": "16", "gb"). Numbers have one spelling ("5,5": "5.5").
    Inch and foot marks become "inch" and "ft", and the sign of "R9+" is the token "+". In a script without spaces,
    each character is a token, so that the index's word pairs are character bigrams.
    """
    return [Token(_get_token_text(text, match), *match.span()) for match in _TOKEN.finditer(text.translate(_CLASSES))]


def split_words(text: str) -> list[str]:
    """Return the text of each token of `text`. It equals `tokenize` without the offsets, and is faster."""
    if text.isascii():
        lowercase = text.lower()
        if lowercase.isalpha():
            return [lowercase]
        if not _SPECIAL_ASCII.search(lowercase):
            return _SIMPLE_TOKEN.findall(lowercase)
    return [_get_token_text(text, match) for match in _TOKEN.finditer(text.translate(_CLASSES))]


def is_unspaced_script(token_text: str) -> bool:
    """Return True if `token_text` is one character of a script such as Chinese or Thai, and so not a whole word."""
    return _CLASSES[ord(token_text[0])] == _SYLLABLE


def _get_token_text(text: str, match: re.Match[str]) -> str:
    """`match` is on the character classes of `text`. Where those are ASCII letters or digits, they are the token."""
    if (classes := match[0]).isascii() and classes.isalnum():
        return classes
    source = text[match.start() : match.end()].replace("‐", "-").replace("‑", "-")
    if match.lastgroup == "word":
        return normalize_text(source).replace("-", "").replace("′", "")
    return normalize_number(source) if match.lastgroup == "number" else _SIGN_TEXTS[match.lastgroup or ""]


def _classify_character(character: str) -> str:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    normalized = normalize_text(character)
    if category == "Nd":
        return str(unicodedata.decimal(character))
    if category[0] == "M" or name.startswith(_TRAILING_JAMO):
        return _MARK
    if category == "No":
        return _FRACTION if name.startswith("VULGAR FRACTION") else _SUPERSCRIPT if normalized.isdecimal() else "\t"
    if len(normalized) == 1 and normalized.isascii():  # "É", and full-width forms
        return "\t" if normalized == " " else normalized
    if not (normalized[:1].isalpha() and " " not in normalized):
        return "\t"
    return _SYLLABLE if name.startswith(_UNSPACED_SCRIPTS) else _LETTER
