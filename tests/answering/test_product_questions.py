import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from floorwalker.answering import Question
from floorwalker.answering.model import MAX_ANSWER_LENGTH
from floorwalker.answering.passages import MAX_PASSAGE_LENGTH, split_listing, split_sentences
from floorwalker.answering.polarity import find_polarity
from floorwalker.catalog import Product, Variant
from floorwalker.constraints import ValueConstraint

RED = ValueConstraint(label="red", attribute="color", values=("Red",), stems=("red",))
TEXTS = st.text(max_size=60) | st.lists(
    st.sampled_from(["size", "M", "red", "30", "waist", "?", ":", "how much", "it", ".", "5'", "x" * 500]), max_size=12
).map(" ".join)


@pytest.mark.parametrize(
    ("product_id", "text", "expected"),
    [
        ("tarn", "how heavy is the first one?", "the listing says “Weight: 410 g.”"),
        ("tarn", "what's the waterproof rating of the Alder Tarn?", "“Waterproof: 15,000 mm.”"),
        ("lamp", "how long does the battery last", "12 hours"),
        ("tarn", "is it machine washable?", "yes. The listing says “Machine washable.”"),
        ("tarn", "does it have a hood?", "no. The listing says “Hood: No.”"),
        ("tarn", "how much is it?", "it costs $120, reduced from $150."),
        ("tarn", "what do the reviews say?", "rated 4.5 out of 5"),
        ("tarn", "what sizes does it come in?", "it comes in S, M and L."),
        ("tarn", "do you have it in red in a medium?", "it is sold out in size M, Red."),
        ("tarn", "is it in stock in a small?", "yes, it is in stock in size S."),
        ("tarn", "does it come in blue?", "yes, it is in stock in blue (Navy)."),
        ("tarn", "does it come in green?", "it isn't listed in green. It comes in Navy and Red."),
        ("tarn", "does it come in XXL?", "it isn't listed in size XXL. It comes in S, M and L."),
        ("moor", "is it in stock?", "I can't see the shop's stock"),
        ("tarn", "my chest is 39 inches, what size should I get?", "“M: chest 38-40 in.”"),
        ("tarn", "tell me more", "it costs $120, is by Alder and is rated 4.5 out of 5."),
    ],
)
def test_answer_states_the_fact(ask_product, product_id, text, expected):
    answer = ask_product(product_id, text)
    assert expected in answer.text
    assert (answer.product, bool(answer.source)) == (product_id, True)


def test_source_is_the_product_url_if_there_is_one(ask_product):
    assert ask_product("tarn", "how heavy is it").source == "https://shop.example/tarn"
    assert ask_product("moor", "how heavy is it").source == "listing"


@pytest.mark.parametrize("text", ["is it dishwasher safe?", "where is it made?", "does it work with my iPhone?"])
def test_silent_listing_gives_no_source(ask_product, text):
    answer = ask_product("lamp", text)
    assert (answer.text, answer.source) == ("Glow Lantern: the listing doesn't say.", None)


def test_color_in_prose_is_not_taken_for_an_option(shop_of):
    latch = Product("a", "Door Latch", [Variant()], features=["Only black is made; white has been discontinued."])
    answer = shop_of([latch]).manager.answerer.answer_product_question(Question("does it come in white?"), latch)
    assert "in white" not in answer.text


def test_sizes_and_stock_respect_the_active_color(ask_product):
    assert "in red, it comes in S. Sold out: M and L." in ask_product("tarn", "which sizes are left?", [RED]).text
    assert "sold out" in ask_product("tarn", "do you have it in large?", [RED]).text
    assert "yes" in ask_product("tarn", "do you have it in navy in large?", [RED]).text


@pytest.mark.parametrize(
    ("question", "passage", "expected"),
    [
        ("is it waterproof?", "Fully waterproof, with taped seams", True),
        ("is it waterproof?", "Not waterproof", False),
        ("is it dishwasher safe", "Is Dishwasher Safe: No", False),
        ("does it come with batteries", "Batteries included: Yes", True),
        ("is it leather?", "Faux leather", None),
        ("is it leather?", "Cleans suede, leather and canvas", None),
        ("is it waterproof?", "Waterproof carry bag", None),
        ("is it waterproof?", "Waterproof, but only with the cap on", None),
        ("does it have sugar?", "Sugar free", None),
        ("does it have nuts?", "Nuts, gluten and dairy free", None),
        ("is it not waterproof?", "Waterproof", None),
        ("is it cotton or wool?", "Cotton", None),
    ],
)
def test_polarity_needs_a_passage_that_settles_the_question(question, passage, expected):
    assert find_polarity(question, passage) is expected


def test_label_line_is_joined_with_its_value():
    product = Product("a", "Ski", [Variant()], description=["CORE", "Poplar", "Weight:", "2 kg", "FAST", "LIGHT"])
    assert [passage.text for passage in split_listing(product)] == [
        "Ski",
        "CORE: Poplar",
        "Weight: 2 kg",
        "FAST",
        "LIGHT",
    ]


def test_abbreviation_does_not_end_a_sentence():
    assert split_sentences("Order by 2 p.m. Eastern. It is approx. 3.5 kg.") == [
        "Order by 2 p.m. Eastern.",
        "It is approx. 3.5 kg.",
    ]


@settings(derandomize=True, deadline=None, max_examples=80)
@given(TEXTS)
def test_sentences_keep_every_letter_within_the_length_limit(text):
    sentences = split_sentences(text)
    assert all(len(sentence) <= MAX_PASSAGE_LENGTH for sentence in sentences)
    assert list(filter(str.isalnum, "".join(sentences))) == list(filter(str.isalnum, text))


@settings(derandomize=True, deadline=None, max_examples=80)
@given(TEXTS, st.lists(TEXTS, max_size=4))
def test_any_question_about_any_listing_gets_a_bounded_answer(outdoor_shop, text, features):
    answerer, product = outdoor_shop.manager.answerer, Product("x", "Thing", [Variant()], features=features)
    products = [product, outdoor_shop.product("tarn")]
    texts = [answerer.answer_product_question(Question(text), each).text for each in products]
    texts.append(answerer.compare_products(Question(text), products)[0].text)
    assert all(0 < len(each) <= MAX_ANSWER_LENGTH for each in texts)


@pytest.mark.parametrize(
    ("text", "is_answered"),
    [
        ("does it have a pump?", True),
        ("how long is the hose?", True),
        ("how many come in the box?", True),
        ("how loud is it?", False),
        ("how much does it weigh?", False),
    ],
)
def test_a_title_alone_answers(outdoor_shop, text, is_answered):
    product = Product("dryer", "Arid Dehumidifier with Built-In Pump and 16 ft. Hose (2-Pack)", [Variant()])
    answer = outdoor_shop.manager.answerer.answer_product_question(Question(text), product)
    assert (product.title in answer.text, bool(answer.source)) == (is_answered, is_answered)


def test_the_measure_of_the_whole_product_is_preferred(outdoor_shop):
    attributes = {"footboardheight-toptobottom": "11.9", "overallheight-toptobottom": "44.4", "material": "pine"}
    product = Product("bed", "Loft Bed", [Variant()], attributes=attributes)
    answer = outdoor_shop.manager.answerer.answer_product_question(Question("how tall is it?"), product)
    assert answer.text.startswith("Loft Bed: the listing says “overall height-top to bottom: 44.4")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("what's the biggest size?", "the largest size is L."),
        ("smallest size?", "the smallest size is S."),
    ],
)
def test_the_limits_of_the_sizes_come_from_the_variants(ask_product, text, expected):
    assert expected in ask_product("tarn", text).text
