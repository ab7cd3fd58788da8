"""The word splitter of the shipped models.

It is separate from `floorwalker.text` because the trained vocabulary depends on it: a change here requires training.
"""

import re
import unicodedata

BREAK = ","
_WORD_PATTERN = r"[^\W\d_]+|\d+(?:[./]\d+)?"
_WORD = re.compile(_WORD_PATTERN)
_WORD_OR_BREAK = re.compile(f"{_WORD_PATTERN}|{BREAK}")
_BREAK_PUNCTUATION = re.compile(r"[(|:;\[!?)]| [-–—/] ")
_IGNORED_CHARACTERS = re.compile("[\u0300-\u036f'’‘`]")


def normalize_text(text: str) -> str:
    """Return `text` case-folded, without accents, apostrophes or trade mark signs."""
    if text.isascii():
        return text.lower().replace("'", "")
    return _IGNORED_CHARACTERS.sub("", unicodedata.normalize("NFKD", text.replace("™", " "))).casefold()


def split_words(text: str) -> list[str]:
    """Return the normalized words and numbers of `text`: "Men's 16GB" gives "mens", "16", "gb"."""
    return _WORD.findall(normalize_text(text))


def split_tokens(text: str) -> list[str]:
    """Return the words of `text`, with a `BREAK` token for each punctuation mark that ends a phrase."""
    return _WORD_OR_BREAK.findall(_BREAK_PUNCTUATION.sub(BREAK, normalize_text(text)))
