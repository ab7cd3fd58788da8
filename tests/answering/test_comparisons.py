import pytest

from floorwalker.answering import ComparisonRow, Question
from floorwalker.catalog import Product, Variant


@pytest.fixture
def compare(outdoor_shop):
    def compare_products(text, ids=("tarn", "moor")):
        products = list(map(outdoor_shop.product, ids))
        answer, comparison = outdoor_shop.manager.answerer.compare_products(Question(text), products)
        return answer.text, comparison

    return compare_products


def test_cheaper_product_wins_and_the_gap_is_stated(compare):
    text, comparison = compare("which is cheaper?")
    assert text == (
        "Tarn Shell Jacket is cheaper. Tarn Shell Jacket: $120. Moor Down Parka: $210. The difference is $90."
    )
    assert (comparison.winner, comparison.rows[0]) == ("tarn", ComparisonRow("Price", ["$120", "$210"]))


@pytest.mark.parametrize(("text", "expected"), [("which is lighter?", "tarn"), ("which one is heavier", "moor")])
def test_weights_are_compared_across_units(compare, text, expected):
    message, comparison = compare(text)
    assert comparison.winner == expected
    assert "410 g" in message and "2.1 lb" in message


def test_there_is_no_winner_when_a_listing_is_silent(compare):
    text, comparison = compare("which is lighter?", ("tarn", "moor", "lamp"))
    assert (comparison.winner, comparison.rows[0].values[2]) == (None, None)
    assert "Glow Lantern: the listing doesn't say." in text


def test_unstated_attribute_is_not_replaced_by_another(compare):
    assert compare("which has the longer battery life?")[0].startswith("The listings don't say.")


@pytest.mark.parametrize("text", ["what's the difference?", "compare the Tarn and the Moor", "Tarn vs Moor"])
def test_general_comparison_lists_only_what_differs(compare, text):
    message, comparison = compare(text)
    rows = {row.attribute: row.values for row in comparison.rows}
    assert (rows["Weight"], rows["Waterproof"]) == (["410 g", "2.1 lb"], ["15,000 mm", None])
    assert "Sizes" not in rows
    assert "Price: $120 vs $210." in message


def test_a_word_of_another_unit_is_no_answer(compare):
    text, comparison = compare("which has the higher wattage?")
    assert text.startswith("The listings don't say.")
    assert comparison.winner is None


@pytest.mark.parametrize(
    ("text", "expected", "winner"),
    [
        ("which has more pieces?", ("322", "164"), "truck"),
        ("which has fewer watts?", ("1,500-Watt", "900W"), "boat"),
        ("how do they compare on SPF?", ("SPF 70", "SPF 50"), None),
    ],
)
def test_amounts_in_titles_are_compared(outdoor_shop, text, expected, winner):
    products = [
        Product("truck", "Arctic Truck 1,500-Watt SPF 70 (322 Pieces)", [Variant()]),
        Product("boat", "River Boat 900W SPF 50, 164 Pieces", [Variant()], description=["It includes 14 figures."]),
    ]
    answer, comparison = outdoor_shop.manager.answerer.compare_products(Question(text), products)
    assert all(each in answer.text for each in expected)
    assert comparison.winner == winner
