"""Builds products and variants from records. Every tabular format uses this."""

import re
from functools import lru_cache
from urllib.parse import quote

from floorwalker.catalog import column_names
from floorwalker.catalog.audience import infer_audience
from floorwalker.catalog.cell_parsers import (
    make_slug,
    normalize_line,
    parse_quantity,
    parse_rating,
    parse_url,
    split_list,
    to_title_case,
)
from floorwalker.catalog.colors import is_color, normalize_color
from floorwalker.catalog.column_mapping import ColumnMapping, Record
from floorwalker.catalog.html_text import extract_text_blocks
from floorwalker.catalog.model import COLOR, SIZE, Product, Variant
from floorwalker.catalog.pricing import PriceParser
from floorwalker.catalog.sizes import is_size, normalize_size

GENDER = "Gender"
_PLACEHOLDER_CATEGORY = re.compile(
    r"uncategori[sz]ed|default category|root|home page|all|all products|\d+"
    r"|simple|variable|configurable|physical|product",
    re.IGNORECASE,
)
_SCIENTIFIC_NOTATION = re.compile(r"\d[.,]\d+E\+\d+")  # a long number that a spreadsheet has rounded
_SIZE_NAME = re.compile(
    r"(?:(us|uk|eu)|shoe|ring|clothing|dress|hat|belt|accessory|mens|womens|kids)?sizes?(us|uk|eu)?"
)


class ProductBuilder:
    """Builds from the records of `mapping`. With `minor_units`, a price of 1999 means 19.99."""

    def __init__(self, mapping: ColumnMapping, *, minor_units: bool = False) -> None:
        self.mapping, self.context = mapping, mapping.context
        self.price_parser = PriceParser(mapping, minor_units=minor_units)

    def build_variant(self, record: Record, options: dict[str, str], *, in_stock: bool | None) -> Variant:
        """Build the variant for `record`. `in_stock` is None when the file does not state the stock."""
        sku, barcode = record["sku"], record["barcode"]
        if _SCIENTIFIC_NOTATION.fullmatch(barcode):
            self.context.add_warning("A barcode that a spreadsheet has rounded was left blank", record.number)
            barcode = ""
        variant = Variant(None, normalize_line(sku) or None, normalize_line(barcode) or None, options)
        self.price_parser.set_prices(variant, record)
        variant.in_stock, variant.is_stock_known = in_stock is not False, in_stock is not None
        return variant

    def build_product(
        self, product_id: str, record: Record, variants: list[Variant], attributes: dict[str, str]
    ) -> Product:
        """Build the product with the fields of `record`, and with `product_id`, `variants` and `attributes`."""
        product = Product(
            normalize_line(product_id),
            normalize_line(record["title"]),
            variants,
            normalize_line(record["brand"]) or None,
        )
        product.description, product.features = extract_text_blocks(record["description"], self.context, record.number)
        if features_cell := record["features"]:
            paragraphs, bullets = extract_text_blocks("\n".join(features_cell.split("|")), self.context, record.number)
            product.features = [*paragraphs, *bullets, *product.features]
        product.categories = list(
            _build_category_path(record["category"], record["subcategory"], record["type"], record["taxonomy"])
        )
        product.tags = [tag for part in record["tags"].split("\n") for tag in split_list(part)]
        product.attributes = {normalize_attribute_name(name): value for name, value in attributes.items()}
        if color := product.attributes.get(COLOR):
            product.attributes[COLOR] = normalize_color(color)
        audience_text = f"{record['gender']} {record['age_group']} {product.attributes.pop(GENDER, '')}"
        if gender := infer_audience(product, audience_text, record["handle"]):
            product.attributes[GENDER] = gender
        product.tags = self.context.tag_filter.select_public(product.tags)
        product.tags += _find_handle_words(record["handle"], product)
        product.rating = parse_rating(record["rating"]) or None
        product.popularity = max(parse_quantity(record["popularity"]) or 0, 0)
        product.currency = self.price_parser.get_currency(record)
        product.url = self.resolve_url(record["url"])
        product.image = self.resolve_url(record["image"]) or next((v.image for v in variants if v.image), None)
        return product

    def resolve_url(self, cell: str) -> str | None:
        """Return the first URL in `cell`. A relative path needs `options.shop_url`."""
        is_relative = cell.startswith("/") and not cell.startswith("//")
        return parse_url((self.context.make_shop_url(cell) or "") if is_relative else cell) if cell else None

    def make_product_url(self, handle: str) -> str | None:
        """Return the URL of the product page for `handle`, if `options.shop_url` is set."""
        return self.context.make_shop_url(f"products/{quote(handle, safe='')}") if handle else None


