"""Splits a page in Markdown, HTML or plain text into passages, each with its heading."""

import html
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser, LexborNode

from floorwalker.answering.glossing import detect_text_language
from floorwalker.answering.passages import MAX_PASSAGE_LENGTH, Passage, split_sentences
from floorwalker.answering.size_charts import SizeRow, format_table_row, read_size_row
from floorwalker.catalog.cell_parsers import clean_text
from floorwalker.catalog.html_visibility import remove_hidden_elements
from floorwalker.catalog.sizes import is_size
from floorwalker.locales import Locale, load_locale

SUFFIXES = (".md", ".markdown", ".html", ".htm", ".txt")
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(.*?)\n\1[ \t]*(?:\n|\Z)", re.DOTALL)
_FRONT_MATTER_FIELD = re.compile(r"""^(\w+) *[:=] *["']?(.*?)["']? *(?: #.*)?$""", re.MULTILINE)
_TEMPLATE_CODE = re.compile(r"\{%-? *comment *-?%\}.*?\{%-? *endcomment *-?%\}|\{%[^%]*%\}|\{\{[^{}]*\}\}", re.DOTALL)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "summary", "dt", "caption")
_INLINE_TAGS = frozenset("-text a abbr b code em font i label mark small span strong sub sup time u".split())  # noqa: SIM905
_LINE_BREAK = "\x1e"
_MAX_HEADING_LENGTH, _MAX_LINE_LENGTH, _MAX_DEPTH = 120, 60, 100
_LIST_MARKER = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s+")
_ROW = re.compile(r"[A-ZÀ-Þ][^:.]{1,29}: ")
_FAQ_MARKER = re.compile(r"^[QAFPR] ?[:.] +")


class Page(NamedTuple):
    title: str
    url: str | None  # from the front matter or the canonical link
    passages: list[Passage]
    size_rows: list[SizeRow]
    contact_links: list[str]  # the targets of mailto: and tel: links, without the scheme
    language: str


def read_page(text: str, file_name: str) -> Page:
    """Return the visible content of the file `file_name`, which holds `text`. A draft has no passages."""
    path, text = (
        PurePath(file_name),
        text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\0", ""),
    )
    front_matter = _FRONT_MATTER.match(text)
    fields = dict(_FRONT_MATTER_FIELD.findall(front_matter[2])) if front_matter else {}
    is_draft = fields.get("draft", "").lower() == "true" or fields.get("published", "").lower() == "false"
    text = "" if is_draft else _TEMPLATE_CODE.sub("", text[front_matter.end() if front_matter else 0 :])
    tree = LexborHTMLParser(_convert_to_html(text, path.suffix.lower()))
    canonical, title = tree.css_first("link[rel=canonical]"), tree.css_first("title")
    url = fields.get("url") or (canonical.attributes.get("href") if canonical else None) or ""
    fallback_title = re.split(r" [|–—] ", title.text())[0] if title else re.sub("[-_]", " ", path.stem).capitalize()
    content = _select_content(tree)
    heading = content.css_first("h1")
    locale = load_locale(detect_text_language(_normalize_space(content.text(separator=" "))))
    builder = _PageBuilder(fields.get("title") or _get_text(heading) or _normalize_space(fallback_title), locale)
    builder.add_children(content)
    links = (node.attributes.get("href") or "" for node in content.css('a[href^="mailto:"], a[href^="tel:"]'))
    contact_links = [unquote(link.partition(":")[2].partition("?")[0]) for link in links]
    url = url if re.fullmatch(r"https?://\S+", url) else ""
    return Page(builder.title, url or None, builder.passages, builder.size_rows, contact_links, locale.language)


def _convert_to_html(text: str, suffix: str) -> str:
    if suffix == ".txt":
        return "".join(_convert_plain_text(text))
    return text if suffix in (".html", ".htm") else str(MarkdownIt().enable(["table", "strikethrough"]).render(text))


def _convert_plain_text(text: str) -> Iterator[str]:
    """A paragraph's first line is a heading if it is short and is no sentence."""
    for number, paragraph in enumerate(re.split(r"\n\s*\n", text.strip())):
        lines = [html.escape(line.strip()) for line in paragraph.split("\n") if any(map(str.isalnum, line))]
        first = lines[0] if lines else "."
        is_title = len(first) <= _MAX_LINE_LENGTH and not re.search(r"[.!,]$|: |[@\d]|^[-*•]", first)
        if is_title and not "".join(lines[1:2])[:1].islower():
            yield f"<h2>{lines.pop(0)}</h2>" if number else f"<h1>{lines.pop(0)}</h1>"
        items = (f"<li>{line[match.end() :]}</li>" if (match := _LIST_MARKER.match(line)) else line for line in lines)
        yield f"<div>{'\n'.join(items)}</div>"


def _select_content(tree: LexborHTMLParser) -> LexborNode:
    root = tree.root
    assert root is not None
    for name in list(root.attributes):  # a script shows the root element, if it is hidden while the page loads
        del root.attrs[name]
    for button in root.css("h2 button, h3 button, h4 button, dt button, button[aria-expanded]"):
        button.insert_before(LexborHTMLParser(f"<h6>{html.escape(_get_visible_text(button))}</h6>").css("h6")[0])
    remove_hidden_elements(root)
    content = root.css_first("main") or root
    for node in reversed(content.css("head, nav, footer, s, del, strike, [role=navigation]")):
        node.remove(recursive=False)
    return content


