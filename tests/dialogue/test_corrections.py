"""Corrections and polarity that depend on the catalog's own words."""

import pytest

from floorwalker.catalog import Product, Variant

TITLES = {
    "nickel": "Acme Bathroom Faucet in Brushed Nickel",
    "chrome": "Acme Bathroom Faucet in Chrome",
    "bronze": "Zenta Bathroom Faucet in Bronze",
    "gas": "Gas Water Heater 40 Gal",
    "electric": "Electric Water Heater 40 Gal",
    "space": "Electric Space Heater",
    "denim": "Denim Overalls",
    "linen": "Linen Overalls",
    "oil": "Argan Oil Moisturizer",
    "no-oil": "Oil-Free Moisturizer",
    "reclining": "Reclining Loveseat",
    "cookies": "Butter Cookies",
    "safe-cookies": "Gluten-Free Oat Cookies",
    "cat": "Salmon Cat Food",
    "dog": "Salmon Dog Food",
    "velvet": "Velvet Loveseat",
}


@pytest.fixture(scope="module")
def find_exact_ids(shop_of):
    shop = shop_of([Product(key, title, [Variant(price=20)], brand="Orbo") for key, title in TITLES.items()])

    def send_messages(messages):
        chat = shop.conversation()
        return {each.id for each in [chat.say(message) for message in messages][-1].products if each.exact}

    return send_messages


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (["bathroom faucet in brushed nickel", "actually chrome"], {"chrome"}),
        (["bathroom faucet", "chrome or bronze"], {"chrome", "bronze"}),
        (["gas water heater", "sorry, I meant electric"], {"electric"}),
        (["denim overalls", "hmm, actually not denim"], {"linen"}),
        (["overalls", "I said overalls, not a jumpsuit"], {"denim", "linen"}),
        (["denim overalls", "make that linen", "can you go back to denim"], {"denim"}),
        (["cookies", "my daughter is coeliac"], {"safe-cookies"}),
        (["food for my cat", "sorry, it's for a dog"], {"dog"}),
        (["I'd like to buy a hoverboard"], set()),
        (["an oil-free moisturizer"], {"no-oil"}),
        (["an oil free moisturizer"], {"no-oil"}),
        (["a reclining loveseat", "forget the recliner, velvet instead"], {"velvet"}),
    ],
)
def test_the_exact_products_follow_the_last_message(find_exact_ids, messages, expected):
    assert find_exact_ids(messages) == expected


def test_the_cheapest_is_chosen_among_the_exact_products(shop_of):
    prices = {"Scout Backpack": 90, "Ridge Backpack": 70, "Pocket Notebook": 5}
    chat = shop_of([Product(title, title, [Variant(price=price)]) for title, price in prices.items()]).conversation()
    chat.say("backpacks")
    assert chat.say("I'll take the cheapest one").accepted == "Ridge Backpack"
