"""Converts a description, in HTML or plain text, to paragraphs and bullet points."""

import html
import re

from floorwalker.catalog import limits
from floorwalker.catalog.cell_parsers import BLOCK_SEPARATOR, clean_text, unescape_entities
from floorwalker.catalog.html_visibility import parse_visible_body
from floorwalker.catalog.read_context import ReadContext

_LINK_SENTINEL = "\x1f"  # like BLOCK_SEPARATOR, a character that cleaned text cannot contain
_TAG = re.compile(r"<(?:/?[a-zA-Z][\w:-]*(?:\s[^<>]*)?/?>|!--)")
_ESCAPED_TAG = re.compile(r"&lt;/?(?:p|br|div|ul|li|span|b|strong)\b")
_LAYOUT_TAG = re.compile(r"<(?:p|div|br|li|tr)\b", re.IGNORECASE)
_BLOCK_SELECTOR = "p, div, br, hr, h1, h2, h3, h4, h5, h6, ul, ol, dl, dt, dd, table, blockquote, section, summary, pre"
_BULLET = re.compile(r"(?:[•●▪◦‣·✓✔]\ufe0f?\s*|[-–*]\s+)+")
_SHORTCODE = re.compile(r"\[/?(?:[a-z]+_\w+|caption|gallery|embed|video)\b[^][]*\]")
# Where an earlier tool stripped the tags: "zip closureTwo pockets", "Strap: SteelDial: Round".
_MISSING_BOUNDARY = re.compile(r"\b([a-z]{3,}(?=[A-Z][a-z])|(?<=: )[A-Z][a-z]+(?=[A-Z][a-z ]{2,20}:))")
_CASE_TRANSITION = re.compile("[A-Z](?<=[a-z].)")  # a fast precondition of _MISSING_BOUNDARY
_CROSS_REFERENCE = re.compile(
    r"\W*(?:also (?:available|comes)|shop|see|view|click|check out|browse|visit|(?:pair|wear|shown)\w*( \w+)? with)\b",
    re.IGNORECASE,
)


def extract_text_blocks(text: str, context: ReadContext, row: int) -> tuple[list[str], list[str]]:
    """Return the paragraphs and the bullet points of `text`, which is a cell in `row`."""
    if text.count("<") > limits.MAX_FIELD_TAG_COUNT:
        raise context.make_error(f"a field has more than {limits.MAX_FIELD_TAG_COUNT:,} HTML tags", row)
    if _ESCAPED_TAG.search(text) and not _TAG.search(text):
        text = html.unescape(text)
    text = _SHORTCODE.sub("", text)
    if not _LAYOUT_TAG.search(text):
        text = text.replace("\n", BLOCK_SEPARATOR)
    paragraphs: list[str] = []
    bullets: list[str] = []
    for block in unescape_entities(_render_html(text) if _TAG.search(text) else text).split(BLOCK_SEPARATOR):
        if not block or block.isspace():
            continue
        has_link = _LINK_SENTINEL in block
        block = " ".join(clean_text(_remove_cross_references(block) if has_link else block).split())
        bullet = _BULLET.match(block)
        block = block[bullet.end() :] if bullet else block
        if _CASE_TRANSITION.search(block):
            block = _MISSING_BOUNDARY.sub(r"\1. ", block)
        if any(map(str.isalnum, block)):
            (bullets if bullet else paragraphs).append(block)
            if has_link:
                context.linked_paragraph_counts[block] += 1
    return paragraphs, bullets


def _render_html(markup: str) -> str:
    """Return the visible text of `markup`, with block separators, bullets and link sentinels."""
    body = parse_visible_body(markup)
    if body is None:
        return ""
    for node in body.css("a[href]"):
        node.insert_before(_LINK_SENTINEL)
    for node in body.css(_BLOCK_SELECTOR):
        is_inline = node.tag == "p" and node.parent is not None and node.parent.tag in ("li", "td", "th")
        node.insert_before(" " if is_inline else BLOCK_SEPARATOR)
        node.insert_after(" " if is_inline else BLOCK_SEPARATOR)
    for node in body.css("li, tr"):
        cells = [cell for cell in node.iter() if cell.tag in ("td", "th")] if node.tag == "tr" else []
        for cell in cells[:-1]:
            cell.insert_after(": " if len(cells) == 2 and not cell.text().rstrip().endswith(":") else " ")
        node.insert_before(f"{BLOCK_SEPARATOR}• ")
        node.insert_after(BLOCK_SEPARATOR)
    return body.text()


def _remove_cross_references(block: str) -> str:
    """Remove the sentences of `block` that link to another page, such as "Also available in <a>Green</a>"."""
    sentences = re.split(r"(?<=[.!?])\s+", block)
    return " ".join(text for text in sentences if not (_LINK_SENTINEL in text and _CROSS_REFERENCE.match(text)))
