"""Removes e-mail addresses, phone and card numbers and street addresses from text before it is logged."""

import re
import unicodedata

_AT = r"(?:\s?@\s?|\s?[(\[]at[)\]]\s?)"
_DOT = r"(?:\.|\s?[(\[]dot[)\]]\s?|\sdot\s)"
_LOCAL_PART = r"(?<![\w.%+'-])[\w.%+'-]+(?:\sdot\s[\w-]+){0,3}"
_EMAIL = re.compile(
    rf"{_LOCAL_PART}(?:{_AT}[\w-]+(?:{_DOT}[\w-]+)*{_DOT}[^\W\d]{{2,}}|@[^\W\d][\w-]*"
    rf"|\sat\s[\w-]+(?:{_DOT}[\w-]+)*{_DOT}(?:com|net|org|edu|gov|io|uk|de|fr|ca|au)\b)",
    re.IGNORECASE,
)

# Seven digits with the usual separators, or ten with any punctuation between them.
_SHORT_NUMBER = re.compile(r"\+?\(?\d(?:[\s()./_\u2010-\u2015\u2212-]{0,3}\d){6,}")
_LONG_NUMBER = re.compile(r"\+?\(?\d(?:(?:[^\w$€£¥%\"']|_){0,3}\d){9,}")
_PRICE = r"(?:\d{1,3}(?:,\d{3}){1,2}(?:\.\d\d)?|\d{1,4}[.,]\d\d)"
_SIZE = r"\d\d?(?:\.5)?"
_SHOPPING_NUMBERS = re.compile(
    rf"(?:{_SIZE}, )?(?:{_PRICE}\s?[\u2013-]\s?{_PRICE}|\d{{0,3}}[05]0\s?[\u2013-]\s?\d{{1,3}}00)|{_SIZE}(?:, {_SIZE})+"
)

_WORD = r"[^\W\d_][\w'’.-]{0,30}"
_HOUSE_NUMBER = r"\d{1,6}[a-z]?(?:[/-]\d{1,4})?"
_UNIT = r"(?:(?:apt|apartment|unit|suite|ste|flat|floor)\.?\s?#?|#)\s?[a-z]?\d{1,5}[a-z]?"
_STREET_TYPE = (
    "street|st|road|rd|avenue|ave|boulevard|blvd|lane|ln|drive|dr|court|ct|place|pl|terrace|crescent|close|way|"
    "highway|hwy|parkway|pkwy|square|circle|gardens|grove|mews|row|plaza|broadway"
)
# "size 9 trail road shoes" and "2 tb hard drive" are not addresses.
_NOT_AFTER_QUANTITY = r"(?<![$€£¥.\d])(?<!size\s)(?<!under\s)(?<!over\s)"
_NOT_A_STREET_NAME = r"(?!(?:[kmgt]b|[cm]m|inch|in|ft|speed|wheel|pack|pairs?|for|or|and|to|with|an?|the|on)\b)"
_UK_POSTCODE = r"[A-Z]{1,2}\d[A-Z\d]?\s\d[ABD-HJLNP-UW-Z]{2}"
_POSTCODE = rf"(?:\d{{4,6}}(?:-\d{{4}})?|{_UK_POSTCODE}|[a-z]\d[a-z]\s?\d[a-z]\d)\b"
_STREET = "|".join([
    rf"{_NOT_AFTER_QUANTITY}{_HOUSE_NUMBER},?\s(?:{_NOT_A_STREET_NAME}(?:{_WORD}|\d{{1,3}}(?:st|nd|rd|th))\s){{1,4}}"
    rf"(?:{_STREET_TYPE})\b(?:\s[ns][ew]\b)?",
    rf"{_HOUSE_NUMBER},?\s(?:rue|avenue|boulevard|chemin|impasse|allée|quai)(?:\s{_WORD}){{1,4}}",
    rf"(?:calle|avenida|paseo|rua|viale|piazza|(?-i:Via))(?:\s{_WORD}){{1,4}},?\s{_HOUSE_NUMBER}",
    rf"(?:{_WORD}\s(?=stra(?:ß|ss)e))?[\w-]{{0,30}}(?:straße|strasse|str\.|straat|laan|gasse|weg|platz|gatan)\s?"
    rf"{_HOUSE_NUMBER}",
    r"p\.?\s?o\.?\sbox\s\d{1,6}",
])  # fmt: skip
_TOWN = rf"(?:,?\s(?-i:[A-Z]){_WORD}){{0,4}}"
_LOCALITY = rf"(?:(?:,?\s{_NOT_A_STREET_NAME}{_WORD}){{0,4}}(?<!under),?\s{_POSTCODE})?{_TOWN}"
_ADDRESS = re.compile(
    rf"\b(?:(?:{_UNIT},?\s)?(?:{_STREET})(?:,?\s{_UNIT})?{_LOCALITY}|(?-i:{_UK_POSTCODE})\b)", re.IGNORECASE
)
# After a phrase that introduces an address, the rest of the sentence is one, whatever its format.
_INTRODUCED_ADDRESS = re.compile(
    r"\b((?:address(?:\sis|:)|(?:live|living)\sat|(?:ship|deliver|send|post|mail)\w{0,4}\s(?:(?:it|them)\s)?to(?=\s\d))"
    r"\s)(?!\[)(?:[^.!?\n]|(?<=\b\w\w)\.|(?<=\b\w{3})\.){1,120}",
    re.IGNORECASE,
)
_DIGIT = re.compile(r"\d")
_NON_ASCII = re.compile(r"[^\0-\x7f]")


def redact_pii(text: str) -> str:
    """Return `text` with "[email]", "[number]" and "[address]" in place of personal data.

    A barcode cannot be told from a phone number, so it is also redacted. Names are not detected.
    """
    normalized = _NON_ASCII.sub(_remove_invisible, unicodedata.normalize("NFKC", text))
    redacted = _EMAIL.sub("[email]", normalized)
    if _DIGIT.search(redacted):
        redacted = _ADDRESS.sub("[address]", _LONG_NUMBER.sub(_redact_number, redacted))
        redacted = _SHORT_NUMBER.sub(_redact_number, redacted)
    redacted = _INTRODUCED_ADDRESS.sub(r"\1[address]", redacted)
    return text if redacted == normalized else redacted


def _remove_invisible(match: re.Match[str]) -> str:
    return "" if unicodedata.category(match[0]) == "Cf" else match[0]


def _redact_number(match: re.Match[str]) -> str:
    return match[0] if _SHOPPING_NUMBERS.fullmatch(match[0]) else "[number]"