def _get_visible_text(button: LexborNode) -> str:
    """The question of an accordion is a button, and buttons are otherwise removed."""
    wrapper = LexborHTMLParser(re.sub("^<button", "<div", button.html or "")).root
    assert wrapper is not None
    remove_hidden_elements(wrapper)
    return _get_text(wrapper)


def _get_text(node: LexborNode | None) -> str:
    for separator in node.css("br, p, li") if node else ():
        separator.insert_before(" ")
    return _normalize_space(node.text()) if node else ""


def _normalize_space(text: str) -> str:
    return " ".join(clean_text(text).split())


class _PageBuilder:
    def __init__(self, title: str, locale: Locale) -> None:
        self.title = (title.title() if title.isupper() and len(title) > 4 else title)[:_MAX_HEADING_LENGTH]
        self.passages: list[Passage] = []
        self.size_rows: list[SizeRow] = []
        self._heading, self._block, self._locale = self.title, 0, locale

    def add_children(self, parent: LexborNode, depth: int = 0) -> None:
        inline: list[LexborNode] = []
        for node in parent.iter(include_text=True):
            if node.tag in _INLINE_TAGS or node.tag == "br" or depth > _MAX_DEPTH:
                inline.append(node)
                continue
            self._add_inline(inline, is_item=parent.tag == "li")
            inline = []
            if node.tag in _HEADINGS:
                self._set_heading(_get_text(node))
            elif node.tag == "table" and not node.css("td table, h1, h2, h3"):  # those are for layout
                self._add_table(node)
            else:
                self._block += node.tag != "li" and parent.tag != "li"
                self.add_children(node, depth + 1)
        self._add_inline(inline, is_item=parent.tag == "li")

    def _set_heading(self, text: str) -> None:
        text = _FAQ_MARKER.sub("", text).rstrip(":")[:_MAX_HEADING_LENGTH]
        self._heading = self.title if text.casefold() == self.title.casefold() else text or self._heading
        self._block += 1

    def _add_inline(self, nodes: Sequence[LexborNode], *, is_item: bool) -> None:
        nodes = [node for node in nodes if node.tag != "-comment"]
        first = next((node for node in nodes if node.text().strip()), None)
        text = "".join(_LINE_BREAK if node.tag == "br" else node.text() for node in nodes)
        lines = _split_lines(text)
        if first is None or not lines:
            return
        is_bold = first.tag in ("b", "strong") and _get_text(first) == lines[0] and not re.search(r"[\d.]", lines[0])
        is_question = lines[0].endswith("?") and len(lines[0]) <= _MAX_HEADING_LENGTH and ". " not in lines[0]
        if (is_bold or is_question) and not is_item:
            self._set_heading(lines.pop(0))
        for line in lines:
            sentences = split_sentences(_FAQ_MARKER.sub("", line), self._locale)
            self.passages += [self._build_passage(text, is_row=is_item) for text in sentences]

    def _build_passage(self, text: str, *, is_row: bool) -> Passage:
        return Passage(text, self._heading, self.title, self._block, is_row, self._locale.language)

    def _add_table(self, table: LexborNode) -> None:
        if caption := table.css_first("caption"):
            self._set_heading(_get_text(caption))
        self._block += 1
        nodes = [
            row_nodes for row in table.css("tr") if (row_nodes := [n for n in row.iter() if n.tag in ("td", "th")])
        ]
        rows = [list(map(_get_text, cells)) for cells in nodes]
        is_labelled = bool(nodes) and all(cell.tag == "th" or cell.css("b, strong") for cell in nodes[0][-1:])
        if len(rows) > 1 and len(rows[0]) > 2 and all(map(is_size, rows[0][1:])) and not is_size(rows[1][0]):
            rows, is_labelled = [list(column) for column in zip(*rows, strict=False)], True  # sizes run across
        has_header = len(rows) > 1 and (is_labelled or (len(rows[0]) > 2 and not re.search(r"\d", "".join(rows[0]))))
        header = rows.pop(0) if has_header else []
        for cells in filter(any, rows):
            text = format_table_row(header, cells)[:MAX_PASSAGE_LENGTH]
            self.passages.append(self._build_passage(text, is_row=True))
            if (size_row := read_size_row(self.passages[-1], header, cells)).measurements:
                self.size_rows.append(size_row)


def _split_lines(text: str) -> list[str]:
    """A newline ends a line only where it cannot be wrapping, as in an address or a list of opening hours."""
    lines: list[str] = []
    for part in text.split(_LINE_BREAK):
        previous = "."
        for line in filter(None, map(_normalize_space, part.split("\n"))):
            is_row = _ROW.match(line) or (_ROW.match(previous) and line[0].isupper())
            if previous[-1] in ".!?" or (is_row and len(previous) <= _MAX_LINE_LENGTH):
                lines.append(line)
            else:
                lines[-1] += f" {line}"
            previous = line
    return lines
