"""Visits with needs, several items, selections, digressions and undo."""

import pytest

from floorwalker import FloorwalkerError
from floorwalker.catalog import Product, Variant


def get_labels(reply):
    return [each.label for each in reply.wishes]


def get_exact_ids(reply):
    return sorted(product.id for product in reply.products if product.exact)


@pytest.mark.parametrize(
    "message",
    [
        "a fleece, I'm 5'2 and I haven't been camping in 10 years",
        "My sister is moving to Leeds in August and her flat is freezing, so I'm after a fleece.",
        "fleece for a guy",
    ],
)
def test_context_is_no_requirement(send_messages, message):
    assert get_exact_ids(send_messages(message)) == ["crew", "hoodie"]


def test_a_need_leads_to_a_type(send_messages):
    reply = send_messages("my camera keeps saying that it has no space left for photos")
    assert (reply.products[0].id.endswith("card"), reply.wishes) == (True, [])


@pytest.mark.parametrize(
    "message",
    [
        "I need you to check on my refund",
        "how is your day going",
        "do you ship to Norway?",
        "thanks!",
    ],
)
def test_a_digression_changes_nothing(send_messages, message):
    before, after = send_messages("sandals"), send_messages(f"sandals|{message}")
    assert (after.wishes, after.question) == (before.wishes, before.question)
    assert [product.id for product in after.products] == [product.id for product in before.products]


def test_each_item_keeps_its_own_constraints(small_shop):
    chat = small_shop.conversation()
    chat.say("a Fellside fleece for my wife, under 35")
    assert sorted(get_labels(chat.say("I also need sandals"))) == ["for wife", "sandals"]
    assert {"fleece", "under 35"} <= set(get_labels(chat.say("ok, show me the fleeces again")))


def test_a_second_item_waits_for_its_turn(send_messages):
    reply = send_messages("I need a drill and a memory card")
    assert (get_exact_ids(reply), "memory card next" in reply.message) == (["drill"], True)


def test_accepting_asks_for_a_size_that_was_not_given(small_shop):
    chat = small_shop.conversation()
    chat.say("leather sandals")
    reply = chat.accept("hide-sandals")
    assert (reply.accepted, reply.selections[0].variant) == ("hide-sandals", None)
    assert [option.label for option in reply.question.options] == ["8", "9"]
    reply = chat.choose("9")
    assert (reply.accepted, reply.selections[0].variant.options["Size"]) == ("hide-sandals", "9")
    reply = chat.say("now I need some socks")
    assert (reply.accepted, reply.products[0].id, len(reply.selections)) == (None, "sandal-socks", 1)


def test_a_product_off_the_page_can_be_named_and_becomes_it(small_shop):
    chat = small_shop.conversation(page_size=1)
    chat.say("a drill")
    assert chat.say("is the Squall waterproof?").answers[0].product == "anorak"
    assert chat.say("I'll take it").accepted == "anorak"


def test_a_conversation_can_start_on_a_product(small_shop):
    assert small_shop.conversation(product="gilet").say("is it warm?").answers[0].product == "gilet"
    with pytest.raises(FloorwalkerError, match="not in the catalog"):
        small_shop.conversation(product="absent")


@pytest.mark.parametrize("action", ["accept", "reject", "like"])
def test_undo_reverses_any_action(small_shop, action):
    chat = small_shop.conversation()
    before = chat.say("sandals")
    getattr(chat, action)(before.products[0].id)
    after = chat.say("undo that")
    assert (after.wishes, after.accepted, after.selections) == (before.wishes, None, [])
    assert after.products[0].id == before.products[0].id


def test_undo_says_when_there_is_nothing_to_undo(send_messages):
    assert send_messages("undo").message == "There is nothing to undo."


def test_a_missing_word_is_reported_once(send_messages):
    assert "monogram" in send_messages("monogram sandals").message
    assert "monogram" not in send_messages("monogram sandals|under 100").message


def test_repeated_failure_offers_a_person(send_messages):
    assert send_messages("do you sell kayaks|do you sell trombones").handoff is None
    assert send_messages("do you sell kayaks|do you sell trombones|do you sell fridges").handoff


def test_public_text_has_no_support_matter_or_personal_fact(small_shop):
    chat = small_shop.conversation()
    chat.say("I need a fleece, I weigh 240 lbs")
    assert ("fleece" in chat.public_text, "240" in chat.public_text) == (True, False)
    chat.say("my order 8812 never arrived and I want a refund")
    assert "8812" not in chat.public_text


@pytest.fixture(scope="module")
def mixed_shop(shop_of):
    rows = [
        ("mower", "Cordless Lawn Mower", "Lawn Mowers"),
        ("mower-2", "Petrol Lawn Mower", "Lawn Mowers"),
        ("pulley", "Replacement Pulley for Lawn Mower", "Lawn Mower Parts"),
        ("bike-light", "Rear Bike Light", "Bike Lights"),
        ("fairy-lights", "Fairy Lights", "String Lights"),
        ("helmet", "Road Bike Helmet", "Bike Helmets"),
        ("phone", "Kestrel 4 Smartphone", "Mobile Phones"),
        ("phone-case", "Phone Case for Kestrel 4", "Phone Cases"),
        ("ring", "Silver Signet Ring", "Rings"),
        ("pendant", "Silver Pendant Necklace", "Necklaces"),
    ]
    return shop_of([Product(i, title, [Variant()], categories=[category]) for i, title, category in rows])


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        ("lawn mower", ["mower", "mower-2"]),
        ("Kestrel 4", ["phone"]),
        ("lights for my bike", ["bike-light"]),
        ("engagement ring|in silver", ["ring"]),
        ("I need a bike helmet and a ring|let's do the ring first", ["ring"]),
    ],
)
def test_the_type_follows_its_context(mixed_shop, messages, expected):
    *_, reply = map(mixed_shop.conversation().say, messages.split("|"))
    assert sorted(match.id for match in reply.products if match.exact) == expected


def test_a_budget_is_not_set_in_a_catalog_without_prices(mixed_shop):
    reply = mixed_shop.search("a lawn mower under 200")
    assert (reply.total, reply.message.startswith("No prices are listed")) == (2, True)
