"""What the simulator discloses about a product: its category label, and up to four attributes from its listing."""

import re
from collections.abc import Iterator
from functools import lru_cache

from floorwalker.catalog import Product

SLOT_COUNT = 4
_MAX_ATTRIBUTE_LENGTH = 180
_FABRICS = "cotton|polyester|nylon|leather|wool|spandex|silk|rayon|fabric"
_FABRIC = re.compile(rf"(?:{_FABRICS})\b")
_COLOR = re.compile(r"(?:black|white|blue|red|pink|green|brown|gray|grey|purple|yellow|orange)\b")
_TOPIC_PATTERNS = {  # the first that matches anywhere in the attribute, even inside a word
    "budget": re.compile(r"budget|(\$|<=|under)\s*\d"),
    "material": re.compile(_FABRICS),
    "color": re.compile("color|black|white|blue|red|pink|green"),
    "size": re.compile("size|sizing|width|wide|narrow"),
    "style": re.compile("department|style|fit|sleeve|neck"),
    "use_case": re.compile("hiking|running|gym|winter|outdoor|work"),
}
ATTRIBUTE_TOPICS = (*_TOPIC_PATTERNS, "feature")


def extract_attributes(product: Product) -> list[str]:
    """Return the attributes of `product` in the order of disclosure.

    The first two are hard constraints and the rest are soft. If there is no soft one, the first is repeated.
    """
    distinct: dict[str, None] = {}
    for text in _iterate_attribute_texts(product):
        if attribute := _clean_attribute(text):
            distinct[attribute] = None
            if len(distinct) == SLOT_COUNT:
                break
    attributes = list(distinct) or [_clean_attribute(product.title or "product")]
    return attributes if len(attributes) > 2 else [*attributes, attributes[0]]


def get_category_label(product: Product) -> str:
    """Return the last two specific categories of `product`, as the opening message names them."""
    return _join_categories(tuple(product.categories))


def classify_attribute(attribute: str) -> str:
    """Return the topic, from `ATTRIBUTE_TOPICS`, of the question that discloses `attribute`."""
    text = attribute.lower()
    for topic, pattern in _TOPIC_PATTERNS.items():
        if pattern.search(text):
            return topic
    return "feature"


@lru_cache(maxsize=10_000)
def _join_categories(categories: tuple[str, ...]) -> str:
    names = [name.strip() for name in ",".join(categories).split(",")]
    specific = [name for name in names if name.lower() not in ("", "clothing", "clothing shoes & jewelry")]
    return " ".join(specific[-2:]) or "clothing item"


def _iterate_attribute_texts(product: Product) -> Iterator[str]:
    details = map(" ".join, product.attributes.items())
    fields = [product.title, *product.features, *details, *product.description, *product.categories]
    text = " ".join([*fields, product.brand or ""]).lower()
    fabric, color = _find_first_word(_FABRIC, text), _find_first_word(_COLOR, text)
    lines = _iterate_listing_lines(product)
    # The color is second, whether or not a fabric is first.
    yield fabric or next(lines, "")
    if color:
        yield f"color: {color}"
    yield from lines
    if product.price_text:
        yield f"budget around ${product.price_text}"


def _iterate_listing_lines(product: Product) -> Iterator[str]:
    yield from filter(None, product.features)
    yield from (f"{name}: {value}" for name, value in product.attributes.items() if value)


def _find_first_word(pattern: re.Pattern[str], text: str) -> str | None:
    """The leading word boundary is checked here, because a pattern without it is searched faster."""
    for match in pattern.finditer(text):
        previous = text[match.start() - 1 : match.start()]
        if not (previous.isalnum() or previous == "_"):
            return match[0]
    return None


@lru_cache(maxsize=4096)
def _clean_attribute(text: str) -> str:
    return " ".join(text.split()).strip(" -;,.")[:_MAX_ATTRIBUTE_LENGTH].rstrip()
