"""Recognizes and normalizes color values in a catalog. The lexicon defines what colors mean in a query."""

import re

from floorwalker.catalog.cell_parsers import to_title_case

_COLOR_NAMES = (
    "beige black blue bronze brown burgundy camel charcoal coral cream gold gray green grey indigo ivory khaki "
    "lavender lilac maroon multicolor mustard navy olive orange pink purple red rust silver tan taupe teal turquoise "
    "white yellow"
)
_COMMON_COLORS = frozenset(_COLOR_NAMES.split())


def normalize_color(text: str) -> str:
    """Return the color `text` in title case, without spaces around slashes."""
    return to_title_case(re.sub(r" ?/ ?", "/", text))


def is_color(text: str) -> bool:
    """Return whether `text` is short and ends in a common color, as "Powder Pink" does."""
    words = re.findall(r"[a-z]+", text.lower())
    return 0 < len(words) <= 3 and words[-1] in _COMMON_COLORS
