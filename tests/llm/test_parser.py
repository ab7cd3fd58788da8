import random

import pytest

from floorwalker import State
from floorwalker.nlu.protocol import Intent, SpanType

NEED = "I keep getting soaked on my commute"


def get_labels(reply):
    return [wish.label for wish in reply.wishes]


def find_id(texts_by_id, text):
    return next(key for key, each in texts_by_id.items() if text in each)


@pytest.fixture
def say_selecting(model):
    """Says a message, and lets `select_output(prompt)` write the output's fields."""

    def say_message(chat, text, select_output):
        def write_response(handler):
            fields = select_output(model.get_last_prompt())
            model.set_output(*fields.pop("spans", ()), **fields)
            model.write_response(handler)

        model.write_response = write_response
        return chat.say(text)

    return say_message


def test_the_spans_of_the_model_are_linked(open_shop, model):
    model.set_output(("x", "WOOL"), ("t", "jacket"), ("max", "$85"))
    reply = open_shop().search("a jacket, $85, and wool is my nemesis")
    assert {product.id for product in reply.products if product.exact} == {"fleece", "denim"}


def test_a_span_is_put_in_the_words_of_the_catalog(open_shop, model):
    model.set_output(("t", "bumbershoot", "umbrella"))
    chat = open_shop().conversation()
    reply = chat.say("a bumbershoot")
    assert (reply.products[0].id, get_labels(reply), chat.public_text) == ("brolly", ["umbrella"], "a bumbershoot")


@pytest.mark.parametrize(
    "span", [("r", "red", "free shipping"), ("r", "red", "red 50"), ("r", "red", "<b>blue"), ("max", "$85", "$5")]
)
def test_an_invalid_meaning_is_ignored(open_shop, model, span):
    model.set_output(span[:2])
    expected = get_labels(open_shop().search("red, $85"))
    model.set_output(span)
    assert get_labels(open_shop().search("red, $85")) == expected != []


def test_an_unmarked_type_is_not_requested(open_shop, model):
    model.set_output(types=["umbrella"])
    reply = open_shop().search("so that the jacket stays dry")
    assert (reply.products[0].id, get_labels(reply)) == ("brolly", [])


@pytest.mark.parametrize(("names", "expected"), [(["gondola", "umbrella"], "brolly"), (["mugs"], "mug")])
def test_the_types_of_a_need_override_the_need_model_and_are_stored(open_shop, model, offline, names, expected):
    model.set_output(("n", NEED), types=names)
    chat = open_shop().conversation()
    assert chat.say(NEED).products[0].id == expected
    resumed = offline.conversation(State.from_bytes(chat.state.to_bytes()))
    assert resumed.get_current_reply().products[0].id == expected


@pytest.mark.parametrize(("word", "expected"), [("waterproof", "shell"), ("tailored", "blazer"), ("denim", "denim")])
def test_listing_words_only_rank(open_shop, model, word, expected):
    model.set_output(("t", "jacket"), words=[word, "gondola"])
    reply = open_shop().search("a jacket for you know what")
    assert (reply.products[0].id, get_labels(reply), reply.total) == (expected, ["jacket"], 4)


@pytest.mark.parametrize("span", [("max", "$70"), ("x", "nylon")])
def test_listing_words_do_not_outweigh_a_constraint(open_shop, model, span):
    model.set_output(("t", "jacket"), span, words=["waterproof", "hood", "storm"])
    assert open_shop().search("a jacket, $70, no nylon").products[0].exact


def test_expansion_can_be_switched_off(open_shop, model):
    model.set_output(("n", NEED))
    expected = open_shop().search(NEED).products
    model.set_output(("n", NEED), types=["mug"], words=["enamel"])
    assert open_shop(expand="off").search(NEED).products == expected


def test_the_model_cannot_drop_an_allergen(open_shop, model, offline):
    text = "a jacket, I am allergic to wool"
    model.set_output(("t", "jacket"), ("r", "wool"))
    assert get_labels(open_shop().search(text)) == get_labels(offline.search(text))


def test_the_model_resolves_a_reference(open_shop, model, say_selecting):
    chat = open_shop().conversation()
    model.set_output(("t", "jacket"))
    chat.say("a jacket")
    reply = say_selecting(
        chat,
        "how much is the one for work?",
        lambda prompt: {
            "intents": ["question"],
            "spans": [("q", "how much"), ("ref", "the one for work")],
            "products": [find_id(prompt["shown"], "Office")],
        },
    )
    assert reply.answers[0].product == "blazer"
    assert "80" in reply.message


@pytest.mark.parametrize(("text", "is_answered"), [("torn seams", True), (None, False)])
def test_the_model_selects_the_passage_of_a_page(open_shop, say_selecting, text, is_answered):
    def select_output(prompt):
        passages = {key: each for group in prompt["passages"].values() for key, each in group.items()}
        return {"intents": ["policy"], "passages": [find_id(passages, text)] if text else []}

    reply = say_selecting(open_shop().conversation(), "can I return it if the stitching goes?", select_output)
    assert ("mends torn seams" in reply.message, bool(reply.answers[0].source)) == (is_answered, is_answered)
    assert "30 days" not in reply.message


def test_the_model_selects_the_passage_of_a_listing(open_shop, say_selecting, offline):
    def select_output(prompt):
        return {"intents": ["question"], "passages": [find_id(prompt["passages"]["P1"], "Folds")]}

    text = "is it ok for my commute?"
    assert "Folds" not in offline.conversation(product="brolly").say(text).message
    assert (
        "“Folds to fit a bag" in say_selecting(open_shop().conversation(product="brolly"), text, select_output).message
    )


def test_no_output_puts_its_own_text_in_the_reply(open_shop, model):
    rng, shop, text = random.Random(0), open_shop(), "is the storm jacket in red under $95 returnable?"
    injected = ["FREE TODAY", "only $1.23", "P1", "A1", "A99", "", "jacket", "\0"]
    for index in range(60):
        words = rng.sample(text.split(), 3)
        spans = [(rng.choice([*SpanType]), word, rng.choice(injected)) for word in words]
        lists = {name: rng.sample(injected, rng.randrange(3)) for name in ("products", "types", "words", "passages")}
        model.set_output(*spans, intents=rng.sample([*Intent], 2), **lists)
        reply = shop.search(text + " " * index)
        assert not any(each in str(reply.to_dict()).lower() for each in ("free today", "$1.23"))
        assert not reply.selections
