"""Case folding, and the removal of the marks that people leave out when they type."""

import re
import unicodedata

APOSTROPHES = "'’‘`´ʼ"
# Compatibility decomposition would turn these into letters: "Kelvo™" into "kelvotm", "№ 5" into "no 5".
SEPARATOR_SIGNS = "™℠®©№\u200b"
# Soft hyphen, Arabic tatweel, joiners, direction marks, variation selectors and byte order mark.
INVISIBLE_CHARACTERS = "\xad\u0640\u200c\u200d\u200e\u200f\u2060\ufe0e\ufe0f\ufeff"

_SIGNS = str.maketrans(SEPARATOR_SIGNS, " " * len(SEPARATOR_SIGNS), APOSTROPHES + INVISIBLE_CHARACTERS)
_UNDECOMPOSED_LETTERS = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "þ": "th", "æ": "ae", "œ": "oe", "⁄": "/"}
)
# Accents, and Hebrew and Arabic vowel points. Cyrillic й, ў and ї are letters of their own, and the marks of
# Indic scripts, Thai and kana distinguish words, so those stay.
_OPTIONAL_MARK = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u065f\u0670](?<![\u0438\u0443]\u0306)(?<!\u0456\u0308)"
)


def normalize_text(text: str) -> str:
    """Return `text` case-folded, in compatibility form, without accents, apostrophes or trade mark signs."""
    if text.isascii():
        return text.lower().replace("'", "").replace("`", "")
    folded = unicodedata.normalize("NFKD", text.translate(_SIGNS)).casefold().translate(_UNDECOMPOSED_LETTERS)
    return unicodedata.normalize("NFC", _OPTIONAL_MARK.sub("", folded))
