import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from floorwalker import Shop
from floorwalker.catalog import Product, Variant
from floorwalker.cli import main
from floorwalker.errors import CatalogError
from floorwalker.taxonomy import load_taxonomy
from floorwalker.taxonomy.classifier import MIN_CONFIDENCE, classify_listings
from floorwalker.taxonomy.resolver import TypeResolver
from floorwalker.taxonomy.type_model import load_type_model

TAXONOMY = load_taxonomy()
CSV = """id,title,category,price
a,Vortex,Snowboard Bindings,200
b,Comet,Snowboard Bindings,180
c,Halo Ski Goggles,Eyewear,90
d,Zorblat,Specials,5
"""


def classify_products(*products):
    return [[*TAXONOMY, None][index] for index in classify_listings(products, load_type_model()).types]


def build_product(title, **fields):
    return Product(title, title, [Variant()], **fields)


def build_resolver(*type_ids):
    return TypeResolver({ancestor: 10 for type_id in type_ids for ancestor in TAXONOMY.get_lineage(type_id)})


@pytest.mark.parametrize(
    ("title", "fields", "expected"),
    [
        ("Clear Case for iPhone 15 Smartphone", {}, "phone_case"),
        ("Unlocked Smartphone with Case, 128 GB", {}, "mobile_phone"),
        ("Brass Table Lamp", {}, "table_lamp"),
        ("Oak Coffee Table with Drawers", {}, "coffee_table"),
        ("Set of 2 Barstools", {}, "bar_stool"),
        ("Vortex", {"categories": ["Snowboard Bindings"]}, "snowboard_binding"),
        ("Vortex", {"description": ["A freestyle snowboard binding with a soft highback."]}, "snowboard_binding"),
        ("Stainless Steel Electric Kettle", {"categories": ["Toys"]}, "electric_kettle"),
        ("Merino Hiking Socks", {"categories": ["Clothing"]}, "socks"),
    ],
)
def test_listing_gets_its_type(title, fields, expected):
    (type_id,) = classify_products(build_product(title, **fields))
    assert TAXONOMY.is_kind_of(type_id, expected)


@pytest.mark.parametrize(
    ("title", "categories", "main_type"),
    [
        ("Laptop Charging Cart, 30 Devices", ["Office", "Carts"], "laptop"),
        ("Corgi Refrigerator Magnet", ["Kitchen Accessories", "Refrigerator Magnets"], "refrigerator"),
        ("Replacement Grate for Range", ["Appliances", "Parts & Accessories"], "kitchen_range"),
    ],
)
def test_accessory_or_namesake_does_not_get_the_type(title, categories, main_type):
    assert classify_products(build_product(title, categories=categories)) != [main_type]


def test_mitt_in_a_snow_shop_is_not_a_baseball_glove():
    others = [build_product(f"Snowboard {number}") for number in range(40)]
    type_id = classify_products(build_product("Trigger Mitt", categories=["Gloves"]), *others)[0]
    assert TAXONOMY.is_kind_of(type_id, "gloves")


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.sampled_from(["phone", "case", "for", "glove", ",", "ski", "red"])), min_size=1, max_size=4)
)
def test_sparse_name_scores_equal_the_dense_ones(token_lists):
    model = load_type_model()
    dense = model.score_names(token_lists)
    types = (-dense).argsort(axis=1)[:, :8]
    sparse = model.matcher.list_scores([model.matcher.find_matches(tokens) for tokens in token_lists])
    assert (sparse.get_scores(types) == np.take_along_axis(dense, types, axis=1)).all()


def test_meaningless_title_gets_no_type():
    assert classify_products(build_product("Zorblat XQ")) == [None]


def test_catalog_chooses_the_sense_of_a_category():
    helmet = build_product("Vortex", categories=["Helmets"])
    for other_title, expected in (("Snowboard", "snow_helmet"), ("Road Bike", "bike_helmet")):
        others = [build_product(f"{other_title} {number}") for number in range(40)]
        assert classify_products(helmet, *others)[0] == expected


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.text(max_size=60), st.lists(st.text(max_size=15), max_size=3)), min_size=1, max_size=4))
def test_confidence_is_a_probability_for_any_text(listings):
    products = [build_product(title, categories=categories) for title, categories in listings]
    result = classify_listings(products, load_type_model())
    for type_index, confidence in zip(result.types, result.confidences, strict=True):
        assert MIN_CONFIDENCE <= confidence <= 1.001 if type_index < len(TAXONOMY) else confidence == 0


def test_shared_name_resolves_to_the_type_that_is_sold():
    for expected in ("snowboard", "cutting_board"):
        assert build_resolver(expected, "socks").resolve_types("board")[0][0] == expected


def test_need_resolves_without_a_name():
    resolver = build_resolver("gloves", "snowboard", "snow_goggles", "backpack")
    assert resolver.list_likeliest(resolver.resolve_need("my hands are freezing").type_probabilities)[0][0] == "gloves"


def test_type_that_is_not_sold_is_named_and_not_resolved():
    resolver = build_resolver("snowboard", "gloves")
    assert resolver.find_named_types("a red washing machine") == ["washing_machine"]
    assert resolver.resolve_types("a red washing machine") == []


def write_catalog(directory, config=""):
    (directory / "floorwalker.toml").write_text(config)
    (directory / "shop.csv").write_text(CSV)
    return directory / "shop.csv"


def test_statistics_count_types_with_their_ancestors(tmp_path):
    counts = Shop.open(write_catalog(tmp_path)).index.statistics.type_counts
    assert (counts["snowboard_binding"], counts["snow_goggles"], counts["snow_sports_gear"]) == (2, 1, 3)


def test_owner_corrects_a_category_and_a_product(tmp_path):
    Shop.open(write_catalog(tmp_path))  # the correction must not be hidden by the cached index
    shop = Shop.open(write_catalog(tmp_path, '[types]\n"snowboard bindings" = "ski_binding"\nb = ""\nd = "sticker"\n'))
    counts = shop.index.statistics.type_counts
    assert (counts["ski_binding"], counts["sticker"], counts.get("snowboard_binding")) == (1, 1, None)
    assert shop.search("stickers").products[0].id == "d"


def test_unknown_type_id_is_refused_with_suggestions(tmp_path):
    with pytest.raises(CatalogError, match=r"unknown type id 'Ski Binding'; the closest are ski_binding"):
        Shop.open(write_catalog(tmp_path, '[types]\na = "Ski Binding"\n'))


def test_inspect_lists_types_and_unused_corrections(tmp_path, capsys):
    catalog = write_catalog(tmp_path, '[types]\nSleds = "sled"\nd = ""\n')
    main(["inspect", str(catalog), "--json"])
    report = json.loads(capsys.readouterr().out)
    assert {each["type"]: each["listings"] for each in report["types"]} == {
        "snowboard_binding": 2,
        "snow_goggles": 1,
        "": 1,
    }
    main(["inspect", str(catalog)])
    output = capsys.readouterr().out
    assert "snowboard_binding: 2 in Snowboard Bindings" in output
    assert '"Sleds", which is neither a product id nor a category' in output
