"""Parses one cell as plain text, a boolean, a number, a URL or a list."""

import html
import re
import unicodedata
from functools import lru_cache
from urllib.parse import quote

BLOCK_SEPARATOR = "\x1e"  # between blocks of text; `clean_text` removes it, so no cell contains one
NULL_VALUES = frozenset({
    "null", "NULL", "nan", "NaN", "None", "n/a", "N/A", "NA", "#N/A", "\\N", "-", "—", "[]", "{}",
    "0000-00-00", "0000-00-00 00:00:00",
})  # fmt: skip
_TRUE_WORDS = "1 true t yes y x on ja oui si sí sì sim tak ano evet да wahr vrai verdadero vero waar истина ✓ ✔ ✅"
_FALSE_WORDS = "0 false f no n off nein non não nee nej nie ne hayır нет falsch faux falso onwaar ложь ✗ ✘ ❌"
TRUE_KEYWORDS, FALSE_KEYWORDS = frozenset(_TRUE_WORDS.split()), frozenset(_FALSE_WORDS.split())

# ANSI colors, control characters except the line feed, lone surrogates, and zero-width and bidirectional controls.
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|[\0-\t\x0b-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)
_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]|_x000D_\n?")  # _x000D_ is Excel's carriage return
_ENTITY = re.compile(r"&#?\w{1,8};")
_INLINE_TAG = re.compile(r"</?(?:b|i|u|p|br|em|strong|span|div|font|sup|sub|small)\b[^<>]*>", re.IGNORECASE)
_MAY_HIDE_TEXT = re.compile(r"<(?:!--|script|style|[a-z]+\s[^<>]{0,500}(?:style|hidden|class))", re.IGNORECASE)
_FORMULA_PREFIXES = "=+-@＝＋－＠"
_SPREADSHEET_ESCAPE = re.compile(r"""'(.*)|="(.*)\"""")
_URL = re.compile(r"https?://[^\s/?#]+(?:[/?#].*)?", re.IGNORECASE)
_URL_SEPARATOR = re.compile(r"\n|[,;| ]{1,3}(?=https?://|//)")
_WORD = re.compile(r"[^\W_]+")


def clean_text(text: str) -> str:
    """Return `text` stripped, in NFC, with uniform line ends and without invisible characters."""
    if not text.isprintable() or "_x000D_" in text:
        text = _INVISIBLE.sub("", _LINE_END.sub("\n", text).replace("\t", " ").replace("\xa0", " "))
    return (text if text.isascii() else unicodedata.normalize("NFC", text)).strip()


def unescape_entities(text: str) -> str:
    """Replace the HTML entities in `text` that end in a semicolon, so that "cut&copy" is unchanged."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def normalize_line(text: str) -> str:
    """Return the name or value `text` on one line, without HTML entities, tags or hidden elements."""
    if "&" in text:
        text = clean_text(unescape_entities(text))
    if "<" in text:
        if _MAY_HIDE_TEXT.search(text):
            from floorwalker.catalog.html_visibility import extract_visible_text

            text = clean_text(extract_visible_text(text))
        text = _INLINE_TAG.sub(" ", text)
    return " ".join(text.split())


def strip_spreadsheet_escape(text: str) -> str:
    """Return `text` without the escape that stops a spreadsheet from reformatting it: '0042 or ="0042"."""
    match = _SPREADSHEET_ESCAPE.fullmatch(text)
    return (match[1] or match[2] or "") if match else text


def escape_cell(value: object) -> object:
    """Return `value`, on one line and with an apostrophe wherever a spreadsheet could start a formula in it.

    That is at its start, and after a semicolon, which separates cells in some locales regardless of the quotes.
    """
    if not isinstance(value, str):
        return value
    parts = " ".join("".join(char if char.isprintable() else " " for char in value).split()).split(";")
    return ";".join("'" * part.lstrip(' "').startswith(tuple(_FORMULA_PREFIXES)) + part for part in parts)


def parse_quantity(text: str) -> float | None:
    """Return the number that `text` starts with. "1.234" is 1234, since quantities are rarely fractional."""
    if not text:
        return None
    match = re.match(r"-?\d{1,15}(?:[.,]\d+)?", re.sub(r"(?<=\d)[,.' \u202f](?=\d{3}(?!\d))", "", text))
    return float(match[0].replace(",", ".")) if match else None


def parse_rating(text: str) -> float | None:
    """Return the first number in `text`, such as 4.5 for "4,5 out of 5"."""
    match = re.search(r"\d+(?:[.,]\d+)?", text) if text else None
    return float(match[0].replace(",", ".")) if match else None


def parse_url(text: str) -> str | None:
    """Return the first URL in `text`, percent-encoded, if its scheme is http or https."""
    url = _URL_SEPARATOR.split(text, maxsplit=1)[0]
    url = f"https:{url}" if url.startswith("//") else url
    return quote(url, safe="%/:?#[]@!$&()*+,;=~") if _URL.fullmatch(url) else None


def split_list(text: str, separators: str = ",;|") -> list[str]:
    r"""Split `text` at line feeds if it has any, and otherwise at `separators`. `\,` is a literal comma."""
    if not text:
        return []
    parts = text.split("\n") if "\n" in text else re.split(rf"(?<!\\)[{separators}]", text)
    return [item for part in parts if (item := normalize_line(part.replace("\\,", ",")))]


def make_slug(text: str) -> str:
    """Return the words of `text` in lower case, joined by hyphens."""
    return "-".join(_WORD.findall(text.lower()))


def to_title_case(text: str) -> str:
    """Capitalize each word of `text` if it is all in one case. Mixed case is assumed to be deliberate."""
    if not (text.islower() or (text.isupper() and len(text) > 3)):
        return text
    return re.sub(r"(?<![\w'’])[^\W\d_][\w'’]*", lambda word: word[0].capitalize(), text)


def is_true(cell: str) -> bool:
    """Return whether `cell` is a boolean true, in any supported language."""
    return normalize_keyword(cell) in TRUE_KEYWORDS


def is_false(cell: str) -> bool:
    """Return whether `cell` is a boolean false, in any supported language."""
    return normalize_keyword(cell) in FALSE_KEYWORDS


@lru_cache(maxsize=4096)
def normalize_keyword(cell: str) -> str:
    """Return `cell` without case, spaces or punctuation, so that "Sold Out!" equals "sold_out"."""
    cell = re.sub(r"[.,]0+$", "", cell)
    return "".join(_WORD.findall(unicodedata.normalize("NFKC", cell).casefold())) or cell
