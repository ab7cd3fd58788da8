"""Typed values, such as ("color", "Navy"), from a product's attributes and options."""

from functools import lru_cache

from floorwalker.catalog import Product, Variant
from floorwalker.extraction import term_ids
from floorwalker.extraction.column_words import split_column_name
from floorwalker.lexicon import AUDIENCE, COLOR, KIND, Lexicon
from floorwalker.lexicon.model import Value
from floorwalker.locales import Locale
from floorwalker.text import normalize_text, split_words

type Cell = tuple[str, str]  # the name of an attribute or option, and its text

CATEGORY_NAME, BRAND_NAME, SIZE_NAME, TAG_NAME = "category", "brand", "size", "tag"
ON_SALE = ("offer", "on sale")
_NULL_TEXTS = frozenset({"", "na", "n/a", "null", "not null", "-"})
_MAX_LABEL_LENGTH = 32

_get_column_phrase = lru_cache(maxsize=10_000)(Locale.normalize_phrase)
_get_cell_stems = lru_cache(maxsize=10_000)(Locale.stem_text)


def has_variant_terms(product: Product) -> bool:
    """Return True if the variants of `product` have a code, an option or a sale price to index."""
    first = product.variants[0]
    has_code = first.sku or first.barcode or first.id not in (None, product.id)
    return len(product.variants) > 1 or bool(has_code or first.options or first.full_price or first.price_changes)


def list_offered_variants(product: Product) -> list[Variant]:
    """Return the variants of `product` that are in stock, or all of them if none is."""
    return [variant for variant in product.variants if variant.in_stock] or product.variants


def list_cells(product: Product) -> list[Cell]:
    """Return the attributes of `product`, and the options of its offered variants."""
    cells = list(product.attributes.items())
    if len(product.variants) > 1 or product.variants[0].options:
        variants = list_offered_variants(product)
        cells += dict.fromkeys(option for variant in variants for option in variant.options.items())
    return cells


def format_cell(column: str, text: str, locale: Locale) -> str:
    """Return the cell `text` of `column` as a line of a listing: "Hood: No" is "no Hood"."""
    if _is_null(text, locale):
        return ""
    name, folded = split_column_name(column, locale), normalize_text(text)
    counted = text.isdecimal() and locale.patterns["count_column"].fullmatch(name)
    if folded in locale.words["false"] or (counted and not text.strip("0")):
        is_double_negation = not locale.words["free"].isdisjoint(split_words(name))  # "Gluten Free: No"
        words = [name] if is_double_negation else (counted[1] if counted else name).split()
        return ", ".join(locale.format_label("no", word) for word in words if word not in locale.stop_words)
    return name if folded in locale.words["true"] else f"{name} {text} {counted[1] if counted else ''}".rstrip()


def is_part_color(column: str, lexicon: Lexicon) -> bool:
    """Return True for a column such as "Leg Color", which does not give the color of the product."""
    words = split_words(split_column_name(column, lexicon.locale))
    return not lexicon.locale.words["minor_parts"].isdisjoint(words) and COLOR in map(lexicon.columns.get, words)


def extract_cell_values(cell: Cell, lexicon: Lexicon) -> list[Value]:
    """Return the values of `cell`: those of `lexicon` if it knows the column and the text, or else the text itself."""
    column, text = cell
    name = column.casefold()
    if name != SIZE_NAME and (attribute := lexicon.columns.get(_get_column_phrase(lexicon.locale, column))):
        if labels := lexicon.attributes[attribute].find_labels(_get_cell_stems(lexicon.locale, text)):
            return [(attribute, label) for label in labels]
        if attribute in (KIND, AUDIENCE):
            return []  # "Department: Home" is no audience
        name = attribute
    return [] if _is_null(text, lexicon.locale) or len(text) > _MAX_LABEL_LENGTH else [(name, text)]


def extract_option_values(variant: Variant, lexicon: Lexicon) -> set[Value]:
    """Return the values that the options of `variant` establish, with their ancestors in `lexicon`."""
    values = [value for option in variant.options.items() for value in extract_cell_values(option, lexicon)]
    return {(name, ancestor) for name, label in values for ancestor in lexicon.get_ancestors(name, label)}


def list_value_ids(value: Value, lexicon: Lexicon) -> list[int]:
    """Return the term ids of `value` and its ancestors, and of ANY unless `lexicon` failed to recognize the value."""
    name, label = value
    is_recognized = name not in lexicon.attributes or label in lexicon.attributes[name].ancestors
    labels = lexicon.get_ancestors(name, label) + [term_ids.ANY] * is_recognized
    return [term_ids.get_value_id(name, each) for each in labels]


def get_facet_value(value: Value, lexicon: Lexicon) -> Value:
    """Return the option that stands for `value`. Where values are many, it is the root: Navy is offered as Blue."""
    name, label = value
    return (name, lexicon.get_ancestors(name, label)[-1]) if name in (COLOR, KIND, "material") else value


def _is_null(text: str, locale: Locale) -> bool:
    return (folded := text.casefold()) in _NULL_TEXTS or folded in locale.words["null"]
