"""Limits on a named measure or a count, from the message to the exact flag."""

import random

import pytest

from floorwalker.catalog import Product, Variant
from floorwalker.extraction.column_words import split_column_name
from floorwalker.locales import ENGLISH

LISTING_FORMATS = [
    lambda width, height: {"features": [f'{width}"W x 20"D x {height}"H']},
    lambda width, height: {"features": [f"It is {width} inches wide and {height} in. tall. Seat height 18 in"]},
    lambda width, height: {"attributes": {"Width": f"{width} in", "Height": f"{height} in", "Shelf Width": "10 in"}},
    lambda width, height: {"attributes": {"Width (cm)": f"{width * 2.54:.1f}", "Height (cm)": f"{height * 2.54:.1f}"}},
    lambda width, height: {"attributes": {"overallwidth-sidetoside": str(width), "overallHeight": str(height)}},
]


def build_product(product_id, title, **fields):
    return Product(id=product_id, title=title, variants=[Variant(price=100.0)], **fields)


def find_exact_ids(shop, *messages):
    chat = shop.conversation(page_size=50)
    return {product.id for product in [chat.say(message) for message in messages][-1].products if product.exact}


@pytest.mark.parametrize("seed", range(3))
def test_a_limit_applies_to_the_measure_that_it_names(shop_of, seed):
    generator = random.Random(seed)
    sizes = {f"p{index}": (generator.randrange(21, 80, 2), generator.randrange(21, 80, 2)) for index in range(25)}
    shop = shop_of([
        build_product(product_id, f"Bookcase {product_id}", **LISTING_FORMATS[index % 5](*size))
        for index, (product_id, size) in enumerate(sizes.items())
    ])  # fmt: skip
    limit = generator.randrange(36, 60, 2)
    narrow = {product_id for product_id, (width, _) in sizes.items() if width < limit}
    tall = {product_id for product_id, (_, height) in sizes.items() if height > limit}
    assert find_exact_ids(shop, f"a bookcase no wider than {limit} inches") == narrow
    assert find_exact_ids(shop, "bookcase", f"at least {limit} inches tall") == tall


def test_memory_is_not_storage(shop_of):
    shop = shop_of([
        build_product("small", "Zenta Laptop, 8GB RAM, 256GB SSD"),
        build_product("large", "Orbo Laptop, 16GB DDR4, 128GB SSD"),
    ])  # fmt: skip
    assert find_exact_ids(shop, "laptop", "at least 16GB of RAM") == {"large"}


def test_a_count_is_read_from_a_column_and_is_no_budget(shop_of):
    shop = shop_of([
        build_product(str(count), f"Dresser {name}", attributes={"Number of Drawers": str(count)})
        for count, name in ((0, "Ash"), (2, "Birch"), (4, "Cedar"), (6, "Elm"))
    ])  # fmt: skip
    assert find_exact_ids(shop, "dresser", "with at least 3 drawers") == {"4", "6"}
    assert find_exact_ids(shop, "dresser with drawers") == {"2", "4", "6"}


def test_a_false_cell_or_a_parts_color_confirms_nothing(shop_of):
    shop = shop_of([
        build_product("a", "Sofa Ash", attributes={"Machine Washable": "No", "Leg Color": "Black"}),
        build_product("b", "Sofa Elm", attributes={"Machine Washable": "Yes", "Upholstery Color": "Black"}),
    ])  # fmt: skip
    assert find_exact_ids(shop, "washable sofa") == find_exact_ids(shop, "black sofa") == {"b"}


@pytest.mark.parametrize(
    ("column", "expected"),
    [("numberofdrawers", "number of drawers"), ("seatHeight", "seat Height"), ("waterproof", "waterproof")],
)
def test_column_names_are_split(column, expected):
    assert split_column_name(column, ENGLISH) == expected
