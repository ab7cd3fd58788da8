"""Messages that describe a problem or an occasion, and the turns that follow them."""

import pytest

from floorwalker.catalog import Product, Variant

TITLES = {
    "touch-gloves": "Touchscreen Winter Gloves",
    "leather-gloves": "Leather Winter Gloves",
    "belt": "Leather Belt",
    "wallet": "Leather Wallet",
    "polarized": "Polarized Sunglasses",
    "sunglasses": "Round Sunglasses",
    "desk": "Home Office Desk",
    "heater": "Ceramic Space Heater",
    "book": "Cold Hands Warm Heart Paperback Novel",
}


@pytest.fixture(scope="module")
def shop(shop_of):
    return shop_of([Product(product_id, title, [Variant(price=20)]) for product_id, title in TITLES.items()])


def test_a_product_that_a_need_mentions_is_a_circumstance(shop):
    assert shop.search("I shiver all day at my desk because the room never gets warm").products[0].id == "heater"


def test_a_need_prefers_the_listing_with_the_fitting_feature(shop):
    assert shop.search("the glare off the road hurts my eyes when I drive").products[0].id == "polarized"


def test_a_refinement_applies_to_the_type_that_the_need_led_to(shop):
    chat = shop.conversation()
    chat.say("my fingers are freezing when I walk the dog")
    assert [each.id for each in chat.say("in leather please").products if each.exact] == ["leather-gloves"]


def test_a_later_type_replaces_the_inferred_one(shop):
    chat = shop.conversation()
    chat.say("my fingers are freezing when I walk the dog")
    chat.say("in leather please")
    assert chat.say("actually I want a belt instead").products[0].id == "belt"


def test_a_title_that_reads_like_a_need_is_found(shop):
    assert shop.search("cold hands warm heart").products[0].id == "book"
