import csv
import statistics
from collections import Counter

import pytest

from floorwalker import demo
from floorwalker.catalog import read_catalog
from floorwalker.demo.generate import RATING, RATING_COUNT


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "shop.csv"
    demo.write_demo(path)
    return path


@pytest.fixture(scope="module")
def products(path):
    return read_catalog(path).products


@pytest.fixture(scope="module")
def variants(products):
    return [variant for product in products for variant in product.variants]


def test_output_is_determined_by_seed(path, tmp_path):
    other = tmp_path / "new" / "shop.csv"
    demo.write_demo(other, seed=0)
    assert other.read_bytes() == path.read_bytes()
    demo.write_demo(other, seed=1)
    assert other.read_bytes() != path.read_bytes()


def test_the_shop_says_it_is_fictional():
    assert "fictional" in demo.NAME


def test_it_has_about_two_thousand_products_of_many_kinds(products):
    assert 1900 <= len(products) <= 2100
    assert len({product.categories[-1] for product in products}) >= 45
    assert {product.title.split()[0] for product in products} == {"Women's", "Men's", "Kids'", "Girls'"}


def test_nothing_shares_a_name_or_an_id(products, variants):
    for key in ("id", "title"):
        assert len({getattr(product, key) for product in products}) == len(products)
    for key in ("id", "sku", "barcode"):
        assert len({getattr(variant, key) for variant in variants}) == len(variants)


def test_barcodes_have_a_valid_check_digit(variants):
    for variant in variants:
        assert sum(int(d) * w for d, w in zip(variant.barcode, [1, 3] * 6 + [1], strict=True)) % 10 == 0


def test_some_are_on_sale_and_some_sold_out(products, variants):
    sales = [variant for variant in variants if variant.full_price]
    assert 0.1 < len(sales) / len(variants) < 0.3
    assert all(variant.price < variant.full_price for variant in sales)
    assert all(3 < variant.price < 1000 for variant in variants)
    stock = Counter(frozenset(v.in_stock for v in product.variants) for product in products)
    assert 20 < stock[frozenset([False])] < 200
    assert stock[frozenset([False, True])] > 500


def test_rating_counts_have_a_long_tail(products):
    counts = [product.popularity for product in products]
    assert max(counts) > 50 * statistics.median(counts)
    for product in products:
        assert 1 <= product.rating <= 5 if product.popularity else product.rating is None


@pytest.mark.parametrize(("kind", "word"), [("Parka", "sleeveless"), ("Snow Boots", "linen"), ("Ring", "wash")])
def test_attributes_suit_the_kind(products, kind, word):
    has_word = [word in repr(product).lower() for product in products if product.categories[-1] == kind]
    assert has_word and not any(has_word)
    assert word in repr(products).lower()


def test_catalog_round_trips(path, products, variants):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    for product, row in zip(products, [row for row in rows if row["Title"]], strict=True):
        assert (product.title, product.brand, product.currency) == (row["Title"], row["Vendor"], "USD")
        assert (product.rating or 0, product.popularity) == (float(row[RATING] or 0), int(row[RATING_COUNT]))
        assert product.features and product.description
        assert product.attributes.keys() > {"Material", "Gender"}
        assert bool(row["Neckline (product.metafields.shopify.neckline)"]) == ("Neckline" in product.attributes)
    for variant, row in zip(variants, rows, strict=True):
        assert (variant.id, variant.price) == (row["Variant ID"], float(row["Variant Price"]))
        assert variant.in_stock == (row["Variant Inventory Qty"] != "0")
        assert (variant.options["Color"], variant.options.get("Size", "")) == (
            row["Option1 Value"],
            row["Option2 Value"],
        )