@lru_cache(maxsize=4096)
def normalize_attribute_name(name: str) -> str:
    """Return the canonical spelling of the option or attribute `name`."""
    key, aliases = column_names.make_key(name), column_names.load_aliases()
    if key in aliases["fields"]["size"] or _SIZE_NAME.fullmatch(key):
        return SIZE
    for field, label in (("color", COLOR), ("gender", GENDER)):
        if key in aliases["fields"][field]:
            return label
    return "Material" if key in aliases["attributes"]["Material"] else to_title_case(normalize_line(name))


def normalize_options(variant_options: list[dict[str, str]]) -> list[dict[str, str]]:
    """Return `variant_options`, which are those of one product, with canonical names and values."""
    columns: dict[str, list[str]] = {}
    for options in variant_options:
        for name, value in options.items():
            columns.setdefault(name, []).append(value)
    labels = {name: _get_option_label(name, values) for name, values in columns.items()}
    if len(set(labels.values())) < len(labels):  # "UK size" beside "US size": the first is the size
        first = {label: name for name, label in reversed(labels.items())}
        labels = {name: label if first[label] == name else name for name, label in labels.items()}
    return [
        {labels[name]: _normalize_option_value(labels[name], name, value) for name, value in options.items()}
        for options in variant_options
    ]


def _get_option_label(name: str, values: list[str]) -> str:
    """Return the label for `name`. `values` override a placeholder name, and swapped size and color."""
    label = normalize_attribute_name(name)
    if label in ("Title", SIZE) and all(map(is_color, values)):
        return COLOR
    if label in ("Title", COLOR) and all(is_size(v) and (label == "Title" or not v.isdigit()) for v in values):
        return SIZE
    return "Style" if label == "Title" else label


@lru_cache(maxsize=4096)
def _normalize_option_value(label: str, name: str, value: str) -> str:
    value = normalize_line(value)
    if label == SIZE:
        system = _SIZE_NAME.fullmatch(column_names.make_key(name))
        qualified_value = f"{system[1] or system[2] or ''} {value}" if system else value
        return normalize_size(qualified_value if is_size(qualified_value) else value)
    return normalize_color(value) if label == COLOR else value


@lru_cache(maxsize=4096)
def _build_category_path(category: str, subcategory: str, product_type: str, taxonomy: str) -> tuple[str, ...]:
    """Return the shop's category path. Google's `taxonomy` is unreliable, so it only prefixes a one-level type."""
    type_path = _parse_category_path(product_type)
    levels = [
        *(_parse_category_path(category) or (_parse_category_path(taxonomy) if len(type_path) < 2 else [])),
        *_parse_category_path(subcategory),
        *type_path,
    ]
    return tuple({level.casefold(): level for level in levels}.values())


def _parse_category_path(cell: str) -> list[str]:
    """Return the deepest category path in `cell`."""
    cell = cell.replace("&gt;", ">").replace("›", ">").replace("»", ">")
    if ">" in cell:
        paths = [re.split(">+", path) for path in cell.split("\n")]
    elif cell.count("/") > 1:  # one slash may be a name, such as "Golf/Tennis"
        paths = [path.split("/") for path in re.split(r"\n|,(?! )", cell)]
    else:
        paths = [re.split(r"[\n|]| / |(?<!&amp);", cell)]
    levels = (normalize_line(level) for level in max(paths, key=len))
    return [
        to_title_case(level) if level.islower() else level
        for level in levels
        if level and not _PLACEHOLDER_CATEGORY.fullmatch(level)
    ]


def _find_handle_words(handle: str, product: Product) -> list[str]:
    """Return the words of `handle` that the title lacks: "down" and "jacket" for "summit-down-jacket" and "Summit"."""
    if not handle or "copy" in handle:
        return []
    title_words = make_slug(f"{product.title} {product.brand}").split("-")
    words = (word for word in make_slug(handle).split("-") if len(word) > 3 and word.isalpha())
    return [
        word for word in words if word not in title_words and not is_color(word)
    ]  # a copied handle keeps an old color
