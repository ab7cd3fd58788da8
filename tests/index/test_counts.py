"""Every count in a reply is true, on both back ends."""

from random import Random

import pytest

from floorwalker import Shop

PHRASES = [
    "a jacket", "boots", "a backpack", "red", "navy or black", "not green", "size M", "in a large",
    "under 40", "over 100",
    "wool", "no leather", "waterproof", "on sale", "by Northwick", "at least 30 litres",
    "for my wife", "kayaks", "cheapest",
]  # fmt: skip


@pytest.fixture(scope="module", params=["embedded", "remote"])
def shop(request, lexicon):
    return Shop(request.getfixturevalue(f"{request.param}_index"), lexicon)


@pytest.mark.parametrize("seed", range(20))
def test_choosing_an_option_gives_exactly_its_count(shop, seed):
    random = Random(seed)
    chat = shop.conversation(filters={"region": "EU"} if seed % 3 == 0 else None)
    reply = chat.say(", ".join(random.sample(PHRASES, random.randint(1, 5))))
    for _ in range(3):
        if not (options := reply.question.options if reply.question else []):
            break
        for option in options:
            selected = shop.conversation(chat.state).choose(option.label)
            assert (selected.total, selected.products[0].exact) == (option.count, True)
        reply = chat.choose(random.choice(options).label)


@pytest.mark.parametrize(("size", "budget"), [("M", 62), ("L", 40), ("S", 125)])
def test_total_and_sort_order_follow_the_matching_variant(shop, products, size, budget):
    prices = [
        variant.price
        for product in products
        for variant in product.variants
        if "Jacket" in product.title and variant.in_stock and variant.options["Size"] == size
        if variant.price is not None and variant.price <= budget
    ]
    reply = shop.search(f"most expensive jacket, size {size}, under {budget}", page_size=3)
    assert (reply.total, [product.price for product in reply.products]) == (len(prices), sorted(prices)[:-4:-1])


def test_no_match_offers_constraints_to_relax(shop):
    reply = shop.search("a red jacket under 5")
    assert (reply.total, reply.question.attribute) == (0, "relax")
    assert [(option.label, option.count) for option in reply.question.options] == [
        ("Drop “under 5”", shop.search("a red jacket").total)
    ]
