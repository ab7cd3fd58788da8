"""Numbers as people write them: with a decimal point or comma, with digit groups, or as fractions."""

import re
import unicodedata

# "7/8" is a fraction. "205/55", "24/7" and "6/7/8" are separate numbers.
_FRACTION = r"(?:1/2|[12]/3|[1-3]/4|[1-7]/8|(?:\d|1[0-5])/16|[1-3]?\d/32|[1-6]?\d/64)(?!/?\d)"
_SPACED_FRACTION = r"[1357]/[248](?![\d/])"
# For text whose digits are ASCII and whose fraction signs are all "½". The first alternative that matches wins.
NUMBER_PATTERN = rf"""
    (?<!\d[,/]) (?:
        [1-9]\d{{0,2}} (?:,\d\d){{0,3}} (?:,\d{{3}}){{1,4}} (?:\.\d+)? (?!,?\d)           # 1,200.50 and 1,00,000
      | [1-9]\d{{0,2}} (?:(?:\.\d{{3}}){{1,4}},\d\d? | (?:\.\d{{3}}){{2,4}}) (?![.,]?\d)  # 1.200,50 and 1.000.000
      | (?:\d++,\d\d? | 0,\d++) (?![.,/]?\d)                                              # 5,5 but not the list 6,7,8
    )
  | (?<![./])\d++ (?:-(?={_FRACTION})\d+/\d+ | \ (?={_FRACTION}){_SPACED_FRACTION} | [ -]?½)
  | (?<!\d/){_FRACTION} | ½
  | \d++(?:\.\d+)?
  | (?<![\w.'"%+\#])\.\d+
"""
_PLAIN_DECIMAL = re.compile(r"[0-9]+[./][0-9]+")
_COMMA_GROUPS = re.compile(r"[1-9]\d*(?:,\d+)*,\d{3}(?:\.\d+)?")
_FRACTION_SIGNS = "¼-¾⅐-⅞"
_MIXED_NUMBER = re.compile(
    rf"(?<![./\d])(\d+)(?: (?={_FRACTION})(?={_SPACED_FRACTION})| ?(?=[{_FRACTION_SIGNS}]))",
)
_MIXED_NUMBER_HINT = re.compile(rf"[/{_FRACTION_SIGNS}](?<!\D/)")


def normalize_number(text: str) -> str:
    """Return the one spelling of `text`, a match of `NUMBER_PATTERN`: "1200", "0.33", "3/4" or "1-1/2"."""
    if _PLAIN_DECIMAL.fullmatch(text):
        return text
    if not text.isascii():
        text = unicodedata.normalize("NFKD", join_mixed_numbers(text)).replace("⁄", "/")
        text = "".join(str(unicodedata.decimal(character, character)) for character in text)
    if _COMMA_GROUPS.fullmatch(text):
        return text.replace(",", "")
    if "," in text or text.count(".") > 1:
        return text.replace(".", "").replace(",", ".")
    return f"0{text}" if text[0] == "." else "-".join(text.split())


def join_mixed_numbers(text: str) -> str:
    """Return `text` with "1 1/2" written as "1-1/2", so that no number contains a space."""
    has_fraction = ("/" in text or not text.isascii()) and _MIXED_NUMBER_HINT.search(text)
    return _MIXED_NUMBER.sub(r"\1-", text) if has_fraction else text


def parse_number(token_text: str) -> float:
    """Return the value of `token_text`, a number as the tokenizer spells it. A zero denominator counts as 1."""
    whole, _, fraction = token_text.rpartition("-")
    numerator, _, denominator = fraction.partition("/")
    return float(whole or 0) + float(numerator) / (float(denominator or 1) or 1)
