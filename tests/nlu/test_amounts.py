from random import Random

import pytest

from floorwalker.locales import ENGLISH
from floorwalker.nlu.amounts import parse_amount


@pytest.mark.parametrize(
    ("text", "values", "unit"),
    [
        ("$50", [50], None), ("50 bucks", [50], None), ("49,99 €", [49.99], None), ("1.200 €", [1200], None),
        ("$1,299.50", [1299.5], None), ("1,50,000", [150_000], None), ("1.5k", [1500], None),
        ("two grand", [2000], None), ("a tenner", [10], None), ("eighty", [80], None), ("one fifty", [150], None),
        ("a hundred and twenty", [120], None), ("twenty-five", [25], None), ("1.5 million", [1.5e6], None),
        ("a couple hundred", [200], None), ("two thousand five hundred", [2500], None), ("50-80", [50, 80], None),
        ("one and two hundred", [100, 200], None), ("fifty to eighty", [50, 80], None), ("99 cents", [0.99], None),
        ("16GB", [16], "gb"), ("1.250 kg", [1.25], "kg"), ('27"', [27], "inch"), ("1 1/4 inch", [1.25], "inch"),
        ("half a litre", [0.5], "litre"), ("a metre", [1], "metre"), ("two and a half kilos", [2.5], "kilos"),
    ],
)  # fmt: skip
def test_parse_amount(text, values, unit):
    amount = parse_amount(text, ENGLISH)
    assert (amount.values, amount.unit, amount.noun) == (values, unit, "")


def test_pounds_are_money_unless_the_message_is_about_weight():
    assert parse_amount("20 pounds", ENGLISH, "under 20 pounds").currencies[0] == "GBP"
    assert parse_amount("20 pounds", ENGLISH, "it must weigh under 20 pounds").unit == "pounds"


def test_a_count_of_other_things_is_no_price():
    assert parse_amount("24 guests", ENGLISH).noun == "guests"


def test_formatted_prices_round_trip():
    random = Random(1)
    for _ in range(500):
        price = random.randrange(1, 10**8) / 100
        english = f"{price:,.2f}"
        for text in (english, english.translate(str.maketrans(",.", ".,")), f"{price:.2f}"):
            assert parse_amount(f"${text}", ENGLISH).values == [price], text


def test_any_text_gives_finite_amounts_or_none():
    random = Random(2)
    parts = ["9" * 400, " ", *"1 0 , . / - k hundred half a and $ ٣ ² ½ lb of".split()]  # noqa: SIM905
    for _ in range(2000):
        amount = parse_amount("".join(random.choices(parts, k=random.randint(0, 8))), ENGLISH)
        assert amount is None or all(0 <= value < float("inf") for value in amount.values)
