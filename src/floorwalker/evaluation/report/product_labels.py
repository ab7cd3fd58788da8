"""How the report names and describes a product."""

from collections import defaultdict
from collections.abc import Iterable

from floorwalker.catalog import Product
from floorwalker.nlg import load_localizer

_MAX_TITLE_LENGTH, _MAX_DIFFERENCE_LENGTH, _MAX_VALUE_LENGTH = 90, 30, 300
_MAX_DIFFERENCE_COUNT, _MAX_ATTRIBUTE_COUNT = 2, 20


def build_labels(products: Iterable[Product]) -> dict[str, str]:
    """Return a label for each of `products`, by id. Equal titles are followed by values that differ, and by the id."""
    by_title = defaultdict(list)
    for product in products:
        by_title[_truncate_text(product.title or product.id, _MAX_TITLE_LENGTH)].append(product)
    labels = {}
    for title, group in by_title.items():
        if len(group) == 1:
            labels[group[0].id] = title
            continue
        descriptions = list(map(_get_attributes, group))
        common = set.intersection(*(set(description.items()) for description in descriptions))
        for product, description in zip(group, descriptions, strict=True):
            values = [value for name, value in description.items() if (name, value) not in common]
            details = [_truncate_text(value, _MAX_DIFFERENCE_LENGTH) for value in values[:_MAX_DIFFERENCE_COUNT]]
            labels[product.id] = f"{title} ({' · '.join([*details, product.id])})"
    return labels


def describe_product(product: Product) -> dict[str, str]:
    """Return the options, price, brand, category, attributes and features of `product`, as labels and texts."""
    entries = [
        *list(_get_attributes(product).items())[:_MAX_ATTRIBUTE_COUNT],
        ("Features", "; ".join(product.features)),
    ]
    return {name: _truncate_text(value, _MAX_VALUE_LENGTH) for name, value in entries if value}


def _get_attributes(product: Product) -> dict[str, str]:
    options: dict[str, dict[str, None]] = defaultdict(dict)
    for variant in product.variants:
        for name, value in variant.options.items():
            options[name][value] = None
    prices = sorted({variant.price for variant in product.variants if variant.price is not None})
    attributes = {name: ", ".join(values) for name, values in options.items()} | {
        "Price": " to ".join(
            load_localizer().format_money(price, product.currency) for price in prices[:1] + prices[1:][-1:]
        ),
        "Brand": product.brand or "",
        "Category": " > ".join(product.categories),
    }
    attributes |= {name: value for name, value in product.attributes.items() if not attributes.get(name)}
    return {name: value for name, value in attributes.items() if value}


def _truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[:max_length].rstrip() + "…"
