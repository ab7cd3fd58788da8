import gzip
import json
import random

import pytest

from floorwalker.techjam.simulator_attributes import extract_attributes

LISTING = {
    "parent_asin": "B1", "title": " Hat <b>", "features": ["Wool;  warm ", ""], "description": ["<p>Soft</p>"],
    "price": 12.0, "categories": ["Men", "Hats"], "average_rating": 4.5, "rating_number": 9, "store": "Norr",
    "details": {"Fit": "Slim", "Rank": {"Hats": 3}, "Pieces": 2, "Note": None, "Parts": []},
}  # fmt: skip


def test_techjam_is_verbatim(files):
    product = files.read_product(gzip.compress(files.format_jsonl(LISTING).encode()))
    assert (product.title, product.features, product.description) == (" Hat <b>", ["Wool;  warm ", ""], ["<p>Soft</p>"])
    assert list(product.attributes.values()) == ["Slim", "{'Hats': 3}", "2", "", ""]
    assert (product.price_text, product.popularity, product.currency, product.family) == ("12.0", 9, None, None)


def test_techjam_names_are_unescaped_and_quoted_attributes_are_unchanged(files):
    names = {"title": "Hat &amp; Scarf, cut&copy", "store": "Norr &amp; Co"}
    product = files.read_product(files.format_jsonl(LISTING | names | {"features": ["Soft &amp; warm"]}))
    assert (product.title, product.brand) == ("Hat & Scarf, cut&copy", "Norr & Co")
    assert extract_attributes(product)[0] == "Soft &amp; warm"
    title_only = files.read_product(files.format_jsonl({"parent_asin": "B1"} | names))
    assert extract_attributes(title_only)[0] == names["title"]


@pytest.mark.parametrize(
    ("given", "price", "text"),
    [(12, 12, "12"), ("from 12.99", 12.99, "from 12.99"), ("—", None, "—"), ("", None, None), (None, None, None)],
)
def test_prices(files, given, price, text):
    product = files.read_product(files.format_jsonl(LISTING | {"price": given}))
    assert (product.variants[0].price, product.price_text) == (price, text)


def test_any_field_may_be_null_or_missing(files):
    rng = random.Random(7)
    rows = [
        {key: rng.choice([value, None]) for key, value in LISTING.items() if rng.random() < 0.7}
        | {"parent_asin": f"B{n}"}
        for n in range(200)
    ]
    products = files.read_catalog(files.format_jsonl(*rows)).products
    assert [(p.title, p.features) for p in products] == [(r.get("title") or "", r.get("features") or []) for r in rows]


def test_unusual_types(files):
    odd = {"features": [7, None], "description": "Soft \ud83d", "details": '{"Fit": "Slim"}', "price": float("nan")}
    product = files.read_product(files.format_jsonl(LISTING | odd))
    assert (product.features, product.description, product.attributes) == (["7"], ["Soft "], {"Fit": "Slim"})


def test_raw_metadata_is_cleaned(files):
    raw = LISTING | {"main_category": "Fashion", "categories": [], "images": [{"large": "https://cdn.example/1.jpg"}]}
    catalog = files.read_catalog(files.format_jsonl(raw, raw | {"parent_asin": "B2", "title": ""}))
    (product,) = catalog.products
    assert (product.title, product.description, product.categories) == ("Hat", ["Soft"], ["Fashion"])
    assert (product.attributes, product.image) == ({"Fit": "Slim", "Pieces": "2"}, "https://cdn.example/1.jpg")
    assert catalog.report.left_out[0].rows == [2]


def test_errors_name_the_line(files):
    first = files.format_jsonl(LISTING)
    assert "row 2: the id" in files.read_error(first * 2)
    assert "row 3: the JSON is broken" in files.read_error(first + "\n" + first[:40])
    assert "row 2: this is not a listing" in files.read_error(first + '{"title": "Hat"}')
    assert "reviews" in files.read_error(files.format_jsonl({"parent_asin": "B1", "title": "Loved it", "user_id": "u"}))


def test_an_array_reads_like_lines(files):
    assert files.read_product(json.dumps([LISTING], indent=2)) == files.read_product(files.format_jsonl(LISTING))
