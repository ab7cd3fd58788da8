"""Detects a saved API response that is one page of a longer list."""

from collections.abc import Iterator
from typing import Any

from floorwalker.catalog.column_names import make_key
from floorwalker.catalog.read_context import ReadContext, quote_value

_FLAG_KEYS = ("hasnextpage", "haspreviouspage", "hasmore", "hasnext")
_LINK_KEYS = ("next", "nextpage", "nextpageurl", "nextpagetoken", "nextpagecursor", "nextcursor")
_PAGE_COUNT_KEYS = ("totalpages", "lastpage", "pagecount")
_MAX_ENVELOPE_DEPTH = 4


def check_complete(document: object, context: ReadContext) -> None:
    """Raise a CatalogError if the envelope of the JSON `document` says that the list has other pages."""
    for key, value in _iter_envelope_items(document, _MAX_ENVELOPE_DEPTH):
        if _is_paging_marker(make_key(key), value):
            raise context.make_error(
                f"this is one page of a longer list, according to {quote_value(key)}. Save all pages in one file, "
                "or pass the shop's URL with --feed"
            )


def _iter_envelope_items(document: object, depth: int) -> Iterator[tuple[str, Any]]:
    """Yield the keys and values around the list of records. A single product is not an envelope."""
    if isinstance(document, dict) and depth and "title" not in document and "sku" not in document:
        for key, value in document.items():
            yield key, value
            yield from _iter_envelope_items(value, depth - 1)


def _is_paging_marker(key: str, value: object) -> bool:
    if key in _FLAG_KEYS:
        return value is True
    if key in _PAGE_COUNT_KEYS:
        return isinstance(value, int) and value > 1
    return key in _LINK_KEYS and isinstance(value, str | int) and bool(value)
