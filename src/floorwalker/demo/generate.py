"""Generates a fictional catalog from a seed, as a Shopify product CSV."""

import csv
import io
import re
from html import escape
from itertools import product
from pathlib import Path
from random import Random

from floorwalker.catalog.model import COLOR, SIZE
from floorwalker.demo.vocabulary import ProductType, Vocabulary, load_vocabulary
from floorwalker.paths import write_atomically

LISTINGS_PER_AUDIENCE = 20  # of each product type
SALE_PROBABILITY, SOLD_OUT_PROBABILITY, VARIANT_SOLD_OUT_PROBABILITY = 0.18, 0.04, 0.12
RATING = "Product rating (product.metafields.reviews.rating)"
RATING_COUNT = "Product rating count (product.metafields.reviews.rating_count)"

type Row = dict[str, object]


def write_demo(path: Path, seed: int = 0) -> None:
    """Write about 2,000 fictional products to `path`. The same seed gives the same bytes."""
    vocabulary, random = load_vocabulary(), Random(seed)
    listings = [
        (product_type, audience, name)
        for product_type in vocabulary.kinds
        for audience in vocabulary.kinds[product_type].audiences
        for name in random.sample(vocabulary.names, LISTINGS_PER_AUDIENCE)  # no name twice, so no title twice
    ]
    rows = [
        row
        for number, listing in enumerate(listings, 1001)
        for row in _build_rows(vocabulary, random, number, *listing)
    ]
    columns = list(dict.fromkeys(column for row in rows for column in row))
    text = io.StringIO()
    csv.writer(text).writerows([columns, *(map(row.get, columns) for row in rows)])
    with write_atomically(path) as file:
        file.write(text.getvalue().encode())


def _build_rows(
    vocabulary: Vocabulary, random: Random, number: int, type_name: str, audience_name: str, name: str
) -> list[Row]:
    """Return a row for each variant. The first also holds the product's own fields."""
    product_type, audience = vocabulary.kinds[type_name], vocabulary.audiences[audience_name]
    department = vocabulary.departments[product_type.department]
    brands = department.brands if audience.age == "Adults" else department.children_brands
    brand, material, use = (
        random.choice(list(brands)),
        random.choice(product_type.materials),
        random.choice(product_type.uses),
    )
    traits = {trait: random.choice(values) for trait, values in product_type.traits.items()}
    title = f"{audience.possessive} {name} {material} {next(iter(traits.values()))} {type_name}"

    palette = vocabulary.palettes[product_type.palette or vocabulary.materials[material].palette]
    options = {COLOR: random.sample(palette, random.randint(1, min(3, len(palette))))}
    if product_type.sizes:
        options[SIZE] = vocabulary.sizes[product_type.sizes][audience_name if audience.age == "Adults" else "kids"]
    price = (
        product_type.price
        * audience.price
        * brands[brand]
        * vocabulary.materials[material].price
        * random.uniform(0.8, 1.25)
    )
    attributes = {"material": material, **traits, "target-gender": audience.gender, "age-group": audience.age}
    rating_count = int(random.lognormvariate(3, 1.6))
    rating = 5 - 4 * random.betavariate(2.5, 11)
    handle = re.sub(r"\W+", "-", title.lower().replace("'", ""))
    product_fields: Row = {
        "Handle": handle,
        "Title": title,
        "Body (HTML)": _build_description(vocabulary, random, product_type, name, use, material, traits),
        "Vendor": brand,
        "Type": type_name,
        "Tags": f"{audience_name}, {product_type.department.lower()}",
        "Status": "active",
        **{f"Option{position} Name": option for position, option in enumerate(options, 1)},
        **{
            f"{key.replace('-', ' ').capitalize()} (product.metafields.shopify.{key})": value
            for key, value in attributes.items()
        },
        # A mean of whole stars: one rating cannot be 4.3.
        RATING: round(round(rating * rating_count) / rating_count, 1) if rating_count else None,
        RATING_COUNT: rating_count,
        "Price Currency Code": "USD",
    }
    first, *others = _build_variant_rows(random, number, options, round(price))
    return [product_fields | first, *({"Handle": handle} | variant for variant in others)]


def _build_description(
    vocabulary: Vocabulary,
    random: Random,
    product_type: ProductType,
    name: str,
    use: str,
    material: str,
    traits: dict[str, str],
) -> str:
    paragraph = (
        f"{random.choice(vocabulary.openings).format(name=name, use=use)} {vocabulary.materials[material].pitch}"
    )
    bullets = [
        *product_type.always,
        *(vocabulary.bullets[trait].format(value).capitalize() for trait, value in traits.items()),
        *random.sample(product_type.extras, 2),
        vocabulary.materials[material].care,
    ]
    return f"<p>{escape(paragraph)}</p><ul>{''.join(f'<li>{escape(bullet)}</li>' for bullet in bullets)}</ul>"


def _build_variant_rows(random: Random, number: int, options: dict[str, list[str]], dollars: int) -> list[Row]:
    sale_price = round(dollars * random.choice((0.6, 0.7, 0.8))) - 0.01 if random.random() < SALE_PROBABILITY else None
    sold_out_probability = 1 if random.random() < SOLD_OUT_PROBABILITY else VARIANT_SOLD_OUT_PROBABILITY
    price, full_price = (f"{sale_price:.2f}", f"{dollars:.2f}") if sale_price else (f"{dollars:.2f}", None)
    choices = product(*options.values())
    return [
        {
            "Variant ID": variant_id,
            "Variant SKU": f"FF-{variant_id}",
            "Variant Barcode": _make_barcode(variant_id),
            **{f"Option{position} Value": value for position, value in enumerate(choice, 1)},
            "Variant Price": price,
            "Variant Compare At Price": full_price,
            "Variant Inventory Qty": 0 if random.random() < sold_out_probability else random.randrange(1, 40),
            "Variant Inventory Tracker": "shopify",
            "Variant Inventory Policy": "deny",
        }
        for variant_id, choice in enumerate(choices, number * 100 + 1)
    ]


def _make_barcode(variant_id: int) -> str:
    """Return an EAN-13 in the range reserved for in-store use, so that it identifies no real product."""
    digits = f"20{variant_id:010}"
    return f"{digits}{-(sum(map(int, digits[::2])) + 3 * sum(map(int, digits[1::2]))) % 10}"
