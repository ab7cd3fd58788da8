"""What a phrase matches in a listing, from tokenization to the compiled filter. The message parser takes no part."""

import pytest

from floorwalker.catalog import Product, Variant
from floorwalker.extraction import term_ids
from floorwalker.index import TermStatistics
from floorwalker.index.overlay import build_small_index
from floorwalker.lexicon import load_lexicon
from floorwalker.linking import LinkingContext
from floorwalker.linking.phrase_linker import link_clause
from floorwalker.linking.product_type import link_product_type
from floorwalker.matching import ConstraintCompiler


def build_context(products):
    lexicon = load_lexicon()
    return LinkingContext(TermStatistics(build_small_index(products, lexicon)), lexicon)


def find_matching_titles(text, titles, link=link_clause):
    context = build_context([Product(id=title, title=title, variants=[Variant()]) for title in titles])
    matchers = ConstraintCompiler(context.terms, context.lexicon).compile_constraints(link(text, context))
    selection = context.index.select_products(keys := context.index.arrays["product_key"])
    passes = selection.evaluate_filters(matcher.satisfied for matcher in matchers if matcher.is_required)
    return set(context.index.get_product_ids(keys[passes].tolist()))


@pytest.mark.parametrize(
    ("text", "expected", "others"),
    [
        ("pack of 4", ["Soda 4-Pack", "Soda 4 x 250 ml", "Soda, Set of 4", "Soda Four Pack"], ["Soda 8pk", "Soda 4 l"]),
        ("12 pack", ["Soda, Case of 12", "Soda 12 cans"], ["Soda 6 x 12 oz", "Rug 12 x 14 ft"]),
        ("2.5 mm", ["Wire 2,5 mm", "Wire 2.50mm"], ["Wire 5 mm", "Wire 2 mm"]),
        ("1200 watts", ["Heater 1,200 W"], ["Heater 200 W"]),
        ("500 ml", ["Oil .5 l", "Oil 50cl", "Oil 16.9 fl. oz"], ["Oil 5 l"]),
        ("16 fl oz", ["Mug 16 oz", "Mug 16 fl oz"], ["Mug 12 fl oz"]),
        ("195/65 R15", ["Grip 195/65R15"], ["Grip 195/60 R15 65", "Grip 195/65 R16"]),
        ("Orbit 7", ["Orbit 7 Shell", "Shell for Orbit 7 Pro and Orbit 7"], ["Orbit 7 Pro Shell", "Orbit 7+ Shell"]),
        ("Orbit 7 Pro", ["Orbit 7 Pro Shell"], ["Orbit 7 Pro Max Shell", "Pro Shell for Orbit 7"]),
        ("K3+", ["Film K3+", "Film K3 Plus"], ["Film K3"]),
        ("SPF 30", ["Lotion SPF 30", "Lotion SPF 30+"], ["Lotion SPF 15"]),
        ("C++", ["Learn C++"], ["Learn C", "Learn C#"]),
        ("Quasar 3", ["Quasar III"], ["Quasar II"]),
        ("Grade A", ["Grade A Syrup"], ["Grade B Syrup", "A Dark Grade Syrup"]),
        ("vitamin c", ["Vitamin C Serum"], ["Vitamin E Serum, Type C"]),
        ("kite", ["Kites"], ["First Aid Kit"]),
        ("kite", [], ["First Aid Kit"]),
        ("fin", ["Surf Fins"], ["Fine Sandpaper"]),
        ("登山靴", ["防水登山靴男士"], ["登山帽 皮靴"]),
        ("ガラス", ["ガラスの花瓶"], ["カラスの置物"]),
        ("जूते", ["काले जूते"], ["जाते"]),
        ("кросовки", ["Кроссовки"], ["Куртка"]),
        ("humidif", ["Humidifier", "Humidification Pad"], ["Heater"]),
        ("Stiefel", ["Gummistiefel", "Winterstiefel"], ["Sandalen"]),
    ],
)
def test_a_phrase_matches_only_its_listings(text, expected, others):
    assert find_matching_titles(text, expected + others) == set(expected)


@pytest.mark.parametrize("letter", "AD")
def test_a_letter_after_a_product_type_is_required(letter):
    titles = ["Vitamin A Capsules", "Vitamin D Capsules"]
    assert find_matching_titles(f"vitamin {letter}", titles, link_product_type) == {f"Vitamin {letter} Capsules"}


@pytest.mark.parametrize(
    ("line", "is_negated"),
    [
        ("Gluten-free", True), ("Contains no gluten", True), ("Free from soy, gluten and dyes", True),
        ("Not gluten free", False), ("This isn't certified gluten-free", False), ("Not free of gluten", False),
        ("Made with gluten free shipping", False), (("Gluten Free", "No"), False), (("Gluten Free", "Yes"), True),
    ],
)  # fmt: skip
def test_negation_in_a_listing(line, is_negated):
    text = {"features": [line]} if isinstance(line, str) else {"attributes": dict([line])}
    terms = build_context([Product(id="1", title="Crackers", variants=[Variant()], **text)]).terms
    assert (terms.get_phrase_frequency("no gluten"), terms.get_phrase_frequency("gluten")) == (
        is_negated,
        not is_negated,
    )


@pytest.mark.parametrize(("text", "brand"), [("On", "On"), ("by on", "On"), ("No Drama socks", "No Drama")])
def test_a_brand_may_be_a_function_word(text, brand):
    context = build_context([Product(id="1", title="Socks", brand=brand, variants=[Variant()])])
    constraint = link_clause(text, context)[0]
    assert (constraint.attribute, constraint.label, constraint.is_negated) == ("brand", brand.lower(), False)


def test_barcodes_ignore_spaces_and_leading_zeros():
    forms = ["036000291452", "0036000291452", "00036000291452", "36000291452", "0 36000 29145 2"]
    assert len(set(map(term_ids.get_code_id, forms))) == 1
    assert term_ids.get_code_id("0042") != term_ids.get_code_id("42")
