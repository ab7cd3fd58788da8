"""Daily charts as inline SVG, which console.css styles."""

import sys
from collections.abc import Callable, Mapping
from datetime import date
from xml.etree import ElementTree

import pygal
from markupsafe import Markup

# pygal adds a finder without `find_spec` for its map plugins, which breaks tools that walk `sys.meta_path`.
sys.meta_path[:] = [finder for finder in sys.meta_path if type(finder).__module__ != "pygal"]

_DATE_LABEL_COUNT = 5


def render_chart(title: str, values: Mapping[date, float | None], format_value: Callable[[float], str]) -> Markup:
    """Return a bar chart of `values`, with `title` as its accessible name and `format_value` for its labels."""
    labels = [f"{day.day} {day:%b}" for day in values]
    chart = pygal.Bar(
        width=520, height=200, margin=14, margin_right=24, show_legend=False, css=[], js=[], rounded_bars=2,
        max_scale=4, min_scale=2, truncate_label=-1, x_labels=labels, x_labels_major_count=_DATE_LABEL_COUNT,
        show_minor_x_labels=False, value_formatter=format_value, no_data_text="",
        order_min=0 if all(isinstance(value, int) for value in values.values()) else None,
    )  # fmt: skip
    chart.add(title, list(values.values()))
    root = ElementTree.fromstring(chart.render())
    for parent in list(root.iter()):
        parent.tag = parent.tag.rpartition("}")[2]
        parent.attrib.pop("style", None)  # the content security policy forbids inline styles and scripts
        parent[:] = [child for child in parent if not child.tag.endswith(("}defs", "}title"))]
    for bar in root.iterfind(".//g[@class='bar']"):
        tooltip = [bar.findtext(f"desc[@class='{name}']") for name in ("x_label", "value")]
        ElementTree.SubElement(bar, "title").text = ": ".join(filter(None, tooltip))
    root.attrib |= {"role": "img", "aria-label": f"{title} by day"}
    return Markup(ElementTree.tostring(root, "unicode"))
