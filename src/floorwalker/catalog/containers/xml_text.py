"""XML feeds: RSS items, Atom entries or a list of product elements."""

import io
from typing import Any
from xml.parsers import expat

from floorwalker.catalog import limits
from floorwalker.catalog.containers.records import make_nesting_error
from floorwalker.catalog.containers.table import make_field_length_error
from floorwalker.catalog.read_context import ReadContext

_RECORD_TAGS = ("item", "entry", "product", "offer")
_HTML_FIELD_TAGS = ("description", "summary")


class _Element:
    def __init__(self, name: str, attributes: dict[str, str], line: int) -> None:
        prefix, _, self.name = name.rpartition(":")
        self.is_google, self.line = prefix == "g", line
        self.attributes = attributes
        self.children: dict[str, list[Any]] = {}
        self.google_children: dict[str, list[Any]] = {}  # <g:id> overrides <id>
        self.text = io.StringIO()


class _RecordCollector:
    def __init__(self, context: ReadContext) -> None:
        self.context = context
        self.records: list[tuple[int, object]] = []
        self.open_elements: list[_Element] = []
        self.record: _Element | None = None
        self.parser = expat.ParserCreate("utf-8")
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self.start_element
        self.parser.EndElementHandler = self.end_element
        self.parser.CharacterDataHandler = self.add_text
        self.parser.EntityDeclHandler = self.refuse_entity

    def refuse_entity(self, *_: object) -> None:
        raise self.context.make_error(
            "the XML declares entities, which are never expanded", self.parser.CurrentLineNumber
        )

    def start_element(self, name: str, attributes: dict[str, str]) -> None:
        element = _Element(name, attributes, self.parser.CurrentLineNumber)
        if len(self.open_elements) == limits.MAX_NESTING_DEPTH:
            raise make_nesting_error(self.context, element.line)
        if self.record is None and element.name.lower() in _RECORD_TAGS:
            self.record = element
        self.open_elements.append(element)

    def add_text(self, text: str) -> None:
        if self.record:
            self.open_elements[-1].text.write(text)
            if self.open_elements[-1].text.tell() > limits.MAX_FIELD_LENGTH:
                raise make_field_length_error(self.context, self.open_elements[-1].line)

    def end_element(self, _: str) -> None:
        element = self.open_elements.pop()
        overrides = {name: v for name, v in element.google_children.items() if any(v) or name not in element.children}
        children = element.children | overrides
        fields = element.attributes | {name: v[0] if len(v) == 1 else v for name, v in children.items()}
        if element is self.record:
            self.records.append((element.line, fields))
            self.record = None
        elif self.record:
            parent, text = self.open_elements[-1], element.text.getvalue()
            if any(outer.name in _HTML_FIELD_TAGS for outer in self.open_elements):  # HTML that was not escaped
                parent.text.write(f"<{element.name}>{text}</{element.name}>")
            else:
                text = text.strip() or element.attributes.get("href", "")
                siblings = parent.google_children if element.is_google else parent.children
                siblings.setdefault(element.name, []).append(fields if children else text)


def read_records(data: bytes, context: ReadContext) -> list[tuple[int, object]]:
    """Return each record in `data`, with the number of the line on which it starts."""
    if data.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html")):
        raise context.make_error("this is a web page, not a catalog")
    collector = _RecordCollector(context)
    try:
        collector.parser.Parse(data.lstrip(), True)
    except expat.ExpatError as error:
        cause = f"the XML is broken or cut short ({expat.ErrorString(error.code)})"
        raise context.make_error(cause, error.lineno) from error
    return collector.records
