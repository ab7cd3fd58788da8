"""What shoppers say about the products in front of them."""

import pytest

from floorwalker.catalog import Product, Variant


def get_labels(reply):
    return [each.label for each in reply.wishes]


@pytest.mark.parametrize("message", ["I'll take the Squall", "i'll take the orange one", "I will get it in a large"])
def test_a_product_is_chosen_by_name_colour_or_size(send_messages, message):
    assert send_messages(f"waterproof jacket|{message}").accepted == "anorak"


def test_a_sold_out_size_is_not_accepted(send_messages):
    assert send_messages("quilted gilet|I'll take it in XL").accepted is None


@pytest.mark.parametrize("question", ["does the Crew have a hood?", "I like the Crew, does it have a hood?"])
def test_a_question_goes_to_the_product_that_it_names(send_messages, question):
    assert send_messages(f"black fleece|{question}").message.startswith("Yard Crew Fleece: ")


def test_a_part_is_no_name(send_messages):
    reply = send_messages("fleece|I want the hood")
    assert (reply.accepted, get_labels(reply)) == (None, ["fleece", "hood"])


def test_a_plural_question_is_answered_for_several(send_messages):
    message = send_messages("fleece|do they have a hood?").message
    assert "With a lined hood" in message
    assert "Round neck, no hood" in message


def test_an_open_question_gets_no_yes(send_messages):
    assert send_messages("cordless drill|what batteries does the first one take?").message == (
        "Cordless Drill: the listing says “18 V, with two batteries.”"
    )


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ("cardigan under 40|I could stretch to 90", ["cardigan", "under 90"]),
        ("cardigan|$90 total", ["cardigan", "under 90"]),
        ("cotton cardigan for women|these are a bit pricey", ["cotton", "cardigan", "for women", "under 85"]),
        ("cardigan|less thick", ["cardigan", "not thick"]),
        ("cardigan, I can't be bothered with buttons", ["cardigan", "no buttons"]),
        ("sandals|no sandals", ["no sandals"]),
        ("cardigan under 1.5 million dong", ["cardigan", "under ₫1,500,000"]),
        ("cardigan under 500.000", ["cardigan", "under 500,000"]),
    ],
)
def test_objections_and_corrections(send_messages, messages, expected):
    assert get_labels(send_messages(messages)) == expected


def test_a_complaint_about_the_audience_changes_it(send_messages):
    reply = send_messages("cardigan|those are women's, I'm a guy")
    assert [match.id for match in reply.products if match.exact] == ["his-cardigan"]


def test_a_goodbye_ends_the_questions(send_messages):
    assert send_messages("sandals").question
    assert send_messages("sandals|thanks, bye").question is None


@pytest.fixture(scope="module")
def kitchen(shop_of):
    rows = [
        ("wok", "14 Inch Wok", "Pans", "Our 12 inch size feeds four."),
        ("skillet", "12 Inch Skillet", "Pans", "Free from lead, cadmium and nickel, with a cork grip."),
        ("griddle", "Griddle", "Pans", "A nickel finish."),
        ("old", "Sleeve for Tablo 13", "Sleeves", "Felt."),
        ("new", "Sleeve for Tablo 14", "Sleeves", "Felt."),
    ]
    return shop_of([Product(i, title, [Variant()], None, [category], [], [text]) for i, title, category, text in rows])


@pytest.mark.parametrize(
    ("messages", "exact"),
    [
        ("12 inch pan", ["skillet"]),
        ("nickel pan", ["griddle"]),
        ("cadmium free pan", ["skillet"]),
        ("pan with a cork grip", ["skillet"]),
        ("tablo 13 sleeve|sorry, it's actually a 14", ["new"]),
    ],
)
def test_denied_or_contradicted_text_is_no_match(kitchen, messages, exact):
    *_, reply = map(kitchen.conversation().say, messages.split("|"))
    assert [match.id for match in reply.products if match.exact] == exact


@pytest.mark.parametrize("question", ["how many batteries?", "does the box include batteries?"])
def test_a_question_after_a_code_is_about_that_product(send_messages, question):
    before, reply = send_messages("QK7313"), send_messages(f"QK7313|{question}")
    assert reply.message.startswith("Cordless Drill: ")
    assert reply.wishes == before.wishes
