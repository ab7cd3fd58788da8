"""Removes the parts of an HTML fragment that a browser would not display."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from floorwalker.catalog import limits

_HIDDEN_SELECTOR = (
    "script, style, template, noscript, iframe, svg, button, select, textarea, title, dialog, [hidden], "
    ".hidden, .hide, .d-none"
)
_HIDING_DECLARATION = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|(?:content-)?visibility\s*:\s*(?:hidden|collapse)|opacity\s*:\s*0(?:\.0*)?(?![.\d])"
    r"|(?:left|top|text-indent)\s*:\s*-\d{4})",
    re.IGNORECASE,
)
_ZERO_FONT_SIZE = re.compile(r"font-size\s*:\s*0(?:\.0*)?(?![.\d])", re.IGNORECASE)
_SIMPLE_SELECTOR = re.compile(r"(?:[a-z][a-z0-9]*)?[.#][a-z_][\w-]*", re.IGNORECASE | re.ASCII)
_MAX_STYLE_SELECTOR_COUNT = 100


def extract_visible_text(markup: str) -> str:
    """Return the text of `markup` that a browser would display, or "" if it has too many tags."""
    body = parse_visible_body(markup) if markup.count("<") <= limits.MAX_FIELD_TAG_COUNT else None
    return body.text(separator=" ") if body else ""


def parse_visible_body(markup: str) -> LexborNode | None:
    """Return the body of `markup` without its hidden elements."""
    body = LexborHTMLParser(f"<body>{markup}").body
    if body is not None:
        remove_hidden_elements(body)
    return body


def remove_hidden_elements(root: LexborNode) -> None:
    """Remove the elements under `root` that a browser would not display as text."""
    selectors = [_HIDDEN_SELECTOR]
    for node in root.css("[style], style"):
        style = node.attributes.get("style") or ""
        # A wrapper with font-size 0 is a layout technique, and its children set their own size.
        if _HIDING_DECLARATION.search(style) or (_ZERO_FONT_SIZE.search(style) and next(node.iter(), None) is None):
            node.attrs["hidden"] = ""
        if node.tag == "style":
            selectors += _find_hiding_selectors(node.text())
    for node in reversed(root.css(", ".join(selectors[:_MAX_STYLE_SELECTOR_COUNT]))):
        node.remove(recursive=False)


def _find_hiding_selectors(style_sheet: str) -> list[str]:
    """Return the class and id selectors of the rules in `style_sheet` that hide their elements."""
    rules = (rule.partition("{") for rule in style_sheet.split("}"))
    selectors = (
        part.strip() for head, _, body in rules if _HIDING_DECLARATION.search(body) for part in head.split(",")
    )
    return [selector for selector in selectors if _SIMPLE_SELECTOR.fullmatch(selector)]
