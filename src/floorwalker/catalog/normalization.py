"""Corrections that need statistics of the whole catalog."""

import re
from collections import Counter, defaultdict

from floorwalker.catalog.cell_parsers import make_slug
from floorwalker.catalog.colors import is_color
from floorwalker.catalog.column_names import is_confidential
from floorwalker.catalog.model import COLOR, Product
from floorwalker.catalog.product_builder import GENDER
from floorwalker.catalog.read_context import ReadContext

_MIN_SAMPLE_SIZE = 20  # products
_MIN_KEYWORD_LIST_LENGTH = 8
_ADMINISTRATIVE_TAG = re.compile(
    r"_.*|(?:on ?|final ?)?sale(?:[\W\d_].*|\w*\d)?"
    r"|(?:ss|aw|fw|[sf]|week|wk|spring|summer|fall|winter|batch|drop)\W?\d+"
    r"|(?:new )?arrivals?|new|visible|hidden|publish(?:ed)?|featured|clearance|imported",
    re.IGNORECASE,
)
_TITLE_SUFFIX = re.compile(r".+(?: in | [-–—|/] |, | \()([^()]+)\)?")


def normalize_catalog(products: list[Product], context: ReadContext) -> None:
    """Correct the tags, descriptions, colors, ratings and families of `products` in place."""
    _remove_uninformative_tags(products, context)
    _remove_boilerplate(products, context)
    _remove_substring_colors(products, context)
    _rescale_ratings(products, context)
    _assign_families(products)


def _remove_uninformative_tags(products: list[Product], context: ReadContext) -> None:
    """Remove administrative tags and keyword lists repeated across categories, unless the owner lists them by name."""
    categories_by_tags: defaultdict[frozenset[str], list[str]] = defaultdict(list)
    for product in products:
        if len(product.tags) >= _MIN_KEYWORD_LIST_LENGTH:
            categories_by_tags[frozenset(product.tags)] += product.categories[-1:]
    keyword_tags = {
        tag.lower()
        for tags, categories in categories_by_tags.items()
        if len(categories) >= _MIN_SAMPLE_SIZE and len(set(categories)) > 2
        for tag in tags
    }
    tag_counts = Counter(tag for product in products for tag in {tag.lower() for tag in product.tags})
    max_count = max(_MIN_SAMPLE_SIZE, 0.8 * len(products))
    uninformative_tags = keyword_tags | {
        tag
        for tag, count in tag_counts.items()
        if count > max_count or _ADMINISTRATIVE_TAG.fullmatch(tag) or is_confidential(tag)
    }
    uninformative_tags -= context.tag_filter.literal_tags
    for product in products:
        product.tags = list(
            {tag.lower(): tag for tag in product.tags if tag.lower() not in uninformative_tags}.values()
        )


def _remove_boilerplate(products: list[Product], context: ReadContext) -> None:
    """Remove each paragraph with a link that a third of the listings repeat, since it is about the shop."""
    boilerplate = {
        text
        for text, count in context.linked_paragraph_counts.items()
        if count >= max(_MIN_SAMPLE_SIZE / 2, len(products) / 3)
    }
    if boilerplate:
        for product in products:
            product.description = [text for text in product.description if text not in boilerplate]


def _remove_substring_colors(products: list[Product], context: ReadContext) -> None:
    """Remove colors that a tool matched inside a word of the title or the brand, such as Red in "Embroidered"."""
    product_colors = [(p, p.attributes[COLOR].lower()) for p in products if COLOR in p.attributes]
    if len(product_colors) < _MIN_SAMPLE_SIZE or sum(
        color in p.title.lower() for p, color in product_colors
    ) < 0.98 * len(product_colors):
        return
    mislabeled = [
        product
        for product, color in product_colors
        if color in product.title.lower()
        and f"-{make_slug(color)}-"
        not in f"-{make_slug(product.title.lower().replace((product.brand or '').lower(), '', 1))}-"
    ]
    for product in mislabeled:
        del product.attributes[COLOR]
    if mislabeled:
        context.report.notes.append(
            f"{len(mislabeled):,} colours were ignored: each is part of another word or of the brand."
        )


def _rescale_ratings(products: list[Product], context: ReadContext) -> None:
    ratings = sorted(product.rating for product in products if product.rating)
    median = ratings[len(ratings) // 2] if ratings else 0
    scale = 5 if median <= 5 else 10 if median <= 10 else 100
    if scale != 5:
        context.report.notes.append(f"Ratings were taken to be out of {scale}.")
    for product in products:
        if product.rating:
            product.rating = round(product.rating * 5 / scale, 2) if product.rating <= scale else None


def _assign_families(products: list[Product]) -> None:
    """Group products whose titles differ only in the color, if each has a distinct color."""
    groups: defaultdict[tuple[str | None, ...], list[tuple[str, Product]]] = defaultdict(list)
    for product in products:
        if color := make_slug(_get_single_color(product)):
            name = f"-{make_slug(product.title)}-".replace(f"-in-{color}-", "-").replace(f"-{color}-", "-")
            groups[name, product.brand, product.attributes.get(GENDER), *product.categories[-1:]].append(
                (color, product)
            )
    for members in groups.values():
        if len({color for color, _ in members}) == len(members) > 1:
            family = min(product.id for _, product in members)
            for _, product in members:
                product.family = family


def _get_single_color(product: Product) -> str:
    colors = {variant.options.get(COLOR) or product.attributes.get(COLOR, "") for variant in product.variants}
    if colors == {""} and (suffix := _TITLE_SUFFIX.fullmatch(product.title[:300])) and is_color(suffix[1]):
        return suffix[1]
    return colors.pop() if len(colors) == 1 else ""
