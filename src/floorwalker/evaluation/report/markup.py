"""Builds pages as element trees, never as strings, so that text from a catalog or an agent is always escaped."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

type Child = Element | str | None


def make_tag(name: str, /, *children: Child, **attributes: str | float) -> Element:
    """Return the element `name` with `children`. In `attributes`, `class_` is "class" and `a_b` is "a-b"."""
    values = {key.rstrip("_").replace("_", "-"): _format_attribute(value) for key, value in attributes.items()}
    element = Element(name, values)
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + (child or "")
        else:
            element.text = (element.text or "") + (child or "")
    return element


def make_description_list(entries: Mapping[str, str], **attributes: str) -> Element:
    """Return a `dl` element with `attributes`, and a term and a description for each of `entries`."""
    pairs = [make_tag("div", make_tag("dt", term), make_tag("dd", text)) for term, text in entries.items()]
    return make_tag("dl", *pairs, **attributes)


def _format_attribute(value: str | float) -> str:
    return value if isinstance(value, str) else f"{round(value, 1):g}"
